//! Knows a conversation that someone chose to take back, in whatever form it comes again.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::naming;
use super::rows::{RowsBySession, StoredRow, note_clues};
use super::sought::Sought;
use super::spare_rows::SpareRows;
use super::wanted::Wanted;
use crate::checkpoint::{Ledger, PlaceId};
use crate::stores::{Destination, Scope};
use crate::time::Millis;

type Session<'l> = (PlaceId, &'l str);

/// What was taken back from one user and agent.
#[derive(Default)]
pub(super) struct TakenBack<'l> {
    /// By [`name`].
    sessions: HashMap<&'l str, Vec<Session<'l>>>,
    /// The rows as they were, so that they are matched like those that are still there.
    rows: RowsBySession,
}

impl<'l> TakenBack<'l> {
    pub fn of(ledger: &'l Ledger, destination: &Destination, scope: &Scope) -> Self {
        let mut all = Self::default();
        for &place in ledger.task_variants(destination, scope) {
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

    pub fn matcher(&self) -> Matcher<'_, 'l> {
        Matcher { sessions: &self.sessions, rows: SpareRows::new(&self.rows, |_| true) }
    }
}

pub(super) struct Matcher<'t, 'l> {
    sessions: &'t HashMap<&'l str, Vec<Session<'l>>>,
    rows: SpareRows<'t>,
}

impl<'l> Matcher<'_, 'l> {
    /// The sessions from which it was taken back: by their names, or by a turn that it is now missing.
    pub fn sessions_of(
        &self,
        item: &Wanted<'_>,
        held: &[Option<&StoredRow>],
        now: Millis,
    ) -> BTreeSet<Session<'l>> {
        // Memories are left out one by one, before they are put in sessions.
        if self.sessions.is_empty() || item.by_text_alone || held.iter().all(Option::is_some) {
            return BTreeSet::new();
        }
        let (sought, stems) = (Sought::new(item, now), item.stems());
        let is_held: Vec<_> = held.iter().map(Option::is_some).collect();
        let missing = (0..held.len()).filter(|position| !is_held[*position]);
        let mut rows: Vec<_> =
            missing.flat_map(|position| self.rows.at_same_time(&sought, position)).collect();
        rows.extend(self.rows.at_same_place(&sought, &is_held, &BTreeSet::new()));
        let holders =
            item.sessions.iter().chain(held.iter().flatten().map(|row| &row.session)).map(|id| &**id);
        let names = (stems.iter().map(String::as_str))
            .chain(item.conversation.thread.as_deref())
            .chain(holders)
            .chain(rows.iter().map(|(_, (id, _))| *id));
        let sessions = names.filter_map(|id| self.sessions.get(name(id))).flatten();
        sessions.filter(|(_, id)| item.may_be_in(id)).copied().collect()
    }
}

/// What is left of a session's id without its project and its suffix.
fn name(id: &str) -> &str {
    naming::origin(id).map_or(id, |(_, (_, name))| name)
}
