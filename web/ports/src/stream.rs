//! A JavaScript stream as the core's.

use bytes::Bytes;
use futures::{StreamExt, stream};
use js_sys::Uint8Array;
use memferry_core::Error;
use memferry_core::ports::ByteStream;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{ReadableStream, ReadableStreamDefaultReader, ReadableStreamReadResult};

/// Cancels its stream when dropped, which closes the connection behind it.
struct Reader(ReadableStreamDefaultReader);

impl Drop for Reader {
    fn drop(&mut self) {
        let cancelled = JsFuture::from(self.0.cancel());
        // A stream that has failed rejects this, and Node exits on a rejection that nothing awaits.
        spawn_local(async move { drop(cancelled.await) });
    }
}

/// Reads a stream of `Uint8Array`s. If it fails or holds anything else, the last item is `failure`.
pub fn byte_stream(source: &ReadableStream, failure: Error) -> ByteStream {
    let Ok(reader) = ReadableStreamDefaultReader::new(source) else {
        return stream::iter([Err(failure)]).boxed_local();
    };
    stream::try_unfold((Reader(reader), failure), async |(reader, failure)| {
        let Ok(result) = JsFuture::from(reader.0.read()).await else { return Err(failure) };
        let result: ReadableStreamReadResult = result.unchecked_into();
        if result.get_done() == Some(true) {
            return Ok(None);
        }
        match result.get_value().dyn_into::<Uint8Array>() {
            Ok(chunk) => Ok(Some((Bytes::from(chunk.to_vec()), (reader, failure)))),
            Err(_) => Err(failure),
        }
    })
    .fuse()
    .boxed_local()
}
