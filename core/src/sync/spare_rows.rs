//! The rows that no conversation has accounted for, and the ways in which one may be a conversation's all the same.
//!
//! Equal text alone is never enough. The row must also have the message's time, or its place in the same thread.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;

use itertools::Itertools;

use super::align::align;
use super::clues::{Dating, LIVE_DELAY_MS, spans};
use super::naming;
use super::rows::{RowsBySession, StoredRow};
use super::sought::Sought;
use super::stretch::Stretch;
use crate::conversation::Role;
use crate::time::Millis;

/// How late a bot may write a turn in a session that nothing else ties to the conversation.
const UNTIED_LIVE_DELAY_MS: Millis = 60 * 1000;
/// A trace with no time is dated in January 1970, as are all others like it.
pub(super) const FIRST_TRUE_TIME: Millis = 31 * 24 * 60 * 60 * 1000;
/// How many earlier rows with a message's text are looked at, and how many later ones.
const CANDIDATES: usize = 32;

/// A session, and a position in it.
pub(super) type RowAt<'s> = (&'s str, usize);
/// Rows, each with the position of the message that it is.
pub(super) type Pairs<'s> = Vec<(usize, RowAt<'s>)>;

pub(super) struct SpareRows<'s> {
    stored: &'s RowsBySession,
    /// By key and time, each with its span.
    by_text: BTreeMap<(u64, Millis, RowAt<'s>), (Millis, Millis)>,
    /// The keys that several rows have, spare or not.
    common: OnceCell<HashSet<u64>>,
    /// The key and time of every row.
    said: OnceCell<HashSet<(u64, Millis)>>,
}

impl<'s> SpareRows<'s> {
    pub fn new(stored: &'s RowsBySession, is_spare: impl Fn(&StoredRow) -> bool) -> Self {
        let mut by_text = BTreeMap::new();
        for (id, rows) in stored.iter().filter(|(_, rows)| rows.iter().any(&is_spare)) {
            let spans = spans(rows.iter().map(|row| row.said_at));
            let spare = rows.iter().zip(spans).enumerate().filter(|(_, (row, _))| is_spare(row));
            by_text.extend(spare.map(|(at, (row, span))| ((row.key, row.said_at, (&**id, at)), span)));
        }
        Self { stored, by_text, common: OnceCell::new(), said: OnceCell::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.by_text.is_empty()
    }

    /// Gives back those that were still spare.
    pub fn take(&mut self, mut pairs: Pairs<'s>) -> Pairs<'s> {
        pairs.retain(|&(_, (id, at))| {
            let row = &self.stored[id][at];
            self.by_text.remove(&(row.key, row.said_at, (id, at))).is_some()
        });
        pairs
    }

    fn is_rare(&self, key: u64) -> bool {
        let common = || self.stored.values().flatten().map(|row| row.key).duplicates().collect();
        !self.common.get_or_init(common).contains(&key)
    }

    /// What came as history is dated just ahead of its continuation, also if that is in another session.
    fn leads_on(&self, sought: &Sought<'_>, &(position, (id, at)): &(usize, RowAt<'_>)) -> bool {
        let said = self
            .said
            .get_or_init(|| self.stored.values().flatten().map(|row| (row.key, row.said_at)).collect());
        let (rows, next_time) = (&self.stored[id], self.stored[id][at].said_at + 1);
        rows.get(at + 1).is_none_or(|next| next.said_at != next_time)
            && sought.keys.get(position + 1).is_some_and(|key| said.contains(&(*key, next_time)))
    }

    fn with_text(
        &self,
        key: u64,
        from: Millis,
        until: Millis,
    ) -> impl DoubleEndedIterator<Item = (RowAt<'s>, &'s StoredRow, (Millis, Millis))> {
        let found = self.by_text.range((key, from, ("", 0))..(key, until, ("", 0)));
        found.map(|(&(.., (id, at)), span)| ((id, at), &self.stored[id][at], *span))
    }

    /// One row of each other session that has the message's text at its time, in the same turn.
    pub fn at_same_time(&self, sought: &Sought<'_>, position: usize) -> Pairs<'s> {
        let ((first, last), time) = (sought.spans[position], sought.time(position));
        if first < FIRST_TRUE_TIME {
            return Vec::new();
        }
        let (clue, is_history) = (sought.clues[position], sought.earliest[position].is_some());
        let is_question = sought.messages[position].role == Role::User;
        let answered_at = sought.time(position + usize::from(is_question && clue.has_partner()));
        let is_live = sought.item.is_live();
        let window = (time - UNTIED_LIVE_DELAY_MS, answered_at + UNTIED_LIVE_DELAY_MS);
        let is_same = |&((id, at), row, (from, to)): &(RowAt<'_>, &StoredRow, (Millis, Millis))| {
            let (is_imported, is_in_same_turn) = (naming::is_imported(id), clue.is_in_same_turn(row.clue));
            let is_its_thread =
                || Stretch::of_turn(sought, position, &self.stored[id], at).may_be_one_thread();
            // The history of one trace may hold the words of its own question.
            let is_own_question = is_history && row.clue.dating == Dating::Own && row.clue.has_partner();
            let is_in_span = from <= last + 1 && first <= to + 1 && !is_own_question
                || row.clue.dating != Dating::Late
                    && sought.is_while_asking(position, row.said_at)
                    && is_its_thread();
            let is_written_after = match (is_live, is_imported) {
                (true, true) => row.said_at <= time && row.clue.dating != Dating::Late,
                (false, false) => row.said_at >= time && !is_history,
                _ => false,
            };
            match is_in_same_turn {
                Some(is_in_same_turn) => {
                    is_in_same_turn && (is_in_span || is_written_after && is_its_thread())
                }
                None => is_in_span && (is_imported || !clue.has_partner()),
            }
        };
        let near = self.with_text(sought.keys[position], window.0, window.1);
        let same = near.filter(|found @ ((id, _), ..)| !sought.item.sessions.contains(*id) && is_same(found));
        // A trace's own question comes after its history, which may hold the same words.
        let distance =
            |row: &StoredRow| (!is_history && row.clue.dating == Dating::Late, row.said_at.abs_diff(time));
        let nearest = same.map(|(at, row, _)| (distance(row), at)).sorted();
        nearest.unique_by(|(_, (id, _))| *id).map(|(_, at)| (position, at)).collect()
    }

    /// The rows that have the place of missing messages in another part of the same conversation. Some sessions
    /// are `known` to hold a part.
    pub fn at_same_place(&self, sought: &Sought<'_>, held: &[bool], known: &BTreeSet<&str>) -> Pairs<'s> {
        let (mut pairs, mut found, mut taken) = (Pairs::new(), held.to_vec(), HashSet::new());
        // A single turn may recur, so those that come with others are placed first.
        for shortest in [3, 1] {
            let mut tried = HashSet::new();
            for position in 0..held.len() {
                if found[position] {
                    continue;
                }
                let stretch = self.others_with_text(sought, position).find_map(|at @ (id, row)| {
                    if taken.contains(&at) || tried.contains(&(position, at)) {
                        return None;
                    }
                    let stretch = Stretch::around(sought, position, &self.stored[id], row, usize::MAX)?;
                    let rows: Pairs<'s> =
                        stretch.messages.clone().zip((stretch.first_row..).map(|row| (id, row))).collect();
                    tried.extend(rows.iter().copied());
                    let is_tied = (sought.item.is_named_in(id) || known.contains(id) && !naming::is_pack(id))
                        && !stretch.is_short_and_out_of_place()
                        || rows.last().is_some_and(|last| self.leads_on(sought, last));
                    let is_rare = |at: usize| self.is_rare(sought.keys[at]);
                    (rows.len() >= shortest
                        && (is_tied || stretch.is_same_conversation(|at| found[at], is_rare)))
                    .then_some(rows)
                });
                for (position, row) in stretch.unwrap_or_default() {
                    if !found[position] && taken.insert(row) {
                        found[position] = true;
                        pairs.push((position, row));
                    }
                }
            }
        }
        pairs
    }

    /// The rows that lead up to a message's row, as far as they are the history that its trace resent. They need not
    /// be spare: where a thread is cut into several conversations, each resends the turns of those before it.
    pub fn history_before(
        &self,
        sought: &Sought<'_>,
        held: &[bool],
        (position, (id, at)): (usize, RowAt<'s>),
    ) -> Pairs<'s> {
        let is_history = |&(position, at): &(usize, usize)| {
            !held[position]
                && sought.earliest[position].is_some()
                && self.stored[id][at].key == sought.keys[position]
        };
        let before = (0..position).rev().zip((0..at).rev());
        before.take_while(is_history).map(|(position, at)| (position, (id, at))).collect()
    }

    /// The nearest rows with a message's text, in other sessions of its project.
    fn others_with_text(&self, sought: &Sought<'_>, position: usize) -> impl Iterator<Item = RowAt<'s>> {
        let (item, key, time) = (sought.item, sought.keys[position], sought.time(position));
        let earlier = self.with_text(key, Millis::MIN, time).rev().take(CANDIDATES);
        let nearest = earlier.chain(self.with_text(key, time, Millis::MAX).take(CANDIDATES));
        nearest.map(|(at, ..)| at).filter(|(id, _)| !item.sessions.contains(*id) && item.may_be_in(id))
    }

    /// An imported session, and those that differ from it in their suffix.
    pub fn with_same_stem(&self, id: &'s str) -> impl Iterator<Item = &'s str> {
        let stem = naming::stem(id);
        let ids = self.stored.range::<str, _>((Bound::Included(stem), Bound::Unbounded)).map(|(id, _)| &**id);
        ids.take_while(move |id| id.starts_with(stem))
    }

    /// The rows of these sessions that would be its messages if the sessions were its own.
    pub fn aligned(&self, sought: &Sought<'_>, sessions: BTreeSet<&'s str>, now: Millis) -> Pairs<'s> {
        // Rows that are taken stay in, since they tell where the others stand.
        let all = |id: &'s str| self.stored[id].iter().enumerate().map(move |(at, row)| ((id, at), row));
        let (places, rows): (Vec<_>, Vec<_>) =
            sessions.into_iter().flat_map(all).sorted_by_key(|(_, row)| row.said_at).unzip();
        let held = align(sought.item, &rows, now).into_iter().enumerate();
        held.filter_map(|(position, row)| Some((position, places[row?]))).collect()
    }

    /// The rows of the session that has the thread's id as its own. Their times are the bot's, but near the
    /// trace's: the same words on another day were said again. A history is found by its place instead.
    pub fn live(&self, sought: &Sought<'_>) -> Pairs<'s> {
        let Sought { item, messages, keys, .. } = sought;
        let session =
            item.conversation.thread.as_deref().and_then(|thread| self.stored.get_key_value(thread));
        let Some((id, stored)) = session else { return Vec::new() };
        let rows = stored.iter().enumerate().map(|(at, row)| (row.key, row.said_at, (&**id, at)));
        let mut unpaired: BTreeSet<_> = rows.filter(|row| self.by_text.contains_key(row)).collect();
        let mut pairs = Vec::new();
        for (position, (message, key)) in messages.iter().zip(*keys).enumerate() {
            let (from, to) = (message.timestamp - LIVE_DELAY_MS, message.timestamp + LIVE_DELAY_MS);
            let near = unpaired.range((*key, from, ("", 0))..(*key, to, ("", 0)));
            // Only if no other saying of the same text is nearer to the row.
            let later = (position + 1..keys.len()).take_while(|at| sought.time(*at) < to + LIVE_DELAY_MS);
            let is_nearest = |time: Millis, row: &StoredRow| {
                let mut rivals =
                    later.clone().filter(|at| keys[*at] == *key && !sought.differs_from(*at, row));
                rivals
                    .next()
                    .is_none_or(|at| time.abs_diff(message.timestamp) <= time.abs_diff(sought.time(at)))
            };
            let row = near
                .filter(|&&(_, time, (_, at))| {
                    !sought.differs_from(position, &stored[at]) && is_nearest(time, &stored[at])
                })
                .min_by_key(|row| row.1.abs_diff(message.timestamp))
                .copied();
            pairs.extend(row.and_then(|row| unpaired.take(&row)).map(|row| (position, row.2)));
        }
        pairs
    }
}
