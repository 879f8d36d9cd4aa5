//! What the worker sends to the page.

use std::cell::Cell;

use js_sys::{Array, global};
use memferry_core::monitor::Progress;
use memferry_core::ports::Clock;
use memferry_core::time::Millis;
use memferry_web_ports::Timers;
use memferry_web_protocol::{Event, Message};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DedicatedWorkerGlobalScope};

const MILLIS_BETWEEN_REPORTS: Millis = 100;

pub fn scope() -> DedicatedWorkerGlobalScope {
    global().unchecked_into()
}

pub fn post(message: &Message, blob: Option<&Blob>) {
    let json = serde_json::to_string(message).expect_throw("messages have only strings for keys");
    let parts: Array = [JsValue::from(json)].into_iter().chain(blob.map(Into::into)).collect();
    scope().post_message(&parts).expect_throw("a string and a blob can always be sent");
}

pub fn emit(event: Event) {
    post(&Message::Event(event), None);
}

pub fn download(name: &str, blob: &Blob) {
    post(&Message::Event(Event::Download { name: name.to_owned() }), Some(blob));
}

/// Keeps progress reports to a rate that a person can read.
#[derive(Default)]
pub struct Throttle(Cell<Option<(Millis, Progress)>>);

impl Throttle {
    pub fn lets_through(&self, progress: Progress) -> bool {
        let now = Timers.now();
        let due = self.0.get().is_none_or(|(at, last)| {
            last.stage != progress.stage || !(0..MILLIS_BETWEEN_REPORTS).contains(&(now - at))
        });
        if due {
            self.0.set(Some((now, progress)));
        }
        due
    }
}
