//! A SQLite database as an input: the lines of JSON that the core's queries give. Its files are left as they are.

use std::cell::OnceCell;
use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use jiff::Timestamp;
use memferry_core::ports::{ByteStream, Input};
use memferry_core::source::{BytesInput, Decoded, MAX_TRACE_BYTES, database_queries};
use memferry_core::time::Millis;
use memferry_core::{Result, error};
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use url::Url;

use super::input::FileInput;

const MAGIC: &[u8] = b"SQLite format 3\0";
const SMALLEST_PAGE: u64 = 512;
/// Where the header has a 2 if the database uses a write-ahead log.
const WRITE_VERSION: usize = 18;
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const FILES_BESIDE: [&str; 3] = ["-wal", "-shm", "-journal"];
/// SQLite's way to reach files with no locks.
const LOCKLESS: &str = if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };

type Attempt<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Database {
    path: PathBuf,
    file: FileInput,
    /// Made at the first read. None inside if no format knows the tables.
    lines: OnceCell<Option<FileInput>>,
}

pub fn is_database(path: &Path) -> bool {
    header(path).is_some()
}

/// Whether it is a database's write-ahead log or the like, which is read with the database.
pub fn is_part_of_database(path: &Path) -> bool {
    let name = path.to_str().unwrap_or_default();
    FILES_BESIDE
        .iter()
        .filter_map(|ending| name.strip_suffix(ending))
        .any(|owner| is_database(owner.as_ref()))
}

fn header(path: &Path) -> Option<[u8; 32]> {
    let mut header = [0; 32];
    path.metadata().ok().filter(|file| file.is_file() && file.len().is_multiple_of(SMALLEST_PAGE))?;
    File::open(path).ok()?.read_exact(&mut header).ok()?;
    header.starts_with(MAGIC).then_some(header)
}

fn beside(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

impl Database {
    pub fn new(path: &Path, file: FileInput) -> Self {
        // The log is beside the file that a link leads to.
        Self { path: path.canonicalize().unwrap_or_else(|_| path.to_owned()), file, lines: OnceCell::new() }
    }

    /// Also says whether it holds the locks that keep a writer from changing what it reads.
    fn connect(&self) -> Attempt<(Connection, bool)> {
        let has = |ending| beside(&self.path, ending).exists();
        let uses_log = header(&self.path).is_some_and(|header| header[WRITE_VERSION] == 2);
        // Even a read-only connection would create a missing log or index, and write to the index.
        let (how, is_locked) = match (uses_log, has("-wal"), has("-shm")) {
            (false, ..) => ("mode=ro", true),
            (true, true, true) => ("readonly_shm=1", true),
            (true, true, false) => (LOCKLESS, false),
            (true, false, _) => ("immutable=1", false),
        };
        let mut url = Url::from_file_path(&self.path).map_err(|()| "its path is not absolute")?;
        url.set_query(Some(how));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = Connection::open_with_flags(url.as_str(), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(LONGEST_WAIT)?;
        if how == LOCKLESS {
            // The log's index is then kept in memory.
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        // So that all queries see the same instant.
        connection.execute_batch("BEGIN; SELECT count(*) FROM sqlite_schema")?;
        Ok((connection, is_locked))
    }

    async fn query(&self) -> Attempt<Option<FileInput>> {
        let before = self.modified();
        let (connection, is_locked) = self.connect()?;
        let queries =
            database_queries(&|table, column| connection.column_exists(None, table, column).unwrap_or(false));
        if queries.is_empty() {
            return Ok(None);
        }
        let mut lines = BufWriter::new(tempfile::tempfile()?);
        for query in queries {
            let mut statement = connection.prepare(&query)?;
            let (columns, mut rows) = (statement.column_count(), statement.query([])?);
            while let Some(row) = rows.next()? {
                for column in 0..columns {
                    write_line(row.get_ref(column)?, &mut lines).await?;
                }
                // Queries block, so let Ctrl-C have a turn between rows.
                tokio::task::consume_budget().await;
            }
        }
        if !is_locked && self.modified() != before {
            return Err("it changed while it was read".into());
        }
        Ok(Some(FileInput::of_spool(self.file.name().to_owned(), lines.into_inner()?)?))
    }

    fn modified(&self) -> [Option<SystemTime>; 2] {
        ["", "-wal"].map(|ending| beside(&self.path, ending).metadata().and_then(|file| file.modified()).ok())
    }
}

async fn write_line(cell: ValueRef<'_>, lines: &mut impl Write) -> Attempt<()> {
    match cell {
        ValueRef::Text(line) => lines.write_all(line)?,
        ValueRef::Blob(compressed) => {
            let mut line = Decoded::open(&BytesInput::new("a compressed row", compressed.to_vec())).await?;
            let mut length = 0;
            // A longer line is passed over in any case.
            while length <= MAX_TRACE_BYTES
                && let Some(chunk) = line.next().await?
            {
                length += chunk.len();
                lines.write_all(&chunk)?;
            }
        }
        _ => return Ok(()),
    }
    Ok(lines.write_all(b"\n")?)
}

#[async_trait(?Send)]
impl Input for Database {
    fn name(&self) -> &str {
        self.file.name()
    }

    fn size(&self) -> Option<u64> {
        None
    }

    fn changed_at(&self) -> Option<Millis> {
        let latest = self.modified().into_iter().flatten().max()?;
        Some(Timestamp::try_from(latest).ok()?.as_millisecond())
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        if self.lines.get().is_none() {
            let name = self.name();
            _ = self.lines.set(self.query().await.map_err(|cause| {
                error!(
                    BadInput,
                    "Cannot read the database {name}: {cause}; close the app that writes it and try again.",
                    "无法读取数据库 {name}：{cause}；请关闭写入它的应用后重试。"
                )
            })?);
        }
        // Any other database is left to the core, which says what it is.
        self.lines.get().and_then(Option::as_ref).unwrap_or(&self.file).read_from(offset).await
    }
}
