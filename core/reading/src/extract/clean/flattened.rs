//! Tool calls, thoughts and images that a proxy or an agent wrote into a message's text.

use std::ops::Range;

use memferry_json::Json;
use serde::de::IgnoredAny;

use super::draft::Draft;
use super::search::{end_of_line, find, lines, opening, starts_line};
use crate::extract::{Reason, Role};

const THOUGHT: &str = "[thinking] ";
/// MemoryProxy keeps this many UTF-16 units of a thought.
const THOUGHT_UNITS: usize = 200;

pub fn remove(draft: &mut Draft<'_, '_>) {
    if draft.role == Role::Assistant {
        draft.cut(steps(draft.text()));
        if let Some((reason, answer)) = step_as_json(draft.text()) {
            draft.replace(reason, answer);
        }
    }
    if !draft.harness {
        return;
    }
    match draft.role {
        Role::User if draft.has(b'{') => draft.cut(lines(draft.text(), Reason::Attachment, is_media_block)),
        Role::User => {}
        Role::Assistant => {
            draft.cut(tool_calls(draft.text()));
            let (cuts, unsure) = thoughts(draft.text());
            draft.cleaned.unsure = unsure && !draft.options.keeps(Reason::Reasoning);
            draft.cut(cuts);
        }
    }
}

/// What is not the answer in a ReAct agent's reply, or a list of tool calls that is logged as one.
fn steps(text: &str) -> Option<(Range<usize>, Reason)> {
    if text.starts_with("[{\"function\":{\"name\"") && text.ends_with("\"type\":\"function\"}]") {
        return Some((0..text.len(), Reason::ToolTraffic));
    }
    let starts =
        ["Final Answer:", "Thought:", "Action:", "I now can give a great answer", "Do I need to use a tool?"];
    let start = opening(text, &starts)?;
    if start == "Final Answer:" {
        return Some((0..start.len(), Reason::Wrapper));
    }
    // "Action:" also opens notes of a meeting.
    let cues: &[&str] = if start == "Action:" { &[] } else { &["\nFinal Answer:", "\nAnswer:", "\nAI:"] };
    match cues.iter().find_map(|cue| Some(find(text, 0, cue)? + cue.len())) {
        Some(start) => Some((0..start, Reason::Reasoning)),
        None => find(text, 0, "\nAction Input:").map(|_| (0..text.len(), Reason::ToolTraffic)),
    }
}

/// An agent's step as JSON: its answer, or nothing if it calls a tool.
fn step_as_json(text: &str) -> Option<(Reason, String)> {
    let object = text.strip_prefix("```json").map_or(Some(text), |rest| rest.strip_suffix("```"))?.trim();
    let step = object.starts_with('{').then(|| Json::parse(object).ok())??;
    match (step.text("action")?, step.get("action_input")?) {
        ("Final Answer", answer) => Some((Reason::Wrapper, answer.as_str()?.to_owned())),
        _ => Some((Reason::ToolTraffic, String::new())),
    }
}

fn is_media_block(line: &str) -> bool {
    const PAYLOADS: [&str; 6] = ["source", "image_url", "input_audio", "file", "file_id", "video_url"];
    line.starts_with("{\"")
        && Json::parse(line).is_ok_and(|block| {
            let kind = block.text("type").unwrap_or_default();
            ["image", "document", "audio", "file", "video"].iter().any(|media| kind.contains(media))
                && PAYLOADS.iter().any(|key| block.get(key).is_some())
        })
}

fn tool_calls(text: &str) -> Vec<(Range<usize>, Reason)> {
    let (mut cuts, mut from) = (Vec::new(), 0);
    while let Some(start) = find(text, from, "{") {
        from = start + 1;
        if !text[from..].trim_start().starts_with("\"tool_call_id\"") || !starts_line(text, start) {
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        let Some(Ok(_)) = values.next() else { break };
        from = start + values.byte_offset();
        let quoted = text[from..].trim_start().starts_with("```");
        if text[start..from].contains("\"tool_name\"") && !quoted {
            cuts.push((start..from, Reason::ToolTraffic));
        }
    }
    cuts
}

/// Also says whether some thought may go on past the line at which it was taken to end.
fn thoughts(text: &str) -> (Vec<(Range<usize>, Reason)>, bool) {
    let (mut cuts, mut from, mut unsure) = (Vec::new(), 0, false);
    while let Some(start) = find(text, from, THOUGHT) {
        from = start + THOUGHT.len();
        if !starts_line(text, start) {
            continue;
        }
        let mut units = 0;
        let limit = text[from..].char_indices().find_map(|(at, character)| {
            units += character.len_utf16();
            (units >= THOUGHT_UNITS).then(|| from + at + character.len_utf8())
        });
        let full = limit.filter(|&end| end == text.len() || text[end..].starts_with('\n'));
        from = full.unwrap_or_else(|| end_of_line(text, from));
        unsure |= from < text.len();
        cuts.push((start..from, Reason::Reasoning));
    }
    (cuts, unsure)
}
