//! Reads Memory Core's memories, layer by layer.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::carried::CarriedScan;
use super::carrier::Carrier;
use super::records::{Origin, lines, strategy_of};
use crate::scope::Scope;
use crate::stores::memories::{LineSink, ReadRequest};
use crate::stores::memory_core::atoms::{Atom, Atoms};
use crate::stores::memory_core::conversations::MemoryCore;
use crate::stores::pager::Pager;
use crate::{ErrorCode, Result, Text, digest, text, time};

pub(super) struct Layers<'a> {
    store: &'a MemoryCore,
    request: &'a ReadRequest<'a>,
    sink: &'a mut dyn LineSink,
    pub notes: Vec<Text>,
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
    pub fn new(store: &'a MemoryCore, request: &'a ReadRequest<'a>, sink: &'a mut dyn LineSink) -> Self {
        Self { store, request, sink, notes: Vec::new(), finds_sessions: true, shared: HashSet::default() }
    }

    pub fn found_shared(&self) -> bool {
        !self.shared.is_empty()
    }

    /// Returns the scope's sessions of real conversation, which it comes across on the way.
    pub async fn read(&mut self, scope: &Scope) -> Result<BTreeSet<String>> {
        let mut scan = CarriedScan::new(self.store, scope);
        let mut carried_texts = HashSet::default();
        while let Some(found) = self.request.monitor.unless_cancelled(scan.next()).await? {
            let records = found.iter().flat_map(|memory| {
                carried_texts.insert(digest::of_id(memory.content.trim()));
                let created_at = time::format(memory.recorded_at);
                let origin = Origin {
                    layer: "l0",
                    user_id: Some(&scope.user_id),
                    created_at: Some(&created_at),
                    ..Origin::default()
                };
                lines(&memory.content, &memory.strategy_type, scope, origin)
            });
            self.sink.take(records.collect()).await?;
        }
        self.read_l1(scope, &carried_texts).await?;
        if self.request.partly_read_agents.contains(&&*scope.agent_id) {
            self.note(text!(
                "The scenario files (L2) and the profile (L3) are left out, since they also speak of users that this does not cover.",
                "场景文件（L2）和画像（L3）还涉及本次未涵盖的用户，因此未包含在内。"
            ));
            return Ok(scan.other_sessions);
        }
        match self.read_l2_and_l3(scope).await {
            // The address has just served L1, so it is the route that is missing.
            Err(error) if error.code == ErrorCode::WrongAddress => {
                self.note(text!(
                    "This Gateway does not serve L2 scenario files or the L3 profile, so the summaries are not all there.",
                    "这个 Gateway 不提供 L2 场景文件或 L3 画像，因此摘要并不完整。"
                ));
            }
            other => other?,
        }
        Ok(scan.other_sessions)
    }

    fn note(&mut self, note: Text) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    async fn read_l1(&mut self, scope: &Scope, carried_texts: &HashSet<u64>) -> Result<()> {
        let list = Atoms { client: &self.store.client, scope };
        let mut pages = Pager::new(list, None);
        while let Some(memories) = self.request.monitor.unless_cancelled(pages.next()).await? {
            let sessions = self.sessions_of(list, &memories).await?;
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
            self.sink.take(records).await?;
        }
        Ok(())
    }

    /// A backup without session ids is better than none, unless it is sessions that were asked for.
    async fn sessions_of(&mut self, list: Atoms<'_>, memories: &[Atom]) -> Result<Vec<Option<String>>> {
        if self.finds_sessions {
            match self.request.monitor.unless_cancelled(list.generations(memories)).await {
                Err(error) if error.code == ErrorCode::Service && !self.request.needs_session_ids => {
                    self.finds_sessions = false;
                    self.notes.push(text!(
                        "Memory Core's generation log failed, so some memories have no session_id.",
                        "Memory Core 的生成日志不可用，因此部分记忆没有 session_id。"
                    ));
                }
                result => return Ok(result?.into_iter().map(|found| found.session_id).collect()),
            }
        }
        Ok(vec![None; memories.len()])
    }

    async fn read_l2_and_l3(&mut self, scope: &Scope) -> Result<()> {
        let (client, monitor) = (&self.store.client, self.request.monitor);
        let listing: Scenarios = monitor.unless_cancelled(client.call("/v3/scenario/ls", scope)).await?;
        for entry in listing.entries {
            let Some(path) = entry.path.as_deref().filter(|path| !path.ends_with('/')) else { continue };
            let request = FileRequest { scope, path };
            let file: File = monitor.unless_cancelled(client.call("/v3/scenario/read", &request)).await?;
            self.feed_shared("l2", &File { content: file.content, ..entry }, scope).await?;
        }
        let profile = monitor.unless_cancelled(client.call("/v3/core/read", scope)).await?;
        self.feed_shared("l3", &profile, scope).await
    }

    /// They get no `actor_id`, since they are drawn from all the agent's users.
    async fn feed_shared(&mut self, layer: &str, file: &File, scope: &Scope) -> Result<()> {
        let Some(content) = &file.content else { return Ok(()) };
        let path = given(&file.path);
        if !self.shared.insert(digest::of_id(&format!("{:?}", (&scope.agent_id, layer, path, content)))) {
            return Ok(());
        }
        let (created_at, updated_at) = (given(&file.created_at), given(&file.updated_at));
        let origin = Origin { layer, path, created_at, updated_at, ..Origin::default() };
        self.sink.take(lines(content, "summary", scope, origin)).await
    }
}

fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|value| !value.is_empty())
}
