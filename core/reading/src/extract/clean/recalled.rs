//! Memories that some product recalled and put round the question, in brackets or under a heading.

use std::ops::Range;

use super::labels::{Kind, Label, MEMORIES, has, is_instruction, labels};
use super::search::{closing_bracket, end_of_line};
use crate::extract::{Reason, is_prose};

/// Looking for the end of each costs time, and no product writes more.
const MOST_BLOCKS: usize = 16;

pub fn blocks(text: &str, labels: &[Label<'_>]) -> Vec<(Range<usize>, Reason)> {
    let mut cuts: Vec<(Range<usize>, Reason)> = Vec::new();
    let may_open = |label: &&Label<'_>| {
        let is_named =
            || label.name.contains(['-', '_', ' ']) && label.name.to_lowercase().ends_with("context");
        let is_context = label.kind == Kind::Material
            && label.is_enclosed
            && (is_named() || speaks_of_the_user(&text[label.body..]));
        // Tags are known by their names, elsewhere.
        (label.kind == Kind::Memory || is_context) && !is_tag(&text[label.start..])
    };
    for label in labels.iter().filter(may_open).take(MOST_BLOCKS) {
        if cuts.last().is_none_or(|(last, _)| last.end <= label.start)
            && let Some(end) = end(text, label).filter(|&end| is_prose(&text[label.body..end]))
            && !is_inside_the_question(text, label, end)
        {
            cuts.push((label.start..end, Reason::RecalledMemory));
        }
    }
    cuts
}

/// Whether it opens with a note about "the user", which nobody writes of themselves.
pub fn speaks_of_the_user(text: &str) -> bool {
    let text = text[..text.floor_char_boundary(64)].trim_start_matches(|c: char| !c.is_alphabetic());
    ["The user ", "The user's ", "User ", "User's ", "用户", "该用户", "ユーザーは"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// An app puts a profile before the question or after it. In the middle, it is what the question is about.
fn is_inside_the_question(text: &str, own: &Label<'_>, end: usize) -> bool {
    let (before, after) = (text[..own.start].trim(), text[end..].trim());
    let is_plain = |words: &str| !words.is_empty() && !is_instruction(words) && labels(words).is_empty();
    !own.is_enclosed && !has(&own.name.to_lowercase(), MEMORIES) && is_plain(before) && is_plain(after)
}

fn is_tag(line: &str) -> bool {
    line.starts_with('<') && !line.starts_with("<<")
}

fn end(text: &str, label: &Label<'_>) -> Option<usize> {
    let opening = &text[label.start..label.body];
    if label.is_enclosed && !opening.starts_with('<') && !opening.contains([']', '】', '>']) {
        return closing_bracket(&text[label.start..]).map(|length| label.start + length);
    }
    let line_end = end_of_line(text, label.body);
    let on_its_line = ["[/", "【/"].iter().find_map(|mark| text[label.body..line_end].find(mark));
    if let Some(at) = on_its_line.map(|at| label.body + at) {
        return closing_bracket(&text[at..]).map(|length| at + length);
    }
    let (mut at, mut list_end, mut in_list) = (line_end, None, true);
    for line in text[line_end..].split_inclusive('\n') {
        let (start, words) = (at, line.trim());
        at += line.len();
        if is_closing(words) {
            return Some(start + closing_bracket(line).unwrap_or(line.trim_end().len()));
        }
        let is_item = words
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .starts_with(['-', '*', '•', '·', '.', '、', '[']);
        in_list &= is_item || words.is_empty() || line.starts_with(' ');
        if in_list && !words.is_empty() {
            list_end = Some(start + line.trim_end().len());
        }
    }
    // With neither a closing mark nor a list, it is one paragraph.
    let paragraph =
        || text[label.body..].find("\n\n").map(|length| label.body + length).filter(|_| label.is_enclosed);
    list_end.or_else(paragraph).filter(|&end| label.start > 0 || end < text.len())
}

/// `[/Memory]`, `--- End of memories ---` or `【记忆结束】`
fn is_closing(line: &str) -> bool {
    let name = line.trim_start_matches(['[', '【', '<', '-', '=', '#', '*', ' ']);
    let is_marked = name.len() < line.len() && !line.starts_with("- ") && !line.starts_with("* ");
    let is_end = name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("end"));
    line.ends_with(">>>")
        || is_marked
            && (name.starts_with('/') || is_end || name[..name.floor_char_boundary(40)].contains("结束"))
}
