//! The ports that the caller supplies. When one fails, the TypeScript keeps the cause and throws that.

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use js_sys::{Promise, Uint8Array};
use memferry_core::ports::{ByteStream, EachEntry, Input, Journal};
use memferry_core::{Error, ErrorCode, Result, Text};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub type Chunks;

    #[wasm_bindgen(method, getter)]
    fn name(this: &Chunks) -> String;

    #[wasm_bindgen(method, getter)]
    fn size(this: &Chunks) -> Option<f64>;

    /// Gives bytes, or `undefined` at the end.
    #[wasm_bindgen(method)]
    fn next(this: &Chunks) -> Promise;

    pub type Log;

    /// Gives all entries, a line each.
    #[wasm_bindgen(method, js_name = read)]
    fn read_lines(this: &Log) -> Promise;

    #[wasm_bindgen(method, js_name = append)]
    fn append_lines(this: &Log, lines: &str) -> Promise;
}

async fn settled(promise: Promise) -> Result<JsValue> {
    JsFuture::from(promise).await.map_err(|_| Error::new(ErrorCode::Cancelled, Text::default()))
}

/// Can be read once, from the start, which is all that a preview asks.
pub(crate) struct OneReading {
    name: String,
    chunks: Chunks,
}

impl From<Chunks> for OneReading {
    fn from(chunks: Chunks) -> Self {
        Self { name: chunks.name(), chunks }
    }
}

#[async_trait(?Send)]
impl Input for OneReading {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        self.chunks.size().map(|size| size as u64)
    }

    async fn read_from(&self, _start: u64) -> Result<ByteStream> {
        let chunks = stream::try_unfold(self.chunks.clone(), async |chunks| {
            let chunk = settled(chunks.next()).await?.dyn_into::<Uint8Array>().ok();
            Ok(chunk.map(|chunk| (Bytes::from(chunk.to_vec()), chunks)))
        });
        Ok(chunks.boxed_local())
    }
}

#[async_trait(?Send)]
impl Journal for Log {
    async fn read(&self, each: &mut EachEntry<'_>) -> Result<()> {
        let lines = settled(self.read_lines()).await?.as_string().unwrap_or_default();
        lines.lines().try_for_each(each)
    }

    async fn append(&self, entries: &[String]) -> Result<()> {
        settled(self.append_lines(&entries.join("\n"))).await.map(drop)
    }
}
