use std::path::{Path, PathBuf};
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, stream};
use memferry_core::conversation::Options;
use memferry_core::monitor::Monitor;
use memferry_core::ports::{ByteStream, Host, Input};
use memferry_core::source::BytesInput;
pub use memferry_core::sources::opik::Opik as OpikSource;
use memferry_core::sources::opik::{Client, Query, Settings};
use memferry_core::sources::{Files, Loaded, Source, load};
use memferry_core::{Result, time};
use memferry_tests::native;
use memferry_tests::opik::Opik;
use serde_json::{Value, json};

pub const PROJECT: &str = "01900000-0000-7000-8000-00000000aaaa";
/// 2024-01-01.
pub const START: i64 = 1_704_067_200_000;

pub fn export(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/opik-exports").join(name)
}

pub fn export_text(name: &str) -> String {
    std::fs::read_to_string(export(name)).unwrap()
}

/// The files at or below a path whose names end so.
pub fn files(path: &Path, ending: &str) -> Vec<Rc<dyn Input>> {
    if path.is_dir() {
        let mut entries: Vec<PathBuf> = path.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        entries.sort();
        return entries.iter().flat_map(|entry| files(entry, ending)).collect();
    }
    let name = path.to_str().unwrap();
    name.ends_with(ending).then(|| file(name, std::fs::read(path).unwrap())).into_iter().collect()
}

pub fn file(name: &str, bytes: impl Into<Bytes>) -> Rc<dyn Input> {
    Rc::new(BytesInput::new(name, bytes))
}

/// Arrives a few bytes at a time, and does not know its size.
pub struct Trickle(pub Vec<u8>, pub usize);

#[async_trait(?Send)]
impl Input for Trickle {
    fn name(&self) -> &str {
        "trickle"
    }

    fn size(&self) -> Option<u64> {
        None
    }

    async fn read_from(&self, offset: u64) -> Result<ByteStream> {
        let chunks: Vec<_> =
            self.0[offset as usize..].chunks(self.1).map(Bytes::copy_from_slice).map(Ok).collect();
        Ok(stream::iter(chunks).boxed_local())
    }
}

pub async fn read(source: &dyn Source) -> Result<Loaded> {
    load(source, &Options::default(), None, &Monitor::silent(), None).await
}

pub async fn read_file(bytes: impl Into<Bytes>) -> Result<Loaded> {
    read(&Files(vec![file("traces.json", bytes)])).await
}

pub async fn connect(opik: &Opik, settings: Settings) -> Result<Client> {
    Client::connect(Host { http: Rc::new(opik.clone()), ..native::host() }, settings).await
}

pub fn link(path: &str) -> Settings {
    Settings { url: format!("http://opik.test:5173/{path}"), ..Settings::default() }
}

pub async fn read_opik(opik: &Opik, query: Query) -> Result<Loaded> {
    read(&OpikSource::new(connect(opik, link("")).await?, query)).await
}

/// The threads and their words, in the form of `expected.json`.
pub fn transcript(loaded: &Loaded) -> Value {
    let conversations = loaded.preview.conversations.iter().map(|conversation| {
        let messages = conversation.messages.iter();
        let messages: Vec<Value> =
            messages.map(|said| json!({ "role": said.role, "content": said.content })).collect();
        json!({ "thread": conversation.thread, "messages": messages })
    });
    json!({ "conversations": conversations.collect::<Vec<_>>() })
}

pub fn expected() -> Value {
    export_text("expected.json").parse().unwrap()
}

pub fn words(loaded: &Loaded) -> Vec<Vec<&str>> {
    let conversations = loaded.preview.conversations.iter();
    conversations.map(|found| found.messages.iter().map(|message| &*message.content).collect()).collect()
}

pub fn trace_id(number: usize) -> String {
    format!("01900000-0000-7000-8000-{number:012}")
}

/// A finished trace with a thread of its own, `number` minutes after [`START`].
pub fn trace(number: usize) -> Value {
    let start = START + number as i64 * 60_000;
    json!({
        "id": trace_id(number),
        "project_id": PROJECT,
        "thread_id": format!("thread-{number}"),
        "start_time": time::format(start),
        "end_time": time::format(start + 1000),
        "input": { "question": format!("问题 {number}") },
        "output": { "answer": format!("answer {number}") },
    })
}

/// Null takes a field out.
pub fn with(mut record: Value, changes: Value) -> Value {
    let fields = record.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    record
}

pub fn opik_with(traces: usize) -> Opik {
    let opik = Opik::default();
    opik.add(json!({ "id": PROJECT, "name": "Support Bot" }));
    (0..traces).for_each(|number| opik.add(trace(number)));
    opik
}

pub fn rows_downloaded(opik: &Opik) -> usize {
    opik.take_calls().iter().map(|call| call.full_rows).sum()
}
