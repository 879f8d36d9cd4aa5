//! Parses many values one after another, and passes over what they repeat of the last few megabytes.

use std::cell::OnceCell;
use std::ops::Range;

use bumpalo::Bump;
use bytes::Bytes;

use crate::parse::{Parser, Room};
use crate::repeats::Repeats;
use crate::{Invalid, Json};

/// Past either, all is forgotten. Only the threads that are going on at one time need to fit.
const MOST_BYTES: usize = 4 << 20;
const MOST_TEXTS: usize = 128;
/// Remembering takes memory that is not in the processor's cache. Where too little came again to pay for that,
/// so many texts are each read alone before it is tried again.
const TEXTS_ALONE: usize = 256;

/// What the remembered trees borrow from.
struct Store {
    texts: [OnceCell<Bytes>; MOST_TEXTS],
    arena: Bump,
}

struct Learned<'a> {
    repeats: Repeats<'a>,
    room: Room<'a>,
}

self_cell::self_cell!(
    struct Memory {
        owner: Store,
        #[not_covariant]
        dependent: Learned,
    }
);

#[derive(Default)]
pub struct Series {
    memory: Option<Memory>,
    texts: usize,
    text_bytes: usize,
    alone: usize,
}

/// Parses a range of the text. Bytes that are not UTF-8 are [`Invalid::Broken`].
pub type Parse<'p, 'a> = &'p mut dyn FnMut(Range<usize>) -> Result<Json<'a>, Invalid>;

impl Series {
    pub fn read(&mut self, text: &Bytes, work: impl FnOnce(Parse<'_, '_>)) {
        let mut memory = match self.memory.take() {
            Some(memory) if self.alone == 0 && self.has_room(&memory.borrow_owner().arena) => memory,
            full => {
                let found = full
                    .as_ref()
                    .map(|memory| memory.with_dependent(|_, learned| learned.repeats.found_bytes));
                let was_futile = found.is_some_and(|found| found < self.text_bytes / 4);
                self.alone = self.alone.checked_sub(1).unwrap_or(if was_futile { TEXTS_ALONE } else { 0 });
                let mut arena = full.map(|memory| memory.into_owner().arena).unwrap_or_default();
                arena.reset();
                (self.texts, self.text_bytes) = (0, 0);
                let store = Store { texts: [const { OnceCell::new() }; MOST_TEXTS], arena };
                Memory::new(store, |_| Learned { repeats: Repeats::new(), room: Room::default() })
            }
        };
        memory.with_dependent_mut(|store, Learned { repeats, room }| {
            let text = store.texts[self.texts].get_or_init(|| text.clone());
            work(&mut |range| {
                let text = simdutf8::basic::from_utf8(&text[range]).map_err(|_| Invalid::Broken)?;
                let mut parser = Parser::new(text, room);
                parser.share(&store.arena, repeats);
                parser.whole()
            });
        });
        self.texts += 1;
        self.text_bytes += text.len();
        self.memory = Some(memory);
    }

    fn has_room(&self, arena: &Bump) -> bool {
        let trees = arena.allocated_bytes() - arena.chunk_capacity();
        self.texts < MOST_TEXTS && self.text_bytes + trees < MOST_BYTES
    }
}
