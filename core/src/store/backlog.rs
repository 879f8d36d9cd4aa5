//! When Memory Core's pipeline reads a session's rows, and when it leaves them unread for good.
//!
//! An `add` counts its user messages towards a threshold. Reaching it starts a run; short of it, a ten-minute
//! timer does. A run reads the 10 oldest rows past the session's cursor, and starts another only if 20 were
//! waiting. What is left waits for a later `add` that holds a user message.

use crate::time::Millis;

pub(crate) const RUN_ROWS: usize = 10;
/// A session's threshold starts at 1 and climbs to this, at a pace that no call tells.
pub(crate) const FULL_THRESHOLD: usize = 5;
pub(crate) const IDLE_TIMER_MS: Millis = 600_000;

/// The worst way that a session may stand in the pipeline. The default is a session that it has never seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Backlog {
    /// The most rows that may be past the cursor.
    waiting: u32,
    /// Fewer may be, so a run cannot be trusted to start another.
    is_upper_bound: bool,
    has_run: bool,
    /// One run is owed to these rows. It may have come already, and the timer brings it at the latest.
    is_on_timer: bool,
}

impl Backlog {
    /// Of a session of which any number of rows, up to this, may be unread.
    pub fn up_to(rows: usize) -> Self {
        Self { waiting: rows as u32, is_upper_bound: rows > 0, has_run: true, is_on_timer: false }
    }

    pub fn is_empty(self) -> bool {
        self.waiting == 0
    }

    pub fn is_on_timer(self) -> bool {
        self.is_on_timer
    }

    /// Whether rows may stay unread, if nothing more is added.
    pub fn may_strand(self) -> bool {
        !self.after_timer().is_empty()
    }

    /// Takes in an `add`, and returns the most runs that it may start, one after another.
    pub fn add(&mut self, rows: usize, users: usize) -> usize {
        self.waiting += rows as u32;
        self.is_upper_bound |= self.is_on_timer;
        self.is_on_timer = users > 0;
        let runs = if users > 0 { self.runs() } else { 0 };
        if users >= if self.has_run { FULL_THRESHOLD } else { 1 } {
            *self = self.after_timer();
        }
        runs
    }

    /// How it stands once the run that is owed, if any, has come.
    pub fn after_timer(self) -> Self {
        let waiting = self.waiting as usize;
        match (self.is_on_timer, self.is_upper_bound) {
            (false, _) => self,
            (true, true) => Self::up_to(waiting.saturating_sub(RUN_ROWS).min(RUN_ROWS - 1)),
            (true, false) => {
                Self { is_upper_bound: false, ..Self::up_to(waiting.saturating_sub(self.runs() * RUN_ROWS)) }
            }
        }
    }

    fn runs(self) -> usize {
        (self.waiting as usize / RUN_ROWS).max(1)
    }
}

/// Whether rows may stay unread if the run for a batch loses its cursor, and so starts from the top. It does no harm
/// if the top is where it would have started, if ten rows are all, or if it reads only old rows and starts another.
pub(crate) fn needs_its_cursor(rows_before: usize, batch_rows: usize) -> bool {
    let rows = rows_before + batch_rows;
    rows_before > 0 && rows > RUN_ROWS && (rows_before < RUN_ROWS || rows < 2 * RUN_ROWS)
}

pub(crate) fn never_extracts_session(session_id: &str) -> bool {
    session_id.starts_with("temp:") || session_id.contains(":subagent:")
}

/// The pipeline takes it for a command.
pub(crate) fn never_extracts_text(content: &str) -> bool {
    content.starts_with('/')
}
