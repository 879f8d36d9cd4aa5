//! The Gateway's generation log, which has an entry for each extraction that found something to keep.
//!
//! One that failed, or found nothing, leaves no entry. So the log can prove a success, and never a failure.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;

use super::client::{Client, unless_absent};
use crate::Result;
use crate::scope::Scope;
use crate::time::{self, Millis};

const LIST: &str = "/v3/memory-generation-log/list";
const GET: &str = "/v3/memory-generation-log/get";
const LOOKUPS_AT_ONCE: usize = 8;
/// The Gateway lists no longer a time at once.
const LONGEST_WINDOW_MS: Millis = 90 * 24 * 60 * 60 * 1000;

/// One extraction.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Generation {
    pub team_id: Option<String>,
    pub agent_id: Option<String>,
    pub user_id: Option<String>,
    pub task_id: Option<String>,
    pub session_id: Option<String>,
    /// The rows that it read.
    pub input_refs: Vec<Reference>,
    /// The memories that it wrote.
    pub output_refs: Vec<Reference>,
    /// By the Gateway's clock.
    pub finished_at_ms: Millis,
    /// How long the model took.
    pub latency_ms: u64,
}

#[derive(Deserialize)]
pub(super) struct Reference {
    pub record_id: String,
}

impl Generation {
    pub fn scope(&self) -> Scope {
        let id = |id: &Option<String>| id.clone().unwrap_or_default();
        let (team_id, agent_id, user_id) = (id(&self.team_id), id(&self.agent_id), id(&self.user_id));
        Scope { team_id, agent_id, user_id, task_id: self.task_id.clone() }.normalized()
    }
}

#[derive(Deserialize)]
struct Listed {
    items: Vec<Item>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    log_id: String,
    finished_at_ms: Millis,
}

/// Which entries of a window to give, of those that have not been given yet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    All,
    /// Stops at the first page that has a known one. It can miss an entry that was filed late.
    Newest,
}

/// The log of one service id. It gives each entry once.
pub(super) struct GenerationLog {
    client: Client,
    given: HashSet<String>,
}

impl GenerationLog {
    pub fn new(client: Client) -> Self {
        Self { client, given: HashSet::new() }
    }

    /// When the newest extraction of the last week ended, by the Gateway's clock.
    pub async fn newest(&self) -> Result<Option<Millis>> {
        let page: Listed = self.client.get(LIST, &[("layer", "l1"), ("limit", "1")]).await?;
        Ok(page.items.first().map(|item| item.finished_at_ms))
    }

    /// Shows `visit` the extractions that ended within the window, newest first. Each takes a request.
    pub async fn read(
        &mut self,
        (from, to): (Millis, Millis),
        depth: Depth,
        mut visit: impl FnMut(Generation),
    ) -> Result<()> {
        let mut end = to;
        while end >= from {
            let start = from.max(end - LONGEST_WINDOW_MS);
            self.read_window(&time::format(start), &time::format(end), depth, &mut visit).await?;
            end = start - 1;
        }
        Ok(())
    }

    async fn read_window(
        &mut self,
        start: &str,
        end: &str,
        depth: Depth,
        visit: &mut impl FnMut(Generation),
    ) -> Result<()> {
        let mut cursors: Vec<String> = Vec::new();
        loop {
            let mut query = vec![("layer", "l1"), ("limit", "100"), ("start_time", start), ("end_time", end)];
            query.extend(cursors.last().map(|cursor| ("cursor", cursor.as_str())));
            let Listed { items, next_cursor } = self.client.get(LIST, &query).await?;
            let (known, new): (Vec<_>, Vec<_>) =
                items.into_iter().map(|item| item.log_id).partition(|id| self.given.contains(id));
            let keys = new.iter().map(|id| vec![("log_id", id.as_str())]);
            look_up(&self.client, keys).await?.into_iter().flatten().for_each(&mut *visit);
            self.given.extend(new);
            match next_cursor.filter(|next| !cursors.contains(next)) {
                Some(next) if depth == Depth::All || known.is_empty() => cursors.push(next),
                _ => return Ok(()),
            }
        }
    }
}

/// For each memory, the extraction that last wrote it, if the log has that.
pub(super) async fn of_memories<'a>(
    client: &Client,
    ids: impl Iterator<Item = &'a str>,
) -> Result<Vec<Option<Generation>>> {
    look_up(client, ids.map(|id| vec![("layer", "l1"), ("memory_id", id)])).await
}

async fn look_up<'a>(
    client: &Client,
    keys: impl Iterator<Item = Vec<(&'a str, &'a str)>>,
) -> Result<Vec<Option<Generation>>> {
    let get = async |key: Vec<_>| unless_absent(client.get(GET, &key).await);
    stream::iter(keys).map(get).buffered(LOOKUPS_AT_ONCE).try_collect().await
}
