//! A `Blob` or `File` as an input.

use std::iter::successors;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use js_sys::Uint8Array;
use memferry_core::ports::{ByteStream, Input};
use memferry_core::{Error, Result, error};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ReadableStreamByobReader};

use crate::stream::byte_stream_through;

/// Slices start small, for those who want one record, and grow, for those who want the file. The largest
/// bounds how long a reader works before the host's event loop has a turn.
const FIRST_SLICE: u64 = 64 << 10;
const LARGEST_SLICE: u64 = 2 << 20;
const SLICES_AT_ONCE: usize = 2;

pub struct BlobInput {
    blob: Blob,
    name: String,
}

impl BlobInput {
    pub fn new(blob: Blob, name: impl Into<String>) -> Self {
        Self { blob, name: name.into() }
    }
}

#[async_trait(?Send)]
impl Input for BlobInput {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        Some(self.blob.size() as u64)
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        let (blob, name, size) = (self.blob.clone(), &self.name, self.blob.size() as u64);
        let failure = error!(
            BadInput,
            "{name} was changed, moved or removed after it was chosen; choose it again.",
            "{name} 在选定之后被修改、移动或删除了；请重新选择。"
        );
        if size.saturating_sub(offset) > LARGEST_SLICE
            && let Some(bytes) = streamed(&blob, offset, &failure)
        {
            return Ok(bytes);
        }
        let slices = successors(Some((offset, FIRST_SLICE)), |(start, length)| {
            Some((start + length, (length * 2).min(LARGEST_SLICE)))
        });
        let reads = slices
            .take_while(move |(start, _)| *start < size)
            .map(move |(start, length)| read(blob.clone(), start, start + length));
        let named = move |bytes: Option<Bytes>| bytes.ok_or_else(|| failure.clone());
        Ok(stream::iter(reads).buffered(SLICES_AT_ONCE).map(named).boxed_local())
    }
}

/// A browser reads a stream ahead while we work, which it does not do for slices. Safari cannot read one into our
/// buffer, and might hold the whole file instead, so an empty one is tried first.
fn streamed(blob: &Blob, offset: u64, failure: &Error) -> Option<ByteStream> {
    ReadableStreamByobReader::new(&Blob::new().ok()?.stream()).ok()?;
    byte_stream_through(
        LARGEST_SLICE as u32,
        &blob.slice_with_f64(offset as f64).ok()?.stream(),
        failure.clone(),
    )
}

async fn read(blob: Blob, start: u64, end: u64) -> Option<Bytes> {
    let slice = blob.slice_with_f64_and_f64(start as f64, end as f64).ok()?;
    let buffer = JsFuture::from(slice.array_buffer()).await.ok()?;
    Some(Uint8Array::new(&buffer).to_vec().into())
}
