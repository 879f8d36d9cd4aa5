//! The numbers by which the pipeline extracts, and how many rows they may leave unread.

use crate::conversation::Role;
use crate::time::Millis;

pub(super) const EXTRACTION_ROWS: usize = 10;
/// A session's threshold starts at 1 and climbs to this, at a pace that no call tells.
pub(super) const FULL_THRESHOLD: usize = 5;
pub(super) const IDLE_TIMER_MS: Millis = 600_000;
/// For a write that was slow, and a timer that is.
pub(super) const TIMER_MARGIN_MS: Millis = 60_000;
/// From a session's extraction until its scenario run (L2).
pub(super) const SCENARIO_DELAY_MS: Millis = 90_000;

/// The worst way that a session may stand in the pipeline. The default is a session that it has never seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Backlog {
    /// The most rows that may be past the cursor.
    waiting: u32,
    /// Fewer may be, so an extraction cannot be trusted to start another.
    is_upper_bound: bool,
    was_extracted: bool,
    /// One extraction is owed to these rows. It may have come already, and the timer brings it at the latest.
    is_on_timer: bool,
}

impl Backlog {
    /// Of a session of which any number of rows, up to this, may be unread.
    pub fn up_to(rows: usize) -> Self {
        Self { waiting: rows as u32, is_upper_bound: rows > 0, was_extracted: true, is_on_timer: false }
    }

    pub fn is_empty(self) -> bool {
        self.waiting == 0
    }

    pub fn is_on_timer(self) -> bool {
        self.is_on_timer
    }

    /// Whether rows may stay unread, if nothing more is added.
    pub fn may_leave_unread(self) -> bool {
        !self.after_timer().is_empty()
    }

    /// Takes in an `add`, and returns the most extractions that it may start, one after another.
    pub fn add(&mut self, rows: usize, users: usize) -> usize {
        self.waiting += rows as u32;
        self.is_upper_bound |= self.is_on_timer;
        self.is_on_timer = users > 0;
        let extractions = if users > 0 { self.extractions() } else { 0 };
        if users >= if self.was_extracted { FULL_THRESHOLD } else { 1 } {
            *self = self.after_timer();
        }
        extractions
    }

    /// How it stands once the extraction that is owed, if any, has come.
    pub fn after_timer(self) -> Self {
        let waiting = self.waiting as usize;
        match (self.is_on_timer, self.is_upper_bound) {
            (false, _) => self,
            (true, true) => Self::up_to(waiting.saturating_sub(EXTRACTION_ROWS).min(EXTRACTION_ROWS - 1)),
            (true, false) => Self {
                is_upper_bound: false,
                ..Self::up_to(waiting.saturating_sub(self.extractions() * EXTRACTION_ROWS))
            },
        }
    }

    fn extractions(self) -> usize {
        (self.waiting as usize / EXTRACTION_ROWS).max(1)
    }
}

/// Whether some of a batch would stay unread if its extraction lost the cursor, and read the session's first ten rows.
///
/// That does no harm in three cases: the session was empty, so those are the right rows; it has ten rows at most,
/// so they include the new ones; or all ten are old and 20 or more are waiting, so another extraction follows, and
/// that one finds the cursor.
pub(super) fn needs_its_cursor(rows_before: usize, batch_rows: usize) -> bool {
    let rows = rows_before + batch_rows;
    rows_before > 0 && rows > EXTRACTION_ROWS && (rows_before < EXTRACTION_ROWS || rows < 2 * EXTRACTION_ROWS)
}

pub(super) fn never_extracts_session(session_id: &str) -> bool {
    session_id.starts_with("temp:") || session_id.contains(":subagent:")
}

/// The pipeline takes it for a command.
pub(super) fn never_extracts_text(content: &str) -> bool {
    content.starts_with('/')
}

/// Whether the model is shown this row, and may make a memory of it. A few symbols alone are passed over.
pub(super) fn may_give_memory(role: Role, content: &str) -> bool {
    let has_words = content.chars().any(char::is_alphanumeric);
    role == Role::User && has_words && !never_extracts_text(content)
}
