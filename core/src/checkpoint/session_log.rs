//! What the checkpoint knows about one session in one place.

use super::entry::{Change, Mark, Part};
use super::extractions::Extractions;
use crate::conversation::Role;
use crate::digest;
use crate::time::Millis;

/// A task, as an index into the ledger's list of ids.
pub type Owner = u32;

/// Something that happened to a session. A store's write policy works out from these how the session stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionEvent {
    /// A batch that was sent at this time was stored whole.
    Stored {
        at: Millis,
        rows: u32,
        users: u32,
    },
    /// Only so many rows of a batch were stored.
    PartlyStored {
        rows: u32,
    },
    /// It was read, and held another number of rows than the checkpoint accounts for.
    Counted {
        rows: u32,
    },
    /// Rows are about to be deleted from it.
    Retired {
        keeps_another_task: bool,
    },
    Note(Box<str>),
}

#[derive(Clone, Debug, Default)]
pub struct SessionLog {
    /// Hashes of the row ids that the store gave us, which take a quarter of the memory.
    pub owned: Vec<(u64, Owner)>,
    /// Rows that were sent and got no clear reply. They may turn up at any time.
    pub unanswered: Vec<(Mark, Owner)>,
    /// How many of those, at the end, are of a batch that nobody has looked for yet.
    pub in_flight: usize,
    /// When rows were said, where `recorded_at` does not tell.
    pub retimed: Vec<(Mark, Millis)>,
    /// When the batch in flight was sent, and its user messages.
    sending: (Millis, usize),
    /// How many rows it holds, if nothing has happened that the checkpoint does not know of.
    pub rows: usize,
    /// Oldest first.
    pub history: Vec<SessionEvent>,
    /// The newest `recorded_at` ever read here, even if that row is gone.
    pub newest: Option<Millis>,
    /// The length and digest of the conversation that it was last found to hold whole.
    pub completes: Option<(usize, u64)>,
    pub retired: bool,
    pub made: Extractions,
    /// As in [`Change::TakenBack`].
    pub taken_back: Vec<(Millis, u64, Role)>,
    /// Of a session that several conversations share.
    pub parts: Vec<Part>,
    /// Of one of those parts.
    pub packed_by: Option<Owner>,
}

impl SessionLog {
    /// Whether a row may ever have reached it.
    pub fn was_used(&self) -> bool {
        self.retired || self.newest.is_some() || self.owners().next().is_some()
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.owned.iter().map(|row| row.1).chain(self.unanswered.iter().map(|row| row.1))
    }

    pub(super) fn apply(&mut self, change: Change, owner_of: impl FnOnce(&str) -> Owner) {
        let landed = self.unanswered.len() - self.in_flight;
        match change {
            Change::Sending { task, at, rows, users, retimed, spared } => {
                let (owner, mut recorded_at) = (owner_of(&task), 0_i64);
                let mut marks = Vec::with_capacity(rows.len());
                for (step, text) in rows {
                    recorded_at = recorded_at.saturating_add(step);
                    marks.push((Mark { recorded_at, text }, owner));
                }
                self.retimed
                    .extend(retimed.into_iter().filter_map(|(at, said)| Some((marks.get(at)?.0, said))));
                match spared {
                    true => self.made.spared_until = self.made.spared_until.max(Some(recorded_at)),
                    false => self.made.on_sending(at),
                }
                self.sending = (at, users);
                self.in_flight = marks.len();
                self.unanswered.append(&mut marks);
                return;
            }
            Change::Accepted(ids) => {
                let owners = self.unanswered.drain(landed..).map(|row| row.1);
                self.owned.extend(ids.iter().map(|id| digest::of_id(id)).zip(owners));
                let (at, users) = self.sending;
                self.history.push(SessionEvent::Stored { at, rows: ids.len() as u32, users: users as u32 });
                self.rows += ids.len();
            }
            Change::Refused => self.unanswered.truncate(landed),
            Change::Settled(0) => {}
            Change::Settled(rows) => {
                self.history.push(SessionEvent::PartlyStored { rows: rows as u32 });
                self.rows += rows;
            }
            Change::Seen { rows, newest, completes } => {
                if std::mem::replace(&mut self.rows, rows) != rows {
                    self.history.push(SessionEvent::Counted { rows: rows as u32 });
                }
                self.newest = self.newest.max(newest);
                self.completes = completes.or(self.completes);
                // Copies, since an allocator may keep the whole block when asked to shrink it.
                (self.owned, self.history) = (self.owned.to_vec(), self.history.to_vec());
            }
            Change::Retired => {
                let keeps_another_task = self.owners().min() != self.owners().max();
                self.history.push(SessionEvent::Retired { keeps_another_task });
                (self.retired, self.completes) = (true, None);
                return;
            }
            Change::Found { task, ids } => {
                let owner = owner_of(&task);
                return self.owned.extend(ids.into_iter().map(|id| (id, owner)));
            }
            Change::TakenBack(rows) if rows.is_empty() => return self.taken_back.clear(),
            Change::TakenBack(rows) => return self.taken_back.extend(rows),
            Change::Dated(rows) => {
                let dated =
                    rows.into_iter().map(|(recorded_at, text, said)| (Mark { recorded_at, text }, said));
                return self.retimed.extend(dated);
            }
            Change::Extraction(change) => return self.made.apply(change, self.rows + self.in_flight),
            Change::Note(word) => return self.history.push(SessionEvent::Note(word.into())),
            Change::Packed { parts, .. } => return self.parts = parts,
            Change::Traces(_) => return,
        }
        self.in_flight = 0;
        self.unanswered.shrink_to_fit();
    }
}
