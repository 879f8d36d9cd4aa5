//! Objects that come again and again in lists, as the messages of a resent history do.
//!
//! An object ends where its text says, so text that starts with the bytes of a known object holds that object.
//! Hashes only choose what to compare with: a poor choice costs time, and never changes a result.

use bumpalo::Bump;

use super::Fields;
use crate::lanes::{is_same, sketch};

const SLOTS: usize = 1 << 13;
/// Enough to get past the role and the wrapping, to the words.
const OPENING_BYTES: usize = 96;

pub struct Repeats<'a>(Vec<Option<&'a Known<'a>>>);

struct Known<'a> {
    text: &'a [u8],
    fields: Fields<'a>,
    /// Anywhere deeper, it might pass the limit on nesting.
    depth: usize,
    sketch: u64,
}

/// A place in one list. An item is looked for by how it opens and by the item before it.
pub struct Lookup {
    depth: usize,
    /// The [`sketch`] of the item before.
    after: u64,
    slot: usize,
}

impl Lookup {
    pub fn at_depth(depth: usize) -> Self {
        Self { depth, after: depth as u64, slot: 0 }
    }
}

impl<'a> Repeats<'a> {
    pub fn new() -> Self {
        Self(vec![None; SLOTS])
    }

    /// The known object that `text` starts with, and its length there.
    pub fn find(&self, lookup: &mut Lookup, text: &[u8]) -> Option<(Fields<'a>, usize)> {
        lookup.slot = sketch(lookup.after, &text[..text.len().min(OPENING_BYTES)]) as usize % SLOTS;
        let known = self.0[lookup.slot]?;
        if known.depth != lookup.depth || !is_same(known.text, text.get(..known.text.len())?) {
            return None;
        }
        lookup.after = known.sketch;
        Some((known.fields.clone(), known.text.len()))
    }

    /// Follows a [`find`](Self::find) that found nothing, with what was there.
    pub fn keep(&mut self, lookup: &mut Lookup, text: &'a [u8], fields: &Fields<'a>, arena: &'a Bump) {
        lookup.after = sketch(0, text);
        let known = Known { text, fields: fields.clone(), depth: lookup.depth, sketch: lookup.after };
        self.0[lookup.slot] = Some(arena.alloc(known));
    }
}
