//! Writes an archive's entries, readable by their owner alone.

use std::io::{self, Read, Write};
use std::mem;

use filetime::FileTime;
use flate2::Compression;
use flate2::write::GzEncoder;
use memferry_core::source::SNAPSHOT_HEADER;
use tar::{Builder, EntryType};

use super::format::{CHECKSUMS, Hashing, Header, TIME_RECORD, write_time};

pub struct Archive<W: Write> {
    tar: Builder<GzEncoder<W>>,
    checksums: String,
}

impl<W: Write> Archive<W> {
    pub fn begin(out: W, header: &Header) -> io::Result<Self> {
        let tar = Builder::new(GzEncoder::new(out, Compression::fast()));
        let mut archive = Self { tar, checksums: String::new() };
        // With no PAX record before it, its name is the archive's first bytes.
        let header = serde_json::to_vec(header)?;
        archive.add_hashed(SNAPSHOT_HEADER, FileTime::now(), header.len() as u64, &header[..])?;
        Ok(archive)
    }

    pub fn add_folder(&mut self, name: &str, modified: FileTime) -> io::Result<()> {
        self.add_time(modified)?;
        self.add(EntryType::Directory, name, modified, 0, io::empty())
    }

    pub fn add_file(
        &mut self,
        name: &str,
        modified: FileTime,
        size: u64,
        content: impl Read,
    ) -> io::Result<()> {
        self.add_time(modified)?;
        self.add_hashed(name, modified, size, content)
    }

    pub fn finish(mut self) -> io::Result<()> {
        let checksums = mem::take(&mut self.checksums);
        self.add(
            EntryType::Regular,
            CHECKSUMS,
            FileTime::now(),
            checksums.len() as u64,
            checksums.as_bytes(),
        )?;
        self.tar.into_inner()?.finish()?.flush()
    }

    fn add_time(&mut self, modified: FileTime) -> io::Result<()> {
        self.tar.append_pax_extensions([(TIME_RECORD, write_time(modified).as_bytes())])
    }

    fn add_hashed(
        &mut self,
        name: &str,
        modified: FileTime,
        size: u64,
        content: impl Read,
    ) -> io::Result<()> {
        let mut content = Hashing::new(content);
        self.add(EntryType::Regular, name, modified, size, &mut content)?;
        self.checksums += &content.into_line(name);
        Ok(())
    }

    fn add(
        &mut self,
        kind: EntryType,
        name: &str,
        modified: FileTime,
        size: u64,
        content: impl Read,
    ) -> io::Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(if kind.is_dir() { 0o700 } else { 0o600 });
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(modified.unix_seconds().try_into().unwrap_or(0));
        header.set_size(size);
        self.tar.append_data(&mut header, name, content)
    }
}
