//! Reads Memory Core's memories, layer by layer.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::carried::CarriedScan;
use super::profile::without_index;
use super::records::{Origin, lines, strategy_of};
use super::scenarios::{self, File};
use super::survey::Sources;
use crate::scope::Scope;
use crate::stores::memories::{LineSink, Listing, ReadRequest};
use crate::stores::memory_core::atoms::{Atom, Atoms};
use crate::stores::memory_core::conversations::MemoryCore;
use crate::stores::memory_core::generations;
use crate::stores::memory_core::pipeline::{is_temporary_session, original_session};
use crate::stores::model::Row;
use crate::stores::pager::Pager;
use crate::stores::rows::save_session;
use crate::{ErrorCode, Result, Text, digest, text, time};

/// The Gateway goes through all of a scope's rows for any request, so asking for each session would cost far more than
/// keeping the rows that are read anyway. Past this much, the sessions that begin later are asked for all the same.
const MOST_KEPT_BYTES: usize = 256 << 20;
const BYTES_A_ROW: usize = 256;

pub(super) struct Layers<'a> {
    store: &'a MemoryCore,
    sources: &'a Sources,
    request: &'a ReadRequest<'a>,
    sink: &'a mut dyn LineSink,
    listing: Listing,
    /// Until the generation log fails.
    finds_sessions: bool,
    /// The agents whose L2 and L3 have been read, and whether any had some.
    agents_read: BTreeSet<String>,
    found_shared: bool,
    /// Memories beside imported ones, of which the log does not say where they came from.
    untraced: u64,
}

/// The imported memories of one scope.
#[derive(Default)]
struct Imported {
    /// Hashes of their texts, and of the ids of the sessions that carry them.
    texts: HashSet<u64>,
    sessions: HashSet<u64>,
}

/// The real conversation of one scope.
#[derive(Default)]
struct Conversations {
    kept: BTreeMap<String, Vec<Row>>,
    bytes: usize,
    not_kept: BTreeSet<String>,
}

impl Conversations {
    fn add(&mut self, row: Row) {
        if self.bytes > MOST_KEPT_BYTES && !self.kept.contains_key(&row.session_id) {
            self.not_kept.insert(row.session_id);
        } else {
            self.bytes += row.content.len() + BYTES_A_ROW;
            self.kept.entry(row.session_id.clone()).or_default().push(row);
        }
    }
}

impl<'a> Layers<'a> {
    pub fn new(
        store: &'a MemoryCore,
        sources: &'a Sources,
        request: &'a ReadRequest<'a>,
        sink: &'a mut dyn LineSink,
    ) -> Self {
        let (listing, agents_read) = Default::default();
        Self {
            store,
            sources,
            request,
            sink,
            listing,
            finds_sessions: true,
            agents_read,
            found_shared: false,
            untraced: 0,
        }
    }

    pub fn finish(mut self) -> Listing {
        self.listing.notes.extend(self.found_shared.then(|| {
            text!(
                "The scenario files (L2) and the profile (L3) are included, since this covers all of their agent's known users. They have no actor_id, and may speak of users that memferry does not know.",
                "场景文件（L2）和画像（L3）已包含在内，因为本次涵盖了该智能体的所有已知用户。它们没有 actor_id，内容也可能涉及 memferry 不知道的用户。"
            )
        }));
        if let untraced @ 1.. = self.untraced {
            self.listing.warnings.push(text!(
                "The Gateway's log does not say where {untraced} memories came from, so they are included, though some may be its rewording of imported ones.",
                "网关的日志中查不到 {untraced} 条记忆的来源，因此一并包含在内；其中有些可能只是对已导入记忆的改写。"
            ));
        }
        self.listing
    }

    pub async fn read(&mut self, scope: &Scope) -> Result<()> {
        let (imported, has_rows) = self.read_l0(scope).await?;
        if !(self.read_l1(scope, &imported).await? || has_rows) {
            self.listing.empty.insert(scope.clone());
        }
        if !self.agents_read.insert(scope.agent_id.clone()) {
            return Ok(());
        }
        if self.request.partly_read_agents.contains(&&*scope.agent_id) {
            add_once(
                &mut self.listing.notes,
                text!(
                    "The scenario files (L2) and the profile (L3) are left out, since they also speak of users that this does not cover.",
                    "场景文件（L2）和画像（L3）还涉及本次未涵盖的用户，因此未包含在内。"
                ),
            );
            return Ok(());
        }
        match self.read_l2_and_l3(scope).await {
            // The address has just served L1, so it is the route that is missing.
            Err(error) if error.code == ErrorCode::WrongAddress => {
                add_once(
                    &mut self.listing.warnings,
                    text!(
                        "This Gateway does not serve L2 scenario files or the L3 profile, so the summaries are not all there.",
                        "这个 Gateway 不提供 L2 场景文件或 L3 画像，因此摘要并不完整。"
                    ),
                );
                Ok(())
            }
            other => other,
        }
    }

    /// Also says whether the scope has any rows.
    async fn read_l0(&mut self, scope: &Scope) -> Result<(Imported, bool)> {
        let mut scan = CarriedScan::new(self.store, scope);
        let (mut imported, mut conversations, mut has_rows) =
            (Imported::default(), Conversations::default(), false);
        while let Some(found) = self.request.monitor.unless_cancelled(scan.next()).await? {
            has_rows |= !found.is_empty() || !scan.other_rows.is_empty();
            let rows = scan.other_rows.drain(..).filter(|row| !is_temporary_session(&row.session_id));
            rows.filter(|_| self.request.with_conversations).for_each(|row| conversations.add(row));
            let records = found.iter().flat_map(|memory| {
                imported.texts.insert(digest::of_id(memory.content.trim()));
                imported.sessions.insert(digest::of_id(&memory.session_id));
                let created_at = time::format(memory.created_at);
                let origin = Origin {
                    layer: "l0",
                    user_id: Some(&scope.user_id),
                    task_id: memory.task_id.as_deref(),
                    created_at: Some(&created_at),
                    updated_at: memory.is_updated.then_some(&created_at),
                    ..Origin::default()
                };
                lines(&memory.content, &memory.strategy_type, scope, origin)
            });
            self.sink.take(records.collect()).await?;
        }
        for rows in conversations.kept.into_values() {
            save_session(rows, scope, self.sink).await?;
        }
        self.listing.sessions.get_or_insert_default().push(conversations.not_kept);
        Ok((imported, has_rows))
    }

    /// Leaves out what was distilled from an imported memory, since its row is the exact copy. Says whether the scope
    /// has any memories.
    async fn read_l1(&mut self, scope: &Scope, imported: &Imported) -> Result<bool> {
        let mut pages = Pager::new(Atoms { client: &self.store.client, scope }, None);
        let mut has_memories = false;
        while let Some(memories) = self.request.monitor.unless_cancelled(pages.next()).await? {
            has_memories |= !memories.is_empty();
            let sessions = self.sessions_of(&memories).await?;
            let mut records = Vec::new();
            for (memory, session_id) in memories.iter().zip(&sessions) {
                let session_id = given(session_id).map(original_session);
                let is_from_import = match session_id {
                    Some(id) => imported.sessions.contains(&digest::of_id(id)),
                    None => imported.texts.contains(&digest::of_id(memory.content.trim())),
                };
                if is_from_import {
                    continue;
                }
                self.untraced += u64::from(session_id.is_none() && !imported.texts.is_empty());
                let origin = Origin {
                    layer: "l1",
                    kind: Some(&memory.kind),
                    id: Some(&memory.id),
                    path: None,
                    background: given(&memory.background),
                    user_id: Some(&scope.user_id),
                    task_id: given(&memory.task_id),
                    session_id,
                    created_at: given(&memory.created_at),
                    updated_at: given(&memory.updated_at),
                };
                records.extend(lines(&memory.content, strategy_of(&memory.kind), scope, origin));
            }
            self.sink.take(records).await?;
        }
        Ok(has_memories)
    }

    /// A backup without session ids is better than none, unless it is sessions that were asked for.
    async fn sessions_of(&mut self, memories: &[Atom]) -> Result<Vec<Option<String>>> {
        let mut sessions: Vec<_> =
            memories.iter().map(|memory| self.sources.session_of(&memory.id)).collect();
        if !self.finds_sessions {
            return Ok(sessions);
        }
        let unknown: Vec<_> = (0..memories.len()).filter(|at| sessions[*at].is_none()).collect();
        let asking =
            generations::of_memories(&self.store.client, unknown.iter().map(|at| &*memories[*at].id));
        match self.request.monitor.unless_cancelled(asking).await {
            Err(error) if error.code == ErrorCode::Service && !self.request.needs_session_ids => {
                self.finds_sessions = false;
                self.listing.warnings.push(text!(
                    "Memory Core's generation log failed, so some memories have no session_id.",
                    "Memory Core 的生成日志不可用，因此部分记忆没有 session_id。"
                ));
            }
            result => {
                for (at, found) in unknown.iter().zip(result?) {
                    sessions[*at] = found.and_then(|found| found.session_id);
                }
            }
        }
        Ok(sessions)
    }

    async fn read_l2_and_l3(&mut self, scope: &Scope) -> Result<()> {
        let (client, monitor) = (&self.store.client, self.request.monitor);
        for listed in monitor.unless_cancelled(scenarios::list(client, scope)).await? {
            let file = monitor.unless_cancelled(scenarios::read(client, scope, listed)).await?;
            self.feed_shared("l2", &file, scope).await?;
        }
        let mut profile: File = monitor.unless_cancelled(client.call("/v3/core/read", scope)).await?;
        profile.content = profile.content.map(|text| without_index(&text).to_owned());
        self.feed_shared("l3", &profile, scope).await
    }

    /// They get no `actor_id`, since they are drawn from all the agent's users.
    async fn feed_shared(&mut self, layer: &str, file: &File, scope: &Scope) -> Result<()> {
        let Some(content) = given(&file.content) else { return Ok(()) };
        let path = given(&file.path);
        self.found_shared = true;
        let (created_at, updated_at) = (given(&file.created_at), given(&file.updated_at));
        let origin = Origin { layer, path, created_at, updated_at, ..Origin::default() };
        self.sink.take(lines(content, "summary", scope, origin)).await
    }
}

fn given(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|value| !value.is_empty())
}

fn add_once(notes: &mut Vec<Text>, note: Text) {
    if !notes.contains(&note) {
        notes.push(note);
    }
}
