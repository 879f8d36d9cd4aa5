//! A JavaScript stream as the core's.

use bytes::Bytes;
use futures::{StreamExt, stream};
use js_sys::{ArrayBuffer, Uint8Array};
use memferry_core::Error;
use memferry_core::ports::ByteStream;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{
    ReadableStream, ReadableStreamByobReader, ReadableStreamDefaultReader, ReadableStreamReadResult,
};

use crate::give_way;

/// Cancels its stream when dropped, which closes the connection or file behind it.
enum Reader {
    Chunks(ReadableStreamDefaultReader),
    /// Fills one buffer again and again.
    Into(ReadableStreamByobReader, ArrayBuffer),
}

impl Drop for Reader {
    fn drop(&mut self) {
        let cancelled = JsFuture::from(match self {
            Self::Chunks(reader) => reader.cancel(),
            Self::Into(reader, _) => reader.cancel(),
        });
        // A stream that has failed rejects this, and Node exits on a rejection that nothing awaits.
        spawn_local(async move { drop(cancelled.await) });
    }
}

/// Reads a stream of `Uint8Array`s. If it fails or holds anything else, the last item is `failure`.
pub fn byte_stream(source: &ReadableStream, failure: Error) -> ByteStream {
    match ReadableStreamDefaultReader::new(source) {
        Ok(reader) => read_all(Reader::Chunks(reader), failure),
        Err(_) => stream::iter([Err(failure)]).boxed_local(),
    }
}

/// As [`byte_stream`], through one buffer of this size. `None` if the stream cannot be read so.
pub(crate) fn byte_stream_through(
    buffer_bytes: u32,
    source: &ReadableStream,
    failure: Error,
) -> Option<ByteStream> {
    let reader = ReadableStreamByobReader::new(source).ok()?;
    Some(read_all(Reader::Into(reader, ArrayBuffer::new(buffer_bytes)), failure))
}

fn read_all(reader: Reader, failure: Error) -> ByteStream {
    stream::try_unfold((reader, failure), async |(mut reader, failure)| {
        let read = match &reader {
            Reader::Chunks(reader) => reader.read(),
            Reader::Into(reader, buffer) => {
                // Bytes that are ready come with no turn for the event loop.
                give_way().await;
                reader.read_with_array_buffer_view(&Uint8Array::new(buffer))
            }
        };
        let Ok(result) = JsFuture::from(read).await else { return Err(failure) };
        let result: ReadableStreamReadResult = result.unchecked_into();
        if result.get_done() == Some(true) {
            return Ok(None);
        }
        let Ok(chunk) = result.get_value().dyn_into::<Uint8Array>() else { return Err(failure) };
        if let Reader::Into(_, buffer) = &mut reader {
            // A read takes the buffer away, and gives it back behind the chunk.
            *buffer = chunk.buffer();
        }
        Ok(Some((Bytes::from(chunk.to_vec()), (reader, failure))))
    })
    .fuse()
    .boxed_local()
}
