//! The ports that the caller supplies. When one fails, the TypeScript keeps the cause and throws that.

use std::cell::Cell;
use std::rc::Rc;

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
    pub type InputFile;

    #[wasm_bindgen(method, getter)]
    pub fn name(this: &InputFile) -> String;

    #[wasm_bindgen(method, getter)]
    fn size(this: &InputFile) -> Option<f64>;

    /// The whole content, where it may be read more than once.
    #[wasm_bindgen(method, getter)]
    pub fn blob(this: &InputFile) -> JsValue;

    /// Gives bytes, or `undefined` at the end.
    #[wasm_bindgen(method)]
    fn next(this: &InputFile) -> Promise;

    /// The same file from an offset on, unless it is a stream.
    #[wasm_bindgen(method, js_name = from)]
    fn reopened(this: &InputFile, offset: f64) -> Option<InputFile>;

    pub type Log;

    /// Gives all entries, a line each.
    #[wasm_bindgen(method, js_name = read)]
    fn read_lines(this: &Log) -> Promise;

    #[wasm_bindgen(method, js_name = append)]
    fn append_lines(this: &Log, lines: &str) -> Promise;

    /// Waits until no other call is changing anything, and keeps them out until this one ends.
    #[wasm_bindgen(method)]
    pub fn lock(this: &Log) -> Promise;
}

pub async fn settled(promise: Promise) -> Result<JsValue> {
    JsFuture::from(promise).await.map_err(|_| Error::new(ErrorCode::Cancelled, Text::default()))
}

impl InputFile {
    /// A stream can be read once, from the start, which is all that anything but a zip needs.
    pub fn read_once(self) -> Rc<dyn Input> {
        Rc::new(OneReading { name: self.name(), file: self, is_opened: Cell::new(false) })
    }
}

struct OneReading {
    name: String,
    file: InputFile,
    is_opened: Cell<bool>,
}

#[async_trait(?Send)]
impl Input for OneReading {
    fn name(&self) -> &str {
        &self.name
    }

    fn size(&self) -> Option<u64> {
        self.file.size().map(|size| size as u64)
    }

    async fn read_from(&self, start: u64) -> Result<ByteStream> {
        let again = self.is_opened.replace(true).then(|| self.file.reopened(start as f64)).flatten();
        let chunks = stream::try_unfold(again.unwrap_or_else(|| self.file.clone()), async |file| {
            let chunk = settled(file.next()).await?.dyn_into::<Uint8Array>().ok();
            Ok(chunk.map(|chunk| (Bytes::from(chunk.to_vec()), file)))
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
