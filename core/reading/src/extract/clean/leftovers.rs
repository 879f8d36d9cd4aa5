//! Tells a cleaned message that still looks machine-made, so that its conversation can be marked.

use super::blocks::opening_tag;
use super::labels::{Kind, has, is_about_material, is_instruction, label, labels};
use super::search::{closing_bracket, colon, end_of_line, opens_with, starts_line, unfenced_lines};
use super::serialised::is_serialised;
use super::tokens::first_token;
use crate::extract::Role;
use crate::extract::mask::MASK;

/// On one line with the words, a colon further in is part of a sentence.
const SHORT_LABEL: usize = 20;
const LONGEST_HEADING: usize = 60;
/// Each costs a search for its closing tag.
const MOST_TAGS: usize = 8;

pub fn looks_machine_made(text: &str, role: Role) -> bool {
    if role == Role::Assistant { is_machines_reply(text) } else { is_machines_question(text) }
}

fn is_data(text: &str) -> bool {
    text.ends_with(['}', ']', ')', '\'']) && is_serialised(text)
}

/// A model may well be asked for JSON or markup, but not for a Python object, its own tokens or an agent's steps.
fn is_machines_reply(text: &str) -> bool {
    if text.starts_with('{') && text[1..].trim_start().starts_with('"') {
        let opening = &text[..text.floor_char_boundary(200)];
        let calls = [
            "\"arguments\"",
            "\"parameters\"",
            "\"action_input\"",
            "\"tool_calls\"",
            "\"role\"",
            "\"thought",
        ];
        return calls.iter().any(|name| opening.contains(name));
    }
    if opens_with(text, &["data: {", "[[ ##"]) || is_data(text) && !text.contains('"') {
        return true;
    }
    // 0xee begins a private-use character, as in ChatGPT's citation marks.
    let Some(first) = memchr::memchr3(b'<', b':', 0xee, text.as_bytes()) else {
        return text.ends_with(')') && is_data(text);
    };
    let is_turn = |line: &str| {
        label(&line[..line.floor_char_boundary(SHORT_LABEL)]).is_some_and(|label| {
            label.kind == Kind::Step && line.starts_with(label.name)
                || matches!(label.kind, Kind::Person | Kind::Model | Kind::Question)
                    && line.as_ptr() == text.as_ptr()
        })
    };
    text[first..].contains('\u{e200}')
        || !text.starts_with("[{\"") && !text.starts_with("[\n") && is_data(text)
        || first_token(text).is_some()
        || tags(text).any(|(at, name)| at == 0 && !text.ends_with('>') || name.contains(['_', ':']))
        || unfenced_lines(text).any(|(_, line)| line.starts_with("<function") || is_turn(line))
}

fn is_machines_question(text: &str) -> bool {
    if is_data(text) || opens_with_note(text) || text.starts_with("[INST]") || is_printed_object(text) {
        return true;
    }
    let has_bracket = memchr::memchr(b'<', text.as_bytes()).is_some();
    if has_bracket && (text.starts_with("<|") || first_token(text).is_some() || tags(text).next().is_some()) {
        return true;
    }
    if ends_with_note(text) {
        return true;
    }
    if memchr::memchr(b'\n', text.as_bytes()).is_none() {
        if colon(text).is_none() && !text.starts_with(['[', '【', '<', '#', '*', '-', '=', '_']) {
            return false;
        }
        return label(&text[..text.floor_char_boundary(SHORT_LABEL)]).is_some_and(|label| {
            matches!(label.kind, Kind::Person | Kind::Orders | Kind::Material)
                || label.kind == Kind::Question && label.name.len() <= "Question".len()
                || label.is_an_apps()
        }) || ["Question:", "问题：", "问题是："].iter().any(|label| text.contains(label))
            && is_about_material(text);
    }
    let first = &text[..end_of_line(text, 0)];
    let last = &text[memchr::memrchr(b'\n', text.as_bytes()).map_or(0, |at| at + 1)..];
    let labels = labels(text);
    let persona = ["You are a", "You are the ", "You're a", "Your task", "Your job", "你是一", "你的任务"];
    // A prompt for a completion ends with a cue, such as `Thought:`.
    last.ends_with([':', '：'])
        || first.starts_with("## ")
        || labels.len() > 1
        || labels.iter().any(|label| {
            label.is_an_apps()
                || label.start == 0
                || matches!(label.kind, Kind::Question | Kind::Person | Kind::Step)
        })
        || last.starts_with("</") && last.ends_with('>')
        || closing_bracket(last) == Some(last.len()) && last.contains(' ')
        || opens_with(text, &persona)
        || (first.contains("nswer") || first.contains("回答")) && is_about_material(first)
        || is_set_out(text, first, last)
}

/// People set out a message under a heading or two. A prompt has more, or says how to answer and speaks of "the user".
fn is_set_out(text: &str, first: &str, last: &str) -> bool {
    let is_heading = |line: &str| {
        opens_with(line, &["# ", "##", "---", "==="])
            || line.starts_with(|c: char| c.is_uppercase() || !c.is_ascii())
                && colon(&line[..line.floor_char_boundary(LONGEST_HEADING)]).is_some()
    };
    let headings = unfenced_lines(text).filter(|(_, line)| is_heading(line)).count();
    let speaks_of_user = |line: &str| has(&line[..line.floor_char_boundary(400)].to_lowercase(), "user 用户");
    headings > 2
        || headings > 0 && [first, last].into_iter().any(|line| is_instruction(line) || speaks_of_user(line))
}

/// The place and name of each element that starts a line or ends the text, outside fenced code.
fn tags(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let opened =
        memchr::memchr_iter(b'<', text.as_bytes()).filter_map(|at| Some((at, opening_tag(&text[at..])?)));
    opened.take(MOST_TAGS).filter(|&(at, name)| {
        let close = format!("</{name}>");
        (starts_line(text, at) && text[at..].contains(&close) || text.ends_with(&close))
            && text[..at].matches("```").count().is_multiple_of(2)
    })
}

/// A message as Java, Node or protobuf prints it, which is neither JSON nor Python.
fn is_printed_object(text: &str) -> bool {
    text.ends_with(['}', '"'])
        && text.trim_start_matches(char::is_alphanumeric).trim_start().starts_with('{')
        && has(&text[..text.floor_char_boundary(200)], "content contents text")
}

/// Such as `[memory: …]` or `(Relevant memories: …)`.
fn ends_with_note(text: &str) -> bool {
    let note =
        text.strip_suffix([']', ')', '】', '）']).and_then(|rest| rest.rsplit_once(['[', '(', '【', '（']));
    note.is_some_and(|(_, note)| {
        colon(note).is_some() && label(&format!("[{note}]")).is_some_and(|label| label.is_an_apps())
    })
}

/// Something in brackets that is no tick box, link or mask.
fn opens_with_note(text: &str) -> bool {
    closing_bracket(text)
        .is_some_and(|length| length > 8 && !text.starts_with(MASK) && !text[length..].starts_with('('))
}
