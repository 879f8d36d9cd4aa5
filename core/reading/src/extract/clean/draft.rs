//! A text while the rules work on it.

use std::borrow::Cow;
use std::ops::Range;

use crate::extract::mask::Contacts;
use crate::extract::{Options, Reason, Reasons, Role, trim};

#[derive(Default)]
pub struct Cleaned<'a> {
    /// Trimmed, and empty if nothing was said.
    pub text: Cow<'a, str>,
    pub removed: Reasons,
    /// A request made by the client, whose reply nobody saw either.
    pub housekeeping: bool,
    /// The end of a thought had to be guessed.
    pub unsure: bool,
    pub contacts: Contacts,
}

/// Tags, notes in brackets and data addresses each have one of these.
const MARKUP: [u8; 3] = *b"<[;";

pub struct Draft<'a, 'o> {
    pub cleaned: Cleaned<'a>,
    pub role: Role,
    pub harness: bool,
    pub options: &'o Options,
    /// It is known to have none of [`MARKUP`], which spares most rules a search of their own.
    pub is_bare: bool,
}

impl Draft<'_, '_> {
    pub fn text(&self) -> &str {
        &self.cleaned.text
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        !(self.is_bare && MARKUP.contains(&byte)) && memchr::memchr(byte, self.text().as_bytes()).is_some()
    }

    /// For once the text has been unpacked, after which the rules only take from it.
    pub fn note_if_bare(&mut self) {
        self.is_bare = memchr::memchr3(MARKUP[0], MARKUP[1], MARKUP[2], self.text().as_bytes()).is_none();
    }

    /// Returns whether the rule is switched on.
    pub fn replace(&mut self, reason: Reason, text: String) -> bool {
        let applies = !self.options.keeps(reason);
        if applies {
            self.cleaned.text = text.into();
            self.cleaned.removed.insert(reason);
            self.trim();
        }
        applies
    }

    /// Removes ranges, given in order, with the space that set each one apart.
    pub fn cut(&mut self, cuts: impl IntoIterator<Item = (Range<usize>, Reason)>) {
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

    pub fn trim(&mut self) {
        match &mut self.cleaned.text {
            Cow::Borrowed(text) => *text = trim(text),
            Cow::Owned(text) => *text = trim(text).to_owned(),
        }
    }
}
