//! The Gateway's routes as a [`Store`].

use std::collections::HashSet;

use async_trait::async_trait;
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};

use super::MemoryCore;
use super::reply::{Failure, Remedy, not_memory_core};
use crate::conversation::Role;
use crate::store::{Batch, Derived, Destination, Outcome, Page, Pipeline, Query, Row, Scope, Store, Traits};
use crate::{ErrorCode, Result, time};

const PAGE_ROWS: usize = 100;
/// The Gateway takes 5,000, but deletes them one by one while every other caller waits.
const IDS_PER_DELETE: usize = 500;
const REQUESTS_AT_ONCE: usize = 4;

/// One run of the pipeline: the rows that it read, and the memories that it wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Generation {
    pub session_id: Option<String>,
    pub input_refs: Vec<Reference>,
    pub output_refs: Vec<Reference>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Reference {
    pub record_id: String,
}

/// The fields that any of these routes takes. `delete` must never be given a session, or it removes all of it.
#[derive(Default, Serialize)]
struct Body<'a> {
    #[serde(flatten)]
    scope: Scope,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<Vec<SentMessage<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_start: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_end: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    limit: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_ids: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<&'a [String]>,
}

impl Body<'_> {
    fn of(scope: &Scope) -> Self {
        Self { scope: scope.normalized(), ..Self::default() }
    }
}

#[derive(Serialize)]
struct SentMessage<'a> {
    role: Role,
    content: &'a str,
    timestamp: String,
    recorded_at: String,
}

#[derive(Deserialize)]
struct Added {
    #[serde(default)]
    accepted_ids: Vec<String>,
}

#[derive(Deserialize)]
struct Listing<T> {
    #[serde(default = "Vec::new")]
    items: Vec<T>,
    #[serde(default = "Vec::new")]
    messages: Vec<T>,
    total: usize,
}

impl<T> Listing<T> {
    /// The routes differ in what they call them.
    fn rows(self) -> Vec<T> {
        if self.items.is_empty() { self.messages } else { self.items }
    }
}

#[derive(Deserialize)]
struct StoredMessage {
    id: String,
    session_id: String,
    role: String,
    content: String,
    /// It is `recorded_at` that comes back under this name.
    timestamp: String,
}

#[derive(Deserialize)]
struct StoredMemory {
    id: String,
    content: String,
    #[serde(default)]
    version: Loose,
}

#[derive(Deserialize)]
struct Deleted {
    #[serde(default)]
    deleted_count: Loose,
}

/// A count, or none if the Gateway sent anything else.
#[derive(Default)]
struct Loose(Option<u64>);

impl<'de> Deserialize<'de> for Loose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(u64::deserialize(deserializer).ok()))
    }
}

#[derive(Serialize)]
struct Nothing {}

impl MemoryCore {
    /// The run that wrote an L1 memory, if the Gateway kept a log of it.
    pub async fn generation_of(&self, memory_id: &str) -> Result<Option<Generation>> {
        let parameters = [("layer", "l1"), ("memory_id", memory_id)];
        unless_absent(self.get("/v3/memory-generation-log/get", &parameters).await)
    }

    async fn add_one(&self, batch: &Batch) -> Outcome {
        let messages = batch.rows.iter().map(|row| SentMessage {
            role: row.role,
            content: &row.content,
            timestamp: time::format(row.timestamp),
            recorded_at: time::format(row.recorded_at),
        });
        let body = Body {
            session_id: Some(&batch.session_id),
            messages: Some(messages.collect()),
            ..Body::of(&batch.scope)
        };
        match self.attempt(&self.post("/v3/conversation/add", &body)).await {
            Ok(data) => match self.decode::<Added>(&data) {
                Ok(added) => Outcome::Accepted(added.accepted_ids),
                Err(error) => Outcome::Unclear(error),
            },
            Err(Failure { error, remedy: Remedy::None }) => Outcome::Refused(error),
            Err(Failure { error, remedy: Remedy::Wait(reset_ms) }) => Outcome::Limited { error, reset_ms },
            Err(Failure { error, remedy: Remedy::Look }) => Outcome::Unclear(error),
        }
    }

    async fn trace_back(&self, memory: StoredMemory) -> Result<Derived> {
        let inputs = self.generation_of(&memory.id).await?.unwrap_or_default().input_refs;
        Ok(Derived {
            id: memory.id,
            content: memory.content,
            row_ids: inputs.into_iter().map(|input| input.record_id).collect(),
            merged: memory.version.0.is_some_and(|version| version > 0),
        })
    }
}

#[async_trait(?Send)]
impl Store for MemoryCore {
    fn destination(&self) -> Destination {
        Destination { address: self.address.clone(), service_id: self.service_id.clone() }
    }

    fn traits(&self) -> Traits {
        Traits { extracts: true, batches_at_once: REQUESTS_AT_ONCE, page_rows: PAGE_ROWS }
    }

    /// Counts, since `/health` answers whatever the key.
    async fn check(&self, scope: &Scope) -> Result<()> {
        let request = self.post("/v3/conversation/count", &Body::of(scope));
        let data = self.attempt(&request).await.map_err(|failure| failure.error)?;
        self.decode::<Listing<StoredMessage>>(&data).map(drop)
    }

    async fn add(&self, batches: &[Batch]) -> Vec<Outcome> {
        join_all(batches.iter().map(|batch| self.add_one(batch))).await
    }

    async fn query(&self, scope: &Scope, query: &Query) -> Result<Page> {
        let body = Body {
            session_id: query.session_id.as_deref(),
            time_start: query.window.map(|(start, _)| time::format(start)),
            time_end: query.window.map(|(_, end)| time::format(end)),
            limit: Some(query.limit),
            offset: Some(query.offset),
            ..Body::of(scope)
        };
        let listing: Listing<StoredMessage> = self.call("/v3/conversation/query", &body).await?;
        let (total, rows) = (listing.total, listing.rows());
        if rows.len() > query.limit {
            return Err(not_memory_core(&self.address));
        }
        let rows = rows.into_iter().map(|message| Row {
            id: message.id,
            session_id: message.session_id,
            role: if message.role == "user" { Role::User } else { Role::Assistant },
            content: message.content,
            recorded_at: time::parse(&message.timestamp).unwrap_or(0),
        });
        Ok(Page { rows: rows.collect(), total })
    }

    async fn delete(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        for ids in ids.chunks(IDS_PER_DELETE) {
            let body = Body { message_ids: Some(ids), ..Body::of(scope) };
            // A database that fails says that it deleted nothing, and no error.
            for _ in 0..2 {
                let reply: Option<Deleted> = self.call("/v3/conversation/delete", &body).await?;
                if reply.and_then(|reply| reply.deleted_count.0) != Some(0) {
                    break;
                }
            }
        }
        Ok(())
    }

    async fn pipeline(&self) -> Result<Option<Pipeline>> {
        unless_absent(self.call("/v2/pipeline/status", &Nothing {}).await)
    }

    async fn derived(&self, scope: &Scope) -> Result<Vec<Derived>> {
        let (mut memories, mut seen) = (Vec::new(), HashSet::new());
        for offset in (0..).step_by(PAGE_ROWS) {
            let body = Body { limit: Some(PAGE_ROWS), offset: Some(offset), ..Body::of(scope) };
            let listing: Option<Listing<StoredMemory>> =
                unless_absent(self.call("/v3/atomic/query", &body).await)?;
            let page = listing.map(|listing| (listing.total, listing.rows()));
            let Some((total, rows)) = page.filter(|(_, rows)| !rows.is_empty()) else { break };
            memories.extend(rows.into_iter().filter(|memory| seen.insert(memory.id.clone())));
            if offset + PAGE_ROWS >= total {
                break;
            }
        }
        stream::iter(memories)
            .map(|memory| self.trace_back(memory))
            .buffered(REQUESTS_AT_ONCE)
            .try_collect()
            .await
    }

    async fn delete_derived(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        for ids in ids.chunks(IDS_PER_DELETE) {
            self.call::<IgnoredAny>("/v3/atomic/delete", &Body { ids: Some(ids), ..Body::of(scope) }).await?;
        }
        Ok(())
    }
}

/// For routes that some deployments lack, and records that may not exist.
fn unless_absent<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::WrongAddress) => Ok(None),
        other => other.map(Some),
    }
}
