//! Reads Memory Core's memories, layer by layer.

use std::collections::BTreeSet;

use foldhash::HashSet;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::Pass;
use super::carried::CarriedScan;
use super::rows::{L1, atoms};
use super::written::{Origin, lines, strategy_of};
use crate::memory::Site;
use crate::memory::carrier::Carrier;
use crate::store::{MemoryCore, Scope};
use crate::{ErrorCode, Result, digest, text};

const LOOKUPS_AT_ONCE: usize = 8;

pub(super) struct Layers<'a> {
    site: &'a Site,
    client: &'a MemoryCore,
    /// Until the generation log fails.
    finds_sessions: bool,
    /// The hashes of the L2 and L3 texts read so far, since all users of an agent may see the same ones.
    shared: HashSet<u64>,
}

#[derive(Deserialize)]
struct Scenarios {
    entries: Vec<File>,
}

#[derive(Deserialize)]
struct File {
    path: Option<String>,
    content: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
}

#[derive(Serialize)]
struct FileRequest<'a> {
    #[serde(flatten)]
    scope: &'a Scope,
    path: &'a str,
}

impl<'a> Layers<'a> {
    pub fn new(site: &'a Site, client: &'a MemoryCore) -> Self {
        Self { site, client, finds_sessions: true, shared: HashSet::default() }
    }

    pub fn found_shared(&self) -> bool {
        !self.shared.is_empty()
    }

    /// Returns the scope's sessions of real conversation, which it comes across on the way.
    pub async fn read(&mut self, scope: &Scope, pass: &mut Pass<'_>) -> Result<BTreeSet<String>> {
        let mut scan = CarriedScan::new(self.site, scope);
        let mut carried_texts = HashSet::default();
        while let Some(found) = pass.monitor.unless_cancelled(scan.next()).await? {
            let records = found.iter().flat_map(|memory| {
                carried_texts.insert(digest::of_id(memory.content.trim()));
                let origin = Origin {
                    layer: "l0",
                    user_id: Some(&scope.user_id),
                    created_at: Some(&memory.created_at),
                    ..Origin::default()
                };
                lines(&memory.content, &memory.strategy_type, scope, origin)
            });
            pass.feed_made(records.collect()).await?;
        }
        self.read_l1(scope, &carried_texts, pass).await?;
        match self.read_l2_and_l3(scope, pass).await {
            // The address has just served L1, so it is the route that is missing.
            Err(error) if error.code == ErrorCode::WrongAddress => {
                let note = text!(
                    "This Gateway does not serve L2 scenario files or the L3 profile, so the summaries are not all there.",
                    "这个 Gateway 不提供 L2 场景文件或 L3 画像，因此摘要并不完整。"
                );
                if !pass.coverage.notes.contains(&note) {
                    pass.coverage.notes.push(note);
                }
            }
            other => other?,
        }
        Ok(scan.other_sessions)
    }

    async fn read_l1(
        &mut self,
        scope: &Scope,
        carried_texts: &HashSet<u64>,
        pass: &mut Pass<'_>,
    ) -> Result<()> {
        let mut pages = atoms(self.client, scope);
        while let Some(memories) = pass.monitor.unless_cancelled(pages.next()).await? {
            let sessions = self.sessions_of(&memories, pass).await?;
            let mut records = Vec::new();
            for (memory, session_id) in memories.iter().zip(&sessions) {
                let is_from_import = session_id.as_deref().is_none_or(|id| Carrier::parse(id).is_some());
                if is_from_import && carried_texts.contains(&digest::of_id(memory.content.trim())) {
                    continue;
                }
                let origin = Origin {
                    layer: "l1",
                    kind: Some(&memory.kind),
                    id: Some(&memory.id),
                    path: None,
                    background: given(&memory.background),
                    user_id: Some(&scope.user_id),
                    task_id: given(&memory.task_id),
                    session_id: given(session_id),
                    created_at: given(&memory.created_at),
                    updated_at: given(&memory.updated_at),
                };
                records.extend(lines(&memory.content, strategy_of(&memory.kind), scope, origin));
            }
            pass.feed_made(records).await?;
        }
        Ok(())
    }

    /// A backup without session ids is better than none, unless it is sessions that were asked for.
    async fn sessions_of(&mut self, memories: &[L1], pass: &mut Pass<'_>) -> Result<Vec<Option<String>>> {
        if self.finds_sessions {
            let lookups = stream::iter(memories).map(|memory| self.client.generation_of(&memory.id));
            let sessions = lookups.buffered(LOOKUPS_AT_ONCE).map_ok(|run| run.and_then(|run| run.session_id));
            match pass.monitor.unless_cancelled(sessions.try_collect()).await {
                Err(error) if error.code == ErrorCode::Service && pass.matcher.0.session_ids.is_empty() => {
                    self.finds_sessions = false;
                    pass.coverage.notes.push(text!(
                        "Memory Core's generation log failed, so some memories have no session_id.",
                        "Memory Core 的生成日志不可用，因此部分记忆没有 session_id。"
                    ));
                }
                result => return result,
            }
        }
        Ok(vec![None; memories.len()])
    }

    async fn read_l2_and_l3(&mut self, scope: &Scope, pass: &mut Pass<'_>) -> Result<()> {
        let (client, monitor) = (self.client, pass.monitor);
        let listing: Scenarios = monitor.unless_cancelled(client.call("/v3/scenario/ls", scope)).await?;
        for entry in listing.entries {
            let Some(path) = entry.path.as_deref().filter(|path| !path.ends_with('/')) else { continue };
            let request = FileRequest { scope, path };
            let file: File = monitor.unless_cancelled(client.call("/v3/scenario/read", &request)).await?;
            self.feed_shared("l2", &File { content: file.content, ..entry }, scope, pass).await?;
        }
        let profile = monitor.unless_cancelled(client.call("/v3/core/read", scope)).await?;
        self.feed_shared("l3", &profile, scope, pass).await
    }

    /// They get no `actor_id`, since they are drawn from all the agent's users.
    async fn feed_shared(
        &mut self,
        layer: &str,
        file: &File,
        scope: &Scope,
        pass: &mut Pass<'_>,
    ) -> Result<()> {
        let Some(content) = &file.content else { return Ok(()) };
        let path = given(&file.path);
        if !self.shared.insert(digest::of_id(&format!("{:?}", (&scope.agent_id, layer, path, content)))) {
            return Ok(());
        }
        let (created_at, updated_at) = (given(&file.created_at), given(&file.updated_at));
        let origin = Origin { layer, path, created_at, updated_at, ..Origin::default() };
        pass.feed_made(lines(content, "summary", scope, origin)).await
    }
}

fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|value| !value.is_empty())
}
