//! What the checkpoint knows about one session in one place.

use super::entry::{Change, Mark};
use crate::digest;
use crate::store::{Backlog, IDLE_TIMER_MS, needs_its_cursor};
use crate::time::Millis;

/// A task, as an index into the ledger's list of ids.
pub(crate) type Owner = u32;

/// For a write that was slow, and a timer that is.
const TIMER_MARGIN_MS: Millis = 60_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Nudging {
    #[default]
    Never,
    /// It was nudged, or has rows from a time that the checkpoint does not know, so a nudge may have been left.
    PerhapsEarlier,
    Owed,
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
    /// When the batch in flight was sent, and its user messages.
    sending: (Millis, usize),
    /// When the last batch that was stored was sent.
    pub written_at: Millis,
    pub last_run_needs_cursor: bool,
    /// How many rows it holds, if nothing has happened that the checkpoint does not know of.
    pub rows: usize,
    pub backlog: Backlog,
    pub nudging: Nudging,
    /// The newest `recorded_at` ever read here, which the pipeline's cursor may have reached.
    pub newest: Option<Millis>,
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

    /// How it stands in the pipeline at this time, now that it is found to hold so many rows.
    pub fn backlog_with(&self, rows: usize, time: Millis) -> Backlog {
        if rows != self.rows {
            return Backlog::up_to(rows);
        }
        let has_fired = time.saturating_sub(self.written_at) > IDLE_TIMER_MS + TIMER_MARGIN_MS;
        if has_fired { self.backlog.after_timer() } else { self.backlog }
    }

    pub(super) fn apply(&mut self, change: Change, owner_of: impl FnOnce(&str) -> Owner) {
        let landed = self.unanswered.len() - self.in_flight;
        match change {
            Change::Sending { task, at, rows, users, retimed } => {
                let (owner, mut recorded_at) = (owner_of(&task), 0_i64);
                let mut marks = Vec::with_capacity(rows.len());
                for (step, text) in rows {
                    recorded_at = recorded_at.saturating_add(step);
                    marks.push((Mark { recorded_at, text }, owner));
                }
                self.retimed
                    .extend(retimed.into_iter().filter_map(|(at, said)| Some((marks.get(at)?.0, said))));
                self.sending = (at, users);
                self.in_flight = marks.len();
                self.unanswered.append(&mut marks);
                return;
            }
            Change::Accepted(ids) => {
                let owners = self.unanswered.drain(landed..).map(|row| row.1);
                self.owned.extend(ids.iter().map(|id| digest::of_id(id)).zip(owners));
                let (at, users) = self.sending;
                self.backlog = self.backlog_with(self.rows, at);
                self.backlog.add(ids.len(), users);
                self.last_run_needs_cursor = needs_its_cursor(self.rows, ids.len());
                (self.rows, self.written_at) = (self.rows + ids.len(), at);
            }
            Change::Refused => self.unanswered.truncate(landed),
            Change::Settled(0) => {}
            Change::Settled(rows) => {
                self.rows += rows;
                self.backlog = Backlog::up_to(self.rows);
            }
            Change::Seen { rows, newest, completes } => {
                if rows > self.rows && self.nudging == Nudging::Never {
                    self.nudging = Nudging::PerhapsEarlier;
                }
                (self.backlog, self.rows) = (self.backlog_with(rows, self.written_at), rows);
                self.newest = self.newest.max(newest);
                self.completes = completes.or(self.completes);
                // A copy, since an allocator may keep the whole block when asked to shrink it.
                self.owned = self.owned.to_vec();
            }
            Change::Stalled => {
                self.nudging = Nudging::Owed;
                return;
            }
            Change::Nudged => {
                (self.nudging, self.backlog) = (Nudging::PerhapsEarlier, Backlog::up_to(0));
                return;
            }
            Change::Retired => {
                self.retired = true;
                self.completes = None;
                // Unless it keeps another task's rows, nothing of ours is left to extract.
                if self.owners().min() == self.owners().max() {
                    (self.nudging, self.backlog) =
                        (self.nudging.min(Nudging::PerhapsEarlier), Backlog::up_to(0));
                }
                return;
            }
            Change::Traces(_) => return,
        }
        self.in_flight = 0;
        self.unanswered.shrink_to_fit();
    }
}
