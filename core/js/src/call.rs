//! What Rust keeps for one call of the package's API.

use std::cell::RefCell;
use std::rc::Rc;
use std::vec;

use js_sys::Function;
use memferry_core::conversation::Conversation;
use memferry_core::job::read_traces;
use memferry_core::monitor::Monitor;
use memferry_core::sources::{Files, Source};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, from_js, to_js};
use crate::ports::InputFile;
use crate::results::{Overview, PreviewedConversation};

/// Few enough that the event loop is not kept waiting.
const CONVERSATIONS_AT_ONCE: usize = 100;

#[wasm_bindgen]
pub struct CallState {
    monitor: Monitor,
    conversations: RefCell<vec::IntoIter<Conversation>>,
}

#[wasm_bindgen]
impl CallState {
    /// The listener must catch what it throws.
    #[wasm_bindgen(constructor)]
    pub fn new(listener: Option<Function>) -> Self {
        let monitor = Monitor::new(move |event| {
            if let Some(listener) = &listener
                && let Ok(event) = to_js(&event)
            {
                drop(listener.call1(&JsValue::NULL, &event));
            }
        });
        Self { monitor, conversations: RefCell::default() }
    }

    pub fn cancel(&self) {
        self.monitor.cancel();
    }

    /// Gives the overview, and keeps the conversations.
    pub async fn preview_files(
        &self,
        files: Vec<InputFile>,
        rules: JsValue,
        filter: JsValue,
    ) -> Result<JsValue, Thrown> {
        let files = Files(files.into_iter().map(InputFile::read_once).collect());
        self.preview(Rc::new(files), rules, filter).await
    }

    /// A list of the next few, which is empty once all have been given.
    pub fn next_conversations(&self) -> Result<JsValue, Thrown> {
        let mut rest = self.conversations.borrow_mut();
        let next = rest.by_ref().take(CONVERSATIONS_AT_ONCE);
        to_js(&next.map(PreviewedConversation::from).collect::<Vec<_>>())
    }
}

impl CallState {
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub async fn preview(
        &self,
        source: Rc<dyn Source>,
        rules: JsValue,
        filter: JsValue,
    ) -> Result<JsValue, Thrown> {
        let loaded =
            read_traces(source, &from_js(rules)?, &from_js(filter)?, &self.monitor, None).await?.loaded;
        let overview = to_js(&Overview::from(&loaded));
        self.conversations.replace(loaded.preview.conversations.into_iter());
        overview
    }
}
