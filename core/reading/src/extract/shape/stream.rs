//! Replies that were logged as the pieces in which they were streamed.

use memferry_json::Json;

use super::{repr, vocabulary};
use crate::extract::path;

/// The text in what a generator yielded, which is logged run together.
pub fn joined(stream: &str) -> Option<String> {
    repr::streamed(stream).or_else(|| server_sent(stream)).or_else(|| objects(stream))
}

/// The text of one chunk of a streamed response.
pub fn chunk<'j>(item: &'j Json<'_>) -> Option<&'j str> {
    let thought = path::follow(item, "candidates.0.content.parts.0.thought") == Some(&Json::Bool(true));
    let delta =
        item.text("type").is_some_and(|kind| kind.ends_with("output_text.delta")).then(|| item.text("delta"));
    let typed = item.text("type").is_some_and(|kind| kind == "AIMessageChunk").then(|| item.text("content"));
    let paths = [
        "choices.0.delta.content",
        "data.choices.0.delta.content",
        "candidates.0.content.parts.0.text",
        "delta.text",
    ];
    let found = paths.iter().find_map(|at| path::follow(item, at)?.as_str());
    found.or(delta.or(typed).flatten()).filter(|_| !thought)
}

fn event_text<'j>(event: &'j Json<'_>) -> Option<&'j str> {
    let plain = || ["delta", "token", "content", "text", "answer"].iter().find_map(|key| event.text(key));
    chunk(event).or_else(plain).filter(|_| event.text("type").and_then(vocabulary::aside).is_none())
}

fn server_sent(stream: &str) -> Option<String> {
    if !stream.strip_prefix("data: ")?.starts_with('{') && !stream.ends_with("\n\n") {
        return None;
    }
    let mut joined = String::new();
    for line in stream
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("event:") && *line != "data: [DONE]")
    {
        match line.strip_prefix("data: ")? {
            data if data.starts_with("{\"") => joined.extend(event_text(&Json::parse(data).ok()?)),
            data => joined.push_str(data),
        }
    }
    Some(joined)
}

/// Python dicts one after the other, or lines of JSON.
fn objects(mut stream: &str) -> Option<String> {
    let (mut joined, mut count) = (String::new(), 0);
    while !stream.is_empty() {
        let (event, length) = repr::dict(stream).or_else(|| {
            let line = stream.starts_with("{\"").then(|| stream.lines().next())??;
            // Any other lines of JSON are data that the person asked for.
            let event = Json::parse(line).ok()?;
            (event.get("delta").or(event.get("token")).is_some() || is_event(&event))
                .then_some((event, line.len()))
        })?;
        joined.extend(event_text(&event));
        count += 1;
        stream = stream[length..].trim_start();
    }
    (count > 1 && !joined.is_empty()).then_some(joined)
}

fn is_event(event: &Json<'_>) -> bool {
    matches!(event.text("type"), Some("start" | "token" | "delta" | "chunk" | "done" | "end"))
}
