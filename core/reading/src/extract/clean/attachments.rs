//! Placeholders for files, and files themselves as base64.

use std::ops::Range;

use super::draft::Draft;
use super::search::{ends_line, find, opens_with, starts_line};
use crate::extract::Reason;

/// How PNG, JPEG, GIF and PDF files begin in base64.
const FILE_STARTS: [&str; 4] = ["iVBORw0KGgo", "/9j/4", "R0lGOD", "JVBERi0"];

pub fn remove(draft: &mut Draft<'_, '_>) {
    let text = draft.text();
    if opens_with(text, &FILE_STARTS) && text.bytes().all(is_base64) {
        draft.replace(Reason::Attachment, String::new());
    }
    if draft.has(b'@') {
        draft.cut(media_tokens(draft.text()).into_iter().map(|range| (range, Reason::Attachment)));
    }
    if draft.is_bare {
        return;
    }
    for ranges in [placeholders, data_addresses] {
        draft.cut(ranges(draft.text()).into_iter().map(|range| (range, Reason::Attachment)));
    }
}

fn placeholders(text: &str) -> Vec<Range<usize>> {
    let bracketed = memchr::memchr_iter(b'[', text.as_bytes()).filter_map(|start| {
        let end = start + text[start..].bytes().take(80).position(|byte| byte == b']')? + 1;
        let name = &text[start + 1..end - 1];
        let image = name == "image" && starts_line(text, start) && ends_line(text, end);
        (image || is_attachment_name(name)).then(|| media_type_before(text, start).unwrap_or(start)..end)
    });
    bracketed.collect()
}

/// `input-attachment-1-1704067199000.png`
fn is_attachment_name(name: &str) -> bool {
    let rest = ["input", "output", "metadata"].iter().find_map(|side| name.strip_prefix(side));
    let Some((numbers, extension)) = rest.and_then(|rest| rest.strip_prefix("-attachment-")?.split_once('.'))
    else {
        return false;
    };
    numbers.trim_end_matches("-sdk").bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `@@@langfuseMedia:type=image/png|id=ID|source=base64_data_uri@@@`
fn media_tokens(text: &str) -> Vec<Range<usize>> {
    const START: &str = "@@@langfuseMedia:";
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = find(text, from, START)
        && let Some(end) = find(text, start + START.len(), "@@@")
    {
        from = end + "@@@".len();
        found.extend((!text[start..end].contains(char::is_whitespace)).then_some(start..from));
    }
    found
}

fn data_addresses(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(at) = find(text, from, ";base64,") {
        let data = at + ";base64,".len();
        let end = data + text[data..].bytes().take_while(|&byte| is_base64(byte)).count();
        // A short one is someone explaining the syntax.
        if end - data >= 16 {
            found
                .extend(media_type_before(text, data).filter(|&start| start >= from).map(|start| start..end));
        }
        from = end;
    }
    found
}

/// Where the `data:image/png;base64,` that ends at `at` begins.
fn media_type_before(text: &str, at: usize) -> Option<usize> {
    let before = text[..at].strip_suffix(";base64,")?;
    let kind = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "/+.-".contains(c));
    kind.strip_suffix("data:").map(str::len)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
