//! Codex CLI's rollouts: flat items, events, and paginated events.

mod threads;
mod turns;

use std::borrow::Cow;

use memferry_json::Json;

use super::tags::without_placeholders;
use crate::extract::{Dialect, Reason, Role};
use crate::formats::sources::blocks::{self, field};
use crate::formats::sources::marks;
use crate::formats::{Format, Ids, Key, Message, Out, Session, millis};

pub static FORMAT: Format = Format {
    namespace: "codex",
    recognises,
    is_bulk: Some(is_bulk),
    read,
    arrange: threads::arrange,
    dialect: Dialect::Verbatim,
    ids: Ids::Global,
    is_log: true,
    ..Format::DEFAULT
};

// The marks of entries. A message's `number` is its ordinal.
/// `parent` is the thread that it was forked from, and `number` the ordinal at which it takes over from an older file.
const HEADER: &str = "header";
const EVENT: &str = "event";
/// The event of the paginated form.
const COMPLETED: &str = "completed";
/// A message as the model was sent it. Events repeat it without the injected text, in files that have events.
const ITEM: &str = "item";
/// `parent` is the turn's id.
const TURN_BEGAN: &str = "turn began";
const TURN_ENDED: &str = "turn ended";
/// Of `number` turns.
const ROLLBACK: &str = "rollback";

/// How the parts begin that Codex sends in the user's role.
const INJECTED: &[&str] = &[
    "# AGENTS.md instructions",
    "<user_instructions>",
    "<environment_context>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<user_action>",
    "<subagent_notification>",
    "<skill>",
    "<hook_prompt",
    "<recommended_plugins>",
    "<codex_internal_context",
    "<goal_context>",
    "<external_",
    "<image",
    "</image>",
    "Another language model started to solve this problem",
];

fn recognises(line: &Json<'_>) -> bool {
    let is_wrapped =
        matches!(line.text("type"), Some("session_meta" | "response_item" | "event_msg" | "turn_context"));
    let is_prompt_history = line.fields().map(|(name, _)| name).eq(["session_id", "ts", "text"]);
    is_wrapped && line.get("payload").is_some()
        || is_flat_header(line)
        || line.text("record_type") == Some("state")
        || is_prompt_history && line.number("ts").is_some()
}

fn is_flat_header(line: &Json<'_>) -> bool {
    line.get("type").is_none()
        && line.text("id").is_some()
        && line.text("timestamp").is_some()
        && line.fields().any(|(name, _)| name == "instructions")
}

fn is_bulk(name: &str, depth: usize) -> bool {
    match depth {
        1 => matches!(name, "output" | "arguments" | "encrypted_content"),
        2 => !matches!(
            name,
            "type"
                | "id"
                | "role"
                | "content"
                | "message"
                | "kind"
                | "item"
                | "turn_id"
                | "num_turns"
                | "timestamp"
                | "source"
                | "forked_from_id"
                | "history_base"
                | "history_mode"
                | "creator_user_id"
        ),
        _ => matches!(
            name,
            "aggregated_output" | "formatted_output" | "stdout" | "changes" | "result" | "image_url"
        ),
    }
}

fn read(line: &Json<'_>, out: &mut Out<'_>) {
    let payload = line.get("payload").unwrap_or(line);
    let kind = payload.text("type").unwrap_or_default();
    match line.text("type") {
        Some("session_meta") => header(line, payload, out),
        None if is_flat_header(line) => header(line, line, out),
        Some("event_msg") => event(line, payload, out),
        Some("compacted") => out.left_out(Reason::ResentHistory),
        _ if kind == "message" => match blocks::role(payload.text("role")) {
            Some(role) => say(line, role, field(payload, "content"), ITEM, out),
            None => out.left_out(Reason::SystemPrompt),
        },
        _ if !kind.is_empty() => out.left_out(blocks::reason_for(kind)),
        _ => {}
    }
}

fn header(line: &Json<'_>, header: &Json<'_>, out: &mut Out<'_>) {
    let Some(key) = header.text("id") else { return };
    let is_subagent =
        field(header, "source").fields().any(|(name, _)| matches!(name, "subagent" | "internal"));
    out.session(Session {
        key,
        person: header.text("creator_user_id"),
        started: millis(field(header, "timestamp")),
        skip: is_subagent.then_some(Reason::ToolTraffic),
        ..Session::default()
    });
    let base = field(header, "history_base").number("end_ordinal_exclusive").map(|end| end as i64);
    // An older file of the same thread is all dead if a paginated one starts afresh.
    let number = base.unwrap_or(if header.text("history_mode") == Some("paginated") { 0 } else { i64::MAX });
    let parent = Key::at(header, "forked_from_id");
    out.message(line, Message { mark: HEADER, parent, number, ..Message::default() });
}

fn event(line: &Json<'_>, event: &Json<'_>, out: &mut Out<'_>) {
    let item = field(event, "item");
    let (mark, number) = match (event.text("type").unwrap_or_default(), item.text("type")) {
        ("user_message", _) => return say(line, Role::User, field(event, "message"), EVENT, out),
        ("agent_message", _) => return say(line, Role::Assistant, field(event, "message"), EVENT, out),
        ("item_completed", Some(kind @ ("UserMessage" | "AgentMessage"))) => {
            let role = if kind == "UserMessage" { Role::User } else { Role::Assistant };
            return say(line, role, field(item, "content"), COMPLETED, out);
        }
        ("task_started" | "turn_started", _) => (TURN_BEGAN, 0.0),
        ("task_complete" | "turn_complete" | "turn_aborted", _) => (TURN_ENDED, 0.0),
        ("thread_rolled_back", _) => (ROLLBACK, event.number("num_turns").unwrap_or(0.0)),
        _ => return,
    };
    let parent = Key::at(event, "turn_id");
    out.message(line, Message { mark, parent, number: number as i64, ..Message::default() });
}

fn say(line: &Json<'_>, role: Role, content: &Json<'_>, mark: &'static str, out: &mut Out<'_>) {
    let (mut parts, mut has_image) = (Vec::new(), false);
    for block in blocks::of(content) {
        match (blocks::text(block), role) {
            (Ok(text), Role::User) if is_injected(text, mark) => out.left_out(Reason::Wrapper),
            (Ok(text), Role::User) => parts.push(question(text)),
            (Ok(text), Role::Assistant) => {
                parts.push(marks::replace(text, ("<oai-mem-citation>", "</oai-mem-citation>"), |_| {
                    Some(String::new())
                }));
            }
            (Err(reason), _) => {
                has_image |= reason == Reason::Attachment;
                if mark == ITEM {
                    out.left_out(reason);
                }
            }
        }
    }
    if has_image || !parts.is_empty() {
        let text = &parts.join(if role == Role::User { "\n" } else { "" });
        let (time, number) = (millis(field(line, "timestamp")), line.number("ordinal").unwrap_or(0.0) as i64);
        out.message(line, Message { role: Some(role), text, time, mark, number, ..Message::default() });
    }
}

/// Only the first versions with events put such text in those too. Otherwise a person typed it there.
fn is_injected(text: &str, mark: &str) -> bool {
    let starts = if mark == ITEM { INJECTED } else { &["<user_instructions>\n", "<environment_context>\n"] };
    starts.iter().any(|start| text.trim_start().starts_with(start))
}

/// An editor puts what is open in it before the question.
fn question(text: &str) -> Cow<'_, str> {
    const HEADING: &str = "\n## My request for Codex:";
    let after_context = text.rsplit_once(HEADING).map(|(_, question)| question);
    without_placeholders(after_context.or(text.strip_prefix(HEADING.trim_start())).unwrap_or(text))
}
