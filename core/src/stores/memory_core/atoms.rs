//! The memories that the Gateway has extracted (L1), which it calls atomic, and its log of where they came from.

use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::client::{Client, unless_absent};
use super::request::{Body, IDS_PER_DELETE, PAGE_ROWS};
use crate::Result;
use crate::scope::Scope;
use crate::stores::pager::{List, Window};

const LOOKUPS_AT_ONCE: usize = 8;

#[derive(Deserialize)]
pub(super) struct Atom {
    pub id: String,
    #[serde(rename = "type", default)]
    pub kind: String,
    pub content: String,
    pub background: Option<String>,
    pub task_id: Option<String>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
    /// A number above 0 if it was merged with an older memory.
    #[serde(default)]
    pub version: serde_json::Value,
}

/// One extraction, as the Gateway's generation log has it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Generation {
    pub session_id: Option<String>,
    /// The rows that it read.
    pub input_refs: Vec<Reference>,
}

#[derive(Deserialize)]
pub(super) struct Reference {
    pub record_id: String,
}

/// Those of one scope.
#[derive(Clone, Copy)]
pub(super) struct Atoms<'a> {
    pub client: &'a Client,
    pub scope: &'a Scope,
}

impl Atoms<'_> {
    /// For each, the extraction that last wrote it. It is empty if the Gateway kept no log of that.
    pub async fn generations(&self, atoms: &[Atom]) -> Result<Vec<Generation>> {
        let look_up = async |atom: &Atom| {
            let parameters = [("layer", "l1"), ("memory_id", atom.id.as_str())];
            let found = self.client.get("/v3/memory-generation-log/get", &parameters).await;
            unless_absent(found).map(Option::unwrap_or_default)
        };
        stream::iter(atoms).map(look_up).buffered(LOOKUPS_AT_ONCE).try_collect().await
    }

    pub async fn delete(&self, ids: &[String]) -> Result<()> {
        for ids in ids.chunks(IDS_PER_DELETE) {
            let body = Body { ids: Some(ids), ..Body::of(self.scope) };
            self.client.call::<IgnoredAny>("/v3/atomic/delete", &body).await?;
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl List for Atoms<'_> {
    type Row = Atom;

    fn page_rows(&self) -> usize {
        PAGE_ROWS
    }

    async fn page(&self, window: Window, offset: usize, limit: usize) -> Result<(Vec<Atom>, usize)> {
        #[derive(Deserialize)]
        struct Reply {
            items: Vec<Atom>,
            total: usize,
        }
        let body = Body::for_page(self.scope, window, offset, limit);
        self.client.call("/v3/atomic/query", &body).await.map(|Reply { items, total }| (items, total))
    }

    fn identity(atom: &Atom) -> (&str, &str) {
        (&atom.id, atom.updated_at.as_deref().unwrap_or_default())
    }
}
