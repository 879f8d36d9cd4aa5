//! One preview or import.

use std::cell::RefCell;
use std::rc::Rc;
use std::vec;

use js_sys::Function;
use memferry_core::conversation::{Conversation, Filter, Options};
use memferry_core::ports::Input;
use memferry_core::preview::{self, Loaded, Query, Source};
use memferry_core::source::opik;
use memferry_core::store::{Connection, MemoryCore, Scope};
use memferry_core::task::{Checkpoint, Monitor};
use memferry_core::transfer::{self, People, Transfer};
use memferry_web_ports::host;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::json::{self, Thrown};
use crate::ports::{Chunks, Log, OneReading};
use crate::results::{self, Overview};

#[derive(Deserialize)]
struct Reading {
    options: Options,
    filter: Filter,
    opik: Option<(opik::Settings, Query)>,
}

#[derive(Deserialize)]
struct Writing {
    memory: Connection,
    scope: Scope,
    people: People,
    options: transfer::Options,
}

#[wasm_bindgen]
pub struct Job {
    monitor: Monitor,
    conversations: RefCell<vec::IntoIter<Conversation>>,
}

#[wasm_bindgen]
impl Job {
    #[wasm_bindgen(constructor)]
    pub fn new(listener: Function) -> Self {
        // The listener catches what it throws.
        let monitor =
            Monitor::new(move |event| drop(listener.call1(&JsValue::NULL, &json::write(&event).into())));
        Self { monitor, conversations: RefCell::default() }
    }

    pub fn cancel(&self) {
        self.monitor.cancel();
    }

    /// Gives the overview, and keeps the conversations for `next_page` or `write`.
    pub async fn read(&self, files: Vec<Chunks>, request: &str) -> Result<String, Thrown> {
        let Reading { options, filter, opik } = json::read(request)?;
        let source = match opik {
            Some((settings, query)) => {
                let client = self.monitor.unless_cancelled(opik::Client::connect(host(), settings)).await?;
                Source::Opik(client, query)
            }
            None => {
                let input = |file| Rc::new(OneReading::from(file)) as Rc<dyn Input>;
                Source::Files(files.into_iter().map(input).collect())
            }
        };
        let mut loaded: Loaded = preview::load(&source, &options, &self.monitor, None).await?;
        if filter != Filter::default() {
            loaded.preview.retain(&filter);
        }
        let overview = json::write(&Overview::from(&loaded));
        self.conversations.replace(loaded.preview.conversations.into_iter());
        Ok(overview)
    }

    /// Some conversations and their text; nothing once all have been given.
    pub fn next_page(&self) -> Option<Vec<String>> {
        let (page, text) = results::page(&mut *self.conversations.borrow_mut());
        (!page.is_empty()).then(|| vec![json::write(&page), text])
    }

    /// Finds what is wrong with a request to `write`, before a stream is used up on it.
    pub fn check(&self, request: &str) -> Result<(), Thrown> {
        let Writing { memory, options, .. } = json::read(request)?;
        Ok(MemoryCore::new(host(), &memory, options.patience).map(drop)?)
    }

    /// Imports what was read, and gives the report.
    pub async fn write(&self, source: &str, request: &str, journal: Log) -> Result<String, Thrown> {
        let Writing { memory, scope, people, options } = json::read(request)?;
        let transfer = Transfer {
            store: Rc::new(MemoryCore::new(host(), &memory, options.patience)?),
            checkpoint: Checkpoint::open(Rc::new(journal)).await?,
            clock: host().clock,
            monitor: self.monitor.clone(),
            options,
        };
        let conversations = self.conversations.take();
        let conversations: Vec<_> = conversations.as_slice().iter().collect();
        Ok(json::write(&transfer.import(source, &conversations, &scope, &people).await?))
    }
}
