//! Takes out of one message's text whatever nobody said.
//!
//! A rule that could match something typed by a person applies only to traces of a [`Dialect`] that is known
//! to produce it.

mod attachments;
mod blocks;
mod flattened;
mod markers;
mod openclaw;
mod secrets;

use std::borrow::Cow;
use std::ops::Range;

use super::integrations::dspy;
use super::{Options, Reason, Reasons};
use crate::conversation::Role;

pub(super) use markers::is_side_job;

/// Which conventions a trace's text follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Plain,
    /// An agent's client stands between the person and the model, and writes into the messages.
    Harness,
    /// Replies are forms with named fields.
    Fields,
    /// A system prompt or tool call that the user asked to keep: only masked.
    Verbatim,
}

pub struct Cleaned<'a> {
    /// Trimmed, and empty if nothing was said.
    pub text: Cow<'a, str>,
    pub removed: Reasons,
    /// A request made by the client, whose reply nobody saw either.
    pub chore: bool,
    /// The end of a thought had to be guessed.
    pub unsure: bool,
}

pub fn clean<'a>(raw: &'a str, role: Role, dialect: Dialect, options: &Options) -> Cleaned<'a> {
    let text =
        if memchr::memchr(0, raw.as_bytes()).is_some() { raw.replace('\0', "").into() } else { raw.into() };
    let cleaned = Cleaned { text, removed: Reasons::default(), chore: false, unsure: false };
    let mut draft = Draft { cleaned, role, harness: dialect == Dialect::Harness, options };
    draft.trim();
    if dialect != Dialect::Verbatim {
        if dialect == Dialect::Fields
            && role == Role::Assistant
            && let Some(answer) = dspy::answer(draft.text())
        {
            draft.replace(Reason::Wrapper, answer);
        }
        flattened::remove(&mut draft);
        markers::remove_summary(&mut draft);
        blocks::remove(&mut draft);
        markers::remove_notes(&mut draft);
        openclaw::remove(&mut draft);
        attachments::remove(&mut draft);
        markers::remove(&mut draft);
    }
    if let Some(masked) = secrets::mask(draft.text()) {
        draft.replace(Reason::Secret, masked);
    }
    draft.cleaned
}

struct Draft<'a, 'o> {
    cleaned: Cleaned<'a>,
    role: Role,
    harness: bool,
    options: &'o Options,
}

impl Draft<'_, '_> {
    fn text(&self) -> &str {
        &self.cleaned.text
    }

    fn has(&self, byte: u8) -> bool {
        memchr::memchr(byte, self.text().as_bytes()).is_some()
    }

    /// Returns whether the rule is switched on.
    fn replace(&mut self, reason: Reason, text: String) -> bool {
        let applies = !self.options.keeps(reason);
        if applies {
            self.cleaned.text = text.into();
            self.cleaned.removed.insert(reason);
            self.trim();
        }
        applies
    }

    /// Removes ranges, given in order, with the space that set each one apart.
    fn cut(&mut self, cuts: impl IntoIterator<Item = (Range<usize>, Reason)>) {
        let text = &*self.cleaned.text;
        let (mut kept, mut from) = (String::new(), 0);
        for (range, reason) in cuts.into_iter().filter(|(_, reason)| !self.options.keeps(*reason)) {
            kept.push_str(&text[from.min(range.start)..range.start]);
            let after = &text[range.end..];
            let spaced = kept.is_empty() || kept.ends_with('\n');
            let rest = match after.trim_start_matches(' ') {
                rest if spaced => rest.trim_start_matches(['\r', '\n']),
                rest if kept.ends_with(' ') => rest,
                _ => after,
            };
            from = text.len() - rest.len();
            self.cleaned.removed.insert(reason);
        }
        if from > 0 {
            kept.push_str(&text[from..]);
            self.cleaned.text = kept.into();
            self.trim();
        }
    }

    fn trim(&mut self) {
        match &mut self.cleaned.text {
            Cow::Borrowed(text) => *text = super::trim(text),
            Cow::Owned(text) => *text = super::trim(text).to_owned(),
        }
    }
}

fn starts_line(text: &str, at: usize) -> bool {
    let before = text[..at].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

fn ends_line(text: &str, at: usize) -> bool {
    let after = text[at..].trim_start_matches([' ', '\t', '\r']);
    after.is_empty() || after.starts_with('\n')
}

fn end_of_line(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length)
}

/// The lines that `unwanted` picks.
fn lines(text: &str, reason: Reason, unwanted: fn(&str) -> bool) -> Vec<(Range<usize>, Reason)> {
    let mut end = 0;
    let picked = text.split_inclusive('\n').filter_map(|line| {
        let start = end;
        end += line.len();
        unwanted(line.trim_end()).then(|| (start..start + line.trim_end().len(), reason))
    });
    picked.collect()
}

/// Every stretch from `open` to the next `close`.
fn between(text: &str, open: &str, close: &str, reason: Reason) -> Vec<(Range<usize>, Reason)> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(start) = find(text, from, open)
        && let Some(end) = find(text, start + open.len(), close)
    {
        from = end + close.len();
        found.push((start..from, reason));
    }
    found
}

fn find(text: &str, from: usize, needle: &str) -> Option<usize> {
    // Needles begin with a rare byte, so this beats setting up a substring search for each short message.
    let starts = memchr::memchr_iter(*needle.as_bytes().first()?, &text.as_bytes()[from..]);
    starts.map(|at| from + at).find(|&at| text[at..].starts_with(needle))
}
