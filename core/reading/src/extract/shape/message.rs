//! Reads messages and lists of them.

use memferry_base::time::{self, Millis};
use memferry_json::Json;

use super::Reader;
use super::content::{CONTENT_FIELDS, first_content, read_chunks, read_content, read_system_prompt};
use super::vocabulary::{self, ANSWERS, INPUTS, OUTPUTS, QUESTIONS, Speaker, Word};
use crate::extract::{Reason, Role};

const ROLE_FIELDS: [&str; 12] = [
    "role",
    "_role",
    "Role",
    "messageType",
    "type",
    "from",
    "sender",
    "speaker",
    "author",
    "source",
    "part_kind",
    "event.name",
];
/// Where a serializer puts the message itself.
const ENVELOPES: [&str; 5] = ["message", "kwargs", "data", "attributes", "body"];

/// Who speaks in a message, and the object that has its content.
pub fn speaker<'j, 'a>(node: &'j Json<'a>) -> Option<(Speaker, &'j Json<'a>)> {
    if let Some(role) = node.text("role") {
        // A role that nobody knows is an agent's or a tool's name, and no part of the dialogue.
        let unknown = || first_content(node).map(|_| Speaker::ToolResult);
        return Some((vocabulary::speaker(role).or_else(unknown)?, node));
    }
    // One of a response's choices, as nearly every reply is.
    if let Some(body) = node.get("index").and(node.get("message"))
        && body.text("role") == Some("assistant")
        && body.get("content").is_some()
    {
        return Some((Speaker::Assistant, body));
    }
    let body =
        ENVELOPES.iter().find_map(|key| node.get(key).filter(|inner| matches!(inner, Json::Object(_))));
    let role = |node: &Json<'_>| {
        ROLE_FIELDS.iter().filter_map(|key| node.get(key)).find_map(|role| {
            vocabulary::speaker(
                role.as_str()
                    .or_else(|| ["role", "label", "Label", "value"].iter().find_map(|key| role.text(key)))?,
            )
        })
    };
    let found = role(node).or_else(|| role(body?)).or_else(|| implied_speaker(node))?;
    let body = body.unwrap_or(node);
    let speaks = matches!(found, Speaker::User | Speaker::Assistant | Speaker::System);
    (!speaks || first_content(body).is_some()).then_some((found, body))
}

fn implied_speaker(node: &Json<'_>) -> Option<Speaker> {
    match (node.text("type"), node.text("kind"), node.text("name")) {
        // LangChain names the class last in `id`.
        (Some("constructor"), ..) => vocabulary::speaker(node.get("id")?.items().last()?.as_str()?),
        // AutoGen names the agent, unless it is the user.
        (Some("TextMessage" | "MultiModalMessage"), ..) => Some(Speaker::Assistant),
        (_, Some("request"), _) => Some(Speaker::User),
        (_, Some("response"), _) | (.., Some("gen_ai.choice")) => Some(Speaker::Assistant),
        (.., Some(event)) if event.starts_with("gen_ai.") => vocabulary::speaker(event),
        _ => match node.get("is_user").or_else(|| node.get("isUser")) {
            Some(Json::Bool(true)) => Some(Speaker::User),
            Some(Json::Bool(false)) => Some(Speaker::Assistant),
            _ => {
                (node.get("toolCallId").is_some() && node.get("type").is_none()).then_some(Speaker::ToolCall)
            }
        },
    }
}

/// `["user", "Hello"]`
pub fn tuple<'j, 'a>(node: &'j Json<'a>) -> Option<(Speaker, &'j Json<'a>)> {
    let [role, content] = node.items() else { return None };
    Some((vocabulary::speaker(role.as_str()?)?, content))
}

/// Whether this lists messages. A list of blocks does not, though a tool call can be either.
pub fn is_list(node: &Json<'_>) -> bool {
    let mut items = node.items().iter().take(16);
    items.any(|item| match speaker(item).or_else(|| tuple(item)) {
        Some((Speaker::ToolCall | Speaker::Reasoning, _)) => {
            !node.items().iter().any(|block| block.get("text").is_some())
        }
        found => found.is_some(),
    })
}

/// The newest in a list of messages that have lost their roles, as LangChain's TypeScript tracer logs them.
pub fn last_unlabelled<'j, 'a>(list: &'j Json<'a>) -> Option<&'j Json<'a>> {
    // A tuple has become an object with the keys 0 and 1.
    let words = |item: &'j Json<'a>| match item.get("1").unwrap_or(item) {
        Json::Object(fields) if fields.len() == 1 && fields[0].0 == "value" => Some(&fields[0].1),
        blocks @ Json::Array(_) if !is_list(blocks) => Some(blocks),
        _ => None,
    };
    words(list.items().first()?)?;
    words(list.items().last()?)
}

pub fn has_speech(list: &Json<'_>) -> bool {
    let mut speakers = list.items().iter().filter_map(|item| speaker(item).or_else(|| tuple(item)));
    speakers.any(|(speaker, _)| matches!(speaker, Speaker::User | Speaker::Assistant))
}

/// One earlier turn as `[question, answer]` or `{question, answer}`.
pub fn pair<'j, 'a>(node: &'j Json<'a>) -> Option<(&'j Json<'a>, &'j Json<'a>)> {
    if let [question @ (Json::String(_) | Json::Null), answer @ (Json::String(_) | Json::Null)] = node.items()
    {
        return Some((question, answer));
    }
    let named = |node: &'j Json<'a>, table| {
        node.fields().find(|(key, _)| Word::of(key).is_in(table)).map(|field| field.1)
    };
    let side = |[first, second]: [&'static [&'static str]; 2], other: Option<&Json<'_>>| {
        let value = named(node, first).or_else(|| named(node, second))?;
        let value = named(value, first).or_else(|| named(value, second)).unwrap_or(value);
        other.is_none_or(|other| !std::ptr::addr_eq(other, value)).then_some(value)
    };
    let question = side([QUESTIONS, INPUTS], None)?;
    Some((question, side([ANSWERS, OUTPUTS], Some(question))?))
}

/// An ISO time, or seconds or milliseconds since the epoch.
fn time_of(node: &Json<'_>) -> Option<Millis> {
    /// From 2001 to 2286. Any other number is a counter or an offset.
    const PLAUSIBLE: std::ops::Range<f64> = 1e12..1e13;
    match node {
        Json::String(text) => time::parse(text),
        Json::Number(number) => {
            let number = number.as_f64()?;
            [number, number * 1e3]
                .into_iter()
                .find(|millis| PLAUSIBLE.contains(millis))
                .map(|millis| millis as Millis)
        }
        _ => None,
    }
}

/// In a `history`, items may also be pairs.
pub fn read_list(reader: &mut Reader<'_>, list: &Json<'_>, history: bool) {
    reader.utterances.reserve(list.items().len() + 1);
    let is_chunk = |item: &Json<'_>| item.get("parts").is_some() && item.text("role") == Some("model");
    for run in list.items().chunk_by(|a, b| is_chunk(a) && is_chunk(b)) {
        let [item] = run else {
            read_chunks(reader, run);
            continue;
        };
        if read_message(reader, item) {
            continue;
        }
        if let Some((speaker, content)) = tuple(item) {
            read_as(reader, speaker, content);
        } else if let Some((question, answer)) = pair(item).filter(|_| history) {
            read_as(reader, Speaker::User, question);
            read_as(reader, Speaker::Assistant, answer);
        } else if let Some(reason) = item.text("type").and_then(vocabulary::aside) {
            reader.set_aside(reason, item);
        } else if item.as_str().is_some() && !history {
            read_as(reader, Speaker::User, item);
        }
    }
}

/// Returns whether it is a message.
pub fn read_message(reader: &mut Reader<'_>, node: &Json<'_>) -> bool {
    // Nearly every message of a resent history is just this.
    if let Json::Object(fields) = node
        && let [(role_key, Json::String(role)), (content_key, content @ Json::String(_))] = &fields[..]
        && (&**role_key, &**content_key) == ("role", "content")
        && let Some(speaker) = vocabulary::speaker(role)
    {
        read_as(reader, speaker, content);
        return true;
    }
    let Some((speaker, body)) = speaker(node) else { return false };
    let example = body.text("name").is_some_and(|name| name.starts_with("example_"));
    if example || body.get("example") == Some(&Json::Bool(true)) {
        reader.removed.add(Reason::SystemPrompt, 1);
        return true;
    }
    if body.get("response_metadata").is_some_and(|notes| notes.get("__is_handoff_back").is_some()) {
        reader.set_aside(Reason::ToolTraffic, body);
        return true;
    }
    // In a graph of agents, each signs its reply and hands it on as a human's message.
    let signed = speaker == Speaker::User && body.text("name").is_some_and(|name| !name.is_empty());
    let by_agent = signed && reader.person_is_unnamed && body.text("type") == Some("human");
    let speaker = if by_agent { Speaker::Assistant } else { speaker };
    reader.saw_name |= signed;
    let first = reader.utterances.len();
    let mut contents = CONTENT_FIELDS.iter().filter_map(|key| body.get(key)).chain(body.get("audio"));
    match speaker {
        Speaker::ToolCall | Speaker::ToolResult | Speaker::Reasoning => _ = read_as(reader, speaker, body),
        _ => _ = contents.any(|content| read_as(reader, speaker, content)),
    }
    let mut own_time = None;
    for (key, value) in body.fields() {
        match (key, value) {
            ("timestamp" | "created_at" | "createdAt", _) => own_time = own_time.or_else(|| time_of(value)),
            ("tool_calls" | "toolCalls", Json::Array(calls)) => {
                calls.iter().for_each(|call| _ = read_as(reader, Speaker::ToolCall, call));
            }
            ("function_call", Json::Object(_)) => _ = read_as(reader, Speaker::ToolCall, value),
            ("reasoning_content" | "reasoning" | "thinking", Json::String(text)) if !text.is_empty() => {
                reader.set_aside(Reason::Reasoning, value);
            }
            _ => {}
        }
    }
    let own_time = own_time.or_else(|| time_of(node.get("timestamp")?));
    reader.utterances[first..].iter_mut().for_each(|utterance| utterance.time = own_time);
    true
}

/// Returns whether there was anything in it.
fn read_as(reader: &mut Reader<'_>, speaker: Speaker, content: &Json<'_>) -> bool {
    match speaker {
        Speaker::User => return read_content(reader, Role::User, content),
        Speaker::Assistant => return read_content(reader, Role::Assistant, content),
        Speaker::System => read_system_prompt(reader, "system", content),
        Speaker::Developer => read_system_prompt(reader, "developer", content),
        Speaker::Reasoning => reader.set_aside(Reason::Reasoning, content),
        Speaker::ToolCall | Speaker::ToolResult => {
            reader.set_aside(Reason::ToolTraffic, content);
            reader.clues.calls_tool = true;
            reader.after_tool = true;
            reader.after_result = speaker == Speaker::ToolResult;
        }
    }
    true
}
