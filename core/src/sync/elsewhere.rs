//! Finds a conversation's turns in sessions that are not named after it: those of another grouping or another slice
//! of the same traces, and the one in which the bot itself wrote the thread as it went.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::align::align;
use super::naming;
use super::sought::Sought;
use super::spare_rows::{Pairs, SpareRows};
use super::wanted::{Group, Wanted};
use crate::time::Millis;

/// What to look for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Search {
    Missing,
    /// Also second copies of what a conversation's own sessions hold.
    MissingAndDoubled,
}

/// Fills in [`Wanted::elsewhere`]. A row is given to one conversation at most, except as resent history.
pub(super) fn find(groups: &mut [Group<'_>], search: Search, stitch: bool, now: Millis) {
    // The groups of one user's task ids all see the same rows.
    for mut groups in groups.iter_mut().into_group_map_by(|group| group.whole_scope.clone()).into_values() {
        let mut claimed = HashSet::new();
        for group in groups.iter().skip(1) {
            for item in &group.wanted {
                let rows = item.rows(&group.stored);
                claimed.extend(align(item, &rows, now).into_iter().flatten().map(|at| rows[at].id.clone()));
            }
        }
        groups.iter_mut().for_each(|group| find_in(group, &mut claimed, search, stitch, now));
    }
}

fn find_in(group: &mut Group<'_>, claimed: &mut HashSet<String>, search: Search, stitch: bool, now: Millis) {
    let Group { wanted: items, stored, may_hold_others, .. } = group;
    let is_sought = |item: &Wanted<'_>| !item.by_text_alone && (*may_hold_others || !item.is_verbatim());
    if stored.is_empty() || !items.iter().any(is_sought) {
        return;
    }
    let held_by_own = |item: &Wanted<'_>| {
        let rows = item.rows(stored);
        let held = align(item, &rows, now);
        claimed.extend(held.iter().flatten().map(|row| rows[*row].id.clone()));
        held.iter().map(Option::is_some).collect()
    };
    let held: Vec<Vec<bool>> = items.iter().map(held_by_own).collect();
    let mut spare = SpareRows::new(stored, |row| !claimed.contains(&row.id));
    if spare.is_empty() {
        return;
    }
    let searches = items.iter().zip(held).enumerate().filter(|(_, (item, held))| {
        is_sought(item) && (search == Search::MissingAndDoubled || held.contains(&false))
    });
    // Those that lack something choose first, so that a row which one of them needs is not called a double.
    let mut searches: Vec<_> = searches
        .map(|(index, (item, held))| {
            (index, Found { sought: Sought::new(item, now), held, pairs: Vec::new() })
        })
        .sorted_by_key(|(_, found)| !found.held.contains(&false))
        .collect();

    // Time is surer than place, so every conversation has its turn at that first.
    for (_, found) in &mut searches {
        found.add(spare.take(spare.live(&found.sought)));
    }
    for (_, found) in &mut searches {
        // A bot's row is that of the last saying before it.
        for position in (0..found.held.len()).rev().sorted_by_key(|position| found.held[*position]) {
            found.add(spare.take(spare.at_same_time(&found.sought, position)));
        }
    }
    for (_, found) in &mut searches {
        found.add_from_same_sessions(&mut spare, search, now);
        if stitch && found.held.contains(&false) {
            found.add(spare.take(spare.at_same_place(&found.sought, &found.held, &found.sessions())));
            found.add_from_same_sessions(&mut spare, search, now);
        }
    }
    for (_, found) in &mut searches {
        found.add_shared_history(&spare);
    }
    let row = |(position, (id, at)): (usize, (&str, usize))| (position, stored[id][at].clone());
    let rows = |found: Found<'_, '_>| found.pairs.into_iter().map(row).collect::<Vec<_>>();
    for (index, rows) in searches.into_iter().map(|(index, found)| (index, rows(found))).collect_vec() {
        claimed.extend(rows.iter().map(|(_, row)| row.id.clone()));
        items[index].elsewhere = rows;
    }
}

/// What has been found of one conversation.
struct Found<'a, 's> {
    sought: Sought<'a>,
    /// For each message, whether any session holds it.
    held: Vec<bool>,
    pairs: Pairs<'s>,
}

impl<'s> Found<'_, 's> {
    fn add(&mut self, pairs: Pairs<'s>) {
        pairs.iter().for_each(|(position, _)| self.held[*position] = true);
        self.pairs.extend(pairs);
    }

    fn sessions(&self) -> BTreeSet<&'s str> {
        self.pairs.iter().map(|(_, (id, _))| *id).collect()
    }

    /// Not where chats that open alike could pass for one: with no thread, in a pack, or as a backup has them.
    fn add_shared_history(&mut self, spare: &SpareRows<'s>) {
        let item = self.sought.item;
        if item.is_threadless() || item.is_pack() || item.is_verbatim() {
            return;
        }
        for pair in self.pairs.clone().into_iter().filter(|(_, (id, _))| !naming::is_pack(id)) {
            self.add(spare.history_before(&self.sought, &self.held, pair));
        }
    }

    /// An imported session that holds some of the conversation is a part of it, so less is asked of its other rows.
    fn add_from_same_sessions(&mut self, spare: &mut SpareRows<'s>, search: Search, now: Millis) {
        let imported = self.sessions().into_iter().filter(|id| naming::is_imported(id));
        let sessions: BTreeSet<_> = imported.flat_map(|id| spare.with_same_stem(id)).collect();
        if sessions.is_empty() || search == Search::Missing && !self.held.contains(&false) {
            return;
        }
        let found_here: HashSet<_> = self.pairs.iter().map(|(position, _)| *position).collect();
        let mut pairs = spare.aligned(&self.sought, sessions, now);
        // Not so a pack, of which only the rows beside those can be the conversation's.
        let beside: HashSet<_> = (self.pairs.iter().filter(|(_, (id, _))| naming::is_pack(id)))
            .flat_map(|&(_, (id, at))| (at.saturating_sub(2)..=at + 2).map(move |at| (id, at)))
            .collect();
        pairs.retain(|(_, row)| !naming::is_pack(row.0) || beside.contains(row));
        pairs.retain(|(position, _)| match search {
            Search::Missing => !self.held[*position],
            Search::MissingAndDoubled => !found_here.contains(position),
        });
        self.add(spare.take(pairs));
    }
}
