//! Single steps of what the [`Collector`](super::Collector) does, for one record or one conversation.

use std::sync::Arc;

use memferry_json::Json;

use super::exchange::Words;
use super::merge::Merger;
use super::{Message, Options, Role};
use crate::extract::{Clues, Dialogue, Integration, Texts, Utterance, path};
use crate::formats::Place;

fn dialogue(record: &Json<'_>, options: &Options, texts: &mut Texts) -> Dialogue {
    let integration =
        if record.get("trace_id").is_some() { Integration::of_span(record) } else { Integration::of(record) };
    Dialogue::read(record, integration, options, texts)
}

/// What was said in one trace or span: cleaned and masked, with its history, and not yet split.
pub fn extract(record: &Json<'_>, options: &Options) -> Vec<(Role, Arc<str>)> {
    let mut texts = Texts::default();
    let Dialogue { system, utterances, .. } = dialogue(record, options, &mut texts);
    let said = system.into_iter().chain(utterances.iter().map(|utterance| utterance.text));
    said.map(|text| (texts[text].role, texts[text].text.clone())).collect()
}

/// Merges the messages of a thread's traces, given oldest first, so that resent history is there once.
pub fn merge(traces: &[Vec<(Role, Arc<str>)>]) -> Vec<(Role, Arc<str>)> {
    let mut words = Words::default();
    let mut exchanges = Vec::new();
    for messages in traces {
        let utterances = messages.iter().map(|(role, text)| Utterance {
            text: words.texts.add_clean(text, *role),
            time: None,
            node: 0,
        });
        let utterances = utterances.collect();
        let asked = messages.iter().rposition(|(role, _)| *role == Role::User).map_or(0, |at| at + 1);
        let dialogue = Dialogue {
            utterances,
            asked,
            clues: Clues { listed: true, ..Clues::default() },
            ..Dialogue::default()
        };
        exchanges.push(words.store(&dialogue, Place::default(), 0, 0));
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
    let utterances = dialogue(record, options, &mut texts).utterances;
    // Of two equal messages the later is this trace's own, and the earlier is resent history.
    let said = || utterances.iter().rev().filter(|utterance| texts[utterance.text].role == message.role);
    let utterance = said().find(|utterance| texts[utterance.text].text == message.content);
    let utterance =
        utterance.or_else(|| said().find(|utterance| texts[utterance.text].text.contains(&*message.content)));
    let read_at =
        utterance.and_then(|utterance| path::search(record, &|node| path::address(node) == utterance.node));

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
        let is_trace =
            sides.iter().any(|side| record.get(side).is_some()) && record.get("start_time").is_some();
        let in_transcript = || Some(path::search(record, &holds_it).filter(|_| !is_trace)?.0);
        return sides
            .into_iter()
            .find_map(inside)
            .or_else(in_transcript)
            .or_else(|| record.get(sides[0]).map(|_| vec![sides[0].to_owned()]));
    };
    let whole = |node: &Json<'_>| node.as_str().is_some_and(|text| text.contains(content));
    steps.extend(path::search(node, &whole).map(|(inner, _)| inner).unwrap_or_default());
    Some(steps)
}
