//! Keeps two processes from working on one job at once. The system frees a lock when its holder dies.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use memferry_core::job::Access;
use memferry_core::monitor::Monitor;
use memferry_core::stores::Destination;
use memferry_core::{Result, Text, text};
use sha2::{Digest, Sha256};

use super::file_errors::cannot_write;

const RETRY_EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub enum Lock {
    Shared,
    Exclusive,
}

/// Locks the stores that a job reads and writes.
pub async fn lock_stores(Access { reads, writes, .. }: &Access, monitor: &Monitor) -> Result<Vec<File>> {
    // Copies take their two locks one copy at a time, or two in opposite directions could wait for each other.
    let _one_at_a_time = match (reads, writes) {
        (Some(_), Some(_)) => Some(lock_store(&Destination::default(), Lock::Exclusive, monitor).await?),
        _ => None,
    };
    let mut locks = Vec::new();
    if let Some(store) = reads.as_ref().filter(|_| reads != writes) {
        locks.push(lock_store(store, Lock::Shared, monitor).await?);
    }
    if let Some(store) = writes {
        locks.push(lock_store(store, Lock::Exclusive, monitor).await?);
    }
    Ok(locks)
}

/// Holds a store against this machine's other memferry processes, whatever their state files, until the
/// result is dropped.
async fn lock_store(store: &Destination, lock: Lock, monitor: &Monitor) -> Result<File> {
    let path = store_file(store, "lock");
    // Locking needs no write access, so another account's lock file serves too.
    let file = match File::create_new(&path) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => File::open(&path),
        created => created,
    }
    .map_err(|cause| cannot_write(&path, &cause))?;
    let notice = text!(
        "Another memferry is working on this store; waiting for it to finish.",
        "另一个 memferry 正在操作此存储；正在等待它结束。"
    );
    wait_for(&file, &path, lock, notice, monitor).await?;
    Ok(file)
}

/// A file that stands for a store among this machine's memferry processes.
pub(super) fn store_file(store: &Destination, extension: &str) -> PathBuf {
    let (address, service_id) = store.identity();
    let digest = Sha256::digest(format!("{address}\n{service_id}"));
    std::env::temp_dir().join(format!("memferry-{}.{extension}", hex::encode(&digest[..12])))
}

pub(super) async fn wait_for(
    file: &File,
    path: &Path,
    lock: Lock,
    notice: Text,
    monitor: &Monitor,
) -> Result<()> {
    let mut notice = Some(notice);
    loop {
        let attempt = match lock {
            Lock::Shared => file.try_lock_shared(),
            Lock::Exclusive => file.try_lock(),
        };
        match attempt {
            Ok(()) => return Ok(()),
            Err(TryLockError::Error(cause)) => return Err(cannot_write(path, &cause)),
            Err(TryLockError::WouldBlock) => {}
        }
        if let Some(notice) = notice.take() {
            monitor.warn(notice);
        }
        tokio::time::sleep(RETRY_EVERY).await;
        monitor.proceed().await?;
    }
}
