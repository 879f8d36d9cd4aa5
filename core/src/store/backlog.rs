//! When Memory Core's pipeline reads a session's rows, and when it leaves them unread for good.
//!
//! An `add` counts its user messages towards a threshold. Reaching it starts a run; short of it, a ten-minute
//! timer does. A run reads the 10 oldest rows past the session's cursor, and starts another only if 20 were
//! waiting. What is left waits for a later `add` that holds a user message.

use serde::{Deserialize, Serialize};

pub(crate) const RUN_ROWS: usize = 10;
const FULL_THRESHOLD: usize = 5;

/// How the threshold moves after a session's first run. No call tells which of these a Gateway does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WarmUp {
    /// 1, 2, 4, then 5.
    Slow,
    /// 1, then 5: what happens under any service id but the Gateway's own.
    Fast,
    /// Every user message starts a run, as after a restart or when the timer fires between two writes.
    Never,
}

/// One way that a session may stand in the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Backlog {
    warm_up: WarmUp,
    threshold: u8,
    /// User messages counted since the last run. The timer is set while there are any.
    users: u8,
    /// Rows past the cursor.
    waiting: u32,
}

impl Backlog {
    pub fn of_new_session() -> Vec<Self> {
        [WarmUp::Slow, WarmUp::Fast, WarmUp::Never]
            .map(|warm_up| Self { warm_up, threshold: 1, users: 0, waiting: 0 })
            .into()
    }

    pub fn waiting(self) -> usize {
        self.waiting as usize
    }

    /// How much it counts when no batching suits every Gateway.
    pub fn weight(self) -> u64 {
        match self.warm_up {
            WarmUp::Slow => 100,
            WarmUp::Fast => 10,
            WarmUp::Never => 1,
        }
    }

    /// The most rows that may never be read, if the session is in one of these states.
    pub fn stranded(backlogs: &[Self]) -> usize {
        let likely = backlogs.iter().filter(|backlog| backlog.warm_up != WarmUp::Never);
        likely.map(|backlog| backlog.after_timer().waiting()).max().unwrap_or(0)
    }

    pub fn is_on_timer(self) -> bool {
        self.users > 0
    }

    /// Takes in an `add`, and returns how many runs it starts, one after another.
    pub fn add(&mut self, rows: usize, users: usize) -> usize {
        self.waiting += rows as u32;
        let counted = usize::from(self.users) + users;
        if users == 0 || counted < usize::from(self.threshold) {
            self.users = counted as u8;
            return 0;
        }
        self.threshold = match self.warm_up {
            WarmUp::Slow => (self.threshold * 2).min(FULL_THRESHOLD as u8),
            WarmUp::Fast => FULL_THRESHOLD as u8,
            WarmUp::Never => 1,
        };
        self.run()
    }

    /// Takes out a row that has this many newer ones.
    pub fn remove(&mut self, newer_rows: usize) {
        self.waiting -= u32::from(newer_rows < self.waiting());
    }

    /// How it stands once the timer, if it is set, has fired. Rows that wait then are never read.
    pub fn after_timer(mut self) -> Self {
        if self.is_on_timer() {
            self.run();
        }
        self
    }

    fn run(&mut self) -> usize {
        let runs = (self.waiting() / RUN_ROWS).max(1);
        self.waiting = self.waiting.saturating_sub((runs * RUN_ROWS) as u32);
        self.users = 0;
        runs
    }
}

pub(crate) fn never_extracts_session(session_id: &str) -> bool {
    session_id.starts_with("temp:") || session_id.contains(":subagent:")
}

/// The pipeline takes it for a command.
pub(crate) fn never_extracts_text(content: &str) -> bool {
    content.starts_with('/')
}
