//! The last resort, for formats whose field names are not in the vocabulary.

use memferry_json::Json;

use super::is_prose;
use super::vocabulary::{HISTORIES, LABELS, MACHINERY, SYSTEM_PROMPTS, Word};

const QUESTION_HINTS: &[&str] = &["message", "msg", "query", "prompt", "input", "request", "text", "ask"];
const ANSWER_HINTS: &[&str] = &["answer", "reply", "response", "message", "output"];
const MAX_DEPTH: usize = 2;
const MOST_COMPARED: usize = 16;

/// A string that might be speech, and whether its name hints at that.
type Candidate<'j, 'a> = (&'j Json<'a>, bool);

/// A function's first argument with words in it, unless another's name is a hint.
pub fn question<'j, 'a>(input: &'j Json<'a>) -> Option<&'j Json<'a>> {
    let mut found = Vec::new();
    candidates(input, None, QUESTION_HINTS, 0, &mut found);
    found.reverse();
    best(&found, |_| 0)
}

/// The longest words that are new.
pub fn answer<'j, 'a>(output: &'j Json<'a>, input: Option<&Json<'_>>) -> Option<&'j Json<'a>> {
    let mut found = Vec::new();
    candidates(output, input, ANSWER_HINTS, 0, &mut found);
    best(&found, str::len)
}

/// The length of the longest words in an input or output that are no part of what was `read` from the record.
pub fn longest_unread(side: &Json<'_>, input: Option<&Json<'_>>, read: &[&str]) -> usize {
    let mut found = Vec::new();
    candidates(side, input, &[], 0, &mut found);
    // Cleaning may have changed a text, but seldom at both ends.
    let is_read = |text: &str| {
        let ends = |text: &'_ str| {
            [
                0..text.floor_char_boundary(32),
                text.ceil_char_boundary(text.len().saturating_sub(32))..text.len(),
            ]
        };
        let overlaps = |one: &str, other: &str| ends(one).into_iter().any(|end| other.contains(&one[end]));
        read.iter().any(|said| overlaps(text, said) || overlaps(said, text))
    };
    let texts = found.iter().take(MOST_COMPARED).filter_map(|(node, _)| node.as_str()).map(str::trim);
    texts.filter(|text| is_prose(text) && !is_read(text)).map(str::len).max().unwrap_or(0)
}

fn best<'j, 'a>(found: &[Candidate<'j, 'a>], preference: fn(&str) -> usize) -> Option<&'j Json<'a>> {
    // "Yes" is not prose, but is all there is to choose from.
    let plausible = found
        .iter()
        .filter(|(node, hinted)| *hinted || found.len() == 1 || node.as_str().is_some_and(is_prose));
    let order = |(node, hinted): &&Candidate<'_, '_>| {
        node.as_str().map(|text| (is_prose(text) && *hinted, is_prose(text), preference(text)))
    };
    plausible.max_by_key(order).map(|(node, _)| *node)
}

fn candidates<'j, 'a>(
    node: &'j Json<'a>,
    input: Option<&Json<'_>>,
    hints: &[&str],
    depth: usize,
    found: &mut Vec<Candidate<'j, 'a>>,
) {
    for (key, value) in
        node.fields().filter(|(key, value)| may_be_speech(key) && !is_echo(key, value, node, input))
    {
        match value {
            Json::String(text) if !text.is_empty() && !text.starts_with(['{', '<']) => {
                found.push((value, Word::of(key).has_any(hints)))
            }
            _ if depth < MAX_DEPTH => candidates(value, input, hints, depth + 1, found),
            _ => {}
        }
    }
}

pub fn may_be_speech(key: &str) -> bool {
    let word = Word::of(key);
    let attribute = key.contains('.') && !key.ends_with(".value");
    !attribute
        && ![MACHINERY, LABELS, SYSTEM_PROMPTS, HISTORIES].iter().any(|table| word.is_in(table))
        && !["id", "name", "path", "time", "type", "status"]
            .iter()
            .any(|end| word.bytes().ends_with(end.as_bytes()))
}

/// Chains and graphs return their input's fields beside the new ones.
pub fn is_echo(key: &str, value: &Json<'_>, holder: &Json<'_>, input: Option<&Json<'_>>) -> bool {
    holder.fields().nth(1).is_some() && input.and_then(|input| input.get(key)) == Some(value)
}
