//! One preview or import.

use std::cell::RefCell;
use std::rc::Rc;
use std::vec;

use js_sys::Function;
use memferry_core::conversation::{Conversation, Filter};
use memferry_core::monitor::Monitor;
use memferry_core::ports::Input;
use memferry_core::sources::{Files, Loaded, load};
use wasm_bindgen::prelude::*;

use crate::json::{self, Thrown};
use crate::pages::Page;
use crate::ports::{Chunks, OneReading};
use crate::results::Overview;

#[wasm_bindgen]
pub struct Job {
    monitor: Monitor,
    conversations: RefCell<vec::IntoIter<Conversation>>,
    page: RefCell<Page>,
}

#[wasm_bindgen]
impl Job {
    /// The listener must catch what it throws.
    #[wasm_bindgen(constructor)]
    pub fn new(listener: Function) -> Self {
        let report = move |event| drop(listener.call1(&JsValue::NULL, &json::write(&event).into()));
        Self { monitor: Monitor::new(report), conversations: RefCell::default(), page: RefCell::default() }
    }

    pub fn cancel(&self) {
        self.monitor.cancel();
    }

    /// Gives the overview, and keeps the conversations.
    pub async fn read(&self, files: Vec<Chunks>, options: &str, filter: &str) -> Result<String, Thrown> {
        let (options, filter) = (json::read(options)?, json::read(filter)?);
        let input = |file| Rc::new(OneReading::from(file)) as Rc<dyn Input>;
        let files = Files(files.into_iter().map(input).collect());
        Ok(self.keep(load(&files, &options, None, &self.monitor, None).await?, &filter))
    }

    /// Some conversations and their text; nothing once all have been given.
    pub fn next_page(&self) -> Option<Vec<JsValue>> {
        self.page.borrow_mut().fill(&mut *self.conversations.borrow_mut())
    }
}

impl Job {
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Holds the conversations that the filter chooses, and gives their overview.
    pub fn keep(&self, mut loaded: Loaded, filter: &Filter) -> String {
        if *filter != Filter::default() {
            loaded.preview.retain(filter);
        }
        let overview = json::write(&Overview::from(&loaded));
        self.conversations.replace(loaded.preview.conversations.into_iter());
        overview
    }

    pub fn take_conversations(&self) -> vec::IntoIter<Conversation> {
        self.conversations.take()
    }
}
