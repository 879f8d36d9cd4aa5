//! Parses many values one after another, and passes over what they repeat of the last few megabytes.

use std::cell::OnceCell;
use std::ops::Range;

use bumpalo::Bump;
use bytes::Bytes;

use super::parse::{Parser, Room};
use super::repeats::Repeats;
use super::{Invalid, Json};

/// Past either, all is forgotten. Only the threads that are going on at one time need to fit.
const MOST_BYTES: usize = 12 << 20;
const MOST_TEXTS: usize = 128;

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
}

/// Parses a range of the text. Bytes that are not UTF-8 are [`Invalid::Broken`].
pub type Parse<'p, 'a> = &'p mut dyn FnMut(Range<usize>) -> Result<Json<'a>, Invalid>;

impl Series {
    pub fn read(&mut self, text: &Bytes, work: impl FnOnce(Parse<'_, '_>)) {
        let mut memory = match self.memory.take() {
            Some(memory) if self.has_room(&memory.borrow_owner().arena) => memory,
            full => {
                let mut arena = full.map(|memory| memory.into_owner().arena).unwrap_or_default();
                arena.reset();
                (self.texts, self.text_bytes) = (0, 0);
                let store = Store { texts: [const { OnceCell::new() }; MOST_TEXTS], arena };
                Memory::new(store, |_| Learned { repeats: Repeats::new(), room: Room::default() })
            }
        };
        memory.with_dependent_mut(|store, Learned { repeats, room }| {
            let text = store.texts[self.texts].get_or_init(|| text.clone());
            work(&mut |range| Parser::sharing(&text[range], &store.arena, repeats, room).whole());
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
