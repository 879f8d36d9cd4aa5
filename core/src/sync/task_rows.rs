//! Finds the rows that a task wrote, or a chosen part of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde::Deserialize;

use super::engine::Engine;
use super::naming;
use super::packs;
use super::rows::{RowsBySession, StoredRow, recognise};
use crate::checkpoint::{PlaceId, Task};
use crate::stores::{Row, Rows, Scope};
use crate::{Result, error};

/// The whole scope is read while it holds no more than this for each session that is wanted.
const ROWS_WORTH_A_REQUEST: usize = 50;

/// Which of a task's rows to take back. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct UndoSelection {
    /// As the store has them.
    pub user_ids: Option<Vec<String>>,
    /// With or without their suffixes.
    pub session_ids: Option<Vec<String>>,
    pub team_id: Option<String>,
    pub agent_id: Option<String>,
    /// The store's task, not ours.
    pub task_id: Option<String>,
}

impl UndoSelection {
    fn takes(&self, scope: &Scope) -> bool {
        let allows = |wanted: &Option<String>, id| wanted.as_ref().is_none_or(|wanted| wanted == id);
        self.user_ids.as_ref().is_none_or(|users| users.contains(&scope.user_id))
            && allows(&self.team_id, &scope.team_id)
            && allows(&self.agent_id, &scope.agent_id)
            && (self.task_id.is_none() || self.task_id == scope.task_id)
    }
}

/// Fails on an id that matches nothing, and says whether any of the task's scopes is left out.
pub(super) fn check_scopes(engine: &Engine, task: &Task, chosen: &UndoSelection) -> Result<bool> {
    let (ledger, own) = (engine.context.checkpoint.ledger(), task.scope.normalized());
    let mut scopes: HashSet<_> =
        ledger.sessions_of(&task.id).filter_map(|(place, _)| ledger.scope(place)).collect();
    if scopes.is_empty() {
        scopes.insert(&own);
    }
    let (taken, left): (Vec<_>, Vec<_>) = scopes.into_iter().partition(|scope| chosen.takes(scope));
    let stranger =
        chosen.user_ids.iter().flatten().find(|user| taken.iter().all(|scope| scope.user_id != **user));
    let id = &task.id;
    match stranger.map(|user| user.escape_debug()) {
        Some(user) => Err(error!(
            Usage,
            "Task {id} wrote nothing for user {user} under the ids given; check them, or name the task that did.",
            "任务 {id} 没有在指定的 ID 下为用户 {user} 写入任何内容；请检查这些 ID，或指明写入它的任务。"
        )),
        None if taken.is_empty() => Err(error!(
            Usage,
            "Task {id} wrote nothing under the team, agent or Memory Core task_id given; check it, or name the task that did.",
            "任务 {id} 没有在指定的团队、智能体或 Memory Core task_id 下写入任何内容；请检查该 ID，或指明写入它的任务。"
        )),
        None => Ok(!left.is_empty()),
    }
}

pub(super) fn sessions_to_undo(
    engine: &Engine,
    task: &Task,
    chosen: &UndoSelection,
) -> Result<BTreeMap<PlaceId, Vec<String>>> {
    let mut found: Option<HashMap<&str, bool>> =
        chosen.session_ids.as_ref().map(|ids| ids.iter().map(|id| (&**id, false)).collect());
    let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let ledger = engine.context.checkpoint.ledger();
    for (place, id) in ledger.sessions_of(&task.id) {
        if ledger.scope(place).is_some_and(|scope| !chosen.takes(scope)) {
            continue;
        }
        let mut is_chosen = |id: &str| {
            found.as_mut().is_none_or(|found| {
                let names = [id, naming::stem(id)].into_iter();
                names.filter_map(|name| found.get_mut(name).map(|was| *was = true)).count() > 0
            })
        };
        // A pack is listed as its parts, and then as itself for any rows that are in none.
        let is_all_chosen = is_chosen(id);
        let parts = ledger.session(place, id).into_iter().flat_map(|log| &log.parts).map(|part| &*part.id);
        let parts = parts.unique().filter(|part| is_chosen(part) || is_all_chosen);
        for id in parts.chain(is_all_chosen.then_some(id)) {
            places.entry(place).or_default().push(id.to_owned());
        }
    }
    let unknown = found.into_iter().flatten().find(|(_, was_found)| !was_found);
    let Some((session, task)) = unknown.map(|(id, _)| (id.escape_debug(), &task.id)) else {
        return Ok(places);
    };
    Err(error!(
        NotFound,
        "Task {task} wrote nothing to session {session}; leave the session out to see those that it did write to.",
        "任务 {task} 没有写入会话 {session}；不指定会话即可查看它写入过的会话。"
    ))
}

/// For each session or part, the task's rows and the number of other rows.
pub(super) async fn rows_of(
    engine: &Engine,
    task_id: &str,
    place: PlaceId,
    ids: &[String],
) -> Result<Vec<(Vec<StoredRow>, usize)>> {
    rows_seen_by(engine, task_id, place, ids, &|_| {}).await
}

/// The same, and shows `see` each row while it still has its text.
pub(super) async fn rows_seen_by(
    engine: &Engine,
    task_id: &str,
    place: PlaceId,
    ids: &[String],
    see: &dyn Fn(&Row),
) -> Result<Vec<(Vec<StoredRow>, usize)>> {
    let keep = |row: Row| {
        see(&row);
        StoredRow::new(row)
    };
    let in_store: Vec<_> = ids.iter().map(|id| naming::in_store(id)).unique().collect();
    let (store, scope) = (engine.store(), &engine.scope_of(place));
    let read = async {
        if Rows::of_scope(store, scope).count().await? <= in_store.len() * ROWS_WORTH_A_REQUEST {
            return Rows::of_scope(store, scope).read(None, keep).await;
        }
        let reads = stream::iter(&in_store).map(|id| Rows::of_session(store, scope, id).read(None, keep));
        reads.buffered(engine.requests_at_once()).try_concat().await
    };
    let rows = engine.context.monitor.unless_cancelled(read).await?;
    let mut sessions = RowsBySession::new();
    rows.into_iter().for_each(|row| sessions.entry(row.session.clone()).or_default().push(row));
    let ledger = engine.context.checkpoint.ledger();
    let owner = ledger.owner(task_id);
    for (id, rows) in &mut sessions {
        ledger.session(place, id).into_iter().for_each(|log| recognise(rows, log));
    }
    packs::take_apart(&mut sessions, &ledger, &[place], |_| false);
    let sort = |id: &String| {
        let rows = sessions.remove(&**id).unwrap_or_default();
        let (ours, others): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row.owner.is_some() && row.owner == owner);
        (ours, others.len())
    };
    Ok(ids.iter().map(sort).collect())
}

/// Includes rows that are gone, since the memories that came from them may not be.
pub(super) fn ever_owned(engine: &Engine, task_id: &str, place: PlaceId, session: &str) -> Vec<u64> {
    let ledger = engine.context.checkpoint.ledger();
    let (owner, rows) =
        (ledger.owner(task_id), ledger.session(place, session).into_iter().flat_map(|log| &log.owned));
    rows.filter(|row| Some(row.1) == owner).map(|row| row.0).collect()
}
