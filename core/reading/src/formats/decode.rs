//! Turns a file as it was saved (plain, gzip or zstd, UTF-8 or UTF-16, with or without a BOM) into UTF-8.

use std::io::Write;
use std::mem::take;

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use futures::TryStreamExt;
use memferry_base::ports::{ByteStream, Input};
use memferry_base::{Error, Result, error};

use super::zstd::{self, Zstd};

/// The most that one call hands on, however the host cuts its chunks.
const CHUNK_BYTES: usize = 256 * 1024;
const GZIP_MARK: &[u8] = b"\x1f\x8b";
const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// A file's text, a chunk at a time. Chunks may end inside a character, and are not checked to be UTF-8.
pub struct Decoded {
    name: String,
    stream: Option<ByteStream>,
    unread: Bytes,
    bytes_read: u64,
    gzip: Option<MultiGzDecoder<Vec<u8>>>,
    zstd: Option<Box<Zstd>>,
    utf16: Option<Utf16>,
    mark_bytes: u64,
    /// Text that was decoded ahead of being asked for.
    ready: Option<Bytes>,
}

impl Decoded {
    pub async fn open(input: &dyn Input) -> Result<Self> {
        let mut text = Self::plain(input.name(), input.read_from(0).await?);
        while text.unread.len() < zstd::MARK.len()
            && let Some(more) = text.pull().await?
        {
            text.unread = joined(take(&mut text.unread), more);
        }
        text.gzip = text.unread.starts_with(GZIP_MARK).then(|| MultiGzDecoder::new(Vec::new()));
        text.zstd = text.unread.starts_with(zstd::MARK).then(Box::default);

        let mut head = Bytes::new();
        while head.len() < UTF8_MARK.len()
            && let Some(more) = text.unzipped().await?
        {
            head = joined(head, more);
        }
        let (mark, unit): (usize, Option<ReadUnit>) = match head[..] {
            [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
            [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
            _ => (if head.starts_with(UTF8_MARK) { UTF8_MARK.len() } else { 0 }, None),
        };
        text.utf16 = unit.map(|unit| Utf16 { unit, carried: Vec::new() });
        text.mark_bytes = mark as u64;
        text.ready = Some(text.transcode(head.slice(mark..)));
        Ok(text)
    }

    /// Starts at an offset into the decoded text.
    pub async fn open_at(input: &dyn Input, offset: u64) -> Result<Self> {
        let mut text = Self::open(input).await?;
        if text.gzip.is_none() && text.zstd.is_none() && text.utf16.is_none() {
            return Ok(Self::plain(input.name(), input.read_from(text.mark_bytes + offset).await?));
        }
        let mut left = offset;
        while let Some(chunk) = text.next().await? {
            if left < chunk.len() as u64 {
                text.ready = Some(chunk.slice(left as usize..));
                break;
            }
            left -= chunk.len() as u64;
        }
        Ok(text)
    }

    /// A stream that is UTF-8 already, such as a server's reply.
    pub fn plain(name: &str, stream: ByteStream) -> Self {
        Self {
            name: name.to_owned(),
            stream: Some(stream),
            unread: Bytes::new(),
            bytes_read: 0,
            gzip: None,
            zstd: None,
            utf16: None,
            mark_bytes: 0,
            ready: None,
        }
    }

    /// The same, compressed.
    pub fn gzipped(name: &str, stream: ByteStream) -> Self {
        Self { gzip: Some(MultiGzDecoder::new(Vec::new())), ..Self::plain(name, stream) }
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        if self.ready.is_some() {
            return Ok(self.ready.take());
        }
        Ok(self.unzipped().await?.map(|chunk| self.transcode(chunk)))
    }

    /// The start of the text, at least `bytes` long if the file is, without using it up.
    pub async fn peek(&mut self, bytes: usize) -> Result<Bytes> {
        let mut start = Bytes::new();
        while start.len() < bytes
            && let Some(more) = self.next().await?
        {
            start = joined(start, more);
        }
        self.ready = Some(start.clone());
        Ok(start)
    }

    /// All of it, or `None` as soon as it is over the limit.
    pub async fn whole(mut self, most_bytes: usize) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.next().await? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > most_bytes {
                return Ok(None);
            }
        }
        Ok(Some(bytes))
    }

    /// How much of the file as stored has been used, to set against [`Input::size`].
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read - self.unread.len() as u64
    }

    fn transcode(&mut self, chunk: Bytes) -> Bytes {
        match &mut self.utf16 {
            Some(utf16) => utf16.decode(&chunk).into(),
            None => chunk,
        }
    }

    async fn pull(&mut self) -> Result<Option<Bytes>> {
        let Some(stream) = &mut self.stream else { return Ok(None) };
        let chunk = stream.try_next().await?;
        match &chunk {
            Some(chunk) => self.bytes_read += chunk.len() as u64,
            None => self.stream = None,
        }
        Ok(chunk)
    }

    async fn unzipped(&mut self) -> Result<Option<Bytes>> {
        if let Some(mut zstd) = self.zstd.take() {
            zstd.push(&take(&mut self.unread));
            while zstd.wants_more()
                && let Some(more) = self.pull().await?
            {
                zstd.push(&more);
            }
            return self.zstd.insert(zstd).next().map_err(|_| damaged(&self.name, "zstd"));
        }
        while self.unread.is_empty() {
            match self.pull().await? {
                Some(chunk) => self.unread = chunk,
                None => {
                    let rest = self.gzip.take().map(MultiGzDecoder::finish).transpose();
                    return Ok(rest.map_err(|_| damaged(&self.name, "gzip"))?.map(Bytes::from));
                }
            }
        }
        let Some(gzip) = &mut self.gzip else {
            return Ok(Some(self.unread.split_to(self.unread.len().min(CHUNK_BYTES))));
        };
        // Each write inflates a few kilobytes at most, so a file that unpacks to gigabytes is no danger.
        while !self.unread.is_empty() && gzip.get_ref().len() < CHUNK_BYTES {
            let used = gzip.write(&self.unread).ok().filter(|&used| used > 0);
            self.unread = self.unread.slice(used.ok_or_else(|| damaged(&self.name, "gzip"))?..);
        }
        gzip.flush().map_err(|_| damaged(&self.name, "gzip"))?;
        Ok(Some(take(gzip.get_mut()).into()))
    }
}

fn joined(start: Bytes, more: Bytes) -> Bytes {
    if start.is_empty() {
        return more;
    }
    let mut both = Vec::from(start);
    both.extend_from_slice(&more);
    both.into()
}

fn damaged(name: &str, kind: &str) -> Error {
    error!(
        BadInput,
        "{name} is a damaged or cut-off {kind} file; download or compress it again.",
        "{name} 是已损坏或不完整的 {kind} 文件；请重新下载或压缩。"
    )
}

type ReadUnit = fn([u8; 2]) -> u16;

struct Utf16 {
    unit: ReadUnit,
    /// Half a unit, or half a surrogate pair, from the end of the last chunk.
    carried: Vec<u8>,
}

impl Utf16 {
    fn decode(&mut self, chunk: &[u8]) -> String {
        self.carried.extend_from_slice(chunk);
        let mut units: Vec<u16> = self.carried.as_chunks().0.iter().copied().map(self.unit).collect();
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        self.carried.drain(..units.len() * 2);
        String::from_utf16_lossy(&units)
    }
}
