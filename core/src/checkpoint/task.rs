//! A task as the list shows it: one shape and one set of states for every kind of transfer.

use serde::{Deserialize, Serialize};

use super::remembered::Remembered;
use crate::ports::Clock;
use crate::scope::{Destination, Scope};
use crate::time::Millis;
use crate::{Error, Text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    #[default]
    ImportTraces,
    ImportMemories,
    Export,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    #[default]
    Waiting,
    /// Also what a task is left as when its process or tab ends.
    Running,
    Succeeded,
    Failed,
}

/// What became of each message or record of a task's input. Each is counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Outcomes {
    /// By this task, in any of its runs.
    pub written: u64,
    /// Something else had written it.
    pub already_there: u64,
    /// It is not meant to be stored: it was excluded, taken back or captured live, say, or is a shared summary.
    pub left_out: u64,
    /// It is not clear whose it is.
    pub held_back: u64,
    /// It could not be read, or is not valid.
    pub failed: u64,
    /// The task was stopped first, or is a dry run.
    pub pending: u64,
}

impl Outcomes {
    pub fn total(&self) -> u64 {
        self.written + self.already_there + self.left_out + self.held_back + self.failed + self.pending
    }
}

/// A record that a task skipped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Failure {
    pub line: u64,
    pub reason: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Task {
    pub id: String,
    pub kind: TaskKind,
    pub state: TaskState,
    pub created_at: Millis,
    pub finished_at: Option<Millis>,
    /// Where it reads from, in words for the list.
    pub source: String,
    /// The store that it writes to or, for an export, reads.
    pub destination: Destination,
    pub scope: Scope,
    /// Whatever else tells this job from another, so that only the same job carries it on.
    pub job: String,
    /// Messages or records that succeeded.
    pub done: u64,
    pub total: Option<u64>,
    /// Over all its runs. Known once a run has ended.
    pub outcomes: Option<Outcomes>,
    /// As it stood when a run last succeeded.
    pub remembered: Option<Remembered>,
    pub failed: u64,
    /// The first of those that failed.
    pub failures: Vec<Failure>,
    /// The files that it wrote.
    pub paths: Vec<String>,
    /// Why it failed.
    pub error: Option<Error>,
    /// All that it wrote has been taken back.
    pub undone: bool,
}

impl Task {
    /// A waiting task with a new id.
    pub fn new(kind: TaskKind, clock: &dyn Clock) -> Self {
        let id = format!("{:012x}", clock.random() & 0xffff_ffff_ffff);
        Self { id, kind, created_at: clock.now(), ..Self::default() }
    }

    /// Marks it as failed with this error, or else as succeeded.
    pub fn end(&mut self, error: Option<&Error>, clock: &dyn Clock) {
        self.state = if error.is_some() { TaskState::Failed } else { TaskState::Succeeded };
        self.error = error.cloned();
        self.finished_at = Some(clock.now());
    }

    /// Whether it is known to have found nothing to write.
    pub fn wrote_nothing(&self) -> bool {
        self.outcomes.map_or(self.done, |outcomes| outcomes.written) == 0
    }

    /// It has yet to end, or has failed, so that the same job would carry it on.
    pub fn is_unfinished(&self) -> bool {
        self.state != TaskState::Succeeded && !self.undone
    }

    /// For imports of records, whose `job` is their fingerprint, a dot and a number.
    pub fn has_same_records(&self, other: &Self) -> bool {
        let fingerprint =
            |task: &Self| task.job.split_once('.').map(|(fingerprint, _)| fingerprint.to_owned());
        self.destination == other.destination
            && fingerprint(self).is_some()
            && fingerprint(self) == fingerprint(other)
    }

    pub fn is_same_job(&self, other: &Self) -> bool {
        (self.kind, &self.source, &self.destination, &self.scope, &self.job)
            == (other.kind, &other.source, &other.destination, &other.scope, &other.job)
    }
}
