//! The empty folder that a snapshot is restored into.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use filetime::FileTime;
use memferry_core::{Error, Result, error};
use tempfile::TempDir;

use super::data_folder::LOST_AND_FOUND;
use crate::ports::{cannot_read, cannot_write};

/// Files gather in a hidden folder inside it, which may be a volume of its own. Unless they are kept, dropping this
/// leaves the disk as it was.
pub struct Target {
    path: PathBuf,
    draft: TempDir,
    /// After `draft`, since fields are dropped in order.
    made: MadeFolders,
}

/// The folder and those above it that did not exist, innermost first.
struct MadeFolders(Vec<PathBuf>);

impl Drop for MadeFolders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
}

impl Target {
    pub fn create(path: &Path) -> Result<Self> {
        let create = || {
            let path = std::path::absolute(path)?;
            let made =
                MadeFolders(path.ancestors().take_while(|part| !part.exists()).map(PathBuf::from).collect());
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            if !path.exists() {
                private_folder(&path)?;
            }
            let draft = tempfile::Builder::new().prefix(".memferry-").suffix(".partial").tempdir_in(&path)?;
            io::Result::Ok(Self { path, draft, made })
        };
        create().map_err(|cause| cannot_write(path, &cause))
    }

    pub fn create_folder(&self, name: &Path) -> Result<()> {
        private_folder(&self.draft.path().join(name)).map_err(|cause| self.cannot_write(name, &cause))
    }

    pub fn create_file(&self, name: &Path) -> Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(self.draft.path().join(name));
        file.map_err(|cause| self.cannot_write(name, &cause))
    }

    pub fn set_modified(&self, name: &Path, time: FileTime) -> Result<()> {
        filetime::set_file_mtime(self.draft.path().join(name), time)
            .map_err(|cause| self.cannot_write(name, &cause))
    }

    pub fn cannot_write(&self, name: &Path, cause: &io::Error) -> Error {
        cannot_write(&self.path.join(name), cause)
    }

    /// Moves everything into place, unless something else has come there meanwhile.
    pub fn keep(mut self) -> Result<()> {
        let failed = |cause| cannot_write(&self.path, &cause);
        if contents(&self.path).map_err(failed)?.iter().any(|name| !self.draft.path().ends_with(name)) {
            return Err(not_empty(&self.path));
        }
        let names = contents(self.draft.path()).map_err(failed)?;
        for (at, name) in names.iter().enumerate() {
            if let Err(cause) = fs::rename(self.draft.path().join(name), self.path.join(name)) {
                for moved in &names[..at] {
                    _ = fs::rename(self.path.join(moved), self.draft.path().join(moved));
                }
                return Err(failed(cause));
            }
        }
        self.made.0.clear();
        Ok(())
    }
}

/// One that does not exist yet will do.
pub fn require_empty(path: &Path) -> Result<()> {
    match contents(path) {
        Ok(names) if names.is_empty() => Ok(()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        Err(cause) if cause.kind() != ErrorKind::NotADirectory => Err(cannot_read(path, &cause)),
        _ => Err(not_empty(path)),
    }
}

fn contents(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let names = fs::read_dir(folder)?.map(|entry| entry.map(|entry| PathBuf::from(entry.file_name())));
    names.filter(|name| !name.as_ref().is_ok_and(|name| name == Path::new(LOST_AND_FOUND))).collect()
}

fn private_folder(path: &Path) -> io::Result<()> {
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.create(path)
}

fn not_empty(path: &Path) -> Error {
    let path = path.display();
    error!(
        Usage,
        "{path} is not an empty folder, and a snapshot replaces nothing; give a new folder, or stop the Gateway and move this one aside.",
        "{path} 不是空文件夹，而快照不会覆盖任何内容；请指定新的文件夹，或先停止网关并把它移走。"
    )
}
