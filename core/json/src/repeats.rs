//! Objects that come again and again in lists, as the messages of a resent history do.
//!
//! An object ends where its text says, so text that starts with the bytes of a known object holds that object.
//! Hashes only choose what to compare with: a poor choice costs time, and never changes a result.

use bumpalo::Bump;
use memferry_base::simd::{is_same, sample_hash};

use crate::Fields;

const SLOTS: usize = 1 << 14;
/// Enough to get past the role and the wrapping, to the words.
const OPENING_BYTES: usize = 96;

pub struct Repeats<'a> {
    slots: Vec<Option<&'a Known<'a>>>,
    pub found_bytes: usize,
}

pub struct Known<'a> {
    /// From after the opening brace.
    pub text: &'a [u8],
    pub fields: Fields<'a>,
    /// Anywhere deeper, it might pass the limit on nesting.
    depth: usize,
    sample_hash: u64,
}

/// A place in one list. An item is looked for by how it opens and by the item before it.
pub struct Lookup {
    depth: usize,
    /// The [`sample_hash`] of the item before.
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
        Self { slots: vec![None; SLOTS], found_bytes: 0 }
    }

    /// The known object that `text` starts with.
    #[inline(always)]
    pub fn find(&mut self, lookup: &mut Lookup, text: &[u8]) -> Option<&'a Known<'a>> {
        lookup.slot = sample_hash(lookup.after, &text[..text.len().min(OPENING_BYTES)]) as usize % SLOTS;
        let known = self.slots[lookup.slot]?;
        if known.depth != lookup.depth || !is_same(known.text, text.get(..known.text.len())?) {
            return None;
        }
        lookup.after = known.sample_hash;
        self.found_bytes += known.text.len();
        Some(known)
    }

    /// Follows a [`find`](Self::find) that found nothing, with what was there.
    pub fn keep(&mut self, lookup: &mut Lookup, text: &'a [u8], fields: &Fields<'a>, arena: &'a Bump) {
        lookup.after = sample_hash(0, text);
        let known = Known { text, fields: fields.clone(), depth: lookup.depth, sample_hash: lookup.after };
        self.slots[lookup.slot] = Some(arena.alloc(known));
    }
}
