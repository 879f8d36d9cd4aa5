//! What is said to a store, and what it answers.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::backup::SavedMessage;
use crate::checkpoint::Mark;
use crate::conversation::Role;
use crate::scope::Scope;
use crate::time::Millis;
use crate::{Error, digest};

/// How much a store can be asked at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits {
    /// How many reads to make, or batches to add, at a time.
    pub requests_at_once: usize,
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
    /// What a query returns. It is later than `timestamp` only where the store takes nothing older, as for a
    /// row that is written after its neighbours.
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
    /// The scope's task, if it has one and the store tells.
    pub task_id: Option<String>,
    pub role: Role,
    pub content: String,
    pub recorded_at: Millis,
}

impl Row {
    /// What the checkpoint knows it by if the reply that held its id was lost.
    pub(crate) fn mark(&self) -> Mark {
        Mark { recorded_at: self.recorded_at, text: digest::of_message(self.role, &self.content) as u32 }
    }

    /// As a backup holds it.
    pub(crate) fn saved<'a>(&'a self, scope: &'a Scope) -> SavedMessage<'a> {
        SavedMessage {
            session_id: (&self.session_id).into(),
            actor_id: Some((&scope.user_id).into()),
            assistant_id: Some((&scope.agent_id).into()),
            task_id: self.task_id.as_ref().or(scope.task_id.as_ref()).map(Into::into),
            role: self.role,
            content: (&self.content).into(),
            timestamp: self.recorded_at,
            is_ours: true,
        }
    }
}

/// A memory that the store made from rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Derived {
    pub id: String,
    pub content: String,
    /// It also came from other rows than those asked about, or took in an older memory, or its sources are unknown.
    pub has_other_sources: bool,
}

/// A memory as the store shows it to an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Recalled {
    pub id: String,
    /// In the store's own words.
    pub kind: String,
    pub content: String,
    pub created_at: Option<Millis>,
}
