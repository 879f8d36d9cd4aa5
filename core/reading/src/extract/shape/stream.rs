//! Replies that were logged as the pieces in which they were streamed.

use std::borrow::Cow;

use itertools::Itertools;
use memferry_json::Json;

use super::content::words_of;
use super::message::speaker;
use super::vocabulary::Speaker;
use super::{pieces, repr, vocabulary};
use crate::extract::path;

/// Where a whole response that is sent for each piece has its text.
const PIECES: &[&str] = &[
    "content",
    "content.0.text",
    "content.parts.0.text",
    "text",
    "response",
    "answer",
    "result",
    "output",
    "delta",
    "textDelta",
    "token",
    "token.text",
    "generation",
    "completion",
    "outputText",
    "outputs.0.text",
    "results.0.generated_text",
    "payload.choices.text.0.content",
];

/// The text in what a generator yielded, which is logged run together.
pub fn joined(stream: &str) -> Option<String> {
    repr::streamed(stream)
        .or_else(|| server_sent(stream))
        .or_else(|| objects(stream))
        .or_else(|| pieces::last_of_run_together(stream).map(str::to_owned))
}

/// The text in a list of chunks, if that is what these are.
pub fn of_chunks(items: &[Json<'_>]) -> Option<String> {
    // A history begins with the person or the system.
    if speaker(items.first()?).is_some_and(|(speaker, _)| matches!(speaker, Speaker::User | Speaker::System))
    {
        return None;
    }
    if items.iter().any(|item| chunk(item).is_some()) {
        // What is said before a tool call and what is said after it are paragraphs.
        let starts_aside = |item: &Json<'_>| {
            item.get("content_block")
                .and_then(|block| block.text("type"))
                .and_then(vocabulary::aside)
                .is_some()
        };
        let runs = items
            .split(starts_aside)
            .map(|run| pieces::join(&run.iter().filter_map(chunk).collect::<Vec<_>>()));
        return Some(runs.filter(|run| !run.is_empty()).join("\n"));
    }
    if speaker(items.first()?).is_some_and(|(speaker, _)| speaker != Speaker::Assistant) {
        return None;
    }
    // Some streams send a whole response each time. So does a batch, but each of those is finished.
    let texts: Vec<&str> = items.iter().filter_map(partial_response).collect();
    let is_stream =
        pieces::grows(&texts) || items.iter().rev().skip(1).all(is_unfinished) || pieces::is_cut_up(&texts);
    let spoken = items.iter().filter(|item| !is_aside(item)).count();
    (texts.len() > 1 && texts.len() * 2 > spoken && is_stream).then(|| pieces::join(&texts))
}

/// Whether a chunk is one of a tool call.
pub fn starts_call(item: &Json<'_>) -> bool {
    let block = item.get("content_block").and_then(|block| block.text("type"));
    let paths = [
        "choices.0.delta.tool_calls",
        "contentBlockStart.start.toolUse",
        "candidates.0.content.parts.0.functionCall",
    ];
    block == Some("tool_use")
        || item.get("type").is_none()
            && item.get("role").is_none()
            && paths.iter().any(|at| path::follow(item, at).is_some())
}

fn partial_response<'j>(item: &'j Json<'_>) -> Option<&'j str> {
    let item = item.items().last().unwrap_or(item);
    let body = ["output", "data"]
        .iter()
        .find_map(|key| item.get(key).filter(|body| body.as_str().is_none()))
        .unwrap_or(item);
    let body = path::follow(body, "choices.0").unwrap_or(body);
    let body = body.get("message").filter(|message| message.as_str().is_none()).unwrap_or(body);
    let is_reply = body.text("role").is_none_or(|role| vocabulary::speaker(role) == Some(Speaker::Assistant))
        && !is_aside(item)
        && !is_aside(body);
    PIECES.iter().find_map(|at| path::follow(body, at)?.as_str()).filter(|_| is_reply)
}

/// An event's type can have several parts, as `response.reasoning_text.delta` has.
fn is_aside(event: &Json<'_>) -> bool {
    let kind = ["type", "event", "event_type"].iter().find_map(|key| event.text(key)).unwrap_or_default();
    kind.split('.').any(|part| vocabulary::aside(part).is_some())
}

fn is_unfinished(item: &Json<'_>) -> bool {
    let body = item.get("output").filter(|body| body.as_str().is_none()).unwrap_or(item);
    let body = path::follow(body, "choices.0").unwrap_or(body);
    is_event(item)
        || item.text("event").or(item.text("event_type")).is_some()
        || body.fields().any(|(key, value)| match key {
            "finish_reason" | "stop_reason" | "completionReason" => {
                value.is_null() || matches!(value.as_str(), Some("null" | ""))
            }
            "done" | "is_end" | "finished" | "is_finished" | "is_final" => *value == Json::Bool(false),
            "partial" => *value == Json::Bool(true),
            "delta" | "textDelta" | "token" => true,
            _ => false,
        })
}

/// The text of one chunk of a streamed response.
pub fn chunk<'j>(item: &'j Json<'_>) -> Option<Cow<'j, str>> {
    let typed = match item.text("type") {
        Some("AIMessageChunk") => item.get("content"),
        Some("text-delta") => ["textDelta", "text", "delta"].iter().find_map(|key| item.get(key)),
        Some(kind) if kind.ends_with("output_text.delta") => item.get("delta"),
        _ => None,
    };
    let paths = [
        "choices.0.delta.content",
        "data.choices.0.delta.content",
        "Choices.0.Delta.Content",
        "candidates.0.content.parts",
        "delta.text",
        "delta.message.content.text",
        "contentBlockDelta.delta.text",
    ];
    let content = paths.iter().find_map(|at| path::follow(item, at)).or(typed)?;
    // The chunks of alternative replies come mixed with those of the first.
    let index = path::follow(item, "choices.0.index").or_else(|| path::follow(item, "candidates.0.index"));
    if matches!(index, Some(Json::Number(index)) if index.as_u64() != Some(0)) {
        return None;
    }
    content.as_str().map(Cow::Borrowed).or_else(|| {
        let mut texts = content.items().iter().filter_map(words_of).peekable();
        texts.peek().is_some().then(|| texts.collect::<String>().into())
    })
}

fn event_text<'j>(event: &'j Json<'_>) -> Option<Cow<'j, str>> {
    let plain = || ["delta", "token", "content", "text", "answer"].iter().find_map(|key| event.text(key));
    chunk(event)
        .or_else(|| plain().or_else(|| partial_response(event)).map(Cow::Borrowed))
        .filter(|_| !is_aside(event))
}

fn server_sent(stream: &str) -> Option<String> {
    if !stream.strip_prefix("data: ")?.starts_with('{') && !stream.ends_with("\n\n") {
        return None;
    }
    let mut found = Vec::new();
    for line in stream
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("event:") && *line != "data: [DONE]")
    {
        match line.strip_prefix("data: ")? {
            data if data.starts_with("{\"") => {
                found.extend(event_text(&Json::parse(data).ok()?).map(Cow::into_owned))
            }
            data => found.push(data.to_owned()),
        }
    }
    Some(pieces::join(&found))
}

/// Python dicts one after the other, or lines of JSON.
fn objects(mut stream: &str) -> Option<String> {
    let (mut found, mut count) = (Vec::new(), 0);
    while !stream.is_empty() {
        let (event, length) = repr::dict(stream).or_else(|| {
            let line = stream.starts_with("{\"").then(|| stream.lines().next())??;
            // Any other lines of JSON are data that the person asked for.
            let event = Json::parse(line).ok()?;
            (is_unfinished(&event) || count > 0).then_some((event, line.len()))
        })?;
        found.extend(event_text(&event).map(Cow::into_owned));
        count += 1;
        stream = stream[length..].trim_start();
    }
    Some(pieces::join(&found)).filter(|joined| count > 1 && !joined.is_empty())
}

fn is_event(event: &Json<'_>) -> bool {
    matches!(event.text("type"), Some("start" | "token" | "delta" | "chunk" | "done" | "end"))
}
