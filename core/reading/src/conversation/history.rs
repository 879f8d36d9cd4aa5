//! Stores the message lists of all traces in space that grows with the distinct messages.
//!
//! A list is its last link and a length. Each link points to the one before it, so a history that is sent
//! again, whole or as a window, and in either order of arrival, adds only the links that are new.

use foldhash::HashMap;
use memferry_base::time::Millis;

use crate::extract::TextId;

const NONE: u32 = u32::MAX;
const UNTIMED: Millis = Millis::MIN;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Said {
    pub text: TextId,
    /// The message's own time.
    pub time: Option<Millis>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    last: u32,
    length: u32,
}

impl History {
    pub fn len(self) -> usize {
        self.length as usize
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// Its last `length` messages.
    pub fn tail(self, length: usize) -> Self {
        Self { last: self.last, length: self.length.min(length as u32) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Link {
    /// Set at most once. A list never reads past its length, so linking its first message to an earlier one later is harmless.
    previous: u32,
    text: TextId,
    time: Millis,
}

#[derive(Default)]
pub struct Histories {
    links: Vec<Link>,
    /// For each text, the first link that holds it; most texts have no other.
    first: Vec<u32>,
    others: HashMap<Link, u32>,
}

impl Histories {
    pub fn add(&mut self, messages: impl IntoIterator<Item = Said>) -> History {
        let mut history = History { last: NONE, length: 0 };
        for said in messages {
            let link = Link { previous: history.last, text: said.text, time: said.time.unwrap_or(UNTIMED) };
            history = History { last: self.link(link), length: history.length + 1 };
        }
        history
    }

    fn link(&mut self, link: Link) -> u32 {
        let index = link.text.index();
        if self.first.len() <= index {
            self.first.resize(index + 1, NONE);
        }
        let (first, fresh) = (self.first[index], self.links.len() as u32);
        let found = match self.links.get_mut(first as usize) {
            None => {
                self.first[index] = fresh;
                fresh
            }
            Some(known)
                if known.time == link.time && (known.previous == link.previous || link.previous == NONE) =>
            {
                first
            }
            Some(known) if known.time == link.time && known.previous == NONE => {
                known.previous = link.previous;
                first
            }
            Some(_) => *self.others.entry(link).or_insert(fresh),
        };
        if found == fresh {
            self.links.push(link);
        }
        found
    }

    /// Newest first.
    pub fn backwards(&self, history: History) -> impl Iterator<Item = Said> {
        let mut at = history.last;
        (0..history.length).map(move |_| {
            let link = self.links[at as usize];
            at = link.previous;
            Said { text: link.text, time: (link.time != UNTIMED).then_some(link.time) }
        })
    }

    /// Appends it to `into`, oldest first.
    pub fn read(&self, history: History, into: &mut Vec<Said>) {
        let start = into.len();
        into.extend(self.backwards(history));
        into[start..].reverse();
    }

    /// All but its last `count` messages.
    pub fn without_last(&self, history: History, count: usize) -> History {
        (0..count.min(history.len())).fold(history, |history, _| History {
            last: self.links[history.last as usize].previous,
            length: history.length - 1,
        })
    }
}
