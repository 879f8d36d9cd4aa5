//! OpenClaw: the sender is in the prompt's envelope or the session key, and not every turn is a person's.

use memferry_json::Json;

use crate::extract::{Facts, Person, Reason, facts, path};

pub fn failed(record: &Json<'_>) -> bool {
    path::follow(record, "output.lastAssistant.stopReason").and_then(Json::as_str) == Some("error")
}

pub fn is_group(session_key: &str) -> bool {
    session_key.contains(":group:") || session_key.contains(":channel:")
}

pub fn refine<'j>(record: &'j Json<'_>, facts: &mut Facts<'j>) {
    let text = |at| path::follow(record, at).and_then(Json::as_str);
    let key = record.text("thread_id").unwrap_or_default();
    if matches!(text("metadata.trigger"), Some("heartbeat" | "cron" | "memory")) || key.contains(":subagent:")
    {
        facts.skip = Some(Reason::Housekeeping);
    }

    let (sender, in_group) = sender(&text("input.prompt").and_then(conversation_info).unwrap_or_default());
    let id = sender.map(Into::into).or_else(|| peer(key).map(Into::into));
    facts.person = id.map(|id| Person { id, sticky: false }).or(facts.person.take());
    facts.group_chat = is_group(key) || in_group;
}

/// The person in a direct chat's session key.
pub fn peer(session_key: &str) -> Option<&str> {
    session_key.rsplit_once(":direct:").or_else(|| session_key.rsplit_once(":dm:")).map(|(_, peer)| peer)
}

/// Who sent a prompt, by its envelope, and whether that was in a group.
pub fn sender(info: &Json<'_>) -> (Option<String>, bool) {
    let id = info.get("sender_id").or_else(|| path::follow(info, "sender.id")).and_then(facts::id);
    (id.map(Into::into), info.get("is_group_chat") == Some(&Json::Bool(true)))
}

pub fn conversation_info(prompt: &str) -> Option<Json<'_>> {
    let (_, labelled) = prompt.split_once("Conversation info")?;
    let block = labelled.split_once('\n')?.1.strip_prefix("```json")?;
    Json::parse(block.split_once("\n```")?.0).ok()
}
