//! MemoryProxy: one trace for each model request, identified by its tags and name.

use memferry_json::Json;

use super::openclaw;
use crate::extract::facts::tags;
use crate::extract::{Facts, Person, Reason, path};

pub fn wrote(record: &Json<'_>) -> bool {
    tags(record).any(|tag| {
        matches!(tag, "protocol:openai" | "protocol:anthropic" | "systemUser")
            || tag.starts_with("agent_source:")
    }) || is_log_copy(record)
}

pub fn wrote_span(span: &Json<'_>) -> bool {
    let bare_list = |side| matches!(span.get(side), Some(Json::Array(_)));
    bare_list("input") && (bare_list("output") || span.get("metadata").is_none())
}

fn is_log_copy(record: &Json<'_>) -> bool {
    record.get("metadata").is_some_and(|metadata| metadata.get("forkTraceId").is_some())
        || (tags(record).any(|tag| tag.starts_with("keyId:"))
            && !tags(record).any(|tag| tag.starts_with("session:")))
}

pub fn refine<'j>(record: &'j Json<'_>, facts: &mut Facts<'j>) {
    if is_log_copy(record) {
        facts.skip = Some(Reason::Duplicate);
    } else if tags(record).any(|tag| tag == "systemUser") {
        facts.skip = Some(Reason::Service);
    } else if is_probe(record) {
        facts.skip = Some(Reason::Housekeeping);
    }

    // Traces are named `<model> / <user>`.
    let user = record.text("name").and_then(|name| name.rsplit_once(" / ")).map(|(_, user)| user);
    if let Some(user) = user.filter(|&user| user != "unknown") {
        facts.person = Some(Person { id: user.into(), sticky: false });
    }

    let Some(session) = tags(record).find_map(|tag| tag.strip_prefix("session:")).filter(|id| !id.is_empty())
    else {
        return;
    };
    // A client that names no session gets a hash of its key, which all of that key's chats share.
    if session.len() == 8 && session.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
        facts.pool = Some(session.into());
    } else if facts.thread.is_none() {
        facts.thread = Some(session.into());
        facts.captured_live = true;
        facts.group_chat = openclaw::is_group(session);
    }
}

fn is_probe(record: &Json<'_>) -> bool {
    let messages = path::follow(record, "input.messages").map_or(&[][..], Json::items);
    let mut said = messages.iter().filter(|message| message.text("role") != Some("system"));
    said.next().is_some_and(|first| matches!(first.text("content"), Some("quota" | "Warmup")))
        && said.next().is_none()
}
