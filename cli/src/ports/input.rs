//! Files, folders and pipes as inputs.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use memferry_core::ports::{ByteStream, Input};
use memferry_core::time::Millis;
use memferry_core::{Error, Result, error};
use walkdir::{DirEntry, WalkDir};

use super::database::{Database, is_database, is_part_of_database};
use super::file_errors::cannot_read;
use crate::signals;

const CHUNK_BYTES: u64 = 1 << 20;

/// The file at a path, or the files below it in name order. `-` is standard input.
pub fn open_path(path: &Path, may_be_empty: bool) -> Result<Vec<Rc<dyn Input>>> {
    if !path.is_dir() {
        return Ok(vec![open_file(path)?]);
    }
    let mut inputs = Vec::new();
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let hidden =
        |entry: &DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    for entry in walk.filter_entry(|entry| !hidden(entry)) {
        match entry {
            Ok(entry) if is_part_of_database(entry.path()) => {}
            Ok(entry) if entry.file_type().is_file() => inputs.push(open_file(entry.path())?),
            Ok(_) => {}
            Err(cause) => {
                let link = cause.path().filter(|at| cause.depth() > 0 && at.is_symlink()).map(Path::to_owned);
                let error = cannot_read(link.as_deref().unwrap_or(path), &cause.into());
                let Some(link) = link else { return Err(error) };
                inputs.push(Rc::new(BrokenLink { name: link.display().to_string(), error }));
            }
        }
    }
    if inputs.is_empty() && !may_be_empty {
        let path = path.display();
        return Err(error!(
            BadInput,
            "The folder {path} holds no files; give the folder that the export was saved to.",
            "文件夹 {path} 中没有文件；请指定保存导出结果的文件夹。"
        ));
    }
    Ok(inputs)
}

pub fn open_file(path: &Path) -> Result<Rc<dyn Input>> {
    let file = FileInput::open(path).map_err(|cause| cannot_read(path, &cause))?;
    Ok(if is_database(path) { Rc::new(Database::new(path, file)) } else { Rc::new(file) })
}

/// Unlike the time of modification, this is not carried over by a copy, and moves when permissions are mended.
#[cfg(unix)]
fn changed_at(metadata: &Metadata) -> Option<Millis> {
    use std::os::unix::fs::MetadataExt;
    Some(metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000)
}

#[cfg(not(unix))]
fn changed_at(metadata: &Metadata) -> Option<Millis> {
    Some(jiff::Timestamp::try_from(metadata.modified().ok()?).ok()?.as_millisecond())
}

/// It fails when it is read, so that it is reported like any other bad file, and the rest of its folder is read.
struct BrokenLink {
    name: String,
    error: Error,
}

#[async_trait(?Send)]
impl Input for BrokenLink {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        Some(0)
    }

    async fn read_from(&self, _: u64) -> Result<ByteStream> {
        Err(self.error.clone())
    }
}

pub(super) struct FileInput {
    name: String,
    path: PathBuf,
    size: u64,
    changed_at: Option<Millis>,
    /// The copy of a pipe. It has no name, so it goes with the process however that ends.
    spool: Option<Rc<File>>,
}

impl FileInput {
    fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Self::spool("standard input".to_owned(), || Ok(io::stdin().lock()));
        }
        let (name, metadata) = (path.display().to_string(), path.metadata()?);
        if metadata.is_file() {
            Ok(Self {
                name,
                path: path.to_owned(),
                size: metadata.len(),
                changed_at: changed_at(&metadata),
                spool: None,
            })
        } else {
            Self::spool(name, || File::open(path))
        }
    }

    /// A pipe can be read only once, and an input is read several times.
    fn spool<R: Read>(name: String, open: impl FnOnce() -> io::Result<R>) -> io::Result<Self> {
        let mut copy = tempfile::tempfile()?;
        signals::while_blocked(|| io::copy(&mut open()?, &mut copy))?;
        Self::of_spool(name, copy)
    }

    pub(super) fn of_spool(name: String, copy: File) -> io::Result<Self> {
        let size = copy.metadata()?.len();
        Ok(Self { path: name.clone().into(), name, size, changed_at: None, spool: Some(Rc::new(copy)) })
    }
}

#[async_trait(?Send)]
impl Input for FileInput {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        Some(self.size)
    }

    fn changed_at(&self) -> Option<Millis> {
        self.changed_at
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        let file = match &self.spool {
            Some(spool) => spool.clone(),
            None => Rc::new(File::open(&self.path).map_err(|cause| cannot_read(&self.path, &cause))?),
        };
        // Stopping at the size first seen keeps the passes alike while the file grows.
        let start = (file, self.path.clone(), offset..self.size);
        let chunks = stream::try_unfold(start, async |(file, path, mut rest)| {
            // Reads block, so let Ctrl-C and requests in flight have a turn between them.
            tokio::task::yield_now().await;
            let wanted = rest.end.saturating_sub(rest.start).min(CHUNK_BYTES);
            let mut chunk = Vec::with_capacity(wanted as usize);
            // The readers of a spool share its position.
            rest.start += (&*file)
                .seek(SeekFrom::Start(rest.start))
                .and_then(|_| (&*file).take(wanted).read_to_end(&mut chunk))
                .map_err(|cause| cannot_read(&path, &cause))? as u64;
            Ok((!chunk.is_empty()).then(|| (chunk.into(), (file, path, rest))))
        });
        Ok(chunks.boxed_local())
    }
}
