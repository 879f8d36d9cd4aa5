//! A store's rows, and which of them are ours.

use std::collections::HashMap;
use std::rc::Rc;

use crate::checkpoint::{Mark, Owner, SessionLog};
use crate::conversation::Role;
use crate::digest;
use crate::stores::Row;
use crate::time::Millis;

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
}

impl StoredRow {
    pub fn new(row: Row) -> Self {
        Self {
            key: digest::of_message(row.role, &row.content),
            id: row.id,
            session: row.session_id.into(),
            role: row.role,
            recorded_at: row.recorded_at,
            said_at: row.recorded_at,
            owner: None,
            unanswered: false,
            is_of_other_task: false,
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

/// For each of these times, the first and last of those that follow each other by 1 ms. The messages of one trace are
/// dated so, and another grouping of the same traces may date a message anywhere in that span.
pub(super) fn spans(times: &[Millis]) -> Vec<(Millis, Millis)> {
    let runs = times.chunk_by(|before, after| after - before == 1);
    runs.flat_map(|run| std::iter::repeat_n((run[0], run[run.len() - 1]), run.len())).collect()
}
