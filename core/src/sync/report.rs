//! What a job tells its host.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::backup::{Failures, Manifest};
use crate::checkpoint::{Failure, Outcomes};
use crate::conversation::Excluded;
use crate::monitor::{HeldBack, Monitor, Stage};
use crate::stores::Extraction;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Report {
    /// Empty for a job that only saves a file.
    pub task_id: String,
    pub dry_run: bool,
    #[serde(flatten)]
    pub messages: MessageCounts,
    #[serde(flatten)]
    pub extraction: Extraction,
    /// In messages or, for a job on memories, in records.
    pub outcomes: Outcomes,
    pub held_back: Vec<HeldBack>,
    /// The session ids of those whose messages are [`MessageCounts::deferred`].
    #[serde(skip)]
    pub deferred_conversations: BTreeSet<String>,
    /// Of the messages that were left out, those that an exclusion met.
    pub excluded: Excluded,
    /// The first of the places in the traces that could not be read. Each counts as one failure.
    pub unreadable: Vec<Failure>,
    /// For a job on memories and saved messages.
    pub records: Option<RecordCounts>,
    /// The files that it wrote. Of a backup: the memories, then any conversations, then the manifest.
    pub paths: Vec<String>,
    pub manifest: Option<Manifest>,
}

impl Report {
    /// Whether all that was given is now in the store, so that it need never be read again.
    pub fn is_complete(&self) -> bool {
        !self.dry_run
            && self.messages.deferred == 0
            && self.held_back.iter().all(|held| held.reason.is_final())
    }

    /// Sorts an input of so many messages or records. What no count accounts for has not been reached.
    pub(crate) fn count_outcomes(&mut self, input: u64) {
        let MessageCounts { imported_messages, already_there, written_earlier, left_out, .. } = self.messages;
        let held =
            self.held_back.iter().filter(|held| !held.reason.is_final()).map(|held| held.messages as u64);
        let counted = match &self.records {
            Some(records) => Outcomes {
                written: records.written_earlier + if self.dry_run { 0 } else { records.written },
                already_there: records.already_there - records.written_earlier + records.skipped_existing,
                left_out: records.shared + records.left_out,
                failed: records.failures.count,
                ..Outcomes::default()
            },
            None => Outcomes {
                written: written_earlier + imported_messages,
                already_there: already_there - written_earlier,
                left_out,
                held_back: held.sum(),
                ..Outcomes::default()
            },
        };
        self.outcomes = Outcomes { pending: input.saturating_sub(counted.total()), ..counted };
    }
}

/// Of the rows that an import writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct MessageCounts {
    /// What was missing at the start, which is all that a dry run has to tell.
    pub planned_messages: u64,
    pub planned_writes: u64,
    pub already_there: u64,
    /// Of those, the ones that earlier runs of the same task wrote.
    pub written_earlier: u64,
    /// Dropped, captured live, taken back or forgotten.
    pub left_out: u64,
    /// Missing, and left for a later run, since they could have taken more model calls than were allowed.
    pub deferred: u64,
    pub imported_traces: u64,
    pub writes: u64,
    pub imported_messages: u64,
    /// Messages that reading back found missing, and that were sent again.
    pub repaired: u64,
    /// Our own rows that a late write had doubled, and that were removed.
    pub doubles_removed: u64,
    /// Messages left out because only the tail of a large session was to be kept.
    pub dropped_messages: u64,
}

impl MessageCounts {
    /// In all of the task's runs.
    pub(super) fn written(&self) -> u64 {
        self.written_earlier + self.imported_messages
    }

    pub(super) fn report_progress(&self, stage: Stage, monitor: &Monitor) {
        monitor.progress(stage, self.written(), Some(self.written_earlier + self.planned_messages));
    }
}

/// What became of memories and saved messages.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RecordCounts {
    /// In a dry run, those that would be.
    pub written: u64,
    pub already_there: u64,
    /// Of those, the ones that earlier runs of the same task wrote.
    pub written_earlier: u64,
    /// Taken back, forgotten, or saved messages in which nothing was said.
    pub left_out: u64,
    pub skipped_existing: u64,
    /// Summaries that belong to no one user, and that the store builds again by itself.
    pub shared: u64,
    pub failures: Failures,
}

impl RecordCounts {
    /// Those that did not fail.
    pub fn done(&self) -> u64 {
        self.written + self.already_there + self.skipped_existing + self.shared + self.left_out
    }

    pub fn total(&self) -> u64 {
        self.done() + self.failures.count
    }
}
