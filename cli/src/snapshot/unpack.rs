//! Reads an archive to its end, and accepts only what `pack` could have written.

use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::path::{Component, Path, PathBuf};

use filetime::FileTime;
use flate2::bufread::MultiGzDecoder;
use memferry_core::source::SNAPSHOT_HEADER;
use memferry_core::{Error, Result, Text, error, text};
use tar::{Entries, Entry, EntryType};

use super::format::{CHECKSUMS, DATA, Hashing, Header, TIME_RECORD, VERSION, read_time};
use super::target::Target;
use super::{CHUNK_BYTES, Summary};

const GZIP_MARK: &[u8] = b"\x1f";
/// Between two files' contents. Tar holds an entry's name and records in memory, whatever length they claim.
const MOST_HEADER_BYTES: u64 = 1 << 20;

/// With no target it only checks.
pub fn unpack(name: &str, mut bytes: impl BufRead, target: Option<&Target>) -> Result<Summary> {
    // Some browsers unzip what they download.
    let is_zipped = bytes.fill_buf().is_ok_and(|start| start.starts_with(GZIP_MARK));
    let inner: Box<dyn Read> = if is_zipped { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
    let allowance = Cell::new(MOST_HEADER_BYTES);
    let mut tar = tar::Archive::new(Limited { inner, allowance: &allowance });
    let mut unpacker = Unpacker {
        archive: name,
        target,
        allowance: &allowance,
        checksums: String::new(),
        seen: HashMap::new(),
        summary: Summary::default(),
        buffer: vec![0; CHUNK_BYTES],
    };
    unpacker.read_entries(tar.entries().map_err(|_| damaged(name))?)?;
    // Gzip's own checksum, which also covers the folders and the times, is at the very end.
    io::copy(&mut tar.into_inner(), &mut io::sink()).map_err(|_| damaged(name))?;
    if let Some(target) = target {
        // Last, since making a file changes its folder's time.
        unpacker.seen.iter().try_for_each(|(path, (_, modified))| target.set_modified(path, *modified))?;
    }
    Ok(unpacker.summary)
}

struct Unpacker<'a> {
    archive: &'a str,
    target: Option<&'a Target>,
    allowance: &'a Cell<u64>,
    /// What the last entry must say.
    checksums: String,
    seen: HashMap<PathBuf, (EntryType, FileTime)>,
    summary: Summary,
    buffer: Vec<u8>,
}

impl Unpacker<'_> {
    fn read_entries(&mut self, mut entries: Entries<'_, impl Read>) -> Result<()> {
        let archive = self.archive;
        self.read_header(entries.next().ok_or_else(|| damaged(archive))?.map_err(|_| damaged(archive))?)?;
        loop {
            let Some(Ok(entry)) = entries.next() else { return Err(damaged(archive)) };
            let name = String::from_utf8(entry.path_bytes().into()).map_err(|_| damaged(archive))?;
            self.allowance.set(entry.size().saturating_add(MOST_HEADER_BYTES));
            if name == CHECKSUMS {
                let mut stated = Vec::new();
                let most = self.checksums.len() as u64 + 1;
                entry.take(most).read_to_end(&mut stated).map_err(|_| damaged(archive))?;
                let is_sound = stated == self.checksums.as_bytes() && entries.next().is_none();
                return if is_sound { Ok(()) } else { Err(damaged(archive)) };
            }
            self.read_item(&name, entry)?;
        }
    }

    fn read_header(&mut self, entry: Entry<'_, impl Read>) -> Result<()> {
        let archive = self.archive;
        if *entry.path_bytes() != *SNAPSHOT_HEADER.as_bytes() {
            return Err(damaged(archive));
        }
        let mut content = Hashing::new(entry);
        let header: Header = serde_json::from_reader(&mut content).map_err(|_| damaged(archive))?;
        if header.version > VERSION {
            return Err(error!(
                BadInput,
                "{archive} was made by a newer memferry; update this one.",
                "{archive} 由更新版本的 memferry 创建；请先升级。"
            ));
        }
        self.checksums += &content.into_line(SNAPSHOT_HEADER);
        self.summary.taken_at = header.taken_at;
        Ok(())
    }

    fn read_item(&mut self, name: &str, mut entry: Entry<'_, impl Read>) -> Result<()> {
        let kind = entry.header().entry_type();
        let path = self.check(name, kind).map_err(|Text { en, zh }| {
            let (archive, name) = (self.archive, format!("{name:.200}"));
            error!(
                BadInput,
                "{archive} is not as memferry wrote it: {name:?} {en}. Nothing was restored; use another copy of the snapshot.",
                "{archive} 不是 memferry 写出的原样：{name:?} {zh}。未恢复任何内容；请改用该快照的其他副本。"
            )
        })?;
        let modified = modified(&mut entry).ok_or_else(|| damaged(self.archive))?;
        self.seen.insert(path.to_owned(), (kind, modified));
        if kind.is_file() {
            self.read_file(name, path, entry)
        } else if entry.size() > 0 {
            Err(damaged(self.archive))
        } else {
            self.target.map_or(Ok(()), |target| target.create_folder(path))
        }
    }

    /// The entry's path within the data folder, or what is wrong with it.
    fn check<'a>(&self, name: &'a str, kind: EntryType) -> Result<&'a Path, Text> {
        let is_inside = |path: &&Path| path.components().all(|part| matches!(part, Component::Normal(_)));
        let Some(path) = Path::new(name).strip_prefix(DATA).ok().filter(is_inside) else {
            return Err(text!("is outside the data folder", "位于数据目录之外"));
        };
        let is_folder = |path: &Path| {
            path.as_os_str().is_empty() || self.seen.get(path).is_some_and(|(kind, _)| kind.is_dir())
        };
        if !kind.is_file() && !kind.is_dir() {
            Err(text!("is a link or a special file", "是链接或特殊文件"))
        } else if self.seen.contains_key(path) {
            Err(text!("is there twice", "出现了两次"))
        } else if !path.parent().is_some_and(is_folder) {
            Err(text!("is in no folder of the archive", "不在压缩包的任何文件夹中"))
        } else {
            Ok(path)
        }
    }

    fn read_file(&mut self, name: &str, path: &Path, entry: impl Read) -> Result<()> {
        let mut out =
            self.target.map(|target| target.create_file(path).map(|file| (target, file))).transpose()?;
        let mut content = Hashing::new(entry);
        while let length @ 1.. = content.read(&mut self.buffer).map_err(|_| damaged(self.archive))? {
            self.summary.bytes += length as u64;
            if let Some((target, file)) = &mut out {
                file.write_all(&self.buffer[..length]).map_err(|cause| target.cannot_write(path, &cause))?;
            }
        }
        if let Some((target, file)) = out {
            file.sync_data().map_err(|cause| target.cannot_write(path, &cause))?;
        }
        self.summary.files += 1;
        self.checksums += &content.into_line(name);
        Ok(())
    }
}

fn modified(entry: &mut Entry<'_, impl Read>) -> Option<FileTime> {
    let record = entry.pax_extensions().ok()??.flatten().find(|record| record.key() == Ok(TIME_RECORD))?;
    read_time(record.value().ok()?)
}

/// Fails once more has been read than was allowed.
struct Limited<'a, R> {
    inner: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.allowance
            .set(self.allowance.get().checked_sub(length as u64).ok_or(io::ErrorKind::InvalidData)?);
        Ok(length)
    }
}

fn damaged(archive: &str) -> Error {
    error!(
        BadInput,
        "{archive} is damaged or cut short, or is no snapshot. Nothing was restored; download it again, or use another snapshot.",
        "{archive} 已损坏、不完整，或不是快照。未恢复任何内容；请重新下载，或改用其他快照。"
    )
}
