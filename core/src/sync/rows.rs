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
    for row in rows {
        row.said_at = retimed.get(&row.mark()).copied().unwrap_or(row.recorded_at);
        row.owner = owned.get(&digest::of_id(&row.id)).copied();
        if row.owner.is_none() {
            row.owner = unanswered.get_mut(&row.mark()).and_then(Vec::pop);
            row.unanswered = row.owner.is_some();
        }
    }
}
