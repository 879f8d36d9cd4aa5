//! What is said to a store, and what it answers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::conversation::Role;
use crate::time::Millis;

const DEFAULT_ID: &str = "default";

/// A store's identity. It holds no key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Destination {
    pub address: String,
    pub service_id: String,
}

/// Whose memory it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    pub team_id: String,
    pub agent_id: String,
    pub user_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            team_id: DEFAULT_ID.into(),
            agent_id: DEFAULT_ID.into(),
            user_id: DEFAULT_ID.into(),
            task_id: None,
        }
    }
}

impl Scope {
    /// Spells out what a write would assume for a blank id, since a read would take a blank team for all teams.
    pub fn normalized(&self) -> Self {
        let given = |id: &str| Some(id.trim().to_owned()).filter(|id| !id.is_empty());
        let or_default = |id: &str| given(id).unwrap_or_else(|| DEFAULT_ID.into());
        Self {
            team_id: or_default(&self.team_id),
            agent_id: or_default(&self.agent_id),
            user_id: or_default(&self.user_id),
            task_id: self.task_id.as_deref().and_then(given),
        }
    }
}

/// How a store wants to be written to and read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// A pipeline distils the rows, so batches must be cut, timed and paced for it.
    pub extracts: bool,
    /// How many batches to give [`super::Store::add`] at a time, unless pacing needs another number.
    pub batches_at_once: usize,
    /// The largest [`Query::limit`].
    pub page_rows: usize,
}

/// At most 100 rows and 1 MiB, for one session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub scope: Scope,
    pub session_id: String,
    pub rows: Vec<NewRow>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NewRow {
    pub role: Role,
    pub content: Arc<str>,
    /// What queries sort and filter on.
    pub timestamp: Millis,
    /// What extraction goes by, and what a query returns. It is later than `timestamp` only for a row that is
    /// written after its neighbours.
    pub recorded_at: Millis,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The ids of the new rows. Only reading back proves that they were stored.
    Accepted(Vec<String>),
    /// Nothing was stored, and sending it again will not help.
    Refused(Error),
    /// Nothing was stored, because of a rate limit or a quota.
    Limited { error: Error, reset_ms: Option<u64> },
    /// Any part of it may have been stored, and the write may still be running.
    Unclear(Error),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub session_id: Option<String>,
    /// Both ends are included.
    pub window: Option<(Millis, Millis)>,
    pub offset: usize,
    pub limit: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub rows: Vec<Row>,
    /// Of all rows that match, whatever the offset and limit.
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub session_id: String,
    pub role: Role,
    pub content: String,
    pub recorded_at: Millis,
}

/// A memory that the store made from rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derived {
    pub id: String,
    pub content: String,
    /// The rows that the run which last wrote it had read. Empty if the store does not say.
    pub row_ids: Vec<String>,
    /// It took in an older memory, whose rows are not known.
    pub merged: bool,
}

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
