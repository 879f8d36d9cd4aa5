//! Files that appear whole or not at all, readable by their owner alone.

use std::fs;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::Result;
use memferry_core::ports::{Folder, Output};
use tempfile::NamedTempFile;

use super::cannot_write;

pub struct Directory(pub PathBuf);

#[async_trait(?Send)]
impl Folder for Directory {
    async fn create(&self, name: &str) -> Result<Box<dyn Output>> {
        Ok(Box::new(FileOutput::create(&self.0.join(name))?))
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
            let draft =
                tempfile::Builder::new().prefix(".memferry-").suffix(".partial").tempfile_in(folder)?;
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
