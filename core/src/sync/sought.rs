//! A conversation's messages as they are looked for among rows, and under which times each may be stored.

use super::clues::{self, Clue, DISTINCTIVE_BYTES, Dating};
use super::rows::StoredRow;
use super::wanted::Wanted;
use crate::conversation::{Message, Role};
use crate::time::Millis;

/// Text this long is a piece of a split message.
const SPLIT_BYTES: usize = 8191;

pub(super) struct Sought<'a> {
    pub item: &'a Wanted<'a>,
    pub messages: &'a [Message],
    pub keys: &'a [u64],
    pub clues: Vec<Clue>,
    /// See [`clues::spans`].
    pub spans: Vec<(Millis, Millis)>,
    /// For a message that may be stored under an earlier time than its own, how much earlier. That goes for a trace's
    /// history, and for a time in the future, which is never written.
    pub earliest: Vec<Option<Millis>>,
}

impl<'a> Sought<'a> {
    pub fn new(item: &'a Wanted<'a>, now: Millis) -> Self {
        let (messages, keys) = (item.messages, &item.keys[..]);
        let said = messages.iter().zip(keys).map(|(message, key)| (message.role, *key, message.timestamp));
        let clues = clues::of(&said.collect::<Vec<_>>(), item.is_live());
        let spans = clues::spans(messages.iter().map(|message| message.timestamp));
        let mut sought = Self { item, messages, keys, clues, spans, earliest: Vec::new() };
        sought.earliest =
            if item.is_verbatim() { sought.saved_histories() } else { sought.trace_histories() };
        for (earliest, _) in sought.earliest.iter_mut().zip(messages).filter(|(_, one)| one.timestamp > now) {
            *earliest = Some(Millis::MIN);
        }
        sought
    }

    pub fn time(&self, at: usize) -> Millis {
        self.messages[at].timestamp
    }

    pub fn end(&self) -> Millis {
        self.time(self.messages.len() - 1)
    }

    /// How far its time may have been moved to keep the times increasing: 0 unless a neighbour is 1 ms away.
    pub fn slack(&self, at: usize) -> Millis {
        self.spans[at].1 - self.spans[at].0
    }

    /// Whether this time lies between a question and its reply.
    pub fn is_while_asking(&self, at: usize, time: Millis) -> bool {
        self.messages[at].role == Role::User
            && self.clues[at].has_partner()
            && (self.time(at)..self.time(at + 1)).contains(&time)
    }

    pub fn is_distinctive(&self, at: usize) -> bool {
        self.messages[at].content.len() >= DISTINCTIVE_BYTES
    }

    /// Whether the row, which has its text, is in another turn.
    pub fn differs_from(&self, at: usize, row: &StoredRow) -> bool {
        self.clues[at].is_in_same_turn(row.clue) == Some(false)
    }

    /// Whether it may be this row, which has its text and an earlier or a later time.
    pub fn may_be(&self, at: usize, row: &StoredRow) -> bool {
        let (ours, theirs) = (self.clues[at].dating, row.clue.dating);
        if row.said_at < self.time(at) {
            let may_be_history = self.item.is_verbatim() && ours == Dating::Unsure && theirs != ours;
            self.earliest[at].is_some_and(|from| from <= row.said_at)
                || may_be_history && (self.clues[at].ends_history || self.is_same_distinctive_turn(at, row))
        } else {
            theirs == Dating::Late
                || row.clue.ends_history && !row.clue.has_partner()
                || theirs == Dating::Unsure
                    && theirs != ours
                    && (row.clue.ends_history || self.is_same_distinctive_turn(at, row))
        }
    }

    pub fn is_same_distinctive_turn(&self, at: usize, row: &StoredRow) -> bool {
        let bytes = |turn: &[Message]| turn.iter().map(|message| message.content.len()).sum::<usize>();
        self.clues[at].is_in_same_turn(row.clue) == Some(true) && {
            let question = if self.messages[at].role == Role::User { at } else { at - 1 };
            bytes(&self.messages[question..question + 2]) >= DISTINCTIVE_BYTES
        }
    }

    fn trace_histories(&self) -> Vec<Option<Millis>> {
        let mut earliest = Vec::with_capacity(self.messages.len());
        let mut since = Millis::MIN;
        for trace in self.messages.chunk_by(|before, after| before.trace == after.trace) {
            let last_user = trace.iter().rposition(|message| message.role == Role::User).unwrap_or(0);
            let is_piece =
                |message: &&Message| message.role == Role::User && message.content.len() >= SPLIT_BYTES;
            let question = last_user - trace[..last_user].iter().rev().take_while(is_piece).count();
            for position in 0..trace.len() {
                let at = earliest.len();
                earliest
                    .push((position < question && self.slack(at) + self.slack(at + 1) > 0).then_some(since));
            }
            since = trace[trace.len() - 1].timestamp;
        }
        earliest
    }

    /// A backup names no traces, so its histories are known by their times alone.
    fn saved_histories(&self) -> Vec<Option<Millis>> {
        self.clues.iter().map(|clue| (clue.dating == Dating::Late).then_some(Millis::MIN)).collect()
    }
}
