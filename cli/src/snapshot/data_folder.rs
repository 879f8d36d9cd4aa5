//! Lists a data folder, and tells its databases from its plain files.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use memferry_core::{Result, error};
use walkdir::{DirEntry, WalkDir};

use super::format::DATA;
use crate::ports::cannot_read;

/// The file system's own, at the top of a volume.
pub const LOST_AND_FOUND: &str = "lost+found";
const SQLITE_MARK: &[u8; 16] = b"SQLite format 3\0";
/// What SQLite keeps beside a database. The copy of the database holds what they do.
const COMPANIONS: [&str; 3] = ["-wal", "-shm", "-journal"];

pub struct DataFolder(PathBuf);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Folder,
    Plain,
    Database,
    /// A socket, a pipe, a device or a link to nothing.
    Special,
}

pub struct Item {
    pub path: PathBuf,
    /// In the archive.
    pub name: String,
    pub kind: Kind,
}

impl DataFolder {
    pub fn open(path: &Path) -> Result<Self> {
        let real = path.canonicalize().and_then(|real| real.read_dir().and(Ok(real)));
        let folder = Self(real.map_err(|cause| cannot_read(path, &cause))?);
        let database = folder.items().find(|item| !matches!(item, Ok(item) if item.kind != Kind::Database));
        if database.transpose()?.is_none() {
            let path = path.display();
            return Err(error!(
                BadInput,
                "{path} holds no SQLite database; give a standalone Gateway's data folder (its TDAI_DATA_DIR), or use `memferry export` for another kind.",
                "{path} 中没有 SQLite 数据库；请指定单机版网关的数据目录（即 TDAI_DATA_DIR），其他部署方式请使用 `memferry export`。"
            ));
        }
        Ok(folder)
    }

    /// Whether a file made at `path` would be inside it.
    pub fn contains(&self, path: &Path) -> bool {
        let path = std::path::absolute(path).unwrap_or_default();
        path.ancestors()
            .find_map(|part| part.canonicalize().ok())
            .is_some_and(|real| real.starts_with(&self.0))
    }

    /// In name order, a folder before what it holds. A link stands for what it points to.
    pub fn items(&self) -> impl Iterator<Item = Result<Item>> {
        let walk = WalkDir::new(&self.0).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        walk.filter_entry(|entry| entry.file_name() != LOST_AND_FOUND).filter_map(|entry| {
            let (path, kind) = match entry {
                Ok(entry) => (entry.path().to_owned(), kind_of(&entry)),
                Err(cause) => (cause.path().unwrap_or(&self.0).to_owned(), Err(cause.into())),
            };
            let kind = match kind {
                Ok(kind) => kind?,
                // Temporary files come and go.
                Err(cause) if cause.kind() == ErrorKind::NotFound => {
                    path.is_symlink().then_some(Kind::Special)?
                }
                Err(cause) => return Some(Err(cannot_read(&path, &cause))),
            };
            Some(self.name_of(&path).map(|name| Item { path, name, kind }))
        })
    }

    fn name_of(&self, path: &Path) -> Result<String> {
        let parts = path.iter().skip(self.0.iter().count()).map(|part| part.to_str());
        let parts: Option<Vec<_>> = [Some(DATA)].into_iter().chain(parts).collect();
        parts.map(|parts| parts.join("/")).ok_or_else(|| {
            let path = path.display();
            error!(
                BadInput,
                "The name of {path} is not UTF-8, so the Gateway did not make it; rename it, or move it out of the data folder.",
                "{path} 的名称不是 UTF-8，因此不是网关创建的；请重命名，或将它移出数据目录。"
            )
        })
    }
}

/// `None` for a database's companion.
fn kind_of(entry: &DirEntry) -> io::Result<Option<Kind>> {
    let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
    if !entry.file_type().is_file() {
        return Ok(Some(if entry.file_type().is_dir() { Kind::Folder } else { Kind::Special }));
    }
    let owner = COMPANIONS.iter().find_map(|ending| name.strip_suffix(ending));
    if let Some(owner) = owner.map(|owner| path.with_file_name(owner))
        && owner.is_file()
        && is_database(&owner)?
    {
        return Ok(None);
    }
    Ok(Some(if is_database(path)? { Kind::Database } else { Kind::Plain }))
}

fn is_database(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(SQLITE_MARK.len() as u64).read_to_end(&mut start)?;
    // One that is just being made is empty, and one whose start is damaged must not pass for a plain file.
    Ok(start == SQLITE_MARK
        || (path.extension().is_some_and(|ending| ending == "db")
            && (start.is_empty() || path.with_extension("db-wal").exists())))
}
