//! Undoes what telemetry does to structure: JSON held in strings, and lists spread over numbered keys.

use std::borrow::Cow;

use memferry_json::Json;

use super::find::find_list;
use super::reader::Reader;
use super::repr;
use super::vocabulary::{ANSWERS, INPUTS, OUTPUTS, QUESTIONS, Word};
use crate::extract::Reason;

/// Fields in which a string of JSON is structure. Anywhere else, only a list of messages is.
const CONTAINERS: &[&str] =
    &["input", "inputs", "output", "outputs", "body", "request", "response", "result", "payload"];
/// JSON in a string in JSON in a string is as far as real exporters go.
const MAX_LAYERS: usize = 3;

/// Calls `read` with an input or output as it was before it was folded, unless the export cut it off.
pub fn with(reader: &mut Reader<'_>, side: &Json<'_>, read: impl Fn(&mut Reader<'_>, &Json<'_>)) {
    if !layer(side, MAX_LAYERS, &mut |side| read(reader, side)) {
        reader.clues.cut_off = true;
        reader.removed.add(Reason::CutOff, 1);
    }
}

/// Returns whether it was whole.
fn layer(side: &Json<'_>, left: usize, read: &mut dyn FnMut(&Json<'_>)) -> bool {
    if side.get("opik_truncated").is_some() || side.as_str().is_some_and(is_cut_off) {
        return false;
    }
    let unfolded = match side {
        _ if left == 0 => None,
        Json::String(text) => embedded(text).or_else(|| printed_list(text)),
        _ => numbered(side).or_else(|| fields(side)),
    };
    match unfolded {
        Some(unfolded) => return layer(&unfolded, left - 1, read),
        None if side
            .fields()
            .any(|(key, value)| is_attribute(key) && value.as_str().is_some_and(is_cut_off)) =>
        {
            return false;
        }
        None => read(side),
    }
    true
}

fn looks_like_json(text: &str) -> bool {
    let inside = text.strip_prefix('{').map(|rest| (rest, &['"'][..]));
    let inside = inside.or_else(|| text.strip_prefix('[').map(|rest| (rest, &['{', '['][..])));
    inside.is_some_and(|(rest, openers)| rest.trim_start().starts_with(openers))
}

fn is_cut_off(text: &str) -> bool {
    looks_like_json(text) && memferry_json::is_cut_off(text)
}

fn embedded(text: &str) -> Option<Json<'_>> {
    looks_like_json(text).then(|| Json::parse(text).ok())?
}

/// A list of messages that was logged as its `repr`. A lone message is unwrapped when its text is cleaned.
fn printed_list(text: &str) -> Option<Json<'_>> {
    text.starts_with(['[', '{'])
        .then(|| repr::parse(text))?
        .filter(|inner| find_list(inner, inner, false, 0).is_some())
}

/// A namespaced field that holds a whole input or output, such as `input.value`.
fn is_attribute(key: &str) -> bool {
    key.contains('.') && (Word::of(key).is_in(CONTAINERS) || key.ends_with("messages"))
}

/// A copy of an object with the JSON in its strings parsed, if there is any.
fn fields<'j>(node: &'j Json<'_>) -> Option<Json<'j>> {
    let parsed = |key: &str, value: &'j Json<'_>| {
        let text = value.as_str().filter(|text| text.starts_with(['[', '{']))?;
        let word = Word::of(key);
        // What a person or a model wrote is text, even when it is JSON.
        if word.is_in(QUESTIONS) || matches!(word.bytes(), b"content" | b"text" | b"query" | b"tools") {
            return None;
        }
        let Some(inner) = embedded(text) else { return printed_list(text) };
        let known = |(key, _): (&str, _)| {
            [QUESTIONS, INPUTS, ANSWERS, OUTPUTS].iter().any(|table| Word::of(key).is_in(table))
        };
        let container = word.is_in(CONTAINERS) || key.contains('.');
        let structure = is_attribute(key) || (container && inner.fields().any(known));
        (structure || find_list(&inner, &inner, false, 0).is_some()).then_some(inner)
    };
    let mut found =
        node.fields().enumerate().filter_map(|(at, (key, value))| Some((at, parsed(key, value)?))).peekable();
    found.peek()?;
    let copy = node.fields().enumerate().map(|(at, (key, value))| {
        (
            Cow::Borrowed(key),
            found.next_if(|(next, _)| *next == at).map_or_else(|| value.clone(), |(_, inner)| inner),
        )
    });
    Some(Json::object(copy.collect()))
}

/// Turns `llm.input_messages.0.message.role` and its like back into a list.
fn numbered<'j>(node: &'j Json<'_>) -> Option<Json<'j>> {
    node.fields().find(|(key, _)| key.ends_with(".role") && split_number(key).is_some())?;
    Some(nest(node.fields().collect(), 0))
}

fn split_number(key: &str) -> Option<(&str, usize, &str)> {
    key.match_indices('.').find_map(|(dot, _)| {
        let (number, rest) = key[dot + 1..].split_once('.')?;
        Some((&key[..dot], number.parse().ok()?, rest))
    })
}

fn nest<'j>(fields: Vec<(&'j str, &'j Json<'j>)>, depth: usize) -> Json<'j> {
    let (mut object, mut spread) = (Vec::new(), Vec::new());
    for (key, value) in fields {
        match split_number(key).filter(|_| depth < MAX_LAYERS) {
            Some((list, number, rest)) => {
                let bare = ["message.", "message_content."].iter().find_map(|noise| rest.strip_prefix(noise));
                spread.push((list, number, bare.unwrap_or(rest), value));
            }
            None => {
                // Blocks are written as JSON, since an attribute can only be a string.
                let blocks = value
                    .as_str()
                    .filter(|text| depth > 0 && text.starts_with("[{\"type\""))
                    .and_then(embedded);
                object.push((Cow::Borrowed(key), blocks.unwrap_or_else(|| value.clone())));
            }
        }
    }
    spread.sort_by_key(|&(list, number, key, _)| (list, number, key));
    for list in spread.chunk_by(|a, b| a.0 == b.0) {
        let items = list
            .chunk_by(|a, b| a.1 == b.1)
            .map(|item| nest(item.iter().map(|field| (field.2, field.3)).collect(), depth + 1));
        object.push((Cow::Borrowed(list[0].0), Json::array(items.collect())));
    }
    Json::object(object)
}

/// The messages that OpenTelemetry sent as events, which Opik files under the metadata.
pub fn events<'j>(record: &'j Json<'_>) -> Option<Json<'j>> {
    let events = record.get("metadata")?.get("opentelemetry.events")?.items().iter();
    let messages = events
        .filter(|event| event.text("name").is_some_and(|name| name.starts_with("gen_ai.")))
        .filter_map(|event| {
            let attributes = event.get("attributes")?;
            let body =
                ["content", "message", "gen_ai.event.content"].iter().find_map(|key| attributes.get(key))?;
            let body = body.as_str().and_then(embedded).unwrap_or_else(|| body.clone());
            let body = Json::object(vec![("content".into(), body)]);
            Some(Json::object(vec![("name".into(), event.get("name")?.clone()), ("attributes".into(), body)]))
        });
    Some(Json::array(messages.collect()))
}
