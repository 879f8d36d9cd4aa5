//! Pairs a conversation's messages with the rows that a store holds of it.
//!
//! Text alone cannot do it, since "yes" said twice must be there twice. Nor can time alone: resent history takes
//! the time of whichever trace brought it, and the original importer stores it again with every trace. So pairs
//! are made in passes, the surest first.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::clues::Dating;
use super::redated;
use super::rows::StoredRow;
use super::sought::Sought;
use super::stretch::Stretch;
use super::wanted::Wanted;
use crate::conversation::{RETRY_WINDOW, Role};
use crate::source::FORMATS;
use crate::time::Millis;

/// Covers a row that was written again just after the conversation's last one.
pub(super) const REPAIR_MS: Millis = 100;
/// How many rows with a message's text are looked at. A long session can hold "ok" thousands of times.
const CANDIDATES: usize = 256;

/// For each message, the index of its row. `rows` are in the order in which they were said.
pub(super) fn align(item: &Wanted<'_>, rows: &[&StoredRow], now: Millis) -> Vec<Option<usize>> {
    align_but_for(item, rows, &[], now)
}

/// The messages that are found `elsewhere` get only a row with their very time, and so not that of an equal message.
pub(super) fn align_but_for(
    item: &Wanted<'_>,
    rows: &[&StoredRow],
    elsewhere: &[(usize, StoredRow)],
    now: Millis,
) -> Vec<Option<usize>> {
    let wanted = item.keys.iter().zip(item.messages).map(|(key, message)| (*key, message.timestamp));
    if rows.is_empty() || wanted.eq(rows.iter().map(|row| (row.key, row.said_at))) {
        return (0..item.keys.len()).map(|at| Some(at).filter(|_| !rows.is_empty())).collect();
    }
    let sought = &Sought::new(item, now);
    let free = rows.iter().enumerate().map(|(index, row)| (row.key, row.said_at, index)).collect();
    let mut pairing = Pairing {
        sought,
        rows,
        free,
        held: vec![None; item.keys.len()],
        is_settled: vec![false; item.keys.len()],
        minds_turns: true,
    };
    pairing.pair_questions_after_history();
    pairing.pair_within(|_| 0);
    if item.by_text_alone {
        pairing.pair_within(|_| now);
    }
    pairing.pair_as_recorded();
    if FORMATS.iter().any(|format| format.redates && format.namespace == item.conversation.namespace()) {
        pairing.pair_in_order();
    }
    elsewhere.iter().for_each(|(at, _)| pairing.is_settled[*at] = true);
    if pairing.is_open() {
        pairing.pair_questions_before_replies();
        pairing.pair_within(|at| sought.slack(at) + 1);
        pairing.pair_overlap();
        // Only those that may be stored earlier: a repaired row of another message can lie in the same place.
        pairing
            .pair_followers(|at, row| sought.earliest[at].is_some() && rows[row].said_at < sought.time(at));
        pairing.pair_earlier(|_| true);
        pairing.pair_later();
        pairing.pair_followers(|at, row| is_sure_by_place(sought, at, rows[row - 1], rows[row]));
        pairing.pair_questions_of_replies();
    }
    if pairing.is_open() {
        // The other half of a turn may differ all the same: it was regenerated, or the history rewords it.
        pairing.minds_turns = false;
        pairing.pair_within(|at| sought.slack(at));
        pairing.pair_earlier(|at| sought.is_distinctive(at));
        pairing.pair_between_questions();
    }
    if !item.is_verbatim() && pairing.held.contains(&None) {
        pairing.pair_crowded();
    }
    pairing.held
}

/// The same text in the same place is the same message whatever its time, since exports date a reply and a history
/// differently. But a question that is known to be from another time was asked again.
fn is_sure_by_place(sought: &Sought<'_>, at: usize, before: &StoredRow, row: &StoredRow) -> bool {
    let follows_on =
        row.said_at - before.said_at == 1 && !before.is_displaced && row.said_at > sought.time(at);
    let last = sought.messages.len() - 1;
    let may_be_later = sought.slack(last) > 1 || row.said_at <= sought.end();
    let is_in_history = sought.spans[at].0 < sought.time(at) && sought.earliest[at - 1].is_some();
    row.role == Role::Assistant
        || follows_on && !sought.item.is_verbatim()
        || is_in_history && row.said_at > sought.time(at) && may_be_later
}

struct Pairing<'a> {
    sought: &'a Sought<'a>,
    rows: &'a [&'a StoredRow],
    /// The rows that have no message yet: key, time and index.
    free: BTreeSet<(u64, Millis, usize)>,
    held: Vec<Option<usize>>,
    /// The messages that need no row.
    is_settled: Vec<bool>,
    /// A question with another reply is another question, and the other way round.
    minds_turns: bool,
}

impl Pairing<'_> {
    fn is_open(&self) -> bool {
        !self.free.is_empty() && self.held.contains(&None)
    }

    fn unpaired(&self) -> Vec<usize> {
        (0..self.held.len()).filter(|at| self.held[*at].is_none() && !self.is_settled[*at]).collect()
    }

    fn with_text(&self, message: usize, from: Millis, to: Millis) -> impl DoubleEndedIterator<Item = usize> {
        let key = self.sought.keys[message];
        self.free.range((key, from.min(to), 0)..=(key, to, usize::MAX)).map(|row| row.2)
    }

    fn is_free_for(&self, message: usize, row: usize) -> bool {
        self.rows.get(row).is_some_and(|stored| {
            self.free.contains(&(self.sought.keys[message], stored.said_at, row))
                && !(self.minds_turns && self.sought.differs_from(message, stored))
        })
    }

    fn first_free(
        &self,
        message: usize,
        rows: impl Iterator<Item = usize>,
        fits: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        rows.take(CANDIDATES).find(|row| self.is_free_for(message, *row) && fits(*row))
    }

    /// Copies of the row, with the same time, go with it: they are not another saying of the text.
    fn pair(&mut self, message: usize, row: Option<usize>) {
        let Some(row) = row else { return };
        let time = self.rows[row].said_at;
        for copy in self.with_text(message, time, time).collect::<Vec<_>>() {
            self.free.remove(&(self.sought.keys[message], time, copy));
        }
        self.held[message] = Some(row);
    }

    /// Stored without its history, a question has the time that the history's first message has here.
    fn pair_questions_after_history(&mut self) {
        let Sought { clues, spans, .. } = self.sought;
        for at in (1..clues.len()).filter(|at| clues[at - 1].dating == Dating::Late) {
            let is_own = |row: usize| {
                let row = self.rows[row];
                clues[at].dating == Dating::Own && row.clue.dating == Dating::Own && row.clue.has_partner()
            };
            let row = self.first_free(at, self.with_text(at, spans[at].0, spans[at].1).rev(), is_own);
            self.pair(at, row);
        }
    }

    /// The other way round, it is stored a little later than here, but still before its reply.
    fn pair_questions_before_replies(&mut self) {
        let Sought { messages, clues, .. } = self.sought;
        for at in self
            .unpaired()
            .into_iter()
            .filter(|at| messages[*at].role == Role::User && clues[*at].has_partner())
        {
            let during = self.with_text(at, messages[at].timestamp, messages[at + 1].timestamp);
            self.pair(at, self.first_free(at, during, |row| self.rows[row].clue.dating != Dating::Late));
        }
    }

    fn pair_questions_of_replies(&mut self) {
        let Sought { messages, clues, .. } = self.sought;
        for at in self
            .unpaired()
            .into_iter()
            .filter(|at| messages[*at].role == Role::User && clues[*at].has_partner())
        {
            let before_reply = self.held[at + 1].and_then(|row| row.checked_sub(1));
            // Unless a backup has moved the question, an earlier row may be one whose own reply is missing.
            // One that came together with the message before it, as in a thread's row, has no time of its own.
            let before = at.checked_sub(1).and_then(|before| self.held[before]);
            let is_in_time = |row: usize| {
                self.rows[row].said_at >= messages[at].timestamp
                    || self.sought.item.is_verbatim()
                    || before.is_some_and(|before| {
                        before + 1 == row && self.rows[before].said_at + 1 == self.rows[row].said_at
                    })
            };
            self.pair(at, before_reply.filter(|row| self.is_free_for(at, *row) && is_in_time(*row)));
        }
    }

    fn pair_within(&mut self, slack: impl Fn(usize) -> Millis) {
        for at in self.unpaired() {
            let time = self.sought.time(at);
            let row = self.first_free(at, self.with_text(at, time - slack(at), time + slack(at)), |_| true);
            self.pair(at, row);
        }
    }

    /// A backup may have the time when a row was recorded, though more is known of when it was said.
    fn pair_as_recorded(&mut self) {
        let moved = self.rows.iter().enumerate().filter(|(_, row)| row.said_at != row.recorded_at);
        let moved: BTreeMap<_, _> = moved.map(|(index, row)| ((row.key, row.recorded_at), index)).collect();
        for at in self.unpaired().into_iter().filter(|_| !moved.is_empty()) {
            let row = moved.get(&(self.sought.keys[at], self.sought.time(at))).copied();
            self.pair(at, row.filter(|row| self.is_free_for(at, *row)));
        }
    }

    fn pair_in_order(&mut self) {
        let rows = Vec::from_iter(self.rows.iter().map(|row| row.key));
        let held = redated::pair(self.sought.keys, &rows, &self.held);
        self.unpaired().into_iter().for_each(|at| self.pair(at, held[at]));
    }

    /// The conversation may open with the end of what is stored: as history, or as a question that got no reply
    /// and was retried.
    fn pair_overlap(&mut self) {
        let Sought { item, messages, keys, earliest, .. } = self.sought;
        let history =
            earliest.iter().zip(&self.held).take_while(|(from, row)| from.is_some() && row.is_none()).count();
        let end = self.rows.partition_point(|row| row.said_at < messages[0].timestamp);
        let is_soon = end > 0 && messages[0].timestamp - self.rows[end - 1].said_at <= RETRY_WINDOW;
        let retried =
            is_soon && self.held[0].is_none() && messages[0].role == Role::User && !item.is_verbatim();
        let opening = &keys[..history.max(retried.into()).min(end)];
        let length = overlap(self.rows[end - opening.len()..end].iter().map(|row| row.key), opening);
        // One row says too little about a history, which may hold its text again further on.
        for (at, row) in (end - length..end).enumerate().filter(|_| length > 1 || history == 0) {
            self.pair(at, Some(row).filter(|row| self.is_free_for(at, *row)));
        }
    }

    fn pair_followers(&mut self, fits: impl Fn(usize, usize) -> bool) {
        for at in self.unpaired() {
            let next_row = at.checked_sub(1).and_then(|before| self.held[before]).map(|row| row + 1);
            self.pair(at, next_row.filter(|row| self.is_free_for(at, *row) && fits(at, *row)));
        }
    }

    /// A question in a history is the one in its place if the question before or after it is.
    fn pair_between_questions(&mut self) {
        let unpaired = self.unpaired();
        let forwards = unpaired.iter().map(|at| (*at, -2));
        for (at, step) in forwards.chain(unpaired.iter().rev().map(|at| (*at, 2))) {
            let neighbour = at.checked_add_signed(step).and_then(|other| *self.held.get(other)?);
            let row = neighbour.and_then(|row| row.checked_add_signed(-step)).filter(|row| {
                self.held[at].is_none()
                    && self.sought.messages[at].role == Role::User
                    && self.is_free_for(at, *row)
                    && self.rows[*row].said_at < self.sought.time(at)
                    && self.sought.earliest[at].is_some()
                    && !self.sought.item.is_verbatim()
                    // Forwards, nothing can lie between the two. Backwards, rows may be missing.
                    && (step < 0 || at > 0 || *row == 0)
            });
            self.pair(at, row);
        }
    }

    /// The original importer gives one time to traces that began in the same millisecond, so there a row that
    /// looks like a copy is another saying.
    fn pair_crowded(&mut self) {
        let taken = self.held.iter().flatten().copied().sorted().dedup().collect::<Vec<_>>();
        let copies = self
            .rows
            .iter()
            .enumerate()
            .filter(|(index, row)| row.owner.is_none() && taken.binary_search(index).is_err());
        let mut copies: BTreeSet<_> = copies.map(|(index, row)| (row.key, row.said_at, index)).collect();
        for at in self.unpaired() {
            let (key, time) = (self.sought.keys[at], self.sought.time(at));
            let is_crowded =
                |&&(_, time, row): &&(u64, Millis, usize)| !self.free.contains(&(key, time, row));
            let copy = copies
                .range((key, time - self.sought.slack(at), 0)..(key, time, 0))
                .find(is_crowded)
                .copied();
            self.held[at] = copy.and_then(|copy| copies.take(&copy)).map(|copy| copy.2);
        }
    }

    fn is_out_of_place(&self, at: usize, row: usize) -> bool {
        // Only the rows that came with it can vouch for it.
        let follows_on = |row: &usize| self.rows[*row].said_at - self.rows[row - 1].said_at == 1;
        let turn = row - usize::from(self.rows[row].role == Role::Assistant && row > 0);
        let start = turn - (1..=turn).rev().take(3).take_while(follows_on).count();
        let stretch = Stretch::around(self.sought, at, &self.rows[start..], row - start, 3);
        stretch.is_some_and(|stretch| stretch.is_short_and_out_of_place())
    }

    fn pair_earlier(&mut self, is_eligible: impl Fn(usize) -> bool) {
        for at in self.unpaired().into_iter().rev().filter(|at| is_eligible(*at)) {
            let earlier = self.with_text(at, Millis::MIN, self.sought.time(at) - 1).rev();
            self.pair(
                at,
                self.first_free(at, earlier, |row| {
                    self.sought.may_be(at, self.rows[row]) && !self.is_out_of_place(at, row)
                }),
            );
        }
    }

    /// A later row counts if it may have come as history or as a repair. One with a time of its own after the
    /// conversation's end was said then.
    fn pair_later(&mut self) {
        let Sought { item, messages, clues, .. } = self.sought;
        for at in self.unpaired() {
            // A backup's session may lack turns that the store has, so there only the message's own turn is sure.
            let end = match item.is_verbatim() {
                true if clues[at].has_partner() && messages[at].role == Role::User => {
                    self.sought.time(at + 1)
                }
                true => self.sought.time(at),
                false => self.sought.end(),
            };
            let later = self.with_text(at, self.sought.time(at), Millis::MAX);
            let fits = |row: usize| {
                (self.rows[row].said_at <= end + REPAIR_MS || self.sought.may_be(at, self.rows[row]))
                    && !self.is_out_of_place(at, row)
            };
            self.pair(at, self.first_free(at, later, fits));
        }
    }
}

/// The length of the longest end of `stored` that `opening` starts with, by Knuth, Morris and Pratt. `stored` is no
/// longer than `opening`.
fn overlap(stored: impl Iterator<Item = u64>, opening: &[u64]) -> usize {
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
