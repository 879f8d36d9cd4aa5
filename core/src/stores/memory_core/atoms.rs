//! The memories that the Gateway has extracted (L1), which it calls atomic.

use std::collections::HashSet;

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::client::Client;
use super::generations::{self, Generation};
use super::request::{Body, IDS_PER_DELETE, PAGE_ROWS};
use crate::scope::Scope;
use crate::stores::model::{Derived, Recalled};
use crate::stores::pager::{List, Pager, Window};
use crate::time::{self, Millis};
use crate::{Error, Result, digest};

/// More than the memories of the extractions that run side by side.
const LOOKUPS_A_STEP: usize = 32;
/// How long rows may wait in the pipeline, behind a large import or a slow model.
const LATEST_EXTRACTION_MS: Millis = 24 * 60 * 60 * 1000;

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

impl Atom {
    fn derived(&self, has_other_sources: bool) -> Derived {
        Derived { id: self.id.clone(), content: self.content.clone(), has_other_sources }
    }
}

impl From<Atom> for Recalled {
    fn from(Atom { id, kind, content, created_at, .. }: Atom) -> Self {
        Self { id, kind, content, created_at: created_at.as_deref().and_then(time::parse) }
    }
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
        let found = generations::of_memories(self.client, atoms.iter().map(|atom| atom.id.as_str())).await?;
        Ok(found.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// Each memory takes a request, so only those of the time when the rows were written are looked at, and only
    /// until every row is accounted for.
    /// While one is not, a memory of that time with no log may have come from it: logs expire, and a Gateway that
    /// works for several service ids at once files some under the wrong one.
    pub async fn made_from(
        &self,
        rows: &HashSet<u64>,
        (since, until): (Millis, Millis),
    ) -> Result<Vec<Derived>> {
        let (mut found, mut untraced, mut rows_read) = (Vec::new(), Vec::new(), HashSet::new());
        // Says whether any of these came from the rows, and whether all rows have been met.
        let mut look_at = async |atoms: &[Atom]| {
            let before = found.len();
            for (atom, Generation { input_refs, .. }) in atoms.iter().zip(self.generations(atoms).await?) {
                let is_recent = || atom.updated_at.as_deref().and_then(time::parse) >= Some(since);
                untraced.extend((input_refs.is_empty() && is_recent()).then(|| atom.derived(true)));
                let ours = input_refs
                    .iter()
                    .map(|row| digest::of_id(&row.record_id))
                    .filter(|row| rows.contains(row));
                if let ours @ 1.. = ours.map(|row| rows_read.insert(row)).count() {
                    let has_other_sources = ours < input_refs.len() || atom.version.as_u64() > Some(0);
                    found.push(atom.derived(has_other_sources));
                }
            }
            Ok::<_, Error>((found.len() > before, rows_read.len() == rows.len()))
        };
        // The Gateway's clock may be behind ours.
        for offset in (0..).step_by(LOOKUPS_A_STEP) {
            if !look_at(&self.page(Some((0, since - 1)), offset, LOOKUPS_A_STEP).await?.0).await?.0 {
                break;
            }
        }
        let mut later = Pager::new(*self, Some((since, until + LATEST_EXTRACTION_MS)));
        'all: while let Some(atoms) = later.next().await? {
            for atoms in atoms.chunks(LOOKUPS_A_STEP) {
                if look_at(atoms).await? == (false, true) {
                    break 'all;
                }
            }
        }
        if rows_read.len() < rows.len() {
            found.append(&mut untraced);
        }
        Ok(found)
    }

    pub async fn count(&self) -> Result<usize> {
        Ok(self.page(None, 0, 1).await?.1)
    }

    /// The best first, as the Gateway ranks them for an agent.
    pub async fn search(&self, words: &str, limit: usize) -> Result<Vec<Recalled>> {
        #[derive(Deserialize)]
        struct Reply {
            items: Vec<Atom>,
        }
        let body = Body { query: Some(words), limit: Some(limit), ..Body::of(self.scope) };
        let Reply { items } = self.client.call("/v3/atomic/search", &body).await?;
        Ok(items.into_iter().map(Recalled::from).collect())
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
