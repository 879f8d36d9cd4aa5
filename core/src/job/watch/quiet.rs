//! Decides which conversations have gone quiet, and how far the source is dealt with while others wait.

use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::conversation::{Conversation, Role};
use crate::sources::Cursor;
use crate::time::Millis;

/// A conversation that never rests is written after so many cycles all the same.
const LONGEST_WAIT_CYCLES: u64 = 3;

pub(super) struct Quiet {
    interval_ms: u64,
    reads: u64,
    /// The cursor that the last read gave.
    latest: Option<Rc<Cursor>>,
    /// By session id.
    waiting: HashMap<String, Waiting>,
    /// The versions that the store has had. A source may give them again.
    done: HashSet<u64>,
}

struct Waiting {
    version: u64,
    /// The reads that first gave it, and that first gave this version.
    first_read: u64,
    changed_read: u64,
    /// The last cursor from which the source is sure to give it again.
    before: Option<Rc<Cursor>>,
}

impl Quiet {
    pub fn new(interval_ms: u64, cursor: Option<Cursor>) -> Self {
        let (waiting, done) = Default::default();
        Self { interval_ms, reads: 0, latest: cursor.map(Rc::new), waiting, done }
    }

    /// All before this is dealt with. It trails the source by no more than the longest wait, however busy that is.
    pub fn cursor(&self) -> Option<&Cursor> {
        let oldest = self.waiting.values().min_by_key(|one| one.first_read);
        oldest.map_or(&self.latest, |one| &one.before).as_deref()
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Takes what was read from [`Self::cursor`], and gives the positions of those to write now. With no `now`, the
    /// age of a message proves nothing.
    pub fn choose(&mut self, read: &[Conversation], next: Option<Cursor>, now: Option<Millis>) -> Vec<usize> {
        self.reads += 1;
        let before = std::mem::replace(&mut self.latest, next.map(Rc::new));
        let (mut earlier, mut chosen) = (std::mem::take(&mut self.waiting), Vec::new());
        for (position, conversation) in read.iter().enumerate() {
            let version = version_of(conversation);
            let Some(last) = conversation.messages.last().filter(|_| !self.done.contains(&version)) else {
                continue;
            };
            let new = || Waiting {
                version,
                first_read: self.reads,
                changed_read: self.reads,
                before: before.clone(),
            };
            let mut one = earlier.remove(&conversation.session_id).unwrap_or_else(new);
            if one.version != version {
                (one.version, one.changed_read) = (version, self.reads);
            }
            // The source's clock may be wrong, so standing still between two reads counts too.
            let age_ms = now.and_then(|now| u64::try_from(now - last.timestamp).ok()).unwrap_or(0);
            let quiet_cycles = (age_ms / self.interval_ms.max(1)).max(self.reads - one.changed_read);
            let needed = if last.role == Role::User { LONGEST_WAIT_CYCLES } else { 1 };
            if quiet_cycles >= needed || self.reads - one.first_read >= LONGEST_WAIT_CYCLES {
                chosen.push(position);
            }
            self.waiting.insert(conversation.session_id.clone(), one);
        }
        chosen
    }

    pub fn finish(&mut self, written: &Conversation) {
        let version = version_of(written);
        self.done.insert(version);
        if self.waiting.get(&written.session_id).is_some_and(|one| one.version == version) {
            self.waiting.remove(&written.session_id);
        }
    }
}

/// Covers all that decides what is written, and for whom.
pub(super) fn version_of(conversation: &Conversation) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    (&conversation.session_id, &conversation.people, conversation.group_chat).hash(&mut hasher);
    for message in &conversation.messages {
        (message.role == Role::User, &message.content, message.timestamp).hash(&mut hasher);
    }
    hasher.finish()
}
