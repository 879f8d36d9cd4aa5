//! A model's control tokens and citation marks, which a server let through into the reply.

use std::ops::Range;

use super::draft::Draft;
use super::labels::has;
use super::search::{between, find};
use crate::extract::Reason::{self, ToolTraffic, Wrapper};

const LONGEST_TOKEN: usize = 64;

pub fn remove(draft: &mut Draft<'_, '_>) {
    if draft.has(b'<') {
        draft.cut(tail(draft.text()));
    }
    if draft.text().ends_with(']') {
        let calls = find(draft.text(), 0, "[TOOL_CALLS]").filter(|&at| !is_quoted(draft.text(), at));
        draft.cut(calls.map(|at| (at..draft.text().len(), ToolTraffic)));
    }
    if find(draft.text(), 0, "†").is_some() {
        let mut marks = between(draft.text(), "【", "】", Wrapper);
        marks.retain(|(range, _)| draft.text()[range.clone()].contains('†'));
        draft.cut(marks);
    }
}

/// All from a token that ends the turn or opens a tool call: nobody was shown what follows.
fn tail(text: &str) -> Option<(Range<usize>, Reason)> {
    let (start, name) = first_token(text)?;
    let name = name.to_lowercase();
    let reason = match () {
        () if has(&name, "tool function") => ToolTraffic,
        () if has(&name, "end eot eom eos endoftext s") => Wrapper,
        () => return None,
    };
    Some((start..text.len(), reason))
}

/// The place and name of the first token such as `<|im_end|>`, unless the text only speaks of it.
pub fn first_token(text: &str) -> Option<(usize, &str)> {
    let (start, name) = memchr::memchr_iter(b'<', text.as_bytes()).find_map(|start| {
        let (inside, _) = text[start + 1..text.floor_char_boundary(start + LONGEST_TOKEN)].split_once('>')?;
        let name = inside.trim_matches(['|', '｜']);
        let is_word = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_▁".contains(c));
        let is_last = inside == "/s" && start + "</s>".len() == text.len() && !text.contains("<s>");
        let is_token = is_word && (name.len() < inside.len() || name.ends_with("_of_turn")) || is_last;
        is_token.then_some((start, name))
    })?;
    (!is_quoted(text, start)).then_some((start, name))
}

fn is_quoted(text: &str, at: usize) -> bool {
    let before = &text[..at];
    let is_in_sentence = before.strip_suffix(' ').is_some_and(|words| !words.ends_with(['.', '!', '?']));
    is_in_sentence
        || before.ends_with(['`', '"', '\'', '“', '(', '*'])
        || before.matches("```").count() % 2 == 1
}
