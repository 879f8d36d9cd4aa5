//! Files that appear whole or not at all, readable by their owner alone.

use std::fs;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::backup::{is_manifest, manifest_name};
use memferry_core::ports::{Folder, Input, Output};
use memferry_core::{Error, Result, error};
use tempfile::NamedTempFile;

use super::file_errors::cannot_write;
use super::input::open_file;
use crate::signals;

pub struct Directory(pub PathBuf);

#[async_trait(?Send)]
impl Folder for Directory {
    async fn create(&self, name: &str) -> Result<Box<dyn Output>> {
        Ok(Box::new(FileOutput::create(&self.0.join(name))?))
    }

    async fn open(&self, name: &str) -> Result<Option<Rc<dyn Input>>> {
        let path = self.0.join(name);
        path.is_file().then(|| open_file(&path)).transpose()
    }

    async fn remove(&self, name: &str) -> Result<()> {
        let path = self.0.join(name);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cannot_write(&path, &cause)),
            _ => Ok(()),
        }
    }
}

pub struct FileOutput {
    path: PathBuf,
    draft: NamedTempFile,
}

impl FileOutput {
    pub fn create(path: &Path) -> Result<Self> {
        let create = || {
            let path = path::absolute(path)?;
            // Renaming over a device or a folder would replace it, not write to it.
            if path.metadata().is_ok_and(|existing| !existing.is_file()) {
                return Err(io::Error::other("it is not a regular file"));
            }
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            let draft = signals::draft(|| {
                tempfile::Builder::new().prefix(".memferry-").suffix(".partial").tempfile_in(folder)
            })?;
            Ok(Self { path, draft })
        };
        create().map_err(|cause| cannot_write(path, &cause))
    }
}

#[async_trait(?Send)]
impl Output for FileOutput {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.draft.write_all(&bytes).map_err(|cause| cannot_write(&self.path, &cause))
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        let Self { path, draft } = *self;
        draft.as_file().sync_data().map_err(|cause| cannot_write(&path, &cause))?;
        draft.persist(&path).map_err(|failure| cannot_write(&path, &failure.error))?;
        Ok(path.display().to_string())
    }
}

/// Refuses to write a result over a file, or within a folder, that the command needs for something else.
pub fn keep_apart<'a>(output: &Path, others: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    let target = real(output);
    let clashes =
        |other: &Path| target == real(other) || (target.exists() && target.starts_with(real(other)));
    if others.into_iter().any(clashes) { Err(is_needed(output)) } else { Ok(()) }
}

/// Fails if `output` is a file of the same backup as an input, since naming one of its files reads them all.
pub fn keep_off_backups(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let manifest_of = |path: &Path| {
        let path = real(path);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if is_manifest(&name) { path.clone() } else { path.with_file_name(manifest_name(&name)) }
    };
    let manifest = manifest_of(output);
    let is_read = manifest.exists() && inputs.iter().any(|input| manifest_of(input) == manifest);
    if is_read { Err(is_needed(output)) } else { Ok(()) }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| path::absolute(path)).unwrap_or_default()
}

fn is_needed(output: &Path) -> Error {
    let output = output.display();
    error!(
        Usage,
        "{output} is part of the input, or another file of this command; write to another file.",
        "{output} 是输入的一部分，或是本命令使用的另一个文件；请写入其他文件。"
    )
}
