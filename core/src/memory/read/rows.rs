//! A store's conversation rows and L1 memories, as lists to page through.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::paging::{List, Pager};
use crate::conversation::Role;
use crate::memory::Site;
use crate::memory::site::Memories;
use crate::store::{MemoryCore, Query, Scope};
use crate::{Result, time};

#[derive(Serialize)]
struct PageRequest<'a> {
    #[serde(flatten)]
    scope: &'a Scope,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
    offset: usize,
    limit: usize,
}

#[derive(Deserialize)]
struct Listing<T> {
    items: Vec<T>,
    total: usize,
}

#[derive(Deserialize)]
struct MessageListing {
    messages: Vec<L0>,
    total: usize,
}

#[derive(Deserialize)]
pub(super) struct L0 {
    pub id: String,
    pub session_id: String,
    pub task_id: Option<String>,
    pub role: Role,
    pub content: String,
    pub timestamp: String,
}

pub(super) struct Rows<'a> {
    site: &'a Site,
    scope: &'a Scope,
    session_id: Option<&'a str>,
}

pub(super) fn rows<'a>(site: &'a Site, scope: &'a Scope, session_id: Option<&'a str>) -> Pager<Rows<'a>> {
    Pager::new(Rows { site, scope, session_id })
}

#[async_trait(?Send)]
impl List for Rows<'_> {
    type Row = L0;

    async fn page(&self, offset: usize, limit: usize) -> Result<(Vec<L0>, usize)> {
        let Self { site, scope, session_id } = *self;
        // Asked directly, Memory Core also tells each row's task.
        if let Memories::MemoryCore(client) = &site.memories {
            let request = PageRequest { scope, session_id, offset, limit };
            let MessageListing { messages, total } = client.call("/v3/conversation/query", &request).await?;
            return Ok((messages, total));
        }
        let query = Query { session_id: session_id.map(str::to_owned), offset, limit, ..Query::default() };
        let page = site.conversations.query(scope, &query).await?;
        let rows = page.rows.into_iter().map(|row| L0 {
            id: row.id,
            session_id: row.session_id,
            task_id: None,
            role: row.role,
            content: row.content,
            timestamp: time::format(row.recorded_at),
        });
        Ok((rows.collect(), page.total))
    }

    fn identity(row: &L0) -> (&str, &str) {
        (&row.id, "")
    }
}

#[derive(Deserialize)]
pub(in crate::memory) struct L1 {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub content: String,
    pub background: Option<String>,
    pub task_id: Option<String>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
}

pub(in crate::memory) struct Atoms<'a> {
    client: &'a MemoryCore,
    scope: &'a Scope,
}

pub(in crate::memory) fn atoms<'a>(client: &'a MemoryCore, scope: &'a Scope) -> Pager<Atoms<'a>> {
    Pager::new(Atoms { client, scope })
}

#[async_trait(?Send)]
impl List for Atoms<'_> {
    type Row = L1;

    async fn page(&self, offset: usize, limit: usize) -> Result<(Vec<L1>, usize)> {
        let request = PageRequest { scope: self.scope, session_id: None, offset, limit };
        let Listing { items, total } = self.client.call("/v3/atomic/query", &request).await?;
        Ok((items, total))
    }

    fn identity(row: &L1) -> (&str, &str) {
        (&row.id, row.updated_at.as_deref().unwrap_or_default())
    }
}
