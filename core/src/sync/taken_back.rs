//! Knows a conversation that someone chose to take back, in whatever form it comes again.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::naming;
use super::rows::{RowsBySession, StoredRow, note_clues};
use super::sought::Sought;
use super::spare_rows::{RowAt, SpareRows};
use super::wanted::Wanted;
use crate::checkpoint::{Ledger, PlaceId};
use crate::stores::{Destination, Scope};
use crate::time::Millis;

type Session<'l> = (PlaceId, &'l str);

/// What was taken back from some places.
#[derive(Default)]
pub(super) struct TakenBack<'l> {
    /// By [`name`].
    sessions: HashMap<&'l str, Vec<Session<'l>>>,
    /// The rows as they were, so that they are matched like those that are still there.
    rows: RowsBySession,
}

impl<'l> TakenBack<'l> {
    /// From one user and agent.
    pub fn of(ledger: &'l Ledger, destination: &Destination, scope: &Scope) -> Self {
        Self::at(ledger, ledger.task_variants(destination, scope).iter().copied())
    }

    pub fn of_anyone(ledger: &'l Ledger, destination: &Destination) -> Self {
        Self::at(ledger, ledger.places_at(destination).map(|(place, _)| place))
    }

    fn at(ledger: &'l Ledger, places: impl Iterator<Item = PlaceId>) -> Self {
        let mut all = Self::default();
        for place in places {
            for (id, log) in ledger.taken_back(place) {
                all.sessions.entry(name(id)).or_default().push((place, id));
                let session: Rc<str> = id.into();
                let rows = log
                    .taken_back
                    .iter()
                    .map(|&(at, key, role)| StoredRow::stand_in(&session, role, key, at));
                all.rows.entry(session.clone()).or_default().extend(rows);
            }
        }
        all.rows.values_mut().for_each(|rows| rows.sort_by_key(|row| row.said_at));
        note_clues(&mut all.rows);
        all
    }

    pub fn index(&self) -> Index<'_, 'l> {
        Index { of: self, rows: SpareRows::new(&self.rows, |_| true) }
    }
}

pub(super) struct Index<'t, 'l> {
    of: &'t TakenBack<'l>,
    rows: SpareRows<'t>,
}

pub(super) struct Matcher<'t, 'l> {
    pub own: Index<'t, 'l>,
    /// A conversation may come again under another user or agent id.
    pub anyones: &'t Index<'t, 'l>,
}

#[derive(Default)]
pub(super) struct Found<'t, 'l> {
    /// Those from which it was taken back.
    pub sessions: BTreeSet<Session<'l>>,
    /// Of a saved pack, whose other conversations are not to stay out: the rows that were, by position.
    pub rows: BTreeMap<usize, &'t StoredRow>,
}

impl<'t, 'l> Matcher<'t, 'l> {
    /// Knows it by its sessions' names, or by a turn that it is now missing.
    pub fn find(&self, item: &Wanted<'_>, held: &[Option<&StoredRow>], now: Millis) -> Found<'t, 'l> {
        let Self { own, anyones } = self;
        // Memories are left out one by one, before they are put in sessions.
        if anyones.of.sessions.is_empty() || item.by_text_alone || held.iter().all(Option::is_some) {
            return Found::default();
        }
        let (sought, stems) = (Sought::new(item, now), item.stems());
        let is_held: Vec<_> = held.iter().map(Option::is_some).collect();
        let missing = || (0..held.len()).filter(|position| !is_held[*position]);
        let mut rows: Vec<_> = missing().flat_map(|at| own.rows.at_same_time(&sought, at)).collect();
        rows.extend(own.rows.at_same_place(&sought, &is_held, &BTreeSet::new()));
        // Among other people's rows, names and places prove nothing. It must be the very same trace.
        let mut others: Vec<_> = missing().flat_map(|at| anyones.rows.at_same_time(&sought, at)).collect();
        others.retain(|&(at, (id, row))| {
            item.is_named_in(id) || sought.is_same_distinctive_turn(at, &anyones.of.rows[id][row])
        });

        let mut found = Found::default();
        let mut names: Vec<&str> = Vec::new();
        if item.is_pack() {
            let with_row =
                |index: &Index<'t, 'l>, &(at, (id, row)): &(usize, RowAt<'_>)| (at, &index.of.rows[id][row]);
            found.rows.extend(others.iter().map(|pair| with_row(anyones, pair)));
            found.rows.extend(rows.iter().map(|pair| with_row(own, pair)));
        } else {
            let holders = item.sessions.iter().chain(held.iter().flatten().map(|row| &row.session));
            names.extend(stems.iter().map(String::as_str).chain(item.conversation.thread.as_deref()));
            names.extend(holders.map(|id| &**id).filter(|id| !naming::is_pack(id)));
        }
        names.extend(rows.iter().map(|(_, (id, _))| *id));
        let sessions = names.into_iter().filter_map(|id| own.of.sessions.get(name(id)));
        let sessions =
            sessions.chain(others.iter().filter_map(|(_, (id, _))| anyones.of.sessions.get(name(id))));
        found.sessions.extend(sessions.flatten().filter(|(_, id)| item.may_be_in(id)));
        found
    }
}

/// What is left of a session's id without its project and its suffix.
fn name(id: &str) -> &str {
    naming::origin(id).map_or(id, |(_, (_, name))| name)
}
