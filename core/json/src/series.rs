//! Parses many values one after another, and passes over what they repeat of the last few megabytes.

use std::cell::OnceCell;
use std::ops::Range;

use bumpalo::Bump;
use bytes::Bytes;

use crate::parse::{Parser, Scratch};
use crate::repeats::Repeats;
use crate::{Invalid, IsBulk, Json};

/// The cache is emptied at either limit. It need only hold the conversations that overlap in time.
const MOST_BYTES: usize = 4 << 20;
const MOST_TEXTS: usize = 128;
/// The cache costs time, since it outgrows the processor's. If little was found in it, it is emptied after each of
/// this many texts before it is tried again.
const TEXTS_UNSHARED: usize = 256;

/// What the remembered trees borrow from.
struct Backing {
    texts: [OnceCell<Bytes>; MOST_TEXTS],
    arena: Bump,
}

struct Trees<'a> {
    repeats: Repeats<'a>,
    scratch: Scratch<'a>,
}

self_cell::self_cell!(
    struct Cache {
        owner: Backing,
        #[not_covariant]
        dependent: Trees,
    }
);

#[derive(Default)]
pub struct Series {
    cache: Option<Cache>,
    texts: usize,
    text_bytes: usize,
    unshared_left: usize,
}

/// Parses a range of the text. Bytes that are not UTF-8 are [`Invalid::Broken`].
pub type Parse<'p, 'a> = &'p mut dyn FnMut(Range<usize>, Option<IsBulk>) -> Result<Json<'a>, Invalid>;

impl Series {
    pub fn read(&mut self, text: &Bytes, work: impl FnOnce(Parse<'_, '_>)) {
        let mut cache = match self.cache.take() {
            Some(cache) if self.unshared_left == 0 && self.has_room(&cache.borrow_owner().arena) => cache,
            full => {
                let found =
                    full.as_ref().map(|cache| cache.with_dependent(|_, trees| trees.repeats.found_bytes));
                let did_not_pay = found.is_some_and(|found| found < self.text_bytes / 4);
                self.unshared_left =
                    self.unshared_left.checked_sub(1).unwrap_or(if did_not_pay { TEXTS_UNSHARED } else { 0 });
                let mut arena = full.map(|cache| cache.into_owner().arena).unwrap_or_default();
                arena.reset();
                (self.texts, self.text_bytes) = (0, 0);
                let backing = Backing { texts: [const { OnceCell::new() }; MOST_TEXTS], arena };
                Cache::new(backing, |_| Trees { repeats: Repeats::new(), scratch: Scratch::default() })
            }
        };
        cache.with_dependent_mut(|backing, Trees { repeats, scratch }| {
            let text = backing.texts[self.texts].get_or_init(|| text.clone());
            work(&mut |range, is_bulk| {
                let text = simdutf8::basic::from_utf8(&text[range]).map_err(|_| Invalid::Broken)?;
                let mut parser = Parser::new(text, scratch);
                parser.share(&backing.arena, repeats);
                parser.is_bulk = is_bulk;
                parser.whole()
            });
        });
        self.texts += 1;
        self.text_bytes += text.len();
        self.cache = Some(cache);
    }

    fn has_room(&self, arena: &Bump) -> bool {
        let trees = arena.allocated_bytes() - arena.chunk_capacity();
        self.texts < MOST_TEXTS && self.text_bytes + trees < MOST_BYTES
    }
}
