//! Single steps of what the [`Collector`](super::Collector) does, for one record or one conversation.

use std::sync::Arc;

use memferry_json::Json;

use super::exchange::Words;
use super::merge::Merger;
use super::{Message, Options, Role};
use crate::extract::{Integration, Line, Texts, Traits, Transcript, path};
use crate::formats::Place;

fn transcript(record: &Json<'_>, options: &Options, texts: &mut Texts) -> Transcript {
    let integration =
        if record.get("trace_id").is_some() { Integration::of_span(record) } else { Integration::of(record) };
    Transcript::read(record, integration, options, texts)
}

/// What was said in one trace or span: cleaned and masked, with its history, and not yet split.
pub fn extract(record: &Json<'_>, options: &Options) -> Vec<(Role, Arc<str>)> {
    let mut texts = Texts::default();
    let Transcript { system, lines, .. } = transcript(record, options, &mut texts);
    let said = system.into_iter().chain(lines.iter().map(|line| line.text));
    said.map(|text| (texts[text].role, texts[text].text.clone())).collect()
}

/// Merges the messages of a thread's traces, given oldest first, so that resent history is there once.
pub fn merge(traces: &[Vec<(Role, Arc<str>)>]) -> Vec<(Role, Arc<str>)> {
    let mut words = Words::default();
    let mut exchanges = Vec::new();
    for messages in traces {
        let lines = messages.iter().map(|(role, text)| Line {
            text: words.texts.add_clean(text, *role),
            time: None,
            node: 0,
        });
        let lines = lines.collect();
        let asked = messages.iter().rposition(|(role, _)| *role == Role::User).map_or(0, |at| at + 1);
        let transcript = Transcript {
            lines,
            asked,
            traits: Traits { listed: true, ..Traits::default() },
            ..Transcript::default()
        };
        exchanges.push(words.store(&transcript, Place::default(), 0, 0));
    }
    let mut merger = Merger::new(&words);
    merger.begin(exchanges.iter());
    for exchange in &exchanges {
        merger.add(exchange, 0, false);
    }
    merger
        .spoken()
        .iter()
        .map(|spoken| &words.texts[spoken.text])
        .map(|entry| (entry.role, entry.text.clone()))
        .collect()
}

/// The keys and indexes that lead to a message's text, in the record that
/// [`Conversation::places`](super::Conversation::places) names for it.
pub fn locate(record: &Json<'_>, message: &Message, options: &Options) -> Option<Vec<String>> {
    let mut texts = Texts::default();
    let lines = transcript(record, options, &mut texts).lines;
    // What a trace adds is at its end, so of two equal messages it is the later.
    let said = || lines.iter().rev().filter(|line| texts[line.text].role == message.role);
    let line = said().find(|line| texts[line.text].text == message.content);
    let line = line.or_else(|| said().find(|line| texts[line.text].text.contains(&*message.content)));
    let read_at = line.and_then(|line| path::search(record, &|node| path::address(node) == line.node));

    // Text that was parsed out of a string, or joined from blocks, is found by how it begins.
    let content = &*message.content;
    let content =
        ["[system] ", "[developer] "].iter().find_map(|label| content.strip_prefix(label)).unwrap_or(content);
    let opening =
        content[..content.floor_char_boundary(32)].split(['\n', '"', '\\', '[']).next().unwrap_or_default();
    let holds_it = |node: &Json<'_>| node.as_str().is_some_and(|text| text.contains(opening));
    let Some((mut steps, node)) = read_at else {
        let sides = if message.role == Role::User {
            ["input", "output", "metadata"]
        } else {
            ["output", "input", "metadata"]
        };
        let inside = |side: &str| {
            Some([vec![side.to_owned()], path::search(record.get(side)?, &holds_it)?.0].concat())
        };
        return sides
            .into_iter()
            .find_map(inside)
            .or_else(|| record.get(sides[0]).map(|_| vec![sides[0].to_owned()]));
    };
    let whole = |node: &Json<'_>| node.as_str().is_some_and(|text| text.contains(content));
    steps.extend(path::search(node, &whole).map(|(inner, _)| inner).unwrap_or_default());
    Some(steps)
}
