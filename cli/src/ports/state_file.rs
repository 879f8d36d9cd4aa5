//! The journal as a file of lines.

use std::cell::RefCell;
use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use memferry_core::monitor::Monitor;
use memferry_core::ports::{EachEntry, Journal};
use memferry_core::{Result, text};
use same_file::Handle;

use super::file_errors::{cannot_read, cannot_write};
use super::lock::{Lock, wait_for};

pub struct StateFile {
    path: PathBuf,
    /// It holds the lock.
    writer: Option<RefCell<File>>,
}

impl StateFile {
    /// Neither creates nor locks the file, so it works beside a running import.
    pub fn for_reading(path: &Path) -> Self {
        Self { path: path.to_owned(), writer: None }
    }

    /// Waits until no other process is writing to the file.
    pub async fn for_writing(path: &Path, monitor: &Monitor) -> Result<Self> {
        let (name, failed) = (path.display(), |cause| cannot_write(path, &cause));
        fs::create_dir_all(path.parent().unwrap_or(Path::new(""))).map_err(failed)?;
        loop {
            let file = private().create(true).open(path).map_err(failed)?;
            let notice = text!(
                "Another memferry is using {name}; waiting for it to finish.",
                "另一个 memferry 正在使用 {name}；正在等待它结束。"
            );
            wait_for(&file, path, Lock::Exclusive, notice, monitor).await?;
            // Whoever held the lock may have put another file in its place.
            let locked = file.try_clone().and_then(Handle::from_file).map_err(failed)?;
            if Handle::from_path(path).is_ok_and(|named| named == locked) {
                return Ok(Self { path: path.to_owned(), writer: Some(RefCell::new(file)) });
            }
        }
    }

    fn writer(&self) -> io::Result<&RefCell<File>> {
        Ok(self.writer.as_ref().ok_or(ErrorKind::ReadOnlyFilesystem)?)
    }

    fn at_start(&self) -> io::Result<File> {
        // Where locks are mandatory, only the handle that holds one may read.
        let Some(file) = &self.writer else { return File::open(&self.path) };
        file.borrow_mut().rewind()?;
        file.borrow().try_clone()
    }

    fn swap_for(&self, entries: &[String]) -> io::Result<()> {
        // A link stays a link.
        let (writer, path) = (self.writer()?, fs::canonicalize(&self.path)?);
        let mut name = OsString::from(".");
        name.extend([path.file_name().unwrap_or_default(), ".compacting".as_ref()]);
        let draft = path.with_file_name(name);
        // Only the holder of the lock writes a draft, so one that is there was left by a crash.
        _ = fs::remove_file(&draft);
        let swap = || {
            let file = private().create_new(true).open(&draft)?;
            file.lock()?;
            copy_access(&writer.borrow().metadata()?, &file)?;
            write_lines(&file, entries)?;
            file.sync_all()?;
            fs::rename(&draft, &path).map(|()| file)
        };
        writer.replace(swap().inspect_err(|_| _ = fs::remove_file(&draft))?);
        // Or a power cut could bring back the old file, without what is appended next. Not every system can.
        _ = path.parent().map(|folder| File::open(folder).and_then(|folder| folder.sync_all()));
        Ok(())
    }
}

fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).append(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// A run under `sudo` must not take the file from the account whose runs need it.
fn copy_access(from: &Metadata, to: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(to, Some(from.uid()), Some(from.gid()))?;
    }
    to.set_permissions(from.permissions())
}

fn write_lines(mut file: &File, entries: &[String]) -> io::Result<()> {
    let mut lines = if ends_mid_line(file)? { "\n".to_owned() } else { String::new() };
    for entry in entries {
        lines.push_str(entry);
        lines.push('\n');
    }
    file.write_all(lines.as_bytes())
}

/// A full disk or a crash can cut the last entry short; the next one must not be glued to it.
fn ends_mid_line(mut file: &File) -> io::Result<bool> {
    let Some(last) = file.metadata()?.len().checked_sub(1) else { return Ok(false) };
    let mut byte = [0];
    file.seek(SeekFrom::Start(last))?;
    file.read_exact(&mut byte)?;
    Ok(byte != *b"\n")
}

#[async_trait(?Send)]
impl Journal for StateFile {
    async fn read(&self, each: &mut EachEntry<'_>) -> Result<()> {
        let file = match self.at_start() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
            opened => opened.map_err(|cause| cannot_read(&self.path, &cause))?,
        };
        BufReader::new(file).split(b'\n').try_for_each(|line| {
            each(&String::from_utf8_lossy(&line.map_err(|cause| cannot_read(&self.path, &cause))?))
        })
    }

    async fn append(&self, entries: &[String]) -> Result<()> {
        let written = self.writer().and_then(|file| write_lines(&file.borrow(), entries));
        written.map_err(|cause| cannot_write(&self.path, &cause))
    }

    fn can_replace(&self) -> bool {
        self.writer.is_some()
    }

    async fn replace(&self, entries: &[String]) -> Result<()> {
        self.swap_for(entries).map_err(|cause| cannot_write(&self.path, &cause))
    }
}
