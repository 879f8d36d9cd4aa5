//! The files in a zip, as inputs that are unpacked while they are read.

mod entry;
mod pages;

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;

use bytes::Bytes;
use memferry_base::ports::Input;
use memferry_base::{Error, Result, error};
use rawzip::{MAX_CENTRAL_DIRECTORY_RECORD_SIZE, ReaderAt, ZipArchive, ZipLocator};

use super::companions::is_media;
use entry::Entry;
use pages::Pages;

pub const MAX_ZIP_ENTRIES: usize = 250_000;
/// Of the files that are read, once unpacked.
pub const MAX_ZIP_BYTES: u64 = 8 << 30;
const MAX_DIRECTORY_BYTES: u64 = 64 << 20;
/// Holds the record that ends a zip, with the longest comment.
const TAIL_BYTES: u64 = 128 << 10;

struct Zip {
    pages: Pages,
    archive: ZipArchive<Window>,
}

/// The library reads without waiting, so it is shown a part that has been fetched, and asks for any other.
#[derive(Default)]
struct Window {
    part: RefCell<(u64, Bytes)>,
    wanted: Cell<Option<u64>>,
}

impl ReaderAt for Window {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let (start, bytes) = &*self.part.borrow();
        let Some(within) = offset.checked_sub(*start) else {
            self.wanted.set(self.wanted.get().or(Some(offset)));
            return Err(io::ErrorKind::WouldBlock.into());
        };
        bytes[..].read_at(buffer, within)
    }
}

/// Those that may hold text, in the order in which they are stored. A zip within it is opened too.
pub async fn zip_entries(input: &Rc<dyn Input>) -> Result<Vec<Rc<dyn Input>>> {
    let mut room = Room { entries: MAX_ZIP_ENTRIES, bytes: MAX_ZIP_BYTES };
    let mut all: Vec<Rc<dyn Input>> = Vec::new();
    for entry in list(Pages::new(input.clone(), true), &mut room).await? {
        if !entry.is_zip() {
            all.push(Rc::new(entry));
            continue;
        }
        let can_seek = entry.is_stored();
        for inner in list(Pages::new(Rc::new(entry), can_seek), &mut room).await? {
            if inner.is_zip() {
                let name = inner.name();
                return Err(error!(
                    BadInput,
                    "{name} is a zip within a zip within a zip, past the limit of two levels; unpack the outer one.",
                    "{name} 是第三层压缩包，超过了两层的上限；请先解压最外层。"
                ));
            }
            all.push(Rc::new(inner));
        }
    }
    if all.is_empty() {
        let name = input.name();
        return Err(error!(
            BadInput,
            "{name} is a zip with no JSON, JSONL or CSV in it; give the export that holds the conversations.",
            "压缩包 {name} 中没有 JSON、JSONL 或 CSV 文件；请提供含有对话的导出文件。"
        ));
    }
    Ok(all)
}

/// What is left of the limits, which a zip shares with those in it.
struct Room {
    entries: usize,
    bytes: u64,
}

async fn list(pages: Pages, room: &mut Room) -> Result<Vec<Entry>> {
    let name = pages.input.name().to_owned();
    let mut buffer = vec![0; MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let zip = Rc::new(Zip { archive: locate(&pages, &mut buffer).await?, pages });
    let (mut found, mut records) = (Vec::new(), zip.archive.entries(&mut buffer));
    while let Some(record) = records.next_entry().map_err(|_| damaged(&name))? {
        room.entries = room.entries.checked_sub(1).ok_or_else(|| too_many(&name))?;
        let path = String::from_utf8_lossy(record.file_path().as_bytes()).replace('\\', "/");
        if path == "[Content_Types].xml" {
            return Err(error!(
                BadInput,
                "{name} is a workbook or a document; save the table as CSV UTF-8.",
                "{name} 是工作簿或文档；请将表格另存为 CSV UTF-8。"
            ));
        }
        let is_hidden = path.rsplit('/').next().is_some_and(|file| file.starts_with('.'));
        if record.is_dir() || is_hidden || is_media(&path) {
            continue;
        }
        let entry = Entry::new(zip.clone(), format!("{name}/{path}"), &record);
        let unpacked = if entry.is_zip() && entry.is_stored() { 0 } else { record.uncompressed_size_hint() };
        room.bytes = room.bytes.checked_sub(unpacked).ok_or_else(|| too_large(&name))?;
        found.push(entry);
    }
    found.sort_by_key(|entry| entry.offset);
    Ok(found)
}

/// Fetches the end of the file, and then as far back as its directory reaches.
async fn locate(pages: &Pages, buffer: &mut [u8]) -> Result<ZipArchive<Window>> {
    let name = pages.input.name();
    let size = pages.input.size().ok_or_else(|| {
        error!(
            BadInput,
            "{name} is a zip, which cannot be read as a stream; give it as a file, a Blob or bytes.",
            "{name} 是压缩包，无法按流读取；请以文件、Blob 或字节的形式提供。"
        )
    })?;
    let mut start = size.saturating_sub(TAIL_BYTES);
    for _ in 0..3 {
        let window =
            Window { part: RefCell::new((start, pages.range(start..size).await?)), ..Window::default() };
        let found = ZipLocator::new().max_search_space(TAIL_BYTES).locate_in_reader(window, buffer, size);
        let window = found.as_ref().map_or_else(|(window, _)| window, ZipArchive::get_ref);
        match window.wanted.get() {
            Some(wanted) if size - wanted > MAX_DIRECTORY_BYTES => return Err(too_many(name)),
            Some(wanted) => start = wanted,
            None => return found.map_err(|_| damaged(name)),
        }
    }
    Err(damaged(name))
}

fn damaged(name: &str) -> Error {
    error!(
        BadInput,
        "{name} is a damaged or cut-off archive; download it again.",
        "{name} 是已损坏或不完整的压缩包；请重新下载。"
    )
}

fn too_many(name: &str) -> Error {
    error!(
        BadInput,
        "{name} is over the limit of {MAX_ZIP_ENTRIES} files in a zip; unpack it, and give the folder.",
        "{name} 超过了压缩包最多 {MAX_ZIP_ENTRIES} 个文件的上限；请先解压，再提供文件夹。"
    )
}

fn too_large(name: &str) -> Error {
    let gigabytes = MAX_ZIP_BYTES >> 30;
    error!(
        BadInput,
        "{name} unpacks to over the limit of {gigabytes} GB, not counting media; unpack it, and give the files that you want.",
        "{name} 解压后（不计媒体文件）超过 {gigabytes} GB 的上限；请先解压，再提供所需的文件。"
    )
}
