//! Pairs a conversation's messages with the rows that a store holds.
//!
//! Text alone cannot do it, since "yes" said twice must be there twice. Nor can time alone: resent history takes
//! the time of whichever trace brought it, and the original importer stores it again with every trace. So pairs
//! are made in passes, the surest first.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::rows::StoredRow;
use super::wanted::Wanted;
use crate::conversation::{Message, Role};
use crate::time::Millis;

/// Text this long is a piece of a split message.
const SPLIT_BYTES: usize = 8191;
/// Covers a row that was written again just after the conversation's last one.
pub(super) const REPAIR_MS: Millis = 100;

/// For each message, the index of its row. `rows` are in the order in which they were said.
pub(super) fn align(item: &Wanted<'_>, rows: &[&StoredRow], now: Millis) -> Vec<Option<usize>> {
    let free = rows.iter().enumerate().map(|(index, row)| (row.key, row.said_at, index)).collect();
    let mut pairing =
        Pairing { messages: item.messages, keys: &item.keys, rows, free, held: vec![None; item.keys.len()] };
    pairing.pair_within(|_| 0);
    if item.by_text_alone {
        pairing.pair_within(|_| now);
    }
    if item.is_verbatim() {
        pairing.pair_as_recorded();
    }
    if !pairing.free.is_empty() && pairing.held.contains(&None) {
        let slack = slacks(item.messages);
        let earliest = earliest_times(item, &slack, now);
        if !item.is_verbatim() {
            pairing.pair_within(|index| slack[index] + 1);
            pairing.pair_overlap(&earliest);
            // Only those that may be stored earlier: a repaired row of another message can lie in the same place.
            pairing.pair_followers(|index| earliest[index].is_some());
        }
        pairing.pair_earlier(&earliest);
        pairing.pair_later();
        if !item.is_verbatim() {
            pairing.pair_followers(|_| true);
        }
    }
    if !item.is_verbatim() && !rows.is_empty() && pairing.held.contains(&None) {
        pairing.pair_crowded(&slacks(item.messages));
    }
    pairing.held
}

struct Pairing<'a> {
    messages: &'a [Message],
    keys: &'a [u64],
    rows: &'a [&'a StoredRow],
    /// The rows that have no message yet: key, time and index.
    free: BTreeSet<(u64, Millis, usize)>,
    held: Vec<Option<usize>>,
}

impl Pairing<'_> {
    fn unpaired(&self) -> Vec<usize> {
        (0..self.held.len()).filter(|index| self.held[*index].is_none()).collect()
    }

    fn candidates(&self, message: usize, from: Millis, to: Millis) -> impl DoubleEndedIterator<Item = usize> {
        let key = self.keys[message];
        self.free.range((key, from.min(to), 0)..=(key, to, usize::MAX)).map(|row| row.2)
    }

    fn is_free_for(&self, message: usize, row: usize) -> bool {
        self.rows
            .get(row)
            .is_some_and(|stored| self.free.contains(&(self.keys[message], stored.said_at, row)))
    }

    /// Copies of the row, with the same time, go with it: they are not another saying of the text.
    fn pair(&mut self, message: usize, row: Option<usize>) {
        let Some(row) = row else { return };
        let time = self.rows[row].said_at;
        for copy in self.candidates(message, time, time).collect::<Vec<_>>() {
            self.free.remove(&(self.keys[message], time, copy));
        }
        self.held[message] = Some(row);
    }

    fn pair_within(&mut self, slack: impl Fn(usize) -> Millis) {
        for index in self.unpaired() {
            let time = self.messages[index].timestamp;
            let row = self.candidates(index, time - slack(index), time + slack(index)).next();
            self.pair(index, row);
        }
    }

    /// A backup has the time when a row was recorded, even where the checkpoint knows when it was said.
    fn pair_as_recorded(&mut self) {
        let moved = self.rows.iter().enumerate().filter(|(_, row)| row.said_at != row.recorded_at);
        let moved: BTreeMap<_, _> = moved.map(|(index, row)| ((row.key, row.recorded_at), index)).collect();
        for index in self.unpaired().into_iter().filter(|_| !moved.is_empty()) {
            let row = moved.get(&(self.keys[index], self.messages[index].timestamp)).copied();
            self.pair(index, row.filter(|row| self.is_free_for(index, *row)));
        }
    }

    /// The conversation may open with the end of what is stored: as history, or as a question that got no reply
    /// and was asked again.
    fn pair_overlap(&mut self, earliest: &[Option<Millis>]) {
        let history =
            earliest.iter().zip(&self.held).take_while(|(from, row)| from.is_some() && row.is_none()).count();
        let retried = self.held[0].is_none() && self.messages[0].role == Role::User;
        let end = self.rows.partition_point(|row| row.said_at < self.messages[0].timestamp);
        let opening = &self.keys[..history.max(retried.into()).min(end)];
        let length = overlap(self.rows[end - opening.len()..end].iter().map(|row| row.key), opening);
        for (message, row) in (end - length..end).enumerate() {
            self.pair(message, Some(row).filter(|row| self.is_free_for(message, *row)));
        }
    }

    /// The same text in the same place is the same message, whatever its time.
    fn pair_followers(&mut self, is_eligible: impl Fn(usize) -> bool) {
        for index in self.unpaired().into_iter().filter(|index| is_eligible(*index)) {
            let next_row = index.checked_sub(1).and_then(|before| self.held[before]).map(|row| row + 1);
            self.pair(index, next_row.filter(|row| self.is_free_for(index, *row)));
        }
    }

    /// The original importer gives one time to traces that began in the same millisecond, so there a row that
    /// looks like a copy is another saying.
    fn pair_crowded(&mut self, slack: &[Millis]) {
        let taken = self.held.iter().flatten().copied().sorted().dedup().collect::<Vec<_>>();
        let copies = self
            .rows
            .iter()
            .enumerate()
            .filter(|(index, row)| row.owner.is_none() && taken.binary_search(index).is_err());
        let mut copies: BTreeSet<_> = copies.map(|(index, row)| (row.key, row.said_at, index)).collect();
        for index in self.unpaired() {
            let (key, time) = (self.keys[index], self.messages[index].timestamp);
            let copy = copies.range((key, time - slack[index], 0)..(key, time, 0)).next().copied();
            self.held[index] = copy.and_then(|copy| copies.take(&copy)).map(|copy| copy.2);
        }
    }

    fn pair_earlier(&mut self, earliest: &[Option<Millis>]) {
        for index in self.unpaired().into_iter().rev() {
            let time = self.messages[index].timestamp;
            let row = earliest[index].and_then(|from| self.candidates(index, from, time).next_back());
            self.pair(index, row);
        }
    }

    /// A later row counts if it may have come as history or as a repair. A row or a turn that stands alone
    /// after the conversation's end was said then.
    fn pair_later(&mut self) {
        let end = self.messages[self.messages.len() - 1].timestamp + REPAIR_MS;
        let rows = self.rows;
        let is_near = |row: usize, other: usize, most: Millis| {
            let pair = rows.get(row).zip(rows.get(other));
            pair.is_some_and(|(row, other)| (1..=most).contains(&(row.said_at - other.said_at).abs()))
        };
        let opens_lone_turn = |row: usize| {
            matches!(rows.get(row..row.saturating_add(2)), Some([question, reply])
                if question.role == Role::User && reply.role == Role::Assistant)
                && is_near(row, row + 1, 1)
                && !is_near(row, row.wrapping_sub(1), REPAIR_MS)
                && !is_near(row + 1, row + 2, 1)
        };
        self.free.retain(|&(_, time, row)| {
            let before = row.wrapping_sub(1);
            let is_in_a_run = is_near(row, before, 1) || is_near(row, row + 1, 1);
            time <= end || is_in_a_run && !opens_lone_turn(row) && !opens_lone_turn(before)
        });
        for index in self.unpaired() {
            let row = self.candidates(index, self.messages[index].timestamp, Millis::MAX).next();
            self.pair(index, row);
        }
    }
}

/// How far each time may have been moved to keep the times increasing: 0 unless a neighbour is 1 ms away.
fn slacks(messages: &[Message]) -> Vec<Millis> {
    let runs = messages.chunk_by(|before, after| after.timestamp - before.timestamp == 1);
    runs.flat_map(|run| std::iter::repeat_n(run.len() as Millis - 1, run.len())).collect()
}

/// For a message that may be stored under an earlier time than its own, how much earlier. That goes for a trace's
/// history, and for a time in the future, which is never written.
fn earliest_times(item: &Wanted<'_>, slack: &[Millis], now: Millis) -> Vec<Option<Millis>> {
    let mut earliest = Vec::with_capacity(slack.len());
    let mut since = Millis::MIN;
    for trace in item.messages.chunk_by(|before, after| before.trace == after.trace) {
        let last_user = trace.iter().rposition(|message| message.role == Role::User).unwrap_or(0);
        let is_piece =
            |message: &&Message| message.role == Role::User && message.content.len() >= SPLIT_BYTES;
        let question = last_user - trace[..last_user].iter().rev().take_while(is_piece).count();
        for (position, message) in trace.iter().enumerate() {
            let index = earliest.len();
            let is_history =
                !item.is_verbatim() && position < question && slack[index] + slack[index + 1] > 0;
            earliest.push(if message.timestamp > now {
                Some(Millis::MIN)
            } else {
                is_history.then_some(since)
            });
        }
        since = trace[trace.len() - 1].timestamp;
    }
    earliest
}

/// The length of the longest end of `stored` that `opening` starts with, by Knuth, Morris and Pratt. `stored` is no
/// longer than `opening`.
pub(super) fn overlap(stored: impl Iterator<Item = u64>, opening: &[u64]) -> usize {
    let step = |borders: &[usize], mut length: usize, key: u64| {
        while length > 0 && opening[length] != key {
            length = borders[length - 1];
        }
        length + usize::from(opening[length] == key)
    };
    let mut borders = vec![0];
    for (index, key) in opening.iter().enumerate().skip(1) {
        borders.push(step(&borders, borders[index - 1], *key));
    }
    stored.fold(0, |length, key| step(&borders, length, key))
}
