//! A store's rows, and which of them are ours.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::clues::{self, Clue, Dating};
use super::naming;
use crate::checkpoint::{Mark, Owner, SessionLog};
use crate::conversation::Role;
use crate::digest;
use crate::stores::Row;
use crate::time::Millis;

/// Each session's rows, in the order in which they were said.
pub(super) type RowsBySession = BTreeMap<Rc<str>, Vec<StoredRow>>;

/// A row without its text.
#[derive(Clone, Debug)]
pub(super) struct StoredRow {
    pub id: String,
    pub session: Rc<str>,
    pub role: Role,
    /// See [`digest::of_message`].
    pub key: u64,
    pub recorded_at: Millis,
    /// As `recorded_at`, unless the checkpoint knows better.
    pub said_at: Millis,
    pub owner: Option<Owner>,
    /// It is ours by its time and text alone, since the reply that held its id was lost.
    pub unanswered: bool,
    /// The store keeps it under another of its task ids than the one that is being written to.
    pub is_of_other_task: bool,
    /// `said_at` is only the latest that it can have been said.
    pub is_displaced: bool,
    /// It shows what its message has masked.
    pub is_unmasked: bool,
    /// From the rest of its session.
    pub clue: Clue,
}

impl StoredRow {
    pub fn new(row: Row) -> Self {
        let key = digest::of_message(row.role, &row.content);
        Self { id: row.id, ..Self::stand_in(&row.session_id.into(), row.role, key, row.recorded_at) }
    }

    /// For a row that only the checkpoint tells of.
    pub fn stand_in(session: &Rc<str>, role: Role, key: u64, time: Millis) -> Self {
        Self {
            id: String::new(),
            session: session.clone(),
            role,
            key,
            recorded_at: time,
            said_at: time,
            owner: None,
            unanswered: false,
            is_of_other_task: false,
            is_displaced: false,
            is_unmasked: false,
            clue: Clue::default(),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { recorded_at: self.recorded_at, text: self.key as u32 }
    }
}

/// Fills in what the checkpoint knows about a session's rows. A row that was sent accounts for one stored row
/// at most.
pub(super) fn recognise(rows: &mut [StoredRow], log: &SessionLog) {
    let owned: HashMap<_, _> = log.owned.iter().copied().collect();
    let retimed: HashMap<_, _> = log.retimed.iter().copied().collect();
    let mut unanswered: HashMap<Mark, Vec<Owner>> = HashMap::new();
    for (mark, owner) in &log.unanswered {
        unanswered.entry(*mark).or_default().push(*owner);
    }
    for row in rows.iter_mut().filter(|row| row.owner.is_none()) {
        row.said_at = retimed.get(&row.mark()).copied().unwrap_or(row.said_at);
        row.owner = owned.get(&digest::of_id(&row.id)).copied();
        if row.owner.is_none() {
            row.owner = unanswered.get_mut(&row.mark()).and_then(Vec::pop);
            row.unanswered = row.owner.is_some();
        }
    }
}

/// Takes a session's rows as the store listed them. One that was recorded after a row that is listed later was said
/// before that one, and without the checkpoint no more is known of its time.
pub(super) fn date_displaced(rows: &mut [StoredRow]) {
    let mut next = Millis::MAX;
    for row in rows.iter_mut().rev() {
        let is_known = row.owner.is_some() || row.said_at != row.recorded_at;
        if !is_known && row.said_at > next {
            (row.said_at, row.is_displaced) = (next - 1, true);
        }
        next = next.min(if row.is_displaced { row.said_at } else { row.recorded_at });
    }
}

/// Takes each session's rows in the order in which they were said.
pub(super) fn note_clues(sessions: &mut RowsBySession) {
    let mut unsure_ends = HashMap::new();
    for (id, rows) in sessions.iter_mut() {
        let said: Vec<_> = rows.iter().map(|row| (row.role, row.key, row.said_at)).collect();
        for (at, clue) in clues::of(&said, !naming::is_imported(id)).into_iter().enumerate() {
            // A question that was repaired alone is as well dated as its reply.
            let goes_by_reply =
                rows[at].role == Role::User && clue.has_partner() && !rows[at + 1].is_displaced;
            let row = &mut rows[at];
            row.clue = clue;
            if row.is_displaced && !goes_by_reply {
                row.clue.dating = Dating::Late;
            } else if clue.dating == Dating::Unsure && row.role == Role::Assistant {
                unsure_ends.insert(row.said_at + 1, (id.clone(), at));
            }
        }
    }
    // A history goes just ahead of its continuation, also if that is in another session.
    let questions =
        sessions.values().flatten().filter(|row| row.role == Role::User && !unsure_ends.is_empty());
    let continued: Vec<_> = questions.filter_map(|row| unsure_ends.get(&row.said_at)).collect();
    for (id, at) in continued {
        let turn = &mut sessions.get_mut(id).expect("it was just seen")[at - 1..=*at];
        turn.iter_mut().for_each(|row| row.clue.dating = Dating::Late);
    }
}
