//! Finds where a JSON object ends, by its brackets and quotes alone.

use crate::MAX_DEPTH;

/// The keys under which pages and scripts put a list of records.
pub const LISTS: &[&str] =
    &["content", "traces", "threads", "projects", "data", "items", "results", "sessions", "resourceSpans"];
/// An object with one of these is a record itself, whatever lists it holds.
pub const RECORD_KEYS: &[&str] =
    &["id", "input", "output", "start_time", "trace", "role", "strategy_type", "type"];
/// Lists and pages may wrap a trace that is itself within the limit.
const DEEPEST: usize = MAX_DEPTH + 8;

#[derive(Debug, PartialEq, Eq)]
pub enum Scan {
    /// The object ends just before this offset.
    End(usize),
    /// The object wraps a list of records, whose first is at or after this offset.
    List(usize),
    Broken,
    TooDeep,
    /// The text ran out first.
    Open,
}

/// Scans the inside of an object: `text` starts after its `{`, or after a list that it wraps.
pub fn scan(text: &[u8], after_list: bool) -> Scan {
    let mut depth = 1;
    let mut may_wrap = true;
    let mut key: &[u8] = &[];
    let mut previous = b'{';
    let mut at = 0;
    while let Some(&byte) = text.get(at) {
        at += 1;
        match byte {
            b' ' | b'\n' | b'\r' | b'\t' => continue,
            b'"' => {
                let start = at;
                at = match string_end(text, at) {
                    Ok(end) => end,
                    Err(scan) => return scan,
                };
                if depth == 1 && previous != b':' {
                    key = &text[start..at - 1];
                    may_wrap &= after_list || !is_one_of(RECORD_KEYS, key);
                }
            }
            b'{' if !matches!(previous, b':' | b',' | b'[') => return Scan::Broken,
            b'[' if depth == 1 && may_wrap && (is_one_of(LISTS, key) || after_list && key == b"spans") => {
                match text[at..].trim_ascii_start().first() {
                    Some(b'{') => return Scan::List(at),
                    _ => depth += 1,
                }
            }
            b'{' | b'[' if depth == DEEPEST => return Scan::TooDeep,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Scan::End(at),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        previous = byte;
    }
    Scan::Open
}

fn is_one_of(names: &[&str], key: &[u8]) -> bool {
    names.iter().any(|name| name.as_bytes() == key)
}

/// A string cannot hold a line break, which is how a line that was cut short shows.
pub fn string_end(text: &[u8], mut at: usize) -> Result<usize, Scan> {
    loop {
        at += memchr::memchr2(b'"', b'\n', &text[at..]).ok_or(Scan::Open)?;
        if text[at] == b'\n' {
            return Err(Scan::Broken);
        }
        let backslashes = text[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        at += 1;
        if backslashes % 2 == 0 {
            return Ok(at);
        }
    }
}
