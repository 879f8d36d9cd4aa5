//! Tagged blocks that clients, memory plugins and reasoning models put among the words.

use std::ops::Range;

use super::draft::Draft;
use super::labels::{MEMORIES, has, is_personal, opens_personally};
use super::recalled::speaks_of_the_user;
use super::search::{between, ends_line, find, starts_line};
use super::thoughts::is_thought;
use crate::extract::Reason::{self, Reasoning, RecalledMemory, ToolTraffic, Wrapper};
use crate::extract::{Role, is_prose};
use crate::formats::snake_case;

#[derive(Clone, Copy, PartialEq)]
enum Found {
    /// In any message: nobody's own markup has this name.
    Anywhere,
    /// Only on lines of its own, in a harness's user message: people paste markup with this name too.
    InHarness,
    /// At the start of a line of a reply.
    InReply,
    /// Where it starts or ends a line of a question, and holds words: configuration has such names too.
    WithWords,
}
use Found::{Anywhere, InHarness, InReply, WithWords};

/// `_` and `-` are alike in these names.
const BLOCKS: &[(&str, Reason, Found)] = &[
    ("system-reminder", Wrapper, Anywhere),
    ("additional-data", Wrapper, InHarness),
    ("user-info", Wrapper, InHarness),
    ("open-and-recently-viewed-files", Wrapper, Anywhere),
    ("environment-details", Wrapper, Anywhere),
    ("environment-context", Wrapper, Anywhere),
    ("ide-opened-file", Wrapper, Anywhere),
    ("ide-selection", Wrapper, Anywhere),
    ("task-notification", Wrapper, InHarness),
    ("session", Wrapper, InHarness),
    ("question-answer", Wrapper, InHarness),
    ("command-name", Wrapper, Anywhere),
    ("command-message", Wrapper, Anywhere),
    ("command-args", Wrapper, Anywhere),
    ("local-command-stdout", Wrapper, Anywhere),
    ("local-command-stderr", Wrapper, Anywhere),
    ("local-command-caveat", Wrapper, Anywhere),
    ("persisted-output", ToolTraffic, Anywhere),
    ("tool-use-error", ToolTraffic, Anywhere),
    ("tool-result", ToolTraffic, InHarness),
    ("tool-response", ToolTraffic, Anywhere),
    ("tool-call", ToolTraffic, InReply),
    ("function-calls", ToolTraffic, InReply),
    ("relevant-memories", RecalledMemory, Anywhere),
    ("memory-context", RecalledMemory, Anywhere),
    ("current-task-context", RecalledMemory, Anywhere),
    ("history-task-context", RecalledMemory, Anywhere),
    ("tdai-recalled-l1-memories", RecalledMemory, Anywhere),
    ("user-persona", RecalledMemory, Anywhere),
    ("user-core", RecalledMemory, Anywhere),
    ("relevant-scenes", RecalledMemory, Anywhere),
    ("scene-navigation", RecalledMemory, Anywhere),
    ("memory-tools-guide", RecalledMemory, Anywhere),
    ("session-context", RecalledMemory, Anywhere),
    ("tdai-profile-memory", RecalledMemory, Anywhere),
    ("l3-core-memory", RecalledMemory, Anywhere),
    ("l2-scene-index", RecalledMemory, Anywhere),
    ("tdai-memory-tools", RecalledMemory, Anywhere),
    ("tdai-injections", RecalledMemory, Anywhere),
    ("available-skills", Wrapper, Anywhere),
    ("skill-tools", Wrapper, Anywhere),
    ("knowledge-tools", Wrapper, Anywhere),
    ("asset-reflection", Wrapper, Anywhere),
];
/// How the names of other blocks that a client adds end.
const ADDED: &str = "instructions reminder reminders rules guidelines skill skills metadata";
/// Each costs a search for its closing tag.
const MOST_NAMES: usize = 64;

pub fn remove(draft: &mut Draft<'_, '_>) {
    if !draft.has(b'<') {
        return;
    }
    draft.cut(blocks(draft.text(), draft.role, draft.harness));
    match draft.role {
        Role::User => {
            keep_only(draft, "<user_query>", "</user_query>");
            if draft.harness && draft.text().starts_with("<task>\n") && draft.text().ends_with("\n</task>") {
                keep_only(draft, "<task>", "</task>");
            }
        }
        Role::Assistant => {
            draft.cut(half_tagged_thought(draft.text()).map(|range| (range, Reasoning)));
            if draft.harness {
                keep_only(draft, "<final>", "</final>");
            }
        }
    }
}

fn blocks(text: &str, role: Role, harness: bool) -> Vec<(Range<usize>, Reason)> {
    let mut cuts: Vec<(Range<usize>, Reason)> = Vec::new();
    // Where each closing tag is next, so that many unclosed tags cost one search.
    let mut closes: Vec<(&str, Option<usize>)> = Vec::new();
    let mut from = 0;
    while let Some(start) = memchr::memchr2(b'<', b'`', &text.as_bytes()[from..]).map(|at| from + at) {
        from = start + 1;
        if text[start..].starts_with("```") {
            from = find(text, start + 3, "```").unwrap_or(start) + 3;
            continue;
        }
        let Some(name) = opening_tag(&text[start..]) else { continue };
        let listed = BLOCKS.iter().find(|block| same_name(block.0, name)).map(|block| (block.1, block.2));
        let unlisted = || {
            by_its_words(name, &text[start..], role, harness).filter(|(_, found)| {
                closes.len() < MOST_NAMES && (harness || *found != WithWords || !is_pasted(text, start, name))
            })
        };
        let Some((reason, found)) = listed.or_else(unlisted) else { continue };
        let known = closes.iter().find(|(tag, at)| *tag == name && at.is_none_or(|at| at > start));
        let close = known.map(|(_, at)| *at).unwrap_or_else(|| {
            let at = find(text, start, &format!("</{name}>"));
            closes.retain(|(tag, _)| *tag != name);
            closes.push((name, at));
            at
        });
        let Some(end) = close.map(|at| at + name.len() + 3) else { continue };
        let leads = starts_line(text, start) || cuts.last().is_some_and(|(last, _)| last.end == start);
        let unwanted = match found {
            Anywhere => leads || ends_line(text, end),
            InHarness => harness && role == Role::User && leads,
            InReply => role == Role::Assistant && leads,
            WithWords => {
                (leads || end == text.len())
                    && has_words(&text[start..end.min(text.floor_char_boundary(start + 1024))])
            }
        };
        if unwanted {
            cuts.push((start..end, reason));
            from = end;
        }
    }
    cuts
}

/// What a tag that no table lists is for, if its name or how it opens shows that.
fn by_its_words(name: &str, block: &str, role: Role, harness: bool) -> Option<(Reason, Found)> {
    if role == Role::Assistant {
        let name = name.to_lowercase();
        let is_call = has(&name, "tool function") && has(&name, "call calls use code");
        return is_thought(&name).then_some(Reasoning).or(is_call.then_some(ToolTraffic)).zip(Some(InReply));
    }
    let words = snake_case(name);
    let attributes = block[..block.floor_char_boundary(256)].split('>').next().unwrap_or_default();
    let attributes = attributes.split_once(' ').map_or("", |(_, attributes)| attributes);
    if has(&words, "file attachment") && has(attributes, "mime mimetype media") {
        return Some((Reason::Attachment, Anywhere));
    }
    if matches!(&*words, "current_datetime" | "current_time" | "current_date") {
        return Some((Wrapper, Anywhere));
    }
    let (rest, last) = words.rsplit_once('_').unwrap_or(("", &words));
    // With one plain word for a name, it may be a person's own way to set out a prompt.
    let is_a_clients = harness || !rest.is_empty() || words == "skill" && attributes.contains("name=");
    let inside = || block[..block.floor_char_boundary(256)].split_once('>').map_or("", |(_, inside)| inside);
    let is_recalled = has(&words, MEMORIES)
        || is_a_clients && last == "context"
        || has(rest, "user retrieved relevant stored known") && has(last, "profile preferences facts")
        || has(rest, "past previous") && has(last, "conversations chats")
        || speaks_of_the_user(inside()) && (is_a_clients || last == "context" || !name.is_ascii());
    let is_added = is_a_clients && (has(last, ADDED) || has(rest, "skill") || rest == "system");
    if is_recalled { Some((RecalledMemory, WithWords)) } else { is_added.then_some((Wrapper, WithWords)) }
}

/// Whether the person introduces the block, or speaks in it. A recalled memory may be in their words too.
fn is_pasted(text: &str, start: usize, name: &str) -> bool {
    let (before, block) =
        (text[text.ceil_char_boundary(start.saturating_sub(256))..start].trim_end(), &text[start..]);
    let inside = block[..block.floor_char_boundary(256)].split_once('>').map_or("", |(_, inside)| inside);
    let lead = before.rsplit('\n').next().unwrap_or_default();
    !has(&snake_case(name), MEMORIES)
        && (lead.ends_with([':', '：']) && is_personal(lead) || opens_personally(inside))
}

/// Whether there are several words between its tags.
fn has_words(block: &str) -> bool {
    block.split('<').filter_map(|part| part.split_once('>')).any(|(_, text)| {
        is_prose(text.trim_start_matches(['{', '<']))
            && (text.trim().len() > 8 || text.trim().starts_with("- "))
    })
}

pub fn opening_tag(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('<')?;
    let length = rest.find(|c: char| !c.is_alphanumeric() && !"-_:".contains(c))?;
    rest[length..].starts_with(['>', ' ', '\n']).then(|| &rest[..length])
}

fn same_name(known: &str, name: &str) -> bool {
    known.len() == name.len()
        && known.bytes().zip(name.bytes()).all(|(a, b)| a == b || (a, b) == (b'-', b'_'))
}

/// A thought whose opening tag was in the prompt, or that ran out of tokens before its closing tag.
fn half_tagged_thought(text: &str) -> Option<Range<usize>> {
    const CLOSE: &str = "</think>";
    match find(text, 0, CLOSE) {
        None => text.starts_with("<think>\n").then_some(0..text.len()),
        Some(at) => {
            let alone = ends_line(text, at + CLOSE.len()) && !text[..at].contains("<think>");
            (alone && !text[..at].contains("```")).then_some(0..at + CLOSE.len())
        }
    }
}

fn keep_only(draft: &mut Draft<'_, '_>, open: &str, close: &str) {
    let text = draft.text();
    let inner: Vec<&str> = between(text, open, close, Wrapper)
        .into_iter()
        .filter(|(range, _)| starts_line(text, range.start) || (draft.harness && ends_line(text, range.end)))
        .map(|(range, _)| text[range.start + open.len()..range.end - close.len()].trim())
        .collect();
    if !inner.is_empty() {
        draft.replace(Wrapper, inner.join("\n"));
    }
}
