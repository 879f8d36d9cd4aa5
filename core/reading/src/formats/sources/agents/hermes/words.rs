//! Finds a person's words among what Hermes writes round them.

use crate::extract::closing_bracket;

const ASIDE_BEGINS: &str = "[OUT-OF-BAND USER MESSAGE";
pub const ASIDE_ENDS: &str = "[/OUT-OF-BAND USER MESSAGE]";
const TASK_LIST: &str = "[Your active task list";
/// How whole messages begin that nobody typed.
const NOTICES: &[&str] = &[
    "[System",
    "[SYSTEM",
    "[IMPORTANT:",
    "[STILL IN PROGRESS",
    TASK_LIST,
    "Continue from the compressed conversation context above",
];
/// How the notes begin that stand before a person's words.
const NOTES: &[&str] =
    &["[Replying to", "[The user sent", "[If you need a closer look", "[Note:", "[System note:"];

/// None if the text holds no summary of a compaction. Otherwise the message that it was glued to, which may be empty.
pub fn around_summary(text: &str) -> Option<&str> {
    let text = text.trim_start();
    if text.starts_with("[PRIOR CONTEXT") {
        return Some(text.split_once(']')?.1.split_once("[END OF PRIOR CONTEXT")?.0.trim());
    }
    let after = || Some(text.split_once("\n--- END OF CONTEXT SUMMARY")?.1.split_once('\n')?.1.trim());
    (text.starts_with("[CONTEXT COMPACTION") || text.starts_with("[CONTEXT SUMMARY]:"))
        .then(|| after().unwrap_or_default())
}

/// None if nothing of a text in the user's role was typed or spoken.
pub fn typed(text: &str) -> Option<String> {
    let (mut rest, mut words) = (text.trim(), Vec::new());
    while NOTES.iter().any(|note| rest.starts_with(note)) {
        let (note, after) = split_note(rest);
        words.extend(spoken(note));
        rest = after.trim_start();
    }
    let is_whole_word = |after: &str| !after.starts_with(char::is_alphanumeric);
    if !NOTICES.iter().filter_map(|notice| rest.strip_prefix(notice)).any(is_whole_word) {
        words.push(rest.split(&format!("\n\n{TASK_LIST}")).next().unwrap_or(rest));
    }
    words.retain(|words| !words.is_empty());
    (!words.is_empty()).then(|| words.join("\n\n"))
}

/// A note may quote a message with brackets and lines of its own, so it ends at the surest mark that it has.
fn split_note(text: &str) -> (&str, &str) {
    let quotes = text.starts_with("[Replying to") || text.starts_with("[The user sent a voice message~");
    let closes_line = |&end: &usize| !quotes && (end == text.len() || text[end..].starts_with('\n'));
    if let Some(end) = closing_bracket(text).filter(closes_line) {
        return text.split_at(end);
    }
    let ends: &[&str] = if quotes { &["\"]\n\n", "\"]", "]\n", "]"] } else { &["]\n\n", "]\n", "]"] };
    let end = ends.iter().find_map(|end| Some(text.find(end)? + end.len())).unwrap_or(text.len());
    // Where the note ends its first line, a later bracket is the person's.
    let first_line = text.find('\n').unwrap_or(text.len());
    let on_first_line =
        text[..first_line].find("] ").filter(|_| !quotes && !text[..first_line].ends_with(']'));
    text.split_at(on_first_line.map_or(end, |at| at + 1))
}

/// `[The user sent a voice message~ Here's what they said: "…"]`
fn spoken(note: &str) -> Option<&str> {
    note.strip_prefix("[The user sent a voice message")?.split_once(": \"")?.1.trim_end().strip_suffix("\"]")
}

/// `[NAME] words`
pub fn sender(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix('[')?
        .split_once("] ")
        .filter(|(name, _)| name.len() <= 100 && !name.contains(['\n', ']']))
}

/// They are added at the very end of a result. Such marks elsewhere are in a file or a page that the tool read.
pub fn asides(mut result: &str) -> Vec<&str> {
    let mut found = Vec::new();
    while let Some(open) = result.trim_end().strip_suffix(ASIDE_ENDS)
        && let Some((before, marked)) = open.rsplit_once(ASIDE_BEGINS)
        && let Some((_, words)) = marked.split_once(']')
    {
        found.push(words);
        result = before;
    }
    found.reverse();
    found
}
