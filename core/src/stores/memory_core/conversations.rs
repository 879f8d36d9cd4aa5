//! The Gateway's conversation routes (L0) as a [`Store`].

use std::collections::HashSet;
use std::rc::Rc;

use async_trait::async_trait;
use futures::future::join_all;
use serde::Deserialize;
use serde_json::Value;

use super::atoms::Atoms;
use super::client::{Client, Connection, unless_absent};
use super::health::expect_recent_version;
use super::pipeline::{PipelinePolicy, UnextractedPolicy, is_temporary_scope};
use super::reply::{Failure, Remedy, not_memory_core};
use super::request::{Body, IDS_PER_DELETE, PAGE_ROWS, SentMessage};
use crate::conversation::Role;
use crate::net::Patience;
use crate::ports::Host;
use crate::scope::{Destination, Scope};
use crate::stores::context::Context;
use crate::stores::model::{Batch, Derived, Outcome, Page, Query, Recalled, Row, Traits};
use crate::stores::pager::Pager;
use crate::stores::policy::WritePolicy;
use crate::stores::store::Store;
use crate::time::Millis;
use crate::{Result, Secret, error, time};

const REQUESTS_AT_ONCE: usize = 4;

#[derive(Deserialize)]
struct Added {
    #[serde(default)]
    accepted_ids: Vec<String>,
}

#[derive(Deserialize)]
struct Found {
    #[serde(default)]
    messages: Vec<StoredMessage>,
    total: usize,
}

#[derive(Deserialize)]
struct StoredMessage {
    id: String,
    session_id: String,
    task_id: Option<String>,
    role: String,
    content: String,
    /// It is `recorded_at` that comes back under this name.
    timestamp: String,
}

#[derive(Clone)]
pub struct MemoryCore {
    pub(super) client: Client,
}

impl MemoryCore {
    /// Checks the settings, and sends nothing.
    pub fn new(host: Host, connection: &Connection, patience: Patience) -> Result<Self> {
        Client::new(host, connection, patience).map(|client| Self { client })
    }

    /// The key of a registered user, with which an export can also list the team's agents.
    pub fn with_user_key(self, key: Secret) -> Result<Self> {
        self.client.with_user_key(key).map(|client| Self { client })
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
        match self.client.post_once("/v3/conversation/add", &body).await {
            Ok(data) => match self.client.decode::<Added>(&data) {
                Ok(added) => Outcome::Accepted(added.accepted_ids),
                Err(error) => Outcome::Unclear(error),
            },
            Err(Failure { error, remedy: Remedy::None }) => Outcome::Refused(error),
            Err(Failure { error, remedy: Remedy::Wait(reset_ms) }) => Outcome::Limited { error, reset_ms },
            Err(Failure { error, remedy: Remedy::Look }) => Outcome::Unclear(error),
        }
    }
}

#[async_trait(?Send)]
impl Store for MemoryCore {
    fn destination(&self) -> Destination {
        self.client.destination()
    }

    fn traits(&self) -> Traits {
        Traits { requests_at_once: REQUESTS_AT_ONCE, page_rows: PAGE_ROWS }
    }

    fn write_policy(&self, context: &Context) -> Box<dyn WritePolicy> {
        Box::new(PipelinePolicy::new(Rc::new(self.clone()), self.client.clone(), context.clone()))
    }

    fn history_policy(&self, context: &Context) -> Box<dyn WritePolicy> {
        Box::new(UnextractedPolicy::new(self.clone(), context.clone()))
    }

    fn shares_profile(&self) -> bool {
        true
    }

    fn check_ids(&self, scope @ Scope { agent_id, user_id, .. }: &Scope) -> Result<()> {
        let agent = agent_id.escape_debug();
        if agent_id.contains('|') {
            return Err(error!(
                Usage,
                "Memory Core never makes a profile for an agent id that holds a vertical bar, such as {agent}; choose another, or give that person another id in an id map.",
                "Agent ID 含有竖线时（如 {agent}），Memory Core 不会生成画像；请换一个 ID，或在 ID 对照表中为该用户另设 ID。"
            ));
        }
        if is_temporary_scope(scope) {
            return Err(error!(
                Usage,
                "memferry keeps the user id {user_id} for its own temporary rows; choose another.",
                "用户 ID {user_id} 由 memferry 用于临时记录；请换一个。"
            ));
        }
        Ok(())
    }

    /// Counts, since `/health` answers whatever the key.
    async fn check(&self, scope: &Scope) -> Result<()> {
        let reply = self.client.post_once("/v3/conversation/count", &Body::of(scope)).await;
        self.client.decode::<Found>(&reply.map_err(|failure| failure.error)?).map(drop)
    }

    async fn expect_writable(&self, scope: &Scope) -> Result<()> {
        match expect_recent_version(&self.client).await {
            // Something that is no Gateway lacks the same routes.
            Err(error) => self.check(scope).await.and(Err(error)),
            Ok(()) => Ok(()),
        }
    }

    async fn add(&self, batches: &[Batch]) -> Vec<Outcome> {
        join_all(batches.iter().map(|batch| self.add_one(batch))).await
    }

    async fn query(&self, scope: &Scope, query: &Query) -> Result<Page> {
        let page = Body::for_page(scope, query.window, query.offset, query.limit);
        let body = Body { session_id: query.session_id.as_deref(), ..page };
        let Found { messages, total } = self.client.call("/v3/conversation/query", &body).await?;
        if messages.len() > query.limit {
            return Err(not_memory_core(&self.destination().address));
        }
        let rows = messages.into_iter().map(|message| Row {
            id: message.id,
            session_id: message.session_id,
            task_id: message.task_id.filter(|id| !id.is_empty()),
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
                if self.client.call::<Value>("/v3/conversation/delete", &body).await?["deleted_count"] != 0 {
                    break;
                }
            }
        }
        Ok(())
    }

    async fn derived(
        &self,
        scope: &Scope,
        rows: &HashSet<u64>,
        written: (Millis, Millis),
    ) -> Result<Vec<Derived>> {
        let found = Atoms { client: &self.client, scope }.made_from(rows, written).await;
        unless_absent(found).map(Option::unwrap_or_default)
    }

    async fn memories_made(&self, scope: &Scope, window: (Millis, Millis)) -> Result<Vec<Recalled>> {
        Pager::new(Atoms { client: &self.client, scope }, Some(window)).collect(Recalled::from).await
    }

    async fn recall(&self, scope: &Scope, words: &str, limit: usize) -> Result<Option<Vec<Recalled>>> {
        Atoms { client: &self.client, scope }.search(words, limit.clamp(1, PAGE_ROWS)).await.map(Some)
    }

    async fn delete_derived(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        Atoms { client: &self.client, scope }.delete(ids).await
    }
}
