//! Takes a whole copy of one file that the Gateway may be writing.

use std::fs::{File, Metadata};
use std::io::{self, BufReader, ErrorKind, Read, Seek};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use filetime::FileTime;
use memferry_core::{Error, Result, Text, error, text};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};
use serde::de::IgnoredAny;
use tempfile::{NamedTempFile, SpooledTempFile};

use crate::ports::cannot_read;
use crate::signals;

/// For one file to hold still, or one database to be unlocked.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(10);
/// The Gateway rewrites a file by emptying it first. One that has been empty or broken for this long stays so.
const AT_REST_SECONDS: u64 = 5;
const MOST_BYTES_IN_MEMORY: usize = 8 << 20;

pub struct FileCopy {
    pub content: Box<dyn Read>,
    pub size: u64,
    pub modified: FileTime,
    pub warning: Option<Text>,
}

/// Reads the file until it is caught whole. `None` if it has gone.
pub fn plain_file(path: &Path) -> Result<Option<FileCopy>> {
    let started = Instant::now();
    while started.elapsed() < LONGEST_WAIT {
        match read_once(path) {
            Ok(Some(copy)) => return Ok(Some(copy)),
            Ok(None) => sleep(PAUSE),
            Err(cause) if cause.kind() == ErrorKind::NotFound && !path.exists() => return Ok(None),
            Err(cause) => return Err(cannot_copy(path, &cause)),
        }
    }
    Err(never_still(path))
}

/// `None` if it was being rewritten.
fn read_once(path: &Path) -> io::Result<Option<FileCopy>> {
    let file = File::open(path)?;
    let before = file.metadata()?;
    let mut content = SpooledTempFile::new(MOST_BYTES_IN_MEMORY);
    let size = io::copy(&mut (&file).take(before.len()), &mut content)?;
    let after = file.metadata()?;

    let stamp = |metadata: &Metadata| (metadata.len(), FileTime::from_last_modification_time(metadata));
    let (_, modified) = stamp(&before);
    let is_unchanged = stamp(&before) == stamp(&after);
    let is_at_rest =
        is_unchanged && FileTime::now().unix_seconds().abs_diff(modified.unix_seconds()) > AT_REST_SECONDS;
    let mut warning = None;
    let is_whole = match path.extension().and_then(|ending| ending.to_str()) {
        Some("json") => {
            content.rewind()?;
            let parses = serde_json::from_reader::<_, IgnoredAny>(BufReader::new(&mut content)).is_ok();
            warning = (!parses).then(|| broken_json(path));
            parses || is_at_rest
        }
        // These only grow, so what was there at the start stays as it was.
        Some("jsonl" | "log") => size == before.len(),
        _ => is_at_rest || (is_unchanged && size > 0),
    };
    content.rewind()?;
    Ok(is_whole.then(|| FileCopy { content: Box::new(content), size, modified, warning }))
}

/// The database as it is at one instant, with what is still in its write-ahead log.
pub fn database(path: &Path) -> Result<FileCopy> {
    let metadata = path.metadata().map_err(|cause| cannot_read(path, &cause))?;
    let draft = signals::draft(|| NamedTempFile::with_prefix(".memferry-"))
        .map_err(|cause| cannot_copy(path, &cause))?;
    if back_up(path, draft.path()).map_err(|cause| cannot_copy(path, &cause))? != StepResult::Done {
        return Err(never_still(path));
    }
    let size = draft.as_file().metadata().map_err(|cause| cannot_copy(path, &cause))?.len();
    let modified = FileTime::from_last_modification_time(&metadata);
    Ok(FileCopy { content: Box::new(draft), size, modified, warning: None })
}

fn back_up(from: &Path, to: &Path) -> rusqlite::Result<StepResult> {
    let source = Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    source.busy_timeout(LONGEST_WAIT)?;
    let mut copy = Connection::open(to)?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    // All pages in one step, since every write of the Gateway's between two steps would start the copy again.
    Backup::new(&source, &mut copy)?.step(-1)
}

fn broken_json(path: &Path) -> Text {
    let path = path.display();
    text!(
        "{path} is not valid JSON, and nothing is writing to it; it is copied as it is.",
        "{path} 不是有效的 JSON，且没有程序正在写入；已按原样复制。"
    )
}

fn never_still(path: &Path) -> Error {
    let (path, seconds) = (path.display(), LONGEST_WAIT.as_secs());
    error!(
        Busy,
        "{path} was being written for all of {seconds} seconds; try again when the Gateway is less busy, or stop it first.",
        "{path} 在 {seconds} 秒内一直在被写入；请在网关较空闲时重试，或先停止网关。"
    )
}

fn cannot_copy(path: &Path, cause: &dyn std::error::Error) -> Error {
    let (path, temporary) = (path.display(), std::env::temp_dir());
    let temporary = temporary.display();
    error!(
        Storage,
        "Cannot copy {path}: {cause}; check that the file is sound, that this runs as the Gateway's user, and that {temporary} (TMPDIR) has room for it.",
        "无法复制 {path}：{cause}；请确认文件完好、本命令以网关的用户身份运行，且 {temporary}（TMPDIR）有足够的空间。"
    )
}
