//! The journal as a file of lines.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use memferry_core::monitor::Monitor;
use memferry_core::ports::{EachEntry, Journal};
use memferry_core::{Result, text};

use super::file_errors::{cannot_read, cannot_write};
use super::lock::{Lock, wait_for};

pub struct StateFile {
    path: PathBuf,
    writer: Option<File>,
}

impl StateFile {
    /// Neither creates nor locks the file, so it works beside a running import.
    pub fn for_reading(path: &Path) -> Self {
        Self { path: path.to_owned(), writer: None }
    }

    /// Waits until no other process is writing to the file.
    pub async fn for_writing(path: &Path, monitor: &Monitor) -> Result<Self> {
        let mut options = OpenOptions::new();
        options.read(true).append(true).create(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
            .and_then(|()| options.open(path))
            .map_err(|cause| cannot_write(path, &cause))?;
        let name = path.display();
        let notice = text!(
            "Another memferry is using {name}; waiting for it to finish.",
            "另一个 memferry 正在使用 {name}；正在等待它结束。"
        );
        wait_for(&file, path, Lock::Exclusive, notice, monitor).await?;
        Ok(Self { path: path.to_owned(), writer: Some(file) })
    }

    fn at_start(&self) -> io::Result<File> {
        // Where locks are mandatory, only the handle that holds one may read.
        let Some(mut file) = self.writer.as_ref() else { return File::open(&self.path) };
        file.rewind()?;
        file.try_clone()
    }

    fn write_lines(&self, entries: &[String]) -> io::Result<()> {
        let mut file = self.writer.as_ref().ok_or(ErrorKind::ReadOnlyFilesystem)?;
        let mut lines = if ends_mid_line(file)? { "\n".to_owned() } else { String::new() };
        for entry in entries {
            lines.push_str(entry);
            lines.push('\n');
        }
        file.write_all(lines.as_bytes())
    }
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
        self.write_lines(entries).map_err(|cause| cannot_write(&self.path, &cause))
    }
}
