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

    let info = text("input.prompt").and_then(conversation_info);
    let sender = info
        .as_ref()
        .and_then(|info| facts::id(info.get("sender_id").or_else(|| path::follow(info, "sender.id"))?));
    let peer =
        || key.rsplit_once(":direct:").or_else(|| key.rsplit_once(":dm:")).map(|(_, peer)| peer.into());
    let id = sender.map(|id| id.into_owned().into()).or_else(peer);
    facts.person = id.map(|id| Person { id, sticky: false }).or(facts.person.take());
    facts.group_chat =
        is_group(key) || info.is_some_and(|info| info.get("is_group_chat") == Some(&Json::Bool(true)));
}

fn conversation_info(prompt: &str) -> Option<Json<'_>> {
    let (_, labelled) = prompt.split_once("Conversation info")?;
    let block = labelled.split_once('\n')?.1.strip_prefix("```json")?;
    Json::parse(block.split_once("\n```")?.0).ok()
}
