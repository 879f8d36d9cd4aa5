//! What the checkpoint knows about one session in one place.

use super::entry::{Change, Leaving, Mark};
use crate::digest;
use crate::store::Backlog;
use crate::time::Millis;

/// A task, as an index into the ledger's list of ids.
pub(crate) type Owner = u32;

/// A batch that was sent after the session was last read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sent {
    pub first: Millis,
    pub last: Millis,
    pub rows: usize,
    pub users: usize,
    pub accepted: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SessionLog {
    /// Hashes of the row ids that the store gave us, which take a quarter of the memory.
    pub owned: Vec<(u64, Owner)>,
    /// Rows that were sent and got no clear reply. They may turn up at any time.
    pub unanswered: Vec<(Mark, Owner)>,
    /// How many of those, at the end, are of a batch that nobody has looked for yet.
    pub in_flight: usize,
    /// When rows were said, where `recorded_at` does not tell.
    pub retimed: Vec<(Mark, Millis)>,
    pub sent: Vec<Sent>,
    /// The newest `recorded_at` ever read here, which the pipeline's cursor may have reached.
    pub newest: Option<Millis>,
    /// When it was last read, and how it may have stood in the pipeline then.
    pub seen_at: Millis,
    pub backlogs: Vec<Backlog>,
    pub leaving: Vec<Leaving>,
    pub completes: Option<(usize, u64)>,
    pub retired: bool,
}

impl SessionLog {
    /// Whether a row may ever have reached it.
    pub fn was_used(&self) -> bool {
        self.retired || self.newest.is_some() || self.owners().next().is_some()
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.owned.iter().map(|row| row.1).chain(self.unanswered.iter().map(|row| row.1))
    }

    pub(super) fn apply(&mut self, change: Change, mut owner_of: impl FnMut(&str) -> Owner) {
        let landed = self.unanswered.len() - self.in_flight;
        match change {
            Change::Sending { task, rows, users, retimed, lent } => {
                let (owner, mut recorded_at) = (owner_of(&task), 0_i64);
                let mut marks = Vec::with_capacity(rows.len());
                for (step, text) in rows {
                    recorded_at = recorded_at.saturating_add(step);
                    marks.push((Mark { recorded_at, text }, owner));
                }
                for (position, task) in lent {
                    marks.get_mut(position).into_iter().for_each(|row| row.1 = owner_of(&task));
                }
                self.retimed
                    .extend(retimed.into_iter().filter_map(|(at, said)| Some((marks.get(at)?.0, said))));
                let first = marks.first().map_or(0, |row| row.0.recorded_at);
                self.sent.push(Sent { first, last: recorded_at, rows: marks.len(), users, accepted: false });
                self.in_flight = marks.len();
                self.unanswered.append(&mut marks);
                return;
            }
            Change::Accepted(ids) => {
                let owners = self.unanswered.drain(landed..).map(|row| row.1);
                self.owned.extend(ids.iter().map(|id| digest::of_id(id)).zip(owners));
                self.sent.last_mut().into_iter().for_each(|sent| sent.accepted = true);
            }
            Change::Refused => {
                self.unanswered.truncate(landed);
                self.sent.pop();
            }
            Change::Settled(0) => drop(self.sent.pop()),
            Change::Settled(_) => {}
            Change::Seen { at, newest, backlogs, leaving, completes } => {
                self.seen_at = at;
                self.newest = self.newest.max(newest);
                (self.backlogs, self.leaving) = (backlogs, leaving);
                self.completes = completes.or(self.completes);
                self.sent = Vec::new();
                // A copy, since an allocator may keep the whole block when asked to shrink it.
                self.owned = self.owned.to_vec();
            }
            Change::Retired => {
                self.retired = true;
                self.completes = None;
                return;
            }
            Change::Traces(_) => return,
        }
        self.in_flight = 0;
        self.unanswered.shrink_to_fit();
    }
}
