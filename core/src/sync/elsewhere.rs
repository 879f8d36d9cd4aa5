//! Finds a conversation's turns in sessions that are not named after it: those of another grouping of the same traces,
//! and the one in which the bot itself wrote the thread as it went.
//!
//! Equal text alone is never enough. The row must also have the message's time, or its place in the same thread.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;

use super::align::{align, overlap};
use super::rows::{StoredRow, spans};
use super::stitching::LooseEnds;
use super::wanted::{Group, RowsBySession, Wanted};
use crate::conversation::Role;
use crate::time::Millis;

/// The longest history, in messages and so in milliseconds, across which two datings of a message are compared.
const LONGEST_SHIFT_MS: Millis = 5000;
/// A bot writes a turn when it has answered, by its own clock.
const LIVE_DELAY_MS: Millis = 10 * 60 * 1000;
/// A trace with no time is dated in January 1970, as are all others like it.
const FIRST_TRUE_TIME: Millis = 31 * 24 * 60 * 60 * 1000;

/// A session, and a position in it.
type RowAt<'s> = (&'s str, usize);

/// What to look for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    Missing,
    /// Also second copies of what a conversation's own sessions hold.
    MissingAndDoubled,
}

/// Fills in [`Wanted::elsewhere`]. A row is given to one conversation at most.
pub(super) fn find(group: &mut Group<'_>, search: Search, stitch: bool, now: Millis) {
    let Group { wanted: items, stored, may_hold_others, .. } = group;
    let is_sought = |item: &Wanted<'_>| !item.by_text_alone && (*may_hold_others || !item.is_verbatim());
    if stored.is_empty() || !items.iter().any(is_sought) {
        return;
    }
    let (mut spare, mut held) = SpareRows::new(stored, items, now);
    if spare.by_text.is_empty() {
        return;
    }
    let mut loose_ends = stitch.then(|| LooseEnds::new(stored, items));
    // Those that lack something choose first, so that a row which one of them needs is not called a double.
    let order = (0..items.len()).sorted_by_key(|index| !held[*index].contains(&false));
    for index in order {
        let (item, held) = (&items[index], &mut held[index]);
        if !is_sought(item) || search == Search::Missing && !held.contains(&false) {
            continue;
        }
        let mut pairs = spare.take_live(item);
        pairs.extend(spare.take_at_same_time(item));
        pairs.iter().for_each(|(position, _)| held[*position] = true);
        let mut sessions: BTreeSet<_> = pairs.iter().map(|(_, (id, _))| *id).collect();
        sessions.retain(|id| item.conversation.thread.as_deref() != Some(id));
        if let Some(ends) = loose_ends.as_mut().filter(|_| item.is_threadless()) {
            if let Some(later) = ends.take_continuation(item) {
                pairs.extend(spare.take_aligned(item, [later].into(), |_| true, now));
                pairs.iter().for_each(|(position, _)| held[*position] = true);
            }
            sessions.extend(
                held[..item.history_length()].contains(&false).then(|| ends.take_beginning(item)).flatten(),
            );
        }
        if held.contains(&false) {
            pairs.extend(spare.take_aligned(item, sessions, |position| !held[position], now));
        }
        items[index].elsewhere =
            pairs.into_iter().map(|(position, (id, at))| (position, stored[id][at].clone())).collect();
    }
}

/// The rows that no conversation has accounted for.
struct SpareRows<'s> {
    stored: &'s RowsBySession,
    /// By key and time, each with its span.
    by_text: BTreeMap<(u64, Millis, RowAt<'s>), (Millis, Millis)>,
}

impl<'s> SpareRows<'s> {
    /// Also gives, for each message of each conversation, whether its own sessions hold it.
    fn new(stored: &'s RowsBySession, items: &[Wanted<'_>], now: Millis) -> (Self, Vec<Vec<bool>>) {
        let mut accounted: HashSet<&str> = HashSet::new();
        let held_by_own = |item: &Wanted<'_>| {
            let rows = item.rows(stored);
            let held = align(item, &rows, now);
            accounted.extend(held.iter().flatten().map(|row| &*rows[*row].id));
            held.iter().map(Option::is_some).collect()
        };
        let (held, mut by_text) = (items.iter().map(held_by_own).collect(), BTreeMap::new());
        for (id, rows) in
            stored.iter().filter(|(_, rows)| rows.iter().any(|row| !accounted.contains(&*row.id)))
        {
            let spans = spans(&rows.iter().map(|row| row.said_at).collect::<Vec<_>>());
            let spare =
                rows.iter().zip(spans).enumerate().filter(|(_, (row, _))| !accounted.contains(&*row.id));
            by_text.extend(spare.map(|(at, (row, span))| ((row.key, row.said_at, (&**id, at)), span)));
        }
        (Self { stored, by_text }, held)
    }

    fn take(&mut self, mut pairs: Vec<(usize, RowAt<'s>)>) -> Vec<(usize, RowAt<'s>)> {
        pairs.retain(|&(_, (id, at))| {
            let row = &self.stored[id][at];
            self.by_text.remove(&(row.key, row.said_at, (id, at))).is_some()
        });
        pairs
    }

    fn rows_in(&self, id: &'s str) -> impl Iterator<Item = (RowAt<'s>, &'s StoredRow)> {
        let rows = self.stored[id].iter().enumerate().map(move |(at, row)| ((id, at), row));
        rows.filter(|(at, row)| self.by_text.contains_key(&(row.key, row.said_at, *at)))
    }

    /// For each message, one row of each other session that has its text at its time, in the same turn.
    fn take_at_same_time(&mut self, item: &Wanted<'_>) -> Vec<(usize, RowAt<'s>)> {
        let spans = spans(&item.messages.iter().map(|message| message.timestamp).collect::<Vec<_>>());
        let mut found = Vec::new();
        for (position, (first, last)) in
            spans.into_iter().enumerate().filter(|(_, span)| span.0 >= FIRST_TRUE_TIME)
        {
            let (key, time) = (item.keys[position], item.messages[position].timestamp);
            let partner = partner(position, item.messages, |message| message.role).map(|at| item.keys[at]);
            let near = self
                .by_text
                .range((key, time - LONGEST_SHIFT_MS, ("", 0))..(key, time + LONGEST_SHIFT_MS, ("", 0)));
            let same = near.filter(|((.., (id, at)), (from, to))| {
                let rows = &self.stored[*id];
                let theirs = self::partner(*at, rows, |row| row.role).map(|at| rows[at].key);
                *from <= last + 1
                    && first <= to + 1
                    && !item.sessions.contains(*id)
                    && partner.zip(theirs).is_none_or(|(ours, theirs)| ours == theirs)
            });
            let nearest = same.map(|((_, said_at, at), _)| (said_at.abs_diff(time), *at)).sorted();
            let pairs = nearest.unique_by(|(_, (id, _))| *id).map(|(_, at)| (position, at)).collect();
            found.extend(self.take(pairs));
        }
        found
    }

    /// The rows of these sessions that would be the wanted messages if the sessions were its own.
    fn take_aligned(
        &mut self,
        item: &Wanted<'_>,
        sessions: BTreeSet<&'s str>,
        is_wanted: impl Fn(usize) -> bool,
        now: Millis,
    ) -> Vec<(usize, RowAt<'s>)> {
        // Rows that are taken stay in, since they tell where the others stand.
        let all = |id: &'s str| self.stored[id].iter().enumerate().map(move |(at, row)| ((id, at), row));
        let (places, rows): (Vec<_>, Vec<_>) =
            sessions.into_iter().flat_map(all).sorted_by_key(|(_, row)| row.said_at).unzip();
        let held =
            align(item, &rows, now).into_iter().enumerate().filter(|(position, _)| is_wanted(*position));
        self.take(held.filter_map(|(position, row)| Some((position, places[row?]))).collect())
    }

    /// The rows of the session that has the thread's id as its own. Their times are the bot's, not the trace's.
    fn take_live(&mut self, item: &Wanted<'_>) -> Vec<(usize, RowAt<'s>)> {
        let session =
            item.conversation.thread.as_deref().and_then(|thread| self.stored.get_key_value(thread));
        let Some((id, _)) = session else { return Vec::new() };
        let rows: Vec<_> = self.rows_in(id).collect();
        let mut unpaired: BTreeSet<_> = rows.iter().map(|(at, row)| (row.key, row.said_at, *at)).collect();
        let mut pairs = Vec::new();
        for (position, (message, key)) in item.messages.iter().zip(&item.keys).enumerate() {
            let (from, to) = (message.timestamp - LIVE_DELAY_MS, message.timestamp + LIVE_DELAY_MS);
            let near = unpaired.range((*key, from, ("", 0))..(*key, to, ("", 0)));
            // Only if no other saying of the same text is nearer to the row.
            let next = item.messages[position + 1..].iter().zip(&item.keys[position + 1..]);
            let next = next
                .take_while(|(later, _)| later.timestamp < to + LIVE_DELAY_MS)
                .find(|(_, other)| *other == key);
            let is_nearest = |time: Millis| {
                next.is_none_or(|(later, _)| {
                    time.abs_diff(message.timestamp) <= time.abs_diff(later.timestamp)
                })
            };
            let row = near
                .filter(|row| is_nearest(row.1))
                .min_by_key(|row| row.1.abs_diff(message.timestamp))
                .copied();
            pairs.extend(row.and_then(|row| unpaired.take(&row)).map(|row| (position, row.2)));
        }
        if pairs.is_empty() {
            // The bot gave other times altogether: both begin alike, or it began to write partway through.
            let keys: Vec<_> = rows.iter().map(|(_, row)| row.key).collect();
            let start = item.keys.iter().zip(&keys).take_while(|(ours, theirs)| ours == theirs).count();
            let opening = &keys[..keys.len().min(item.keys.len())];
            let end = overlap(item.keys[item.keys.len() - opening.len()..].iter().copied(), opening);
            let positions = if start >= 2 {
                0..start
            } else if end > 2 {
                item.keys.len() - end..item.keys.len()
            } else {
                0..0
            };
            pairs = positions.zip(rows.iter().map(|(at, _)| *at)).collect();
        }
        self.take(pairs)
    }
}

/// The other half of a turn: the reply that follows a question, or the question that a reply answers.
fn partner<T>(at: usize, all: &[T], role: impl Fn(&T) -> Role) -> Option<usize> {
    match role(&all[at]) {
        Role::User => {
            Some(at + 1).filter(|next| all.get(*next).is_some_and(|one| role(one) == Role::Assistant))
        }
        Role::Assistant => all[..at].iter().rposition(|one| role(one) == Role::User),
    }
}
