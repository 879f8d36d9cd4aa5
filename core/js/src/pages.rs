//! Carries conversations to JavaScript as numbers and a few long strings, from which `ts/pages.ts` builds
//! them. JSON would be escaped, decoded and parsed, where these are decoded once and sliced.

use js_sys::Float64Array;
use memferry_core::conversation::{Conversation, Role};
use memferry_core::simd::Measure;
use wasm_bindgen::JsValue;

use crate::json;

/// A page ends once it holds this much text.
const PAGE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Page {
    numbers: Vec<f64>,
    /// ASCII, which is decoded by copying; Latin-1, which takes a byte for each character; and the rest.
    texts: [String; 3],
}

impl Page {
    /// Takes some conversations, if any are left, and gives the numbers and then the texts.
    pub fn fill(&mut self, rest: &mut impl Iterator<Item = Conversation>) -> Option<Vec<JsValue>> {
        self.numbers.clear();
        self.texts.iter_mut().for_each(String::clear);
        while self.texts.iter().map(String::len).sum::<usize>() < PAGE_BYTES
            && let Some(conversation) = rest.next()
        {
            self.conversation(&conversation);
        }
        if self.numbers.is_empty() {
            *self = Self::default();
            return None;
        }
        let [ascii, latin, wide] = self.texts.each_ref().map(|text| JsValue::from_str(text));
        Some(vec![Float64Array::from(&self.numbers[..]).into(), ascii, latin, wide])
    }

    fn conversation(&mut self, conversation: &Conversation) {
        self.list(conversation.thread.as_slice());
        self.text(&conversation.session_id);
        self.text(&conversation.project_id);
        self.list(&conversation.trace_ids);
        self.list(&conversation.people);
        self.numbers.push(conversation.group_chat.into());
        self.list(&conversation.tags);
        self.numbers.push(conversation.doubts.len() as f64);
        conversation.doubts.iter().for_each(|doubt| self.text(json::write(doubt).trim_matches('"')));
        self.numbers.push(conversation.messages.len() as f64);
        for message in &conversation.messages {
            self.numbers.push((message.role == Role::User).into());
            self.text(&message.content);
            self.numbers.push(message.timestamp as f64);
            self.numbers.push(message.trace.into());
        }
    }

    fn list(&mut self, texts: &[String]) {
        self.numbers.push(texts.len() as f64);
        texts.iter().for_each(|text| self.text(text));
    }

    fn text(&mut self, text: &str) {
        let Measure { utf16_units, is_latin1 } = Measure::of(text);
        let kind = usize::from(utf16_units < text.len()) + usize::from(!is_latin1);
        self.texts[kind].push_str(text);
        self.numbers.push((utf16_units * 4 + kind) as f64);
    }
}
