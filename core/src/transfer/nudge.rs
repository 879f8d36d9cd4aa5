//! Starts the pipeline for a session whose own messages are not sure to.
//!
//! The Gateway has no call for that, but it counts a session's user messages under any user id. So a nudge is an `add`
//! of enough of them to reach the threshold. They go under a user id of their own, are dated behind every cursor, read
//! as commands, which the model is never shown, and are deleted again. A run that finds nothing calls no model.
//!
//! Two nudges empty any backlog: the first one's runs leave fewer than ten rows. A stalled session also gets one before
//! its batches, so that the store itself tells what is owed if the process and its checkpoint are both lost.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::pace::Layers;
use super::step::Step;
use super::write::Lane;
use super::{Run, Transfer};
use crate::conversation::Role;
use crate::store::{Batch, FULL_THRESHOLD, NewRow, Query, Row, Scope};
use crate::task::{Change, Entry, Nudging, PlaceId};
use crate::time::Millis;
use crate::{ErrorCode, Result, Text, text};

pub(super) const ROWS: usize = FULL_THRESHOLD;
/// A nudge's rows are dated from 1, since the Gateway takes 0 for no time, up to this. No two share a time, since a run
/// stretches over such rows and then starts no other.
pub(super) const LAST_TIME: Millis = ROWS as Millis;
const USER_ID: &str = "memferry-nudge";
const TEXT: &str = "/memferry is starting this session's extraction, and will delete this row";

/// Where the nudges for a scope's sessions go. The threshold is counted for each team and agent.
fn scope_for(scope: &Scope) -> Scope {
    Scope { user_id: USER_ID.into(), task_id: None, ..scope.clone() }
}

pub(super) fn step(scope: &Scope, session_id: &str) -> Step {
    let row = |time| NewRow { role: Role::User, content: TEXT.into(), timestamp: time, recorded_at: time };
    let rows = (1..=LAST_TIME).map(row).collect();
    let batch = Batch { scope: scope_for(scope), session_id: session_id.to_owned(), rows };
    Step { batch, runs: 1, continues: true, sets_timer: false, delivery: None }
}

fn notice() -> Text {
    text!(
        "Memory Core would not extract all of some sessions by itself, so memferry starts it with temporary rows under the user id {USER_ID}. They never reach the model, and are deleted before the import ends.",
        "有些会话 Memory Core 不会自行提取完整，因此 memferry 会在用户 ID {USER_ID} 下写入临时记录来触发提取。这些记录不会交给模型，并会在导入结束前删除。"
    )
}

pub(super) fn refusal(session_id: &str, Text { en, zh }: Text) -> Text {
    let session = session_id.escape_debug();
    text!(
        "Session {session}: its last messages may never be extracted, since a write under the user id {USER_ID} was refused. {en}",
        "会话 {session}：最后几条消息可能不会被提取，因为用户 ID {USER_ID} 下的写入被拒绝。{zh}"
    )
}

impl Run<'_> {
    /// Nudges every session of the store that is owed it, whichever run stalled it.
    pub(super) async fn nudge_stalled(&mut self) -> Result<()> {
        let transfer = self.transfer;
        let _sole_writer = transfer.sole_writer().await?;
        self.stall_timers_that_may_meet().await?;
        for (scope, recorded) in transfer.nudge_scopes() {
            let are_all_ours = match self.nudge_rows_in(&scope).len() {
                0 => false,
                ours => transfer.count(&scope).await? == ours,
            };
            let left_behind = if are_all_ours { Vec::new() } else { transfer.nudges_in(&scope).await? };
            let left_behind = left_behind.into_iter().map(|row| row.session_id);
            let ids = left_behind
                .chain(recorded.iter().map(|(_, id)| id.clone()))
                .sorted()
                .dedup()
                .collect::<Vec<_>>();
            if ids.is_empty() {
                continue;
            }
            ids.iter().for_each(|id| self.note_nudged(id));
            let twice = |id: &String| Lane::new([step(&scope, id), step(&scope, id)].into());
            self.write(ids.iter().map(twice).collect()).await?;
            if self.pacer.enabled {
                // While they are there, they make the session long enough for a run that lost its cursor to go on.
                self.pacer.drain(transfer, Layers::First).await?;
            }
            transfer.store.delete(&scope, &self.nudge_rows_in(&scope)).await?;
            transfer.delete_nudges(&scope).await?;
            let done = |(place, id)| Entry::Session { place, id, change: Change::Nudged };
            transfer.checkpoint.record(recorded.into_iter().map(done).collect()).await?;
        }
        transfer.checkpoint.set_may_have_nudges(false);
        Ok(())
    }

    fn nudge_rows_in(&self, scope: &Scope) -> Vec<String> {
        self.nudge_rows.iter().filter(|(at, _)| at == scope).flat_map(|(_, ids)| ids.clone()).collect()
    }

    pub(super) fn note_nudged(&mut self, session_id: &str) {
        if self.nudged.is_empty() {
            self.transfer.monitor.warn(notice());
        }
        if !self.transfer.options.dry_run {
            self.transfer.checkpoint.set_may_have_nudges(true);
        }
        self.nudged.insert(session_id.into());
        self.report.sessions_nudged = self.nudged.len() as u64;
    }
}

impl Transfer {
    /// Removes the nudges that an interrupted import left, and starts no extraction.
    pub(super) async fn withdraw_nudges(&self) -> Result<()> {
        for scope in self.nudge_scopes().keys() {
            self.delete_nudges(scope).await?;
        }
        self.checkpoint.set_may_have_nudges(false);
        Ok(())
    }

    /// Each scope to which nudges may have gone, with the sessions that are still owed theirs.
    fn nudge_scopes(&self) -> BTreeMap<Scope, Vec<(PlaceId, String)>> {
        let (ledger, destination) = (self.checkpoint.ledger(), self.store.destination());
        let mut scopes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        if self.checkpoint.may_have_nudges() {
            scopes.extend(ledger.scopes_at(&destination).map(|scope| (scope_for(scope), Vec::new())));
        }
        for (place, id, log) in ledger.sessions_at(&destination) {
            if let Some(scope) = ledger.scope(place).filter(|_| log.nudging != Nudging::Never) {
                let owed = (log.nudging == Nudging::Owed).then(|| (place, id.to_owned()));
                scopes.entry(scope_for(scope)).or_default().extend(owed);
            }
        }
        scopes
    }

    async fn nudges_in(&self, scope: &Scope) -> Result<Vec<Row>> {
        let query = Query { window: Some((1, LAST_TIME)), ..Query::default() };
        let mut rows = match self.read_surely(scope, &query, |row| row).await {
            // A key that may not read under this user id has written nothing under it either.
            Err(error) if error.code == ErrorCode::Auth => Vec::new(),
            rows => rows?,
        };
        rows.retain(|row| row.content == TEXT);
        Ok(rows)
    }

    async fn delete_nudges(&self, scope: &Scope) -> Result<()> {
        let find = async || Ok(self.nudges_in(scope).await?.into_iter().map(|row| row.id).collect());
        self.delete_until_gone(scope, find).await.map(drop)
    }
}
