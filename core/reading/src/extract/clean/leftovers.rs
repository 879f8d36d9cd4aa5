//! Tells a cleaned message that still looks machine-made, so that its conversation can be marked.

use super::labels::{Kind, is_about_material, label, labels};
use super::search::{closing_bracket, end_of_line};
use super::serialised::is_serialised;
use crate::extract::Role;
use crate::extract::mask::MASK;

/// On one line with the words, a colon further in is part of a sentence.
const SHORT_LABEL: usize = 20;

pub fn looks_machine_made(text: &str, role: Role) -> bool {
    let is_data = || text.ends_with(['}', ']', ')', '\'']) && is_serialised(text);
    if role == Role::Assistant {
        // A model may well be asked for JSON or markup, but not for a Python object or its own tokens.
        return text.starts_with("data: {")
            || text.starts_with("<|")
            || opens_with_block(text) && !text.ends_with('>')
            || !text.starts_with("{\"") && !text.starts_with("{\n") && is_data();
    }
    if is_data() || opens_with_block(text) || opens_with_note(text) || text.starts_with("<|") {
        return true;
    }
    if memchr::memchr(b'\n', text.as_bytes()).is_none() {
        return label(&text[..text.floor_char_boundary(SHORT_LABEL)])
            .is_some_and(|label| label.kind == Kind::Person || label.is_an_apps());
    }
    let first = &text[..end_of_line(text, 0)];
    let last = text.rsplit('\n').next().unwrap_or_default();
    let labels = labels(text);
    // A prompt for a completion ends with a cue, such as `Thought:`.
    let is_cue = last.len() <= 24 && last.ends_with([':', '：']);
    is_cue
        || labels.len() > 1
        || labels
            .iter()
            .any(|label| label.is_an_apps() || matches!(label.kind, Kind::Question | Kind::Person))
        || last.starts_with("</") && last.ends_with('>')
        || closing_bracket(last) == Some(last.len()) && last.contains(' ')
        || ["nswer", "回答"].iter().any(|word| first.contains(word)) && is_about_material(first)
}

fn opens_with_block(text: &str) -> bool {
    let name = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ', '\n']).next());
    name.is_some_and(|name| name.len() < 64 && text.contains(&format!("</{name}>")))
}

/// Something in brackets that is no tick box, link or mask.
fn opens_with_note(text: &str) -> bool {
    closing_bracket(text)
        .is_some_and(|length| length > 8 && !text.starts_with(MASK) && !text[length..].starts_with('('))
}
