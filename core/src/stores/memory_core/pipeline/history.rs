//! How a session stands in the pipeline, worked out from what the checkpoint says has happened to it.

use super::rules::{Backlog, IDLE_TIMER_MS, TIMER_MARGIN_MS, needs_its_cursor};
use crate::checkpoint::{Change, SessionEvent, SessionLog};
use crate::time::Millis;

// The policy's two words in the checkpoint.
const STALLED: &str = "stalled";
const NUDGED: &str = "nudged";

/// Records that some of a session's rows may stay unread until it is nudged.
pub(super) fn stalled() -> Change {
    Change::Note(STALLED.into())
}

pub(super) fn nudged() -> Change {
    Change::Note(NUDGED.into())
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Nudging {
    #[default]
    Never,
    /// It was nudged, or has rows from a time that the checkpoint does not know, so a nudge may have been left.
    PerhapsEarlier,
    Owed,
}

#[derive(Default)]
pub(super) struct Standing {
    pub backlog: Backlog,
    pub nudging: Nudging,
    /// When the last batch that was stored was sent.
    pub written_at: Millis,
    pub last_batch_needs_cursor: bool,
    rows: usize,
}

impl Standing {
    pub fn of(log: &SessionLog) -> Self {
        let mut standing = Self::default();
        log.history.iter().for_each(|event| standing.apply(event));
        standing
    }

    /// Its backlog at this time, now that it is found to hold so many rows.
    pub fn backlog_with(&self, rows: usize, time: Millis) -> Backlog {
        if rows != self.rows {
            return Backlog::up_to(rows);
        }
        let has_fired = time.saturating_sub(self.written_at) > IDLE_TIMER_MS + TIMER_MARGIN_MS;
        if has_fired { self.backlog.after_timer() } else { self.backlog }
    }

    fn apply(&mut self, event: &SessionEvent) {
        match *event {
            SessionEvent::Stored { at, rows, users } => {
                let rows = rows as usize;
                self.backlog = self.backlog_with(self.rows, at);
                self.backlog.add(rows, users as usize);
                self.last_batch_needs_cursor = needs_its_cursor(self.rows, rows);
                (self.rows, self.written_at) = (self.rows + rows, at);
            }
            SessionEvent::PartlyStored { rows } => {
                self.rows += rows as usize;
                self.backlog = Backlog::up_to(self.rows);
            }
            SessionEvent::Counted { rows } => {
                let rows = rows as usize;
                if rows > self.rows {
                    self.nudging = self.nudging.max(Nudging::PerhapsEarlier);
                }
                (self.backlog, self.rows) = (Backlog::up_to(rows), rows);
            }
            // Nothing of ours is left to extract.
            SessionEvent::Retired { keeps_another_task: false } => {
                (self.nudging, self.backlog) = (self.nudging.min(Nudging::PerhapsEarlier), Backlog::up_to(0));
            }
            SessionEvent::Note(ref word) if **word == *STALLED => self.nudging = Nudging::Owed,
            SessionEvent::Note(ref word) if **word == *NUDGED => {
                (self.nudging, self.backlog) = (Nudging::PerhapsEarlier, Backlog::up_to(0));
            }
            SessionEvent::Retired { .. } | SessionEvent::Note(_) => {}
        }
    }
}
