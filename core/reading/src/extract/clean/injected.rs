//! Instructions that an agent loaded and sent as the person's message: a skill's body, or a project's rules.

use super::draft::Draft;
use super::labels::{Kind, has, label, opens_personally};
use super::search::{closing_bracket, end_of_line, find, opens_with};
use crate::extract::Reason;

/// The files in which projects keep instructions for agents.
const FILES: &[&str] = &[
    "agents.md",
    "claude.md",
    "gemini.md",
    "qwen.md",
    "skill.md",
    "soul.md",
    "codebuddy.md",
    "copilot-instructions.md",
    ".cursorrules",
    ".clinerules",
];
/// How the agent's notes to the model begin, inside brackets.
const NOTES: &[&str] = &[
    "System note",
    "SYSTEM",
    "IMPORTANT: The user",
    "The user ",
    "Note: The user",
    "Replying to",
    "系统提示",
    "系统消息",
];

pub fn remove(draft: &mut Draft<'_, '_>) {
    if draft.has(b'\n') && declares_instructions(draft.text(), draft.harness) {
        let words = handed_over(draft.text()).unwrap_or_default().to_owned();
        draft.replace(Reason::Wrapper, words);
    }
    // A few notes can follow one another.
    for _ in 0..4 {
        let text = draft.text();
        let is_note = |inside: &str| opens_with(inside, NOTES);
        let note = text.strip_prefix(['[', '【']).filter(|inside| draft.harness && is_note(inside));
        // The words of a voice message are the person's.
        let length =
            note.and_then(|_| closing_bracket(text)).filter(|&length| !text[..length].contains("voice"));
        let Some(length) = length.filter(|&length| length < text.len()) else { return };
        draft.cut([(0..length, Reason::Wrapper)]);
    }
}

/// Whether its first line announces a skill or a file of instructions, in a way that a person would not.
fn declares_instructions(text: &str, harness: bool) -> bool {
    if let Some(matter) = text.strip_prefix("---\nname:") {
        return harness && find(matter, 0, "\n---").is_some() && handed_over(text).is_some();
    }
    let first = &text[..end_of_line(text, 0)];
    let is_set_apart = first.starts_with(['[', '【', '#']);
    let is_announced =
        ["Base directory for this skill:", "Instructions from: ", "Contents of /", "Use the \""];
    if first.len() > 400 || !is_set_apart && !opens_with(first, &is_announced) {
        return false;
    }
    // A person's own first line.
    if !first.starts_with(['[', '【'])
        && opens_personally(&text[first.len()..])
        && handed_over(text).is_none()
    {
        return false;
    }
    let first = first.to_lowercase();
    let names_a_skill = has(&first, "skill skills 技能")
        && has(&first, "invoked activated loaded launched running directory request 调用 加载 激活 启用");
    let names_a_file =
        FILES.iter().any(|file| first.contains(file)) && has(&first, "instructions rules 指令 规则");
    names_a_skill || names_a_file
}

/// What follows the last line that hands over to the person, or the tag that closes the instructions.
fn handed_over(text: &str) -> Option<&str> {
    let mut start = text.len();
    for line in text.split_inclusive('\n').rev() {
        start -= line.len();
        let body = match (label(line.trim_end()), line.find([':', '：'])) {
            _ if start == 0 => None,
            (Some(label), _) if label.kind == Kind::Question && label.is_an_apps() => Some(label.body),
            (_, Some(colon)) if hands_over(&line[..colon]) => Some(line.ceil_char_boundary(colon + 1)),
            _ => line.trim_end().eq_ignore_ascii_case("</instructions>").then_some(line.len()),
        };
        if let Some(body) = body {
            let words = text[start + body..].trim();
            // A note for the model may follow in brackets.
            let note = words.rsplit_once("\n\n[").filter(|(_, note)| note.ends_with(']'));
            return Some(note.map_or(words, |(words, _)| words));
        }
    }
    None
}

fn hands_over(words: &str) -> bool {
    let is_about_the_user = opens_with(words, &["The user", "User", "用户"]);
    words.trim_matches('*') == "ARGUMENTS"
        || is_about_the_user
            && words.len() < 160
            && has(&words.to_lowercase(), "provided wrote typed said 提供 输入")
}
