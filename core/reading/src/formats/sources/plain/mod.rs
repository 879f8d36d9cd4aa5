//! Transcripts that follow a convention, and have no one producer. Their fields go by many names.

pub mod conversations;
pub mod rows;
pub mod seed;

use std::borrow::Cow;

use memferry_base::time::{Millis, read_date};
use memferry_base::{Result, error};
use memferry_json::Json;

use crate::extract::{Reason, Role, Speaker, Word, end_user, id_of, rank, speaker};
use crate::formats::{Key, Message, Out, millis};

// Each is compared as a `Word`, and the earlier name wins.
const THREADS: &[&str] = &[
    "conversationid",
    "threadid",
    "sessionid",
    "chatid",
    "dialogid",
    "dialogueid",
    "ticketid",
    "thread",
    "conversation",
    "session",
    "sessionkey",
    "会话id",
    "对话id",
];
const PEOPLE: &[&str] =
    &["enduserid", "userid", "customerid", "user", "username", "useremail", "actorid", "用户id"];
/// These name the assistant too, or hold the role.
const SENDERS: &[&str] = &["senderid", "authorid", "sender", "author", "speaker", "from"];
const ROLES: &[&str] = &["role", "from", "sendertype", "sender", "speaker", "author", "角色"];
const TEXTS: &[&str] = &["content", "text", "value", "message", "body", "parts", "内容", "消息"];
const TIMES: &[&str] =
    &["timestamp", "createdat", "createtime", "sentat", "datetime", "time", "date", "recordedat", "时间"];
/// What ShareGPT's files call the assistant besides `gpt`, and Chinese tables call the two sides.
const MORE_ASSISTANTS: &[&str] = &["chatgpt", "bing", "bard", "助手", "客服", "机器人"];
const MORE_USERS: &[&str] = &["用户", "客户"];

/// The fields with one of these names, best first.
fn all_named<'j, 'a>(object: &'j Json<'a>, names: &[&str]) -> impl Iterator<Item = &'j Json<'a>> {
    let mut found: Vec<_> =
        object.fields().filter_map(|(key, value)| Some((rank(names, &Word::of(key))?, value))).collect();
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, value)| value).filter(|value| !value.is_null() && value.as_str() != Some(""))
}

fn named<'j, 'a>(object: &'j Json<'a>, names: &[&str]) -> Option<&'j Json<'a>> {
    all_named(object, names).next()
}

/// A data frame writes the id 7 as `7.0` once its column has a gap.
fn id_named<'j>(object: &'j Json<'_>, names: &[&str]) -> Option<Cow<'j, str>> {
    let id = all_named(object, names).find_map(id_of)?;
    let whole = id.strip_suffix(".0").filter(|digits| digits.parse::<u64>().is_ok()).map(str::to_owned);
    Some(whole.map_or(id, Cow::Owned))
}

fn person_of<'j>(object: &'j Json<'_>) -> Option<Cow<'j, str>> {
    id_named(object, PEOPLE).or_else(|| end_user(object.get("metadata")?))
}

/// A trace may have a list of messages or a role too.
fn is_trace(value: &Json<'_>) -> bool {
    value.get("input").or(value.get("output")).is_some()
}

fn speaker_of(message: &Json<'_>) -> Option<Speaker> {
    all_named(message, ROLES).filter_map(Json::as_str).find_map(role_named)
}

fn role_named(name: &str) -> Option<Speaker> {
    match Word::of(name.trim()) {
        word if word.is_in(MORE_ASSISTANTS) => Some(Speaker::Assistant),
        word if word.is_in(MORE_USERS) => Some(Speaker::User),
        _ => speaker(name.trim()),
    }
}

/// A number that is no date only counts the messages.
fn time_of(object: &Json<'_>) -> Result<Option<Millis>> {
    let Some(time) = named(object, TIMES) else { return Ok(None) };
    match time.as_str().map(str::trim) {
        Some(text) if !text.is_empty() && text.parse::<f64>().is_err() => read_date(text).map(Some),
        _ => Ok(millis(time)),
    }
}

fn read_message(raw: &Json<'_>, id: Option<Key>, out: &mut Out<'_>) {
    let text = named(raw, TEXTS).map(|content| out.text_of(content)).unwrap_or_default();
    say(raw, &text, id, out);
}

/// Gives a message whose text has been found, or reports why it cannot be read.
fn say(raw: &Json<'_>, text: &str, id: Option<Key>, out: &mut Out<'_>) {
    let (speaker, time) =
        match speaker_of(raw).ok_or_else(|| unknown_role(raw)).and_then(|who| Ok((who, time_of(raw)?))) {
            Ok(read) => read,
            Err(error) => return out.problem(error.into_message()),
        };
    let (role, left_out) = match speaker {
        Speaker::User => (Role::User, None),
        Speaker::Assistant => (Role::Assistant, None),
        Speaker::System | Speaker::Developer => (Role::User, Some(Reason::SystemPrompt)),
        Speaker::ToolCall | Speaker::ToolResult => (Role::Assistant, Some(Reason::ToolTraffic)),
        Speaker::Reasoning => (Role::Assistant, Some(Reason::Reasoning)),
    };
    if raw.text("reasoning_content").is_some_and(|thought| !thought.is_empty()) {
        out.left_out(Reason::Reasoning);
    }
    let sender = || {
        all_named(raw, SENDERS)
            .filter_map(id_of)
            .find(|name| speaker == Speaker::User && role_named(name).is_none())
    };
    let person = person_of(raw).or_else(sender);
    let person = person.as_deref();
    out.message(raw, Message { role: Some(role), text, left_out, id, time, person, ..Message::default() });
    raw.get("tool_calls").map_or(&[][..], Json::items).iter().for_each(|_| out.left_out(Reason::ToolTraffic));
}

fn unknown_role(message: &Json<'_>) -> memferry_base::Error {
    let role: String =
        named(message, ROLES).and_then(Json::as_str).unwrap_or_default().chars().take(40).collect();
    error!(
        BadInput,
        "A message has the role {role:?}, so it is unknown who spoke; write user or assistant.",
        "某条消息的角色是 {role:?}，无法判断发言者；请写成 user 或 assistant。"
    )
}
