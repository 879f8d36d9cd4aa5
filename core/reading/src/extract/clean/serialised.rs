//! A message that was logged as the JSON, `repr` or XML of its object, and not as its words.
//!
//! Other data that someone pasted or asked for stays as it is, so every field must be one that a message has.

use memferry_json::Json;

use super::draft::Draft;
use crate::extract::shape::repr;
use crate::extract::shape::vocabulary::{self, Speaker, Word};
use crate::extract::{Reason, Role};

const MAX_DEPTH: usize = 8;
const TEXTS: &[&str] = &[
    "text",
    "content",
    "parts",
    "blocks",
    "textwithoutatbot",
    "body",
    "message",
    "event",
    "events",
    "data",
    "zhcn",
    "enus",
];
/// Only a message has one of these, whatever else it has.
const PROOFS: &[&str] = &[
    "msgtype",
    "messagetype",
    "additionalkwargs",
    "updateid",
    "messageid",
    "msgid",
    "clientmsgid",
    "chatid",
];
const DETAILS: &[&str] = &[
    "type",
    "tag",
    "files",
    "images",
    "attachments",
    "mentions",
    "timestamp",
    "ts",
    "sender",
    "channel",
    "user",
    "style",
    "annotations",
    "citations",
];

pub fn unwrap(draft: &mut Draft<'_, '_>) {
    if let Some(words) = in_text(draft.text(), draft.role, 0).filter(|words| !words.trim().is_empty()) {
        draft.replace(Reason::Wrapper, words);
    }
}

/// Whether a text is one value in JSON or in Python's notation.
pub fn is_serialised(text: &str) -> bool {
    parse(text).is_some()
}

fn parse(text: &str) -> Option<Json<'_>> {
    let is_json = text.starts_with(['{', '[']) && text.ends_with(['}', ']']) && text.contains('"');
    is_json.then(|| Json::parse(text).ok()).flatten().or_else(|| repr::parse(text))
}

fn in_text(text: &str, role: Role, depth: usize) -> Option<String> {
    // As WeChat sends it.
    if text.starts_with("<xml>") && text.contains("<MsgType>") {
        return Some(text.split_once("<Content><![CDATA[")?.1.split_once("]]>")?.0.to_owned());
    }
    words(&parse(text)?, role, false, depth)
}

/// `is_inside` says that an outer object has shown this to be part of a message.
fn words(node: &Json<'_>, role: Role, is_inside: bool, depth: usize) -> Option<String> {
    match node {
        _ if depth > MAX_DEPTH => None,
        Json::String(text) => Some(in_text(text, role, depth + 1).unwrap_or_else(|| text.to_string())),
        Json::Array(blocks) => {
            let is_typed = |block: &Json<'_>| block.get("type").is_some() && block.get("role").is_none();
            let texts = blocks.iter().filter_map(|block| words(block, role, is_inside, depth + 1));
            // The runs of one line of rich text have a `tag`.
            let gap = if blocks.first()?.get("tag").is_some() { "" } else { "\n" };
            (is_inside || blocks.iter().all(is_typed)).then(|| texts.collect::<Vec<_>>().join(gap))
        }
        _ => {
            let kind = node.text("type").or(node.text("role"));
            let said_by = node.text("role").or(kind).and_then(vocabulary::speaker);
            let own = if role == Role::User { Speaker::User } else { Speaker::Assistant };
            if said_by.is_some_and(|speaker| speaker != own) || kind.and_then(vocabulary::aside).is_some() {
                return None;
            }
            let is_rich = node.get("content").is_some_and(|lines| {
                lines
                    .items()
                    .first()
                    .is_some_and(|line| line.items().first().is_some_and(|run| run.get("tag").is_some()))
            });
            let names = || node.fields().map(|(key, _)| Word::of(key));
            let is_proven =
                is_inside || is_rich || said_by.is_some() || names().any(|name| name.is_in(PROOFS));
            let is_plain = kind.is_none_or(|kind| Word::of(kind).has_any(&["text", "message"]))
                && names().all(|name| {
                    name.is_in(&TEXTS[..3]) || name.is_in(DETAILS) || name.bytes().ends_with(b"id")
                })
                && (kind.is_some()
                    || role == Role::User && node.get("text").is_some()
                    || node.fields().nth(1).is_none());
            let fields = node
                .fields()
                .filter_map(|(key, value)| Some((vocabulary::rank(TEXTS, &Word::of(key))?, value)));
            let (_, inner) = fields.filter(|(_, value)| !value.is_null()).min_by_key(|(rank, _)| *rank)?;
            match inner {
                _ if is_proven || is_plain => words(inner, role, true, depth + 1),
                // An event may carry a message.
                Json::Object(_)
                    if inner.fields().any(|(key, _)| Word::of(key).is_in(PROOFS) || key == "message") =>
                {
                    words(inner, role, false, depth + 1)
                }
                Json::Array(events) if events.len() == 1 && events[0].get("replyToken").is_some() => {
                    words(inner, role, true, depth + 1)
                }
                _ => None,
            }
        }
    }
}
