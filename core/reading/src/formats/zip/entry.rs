//! One file of a zip.

use std::ops::Range;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use flate2::{Crc, Decompress, FlushDecompress, Status};
use futures::{StreamExt, stream};
use memferry_base::ports::{ByteStream, Input};
use memferry_base::{Result, error};
use rawzip::{CompressionMethod, ZipArchiveEntryWayfinder, ZipFileHeaderRecord};

use super::{Zip, damaged};

const CHUNK_BYTES: u64 = 256 << 10;
/// The part of an entry's own header that says where its data starts.
const HEADER_BYTES: u64 = 30;

#[derive(Clone)]
pub struct Entry {
    zip: Rc<Zip>,
    name: String,
    pub offset: u64,
    wayfinder: ZipArchiveEntryWayfinder,
    method: CompressionMethod,
    is_encrypted: bool,
    crc: u32,
}

impl Entry {
    pub(super) fn new(zip: Rc<Zip>, name: String, record: &ZipFileHeaderRecord<'_>) -> Self {
        Self {
            zip,
            name,
            offset: record.local_header_offset(),
            wayfinder: record.wayfinder(),
            method: record.compression_method(),
            is_encrypted: record.flags().is_encrypted(),
            crc: record.crc32(),
        }
    }

    pub fn is_zip(&self) -> bool {
        self.name.to_ascii_lowercase().ends_with(".zip")
    }

    pub fn is_stored(&self) -> bool {
        self.method == CompressionMethod::STORE
    }

    async fn data(&self) -> Result<Range<u64>> {
        let (Zip { pages, archive }, name) = (&*self.zip, &self.name);
        if self.is_encrypted || !self.is_stored() && self.method != CompressionMethod::DEFLATE {
            return Err(error!(
                BadInput,
                "{name} has a password, or is compressed by a rare method; unpack the zip, and give the folder.",
                "{name} 设有密码，或使用了少见的压缩方式；请先解压，再提供文件夹。"
            ));
        }
        let header = pages.range(self.offset..self.offset.saturating_add(HEADER_BYTES)).await?;
        archive.get_ref().part.replace((self.offset, header));
        let (start, end) =
            archive.get_entry(self.wayfinder).map_err(|_| damaged(name))?.compressed_data_range();
        Ok(start..end)
    }
}

#[async_trait(?Send)]
impl Input for Entry {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        Some(self.wayfinder.uncompressed_size_hint())
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        let mut rest = self.data().await?;
        let done = if self.is_stored() { offset } else { 0 };
        rest.start = rest.start.saturating_add(done);
        let inflater = (!self.is_stored()).then(|| Decompress::new(false));
        let crc = (done == 0).then(Crc::new);
        let reading = Reading { entry: self.clone(), rest, inflater, has_ended: false, crc, done };
        let chunks = stream::try_unfold(reading, move |mut reading| async move {
            while let Some(chunk) = reading.next().await? {
                let wanted = reading.done.saturating_sub(offset).min(chunk.len() as u64) as usize;
                if wanted > 0 {
                    return Ok(Some((chunk.slice(chunk.len() - wanted..), reading)));
                }
            }
            Ok(None)
        });
        Ok(chunks.boxed_local())
    }
}

struct Reading {
    entry: Entry,
    /// Of the zip.
    rest: Range<u64>,
    inflater: Option<Decompress>,
    has_ended: bool,
    /// None if the start was passed over.
    crc: Option<Crc>,
    /// How much has been unpacked.
    done: u64,
}

impl Reading {
    /// Fails as soon as it is longer than the directory says, since the limits go by that.
    async fn next(&mut self) -> Result<Option<Bytes>> {
        let Entry { zip, name, wayfinder, crc, .. } = &self.entry;
        let size = wayfinder.uncompressed_size_hint();
        if self.has_ended {
            let is_whole = self.done >= size && self.crc.as_ref().is_none_or(|found| found.sum() == *crc);
            return if is_whole { Ok(None) } else { Err(damaged(name)) };
        }
        let mut chunk = zip.pages.start_of(self.rest.clone()).await?;
        let mut used = chunk.len() as u64;
        self.has_ended = used == 0;
        if let Some(inflater) = &mut self.inflater {
            let (mut text, before) =
                (Vec::with_capacity(size.clamp(1, CHUNK_BYTES) as usize), inflater.total_in());
            let status = inflater
                .decompress_vec(&chunk, &mut text, FlushDecompress::None)
                .map_err(|_| damaged(name))?;
            used = inflater.total_in() - before;
            self.has_ended = status == Status::StreamEnd || used == 0 && text.is_empty();
            chunk = text.into();
        }
        self.rest.start += used;
        self.done += chunk.len() as u64;
        self.crc.iter_mut().for_each(|crc| crc.update(&chunk));
        if self.done > size && !chunk.is_empty() { Err(damaged(name)) } else { Ok(Some(chunk)) }
    }
}
