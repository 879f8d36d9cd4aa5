//! What running work tells whoever watches it.

use serde::{Deserialize, Serialize};

use super::held_back::HeldBack;
use crate::Text;
use crate::stores::Cost;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Reading,
    /// Asking the destination what it already holds.
    Comparing,
    Writing,
    /// Waiting for the store to make memories of what was written.
    Extracting,
    Verifying,
    Removing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "ImportEvent"))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Progress(Progress),
    Batch(BatchReport),
    HeldBack(HeldBack),
    Pipeline(Pipeline),
    /// What this run is about to give the store's model. For records it is told again as the total grows.
    Estimate(Cost),
    /// Until all is written, going by the pace so far.
    TimeLeft {
        seconds: u64,
    },
    /// One that is `passing` is of a failure that is being tried again, and is over when the next batch is written.
    Warning {
        message: Text,
        passing: bool,
    },
}

/// A batch that was written or, in a dry run, would be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct BatchReport {
    pub dry_run: bool,
    pub project_id: String,
    /// The trace of its first message.
    pub trace_id: Option<String>,
    pub session_id: String,
    pub user_id: String,
    /// Counted from 1, within its conversation.
    pub number: usize,
    pub of: usize,
    pub messages: usize,
}

/// How busy a store is with making memories, in each of its layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Pipeline {
    pub l1: Layer,
    pub l2: Layer,
    pub l3: Layer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Layer {
    pub queued: u32,
    pub running: u32,
    pub idle: bool,
}

impl Default for Layer {
    fn default() -> Self {
        Self { queued: 0, running: 0, idle: true }
    }
}
