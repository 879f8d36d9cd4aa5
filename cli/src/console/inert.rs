//! Keeps users' text from acting on the terminal.

use std::borrow::Cow;
use std::fmt::Write;

/// Spells out control characters, and those that reorder text, as `\u001b`. JSON stays valid and equal.
pub fn inert(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    spell_out(text, acts)
}

/// For a name or id within a line, which must not be able to start a line of its own.
pub fn one_line(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| matches!(c, '\n' | '\t'))
}

fn spell_out(text: &str, chosen: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&chosen) {
        return text.into();
    }
    let mut spelled = String::with_capacity(text.len() + 16);
    for c in text.chars() {
        if chosen(c) {
            // Writing to a string cannot fail.
            let _ = write!(spelled, "\\u{:04x}", u32::from(c));
        } else {
            spelled.push(c);
        }
    }
    spelled.into()
}
