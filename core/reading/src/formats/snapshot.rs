//! Knows a snapshot of a Gateway's data folder, which only the command line can make and restore.

/// The first file in a snapshot's tar archive.
pub const SNAPSHOT_HEADER: &str = "memferry-snapshot.json";

/// Takes the unzipped start of a file. A tar archive starts with the name of its first file.
pub fn is_snapshot_start(start: &[u8]) -> bool {
    start.strip_prefix(SNAPSHOT_HEADER.as_bytes()).is_some_and(|rest| rest.starts_with(b"\0"))
}
