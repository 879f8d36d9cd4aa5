//! Exact copies of a standalone Gateway's data folder. Nothing here knows what the files mean.
//!
//! A snapshot is a gzipped tar: a header, the folder as `data/`, and `SHA256SUMS`. Tar and SQLite block, so they
//! work on a thread of their own, and the archive's bytes cross to the ports through a pipe.

mod archive;
mod copy;
mod data_folder;
mod format;
mod pack;
mod pipe;
mod target;
mod unpack;

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use futures::TryStreamExt;
use memferry_core::monitor::{Monitor, Stage};
use memferry_core::ports::{Input, Output};
use memferry_core::source::{Decoded, is_snapshot_start};
use memferry_core::{ErrorCode, Result, Text};
use tokio::task::{JoinHandle, spawn_blocking};

pub use data_folder::DataFolder;
use target::Target;

const CHUNK_BYTES: usize = 1 << 20;

/// What a snapshot holds.
#[derive(Default)]
pub struct Summary {
    pub taken_at: String,
    /// The databases are among them.
    pub files: u64,
    /// Of those files, before compression.
    pub bytes: u64,
    pub warnings: Vec<Text>,
}

/// Reads only the start of the file.
pub async fn is_snapshot(input: &dyn Input) -> Result<bool> {
    match async { Decoded::open(input).await?.peek(512).await }.await {
        Ok(start) => Ok(is_snapshot_start(&start)),
        Err(error) if error.code == ErrorCode::BadInput => Ok(false),
        Err(error) => Err(error),
    }
}

/// Writes the whole archive to `output`, and leaves finishing it to the caller.
pub async fn take(
    folder: DataFolder,
    taken_at: String,
    output: &mut dyn Output,
    monitor: &Monitor,
) -> Result<Summary> {
    let (writer, mut chunks) = pipe::writer();
    let packing =
        spawn_blocking(move || pack::pack(&folder, taken_at, BufWriter::with_capacity(CHUNK_BYTES, writer)));
    let send = async move {
        let mut sent = 0;
        while let Some(chunk) = chunks.recv().await {
            sent += chunk.len() as u64;
            output.write(chunk).await?;
            monitor.progress(Stage::Writing, sent, None);
        }
        Ok(())
    };
    join(monitor.unless_cancelled(send).await, packing).await
}

/// Unpacks into an empty folder, where nothing stays unless the whole archive is sound. `dry_run` only checks.
pub async fn restore(
    input: &dyn Input,
    folder: Option<&Path>,
    dry_run: bool,
    monitor: &Monitor,
) -> Result<Summary> {
    folder.map_or(Ok(()), target::require_empty)?;
    let (name, folder) = (input.name().to_owned(), folder.filter(|_| !dry_run).map(PathBuf::from));
    let (chunks, reader) = pipe::reader();
    let unpacking = spawn_blocking(move || {
        let target = folder.as_deref().map(Target::create).transpose()?;
        let summary = unpack::unpack(&name, reader, target.as_ref())?;
        Ok((summary, target))
    });
    let receive = async move {
        let (mut stream, mut received) = (input.read_from(0).await?, 0);
        while let Some(chunk) = stream.try_next().await? {
            received += chunk.len() as u64;
            if chunks.send(chunk).await.is_err() {
                break;
            }
            monitor.progress(Stage::Reading, received, input.size());
        }
        Ok(())
    };
    let (summary, target) = join(monitor.unless_cancelled(receive).await, unpacking).await?;
    target.map_or(Ok(()), Target::keep)?;
    Ok(summary)
}

/// Waits for the thread to tidy up. If the transfer failed, the thread saw only a closed pipe, so that error wins.
async fn join<T>(transfer: Result<()>, thread: JoinHandle<Result<T>>) -> Result<T> {
    let result = thread.await.unwrap_or_else(|failure| std::panic::resume_unwind(failure.into_panic()));
    transfer.and(result)
}
