//! Writes JSON lines.

use std::io;

/// Adds a value and a line break. Long strings are escaped many bytes at a time, which `serde_json` does not do.
pub fn write_line(value: &impl serde::Serialize, lines: &mut Vec<u8>) -> io::Result<()> {
    sonic_rs::to_writer(&mut *lines, value).map_err(io::Error::other)?;
    lines.push(b'\n');
    Ok(())
}
