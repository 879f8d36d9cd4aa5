//! Starts an extraction for a session whose own messages are not sure to.
//!
//! The Gateway has no call for that, but it counts a session's user messages under any user id. So a nudge is a write
//! of enough of them to reach the threshold. They go under a user id of their own, are dated behind every cursor, look
//! like commands, which the model is never shown, and are deleted again. An extraction that finds nothing calls no
//! model.
//!
//! Two nudges empty any backlog, since the first one's extractions leave fewer than ten rows. A stalled session also
//! gets one before its batches. If the process and its checkpoint are then both lost, those rows tell the next import
//! that the session is still owed the other two.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::batching::Effect;
use super::history::{self, Nudging, Standing};
use super::rules::FULL_THRESHOLD;
use super::temporary::NUDGE_USER_ID as USER_ID;
use crate::checkpoint::{Entry, PlaceId};
use crate::conversation::Role;
use crate::scope::Scope;
use crate::stores::context::Context;
use crate::stores::model::{Batch, NewRow, Row};
use crate::stores::policy::{BatchQueue, PlannedBatch};
use crate::stores::rows::{Rows, delete_until_gone};
use crate::stores::store::Store;
use crate::time::Millis;
use crate::{ErrorCode, Result, Text, text};

/// A nudge's rows are dated 1, 2, 3 and so on up to this. The Gateway takes 0 for no time, and it reads rows of equal
/// time in one extraction, however many they are, after which it would not start another.
pub(super) const LAST_TIME: Millis = FULL_THRESHOLD as Millis;
const TEXT: &str = "/memferry is starting this session's extraction, and will delete this row";

pub(super) fn batch(scope: &Scope, session_id: &str) -> PlannedBatch {
    let row = |time| NewRow { role: Role::User, content: TEXT.into(), timestamp: time, recorded_at: time };
    let rows = (1..=LAST_TIME).map(row).collect();
    let batch = Batch { scope: scope_for(scope), session_id: session_id.to_owned(), rows };
    let effect = Effect { extractions: 1, needs_idle: true, ..Effect::default() };
    PlannedBatch { batch, delivery: None, note: Box::new(effect) }
}

/// Where the nudges for a scope's sessions go. The threshold is counted for each team and agent.
fn scope_for(scope: &Scope) -> Scope {
    Scope { user_id: USER_ID.into(), task_id: None, ..scope.clone() }
}

/// The nudges of one task.
#[derive(Default)]
pub(super) struct Nudges {
    pub sessions: HashSet<String>,
    /// The ids of their rows, which saves listing them.
    row_ids: HashMap<Scope, Vec<String>>,
    /// Each scope that gets closing nudges, with those of its sessions that the checkpoint has as stalled.
    closing: Vec<(Scope, Vec<(PlaceId, String)>)>,
}

impl Nudges {
    /// Call it before a session's nudge is sent.
    pub fn announce(&mut self, session_id: &str, context: &Context) {
        if self.sessions.is_empty() {
            context.monitor.warn(notice());
        }
        // Another task of this process may have tidied up since the last one.
        let unfinished = context.checkpoint.unfinished_work();
        if !context.options.dry_run && !unfinished.may_have_temporary_rows() {
            unfinished.set_temporary_rows(true);
        }
        self.sessions.insert(session_id.to_owned());
    }

    pub fn on_stored(&mut self, scope: &Scope, ids: &[String]) {
        self.row_ids.entry(scope.clone()).or_default().extend_from_slice(ids);
    }

    /// Two nudges for every session of the store that is owed them, whichever task stalled it.
    pub async fn closing_batches(&mut self, store: &dyn Store, context: &Context) -> Result<Vec<BatchQueue>> {
        let mut queues = Vec::new();
        for (scope, stalled) in scopes_to_check(store, context) {
            let mut ids: BTreeSet<_> = stalled.iter().map(|(_, id)| id.clone()).collect();
            let ours = self.row_ids.get(&scope).map_or(0, Vec::len);
            if ours == 0 || Rows::of_scope(store, &scope).count().await? != ours {
                ids.extend(rows_in(store, &scope).await?.into_iter().map(|row| row.session_id));
            }
            for id in &ids {
                self.announce(id, context);
                queues.push([batch(&scope, id), batch(&scope, id)].into());
            }
            if !ids.is_empty() {
                self.closing.push((scope, stalled));
            }
        }
        Ok(queues)
    }

    pub fn has_closing_batches(&self) -> bool {
        !self.closing.is_empty()
    }

    /// Deletes the rows, and records that nothing is owed any more.
    pub async fn close(&mut self, store: &dyn Store, context: &Context) -> Result<()> {
        for (scope, stalled) in std::mem::take(&mut self.closing) {
            store.delete(&scope, &self.row_ids.remove(&scope).unwrap_or_default()).await?;
            delete_all_in(store, &scope).await?;
            let done = |(place, id)| Entry::Session { place, id, change: history::nudged() };
            context.checkpoint.record(stalled.into_iter().map(done).collect()).await?;
        }
        context.checkpoint.unfinished_work().set_temporary_rows(false);
        Ok(())
    }
}

/// Removes the nudges that an interrupted import left, and starts no extraction.
pub(super) async fn withdraw(store: &dyn Store, context: &Context) -> Result<()> {
    for scope in scopes_to_check(store, context).keys() {
        delete_all_in(store, scope).await?;
    }
    context.checkpoint.unfinished_work().set_temporary_rows(false);
    Ok(())
}

/// Each scope to which nudges may have gone, with the sessions that are still owed theirs.
fn scopes_to_check(store: &dyn Store, context: &Context) -> BTreeMap<Scope, Vec<(PlaceId, String)>> {
    let (ledger, destination) = (context.checkpoint.ledger(), store.destination());
    let mut scopes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    if context.checkpoint.unfinished_work().may_have_temporary_rows() {
        scopes.extend(ledger.scopes_at(&destination).map(|scope| (scope_for(scope), Vec::new())));
    }
    for (place, id, log) in ledger.sessions_at(&destination) {
        let nudging = Standing::of(log).nudging;
        if let Some(scope) = ledger.scope(place).filter(|_| nudging != Nudging::Never) {
            let owed = (nudging == Nudging::Owed).then(|| (place, id.to_owned()));
            scopes.entry(scope_for(scope)).or_default().extend(owed);
        }
    }
    scopes
}

async fn rows_in(store: &dyn Store, scope: &Scope) -> Result<Vec<Row>> {
    let mut rows = match Rows::of_scope(store, scope).read(Some((1, LAST_TIME)), |row| row).await {
        // A key that may not read under this user id has written nothing under it either.
        Err(error) if error.code == ErrorCode::Auth => Vec::new(),
        rows => rows?,
    };
    rows.retain(|row| row.content == TEXT);
    Ok(rows)
}

async fn delete_all_in(store: &dyn Store, scope: &Scope) -> Result<()> {
    let find = async || Ok(rows_in(store, scope).await?.into_iter().map(|row| row.id).collect());
    delete_until_gone(store, scope, find).await.map(drop)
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
