//! What writing and reading an archive agree on.

use std::io::{self, Read};

use filetime::FileTime;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub const VERSION: u32 = 1;
pub const DATA: &str = "data";
/// The last entry, so an archive that has it is not cut short.
pub const CHECKSUMS: &str = "SHA256SUMS";

/// The first entry.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    #[serde(default)]
    pub taken_at: String,
}

/// Hashes what is read through it.
pub struct Hashing<R> {
    inner: R,
    hash: Sha256,
}

impl<R> Hashing<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, hash: Sha256::new() }
    }

    /// The line that `sha256sum` prints for a file of this name.
    pub fn into_line(self, name: &str) -> String {
        let escaped = name.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
        let mark = if escaped == name { "" } else { "\\" };
        format!("{mark}{}  {escaped}\n", hex::encode(self.hash.finalize()))
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.hash.update(&buffer[..length]);
        Ok(length)
    }
}

/// A tar header holds whole seconds, and the Gateway shows a file's time to the millisecond, so each entry has a
/// PAX record of this name as well.
pub const TIME_RECORD: &str = "mtime";

pub fn write_time(time: FileTime) -> String {
    format!("{}.{:09}", time.unix_seconds(), time.nanoseconds())
}

pub fn read_time(text: &str) -> Option<FileTime> {
    let (seconds, fraction) = text.split_once('.').unwrap_or((text, ""));
    Some(FileTime::from_unix_time(seconds.parse().ok()?, format!("{fraction:0<9.9}").parse().ok()?))
}
