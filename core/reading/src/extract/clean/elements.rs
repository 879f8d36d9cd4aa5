//! A message that is nothing but tagged elements, one of which holds the person's words.

use super::blocks::opening_tag;
use super::draft::Draft;
use super::labels::{has, opens_personally};
use super::search::find;
use crate::extract::Reason::Wrapper;
use crate::formats::snake_case;

/// Each costs a search for its closing tag.
const MOST_ELEMENTS: usize = 32;

struct Element<'t> {
    /// In snake case.
    name: String,
    attributes: &'t str,
    inside: &'t str,
}

pub fn keep_words(draft: &mut Draft<'_, '_>) {
    let is_wrapped = draft.cleaned.removed.contains(Wrapper);
    let Some(elements) = elements(draft.text()) else { return };
    let is_own_setting =
        |element: &Element<'_>| !element.holds_words(true) && opens_personally(element.inside);
    let is_prompt = is_wrapped || elements.len() > 1 && !elements.iter().any(is_own_setting);
    let mut own = elements.iter().filter(|element| element.holds_words(is_prompt));
    let words = match (own.next(), own.next(), &elements[..]) {
        (Some(only), None, _) => Some(only.inside.trim().to_owned()),
        (None, _, [list]) if list.name == "messages" => delivered(list.inside),
        _ => None,
    };
    if let Some(words) = words.filter(|words| !words.is_empty()) {
        draft.replace(Wrapper, words);
    }
}

/// The words of several messages that a channel delivered at once.
fn delivered(list: &str) -> Option<String> {
    let messages = elements(list.trim())?;
    let words = messages.iter().map(|message| message.is_envelope().then_some(message.inside.trim()));
    Some(words.collect::<Option<Vec<_>>>()?.join("\n"))
}

impl Element<'_> {
    /// A bare `<question>` may be the person's own markup, unless an app's prompt is round it.
    fn holds_words(&self, is_prompt: bool) -> bool {
        match self.name.split_once('_') {
            Some((whose, what)) => {
                has(whose, "user human")
                    && matches!(what, "query" | "request" | "message" | "question" | "input" | "prompt")
            }
            None => self.is_envelope() || is_prompt && has(&self.name, "question query task"),
        }
    }

    fn is_envelope(&self) -> bool {
        has(&self.name, "message msg channel")
            && has(self.attributes, "sender chat")
            && !self.inside.contains("</")
    }
}

/// None if the text has anything outside them.
fn elements(mut text: &str) -> Option<Vec<Element<'_>>> {
    let mut found = Vec::new();
    while !text.is_empty() {
        let name = opening_tag(text).filter(|_| found.len() < MOST_ELEMENTS)?;
        let end = find(text, 0, &format!("</{name}>"))?;
        let (attributes, inside) = text[name.len() + 1..end].split_once('>')?;
        found.push(Element { name: snake_case(name), attributes, inside });
        text = text[end + name.len() + 3..].trim_start();
    }
    Some(found)
}
