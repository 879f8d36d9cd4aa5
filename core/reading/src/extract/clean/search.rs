//! Finds lines and marks in a text.

use std::ops::Range;

use crate::extract::Reason;

/// The first of `starts` that a text begins with. Nearly all are ruled out by one byte.
pub fn opening<'s>(text: &str, starts: &[&'s str]) -> Option<&'s str> {
    let first = text.as_bytes().first();
    starts.iter().copied().find(|start| start.as_bytes().first() == first && text.starts_with(start))
}

pub fn opens_with(text: &str, starts: &[&str]) -> bool {
    opening(text, starts).is_some()
}

pub fn starts_line(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

pub fn ends_line(text: &str, at: usize) -> bool {
    let after = text[at..].trim_start_matches([' ', '\t', '\r']);
    after.is_empty() || after.starts_with('\n')
}

pub fn end_of_line(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// The first colon, narrow or wide.
pub fn colon(text: &str) -> Option<usize> {
    memchr::memchr2_iter(b':', 0xef, text.as_bytes()).find(|&at| text[at..].starts_with([':', '：']))
}

/// Each line outside fenced code, and where it starts.
pub fn unfenced_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        while text.get(start..)?.starts_with("```") {
            start = end_of_line(text, find(text, start, "\n```")? + 1) + 1;
        }
        let line = (start, &text[start..end_of_line(text, start)]);
        start += line.1.len() + 1;
        Some(line)
    })
}

/// The lines that `unwanted` picks.
pub fn lines(text: &str, reason: Reason, unwanted: fn(&str) -> bool) -> Vec<(Range<usize>, Reason)> {
    let mut end = 0;
    let picked = text.split_inclusive('\n').filter_map(|line| {
        let start = end;
        end += line.len();
        unwanted(line.trim_end()).then(|| (start..start + line.trim_end().len(), reason))
    });
    picked.collect()
}

/// Every stretch from `open` to the next `close`.
pub fn between(text: &str, open: &str, close: &str, reason: Reason) -> Vec<(Range<usize>, Reason)> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = find(text, from, open)
        && let Some(end) = find(text, start + open.len(), close)
    {
        from = end + close.len();
        found.push((start..from, reason));
    }
    found
}

pub fn find(text: &str, from: usize, needle: &str) -> Option<usize> {
    // Needles begin with a rare byte, so this beats setting up a substring search for each short message.
    let starts = memchr::memchr_iter(*needle.as_bytes().first()?, &text.as_bytes()[from..]);
    starts.map(|at| from + at).find(|&at| text[at..].starts_with(needle))
}

/// The length of the brackets that a text opens with, and of all inside them.
pub fn closing_bracket(text: &str) -> Option<usize> {
    let (open, close) = [('[', ']'), ('【', '】')].into_iter().find(|(open, _)| text.starts_with(*open))?;
    let mut depth = 0;
    text.match_indices([open, close]).find_map(|(at, bracket)| {
        depth += if bracket.starts_with(open) { 1 } else { -1 };
        (depth == 0).then_some(at + bracket.len())
    })
}
