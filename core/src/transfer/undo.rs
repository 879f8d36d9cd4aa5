//! Takes back exactly the rows that a task wrote.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::pace::Layers;
use super::rows::{Stored, recognise};
use super::{Transfer, naming};
use crate::store::{Query, Scope};
use crate::task::{Change, Entry, PlaceId, Stage, Task};
use crate::{ErrorCode, Result, Text, digest, error, text};

/// The whole scope is read while it holds no more than this for each session that is wanted.
const ROWS_WORTH_A_REQUEST: usize = 50;

/// A Gateway that is in use may never be idle.
const LONGEST_WAIT_MS: u64 = 10_000;

/// Which of a task's rows to take back. The default is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

/// What an undo would remove, for the user to confirm.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoPlan {
    pub task_id: String,
    /// False if only some of the task's conversations were chosen.
    pub whole_task: bool,
    pub rows: u64,
    pub sessions: Vec<UndoSession>,
    /// The memories that came from those rows and no others.
    pub memories: Vec<UndoMemory>,
    /// What cannot be removed.
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoSession {
    pub scope: Scope,
    pub session_id: String,
    pub rows: usize,
    /// Rows that this task did not write. They stay.
    pub other_rows: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoMemory {
    pub scope: Scope,
    pub id: String,
    pub content: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undone {
    pub rows: u64,
    pub memories: u64,
}

impl Transfer {
    /// Plans to undo the chosen part of a task. It fails if an id is chosen that the task did not write under.
    pub async fn plan_undo(&self, task_id: &str, chosen: &UndoSelection) -> Result<UndoPlan> {
        let task = self.task_to_undo(task_id)?;
        let _sole_writer = self.checkpoint.sole_writer(task.destination.clone()).await;
        if !self.options.dry_run {
            self.settle_leftovers().await?;
        }
        let leaves_a_scope = self.check_scopes(&task, chosen)?;
        let whole_task = !leaves_a_scope && chosen.session_ids.is_none();
        let places = self.sessions_to_undo(&task, chosen)?;
        let extracts = self.store.traits().extracts;
        if extracts && self.options.final_wait && !places.is_empty() {
            // A run that is under way has yet to write its memories.
            let longest = self.options.patience.max_wait_ms.min(LONGEST_WAIT_MS);
            self.or_warn(self.until_idle(Layers::First, longest).await.map(drop))?;
        }
        let mut plan = UndoPlan { task_id: task.id, whole_task, ..UndoPlan::default() };
        let mut shared = 0;
        for (place, ids) in places {
            let scope = self.checkpoint.ledger().scope(place).cloned().unwrap_or_default();
            let mut written = HashSet::new();
            for ids in ids.chunks(self.sessions_at_once()) {
                for (id, (ours, other_rows)) in
                    ids.iter().zip(self.rows_of(task_id, place, &scope, ids).await?)
                {
                    if extracts {
                        written.extend(
                            ours.iter()
                                .map(|id| digest::of_id(id))
                                .chain(self.ever_owned(task_id, place, id)),
                        );
                    }
                    plan.rows += ours.len() as u64;
                    let session = UndoSession {
                        scope: scope.clone(),
                        session_id: id.clone(),
                        rows: ours.len(),
                        other_rows,
                    };
                    plan.sessions.extend((session.rows > 0).then_some(session));
                }
                self.monitor.progress(Stage::Comparing, plan.rows, None);
            }
            for memory in self.or_warn(self.monitor.unless_cancelled(self.store.derived(&scope)).await)? {
                match memory.row_ids.iter().filter(|id| written.contains(&digest::of_id(id))).count() {
                    0 => {}
                    ours if ours < memory.row_ids.len() || memory.merged => shared += 1,
                    _ => plan.memories.push(UndoMemory {
                        scope: scope.clone(),
                        id: memory.id,
                        content: memory.content,
                    }),
                }
            }
        }
        plan.notes = if extracts { what_stays(shared) } else { Vec::new() };
        Ok(plan)
    }

    /// Carries out a plan that the user has confirmed, and reads back. It is safe to interrupt and to repeat.
    pub async fn undo(&self, plan: &UndoPlan, with_memories: bool) -> Result<Undone> {
        let task = self.task_to_undo(&plan.task_id)?;
        let _sole_writer = self.checkpoint.sole_writer(task.destination.clone()).await;
        let mut undone = Undone::default();
        if self.options.dry_run {
            return Ok(undone);
        }
        for sessions in plan.sessions.chunk_by(|one, next| one.scope == next.scope) {
            for sessions in sessions.chunks(self.sessions_at_once()) {
                self.monitor.proceed().await?;
                let ids: Vec<_> = sessions.iter().map(|session| session.session_id.clone()).collect();
                undone.rows += self.remove_rows(&task, &sessions[0].scope, &ids).await?;
                self.monitor.progress(Stage::Removing, undone.rows, Some(plan.rows));
            }
        }
        for memories in plan.memories.chunk_by(|one, next| one.scope == next.scope).filter(|_| with_memories)
        {
            let ids: Vec<_> = memories.iter().map(|memory| memory.id.clone()).collect();
            self.store.delete_derived(&memories[0].scope, &ids).await?;
            undone.memories += ids.len() as u64;
        }
        self.withdraw_nudges().await?;
        if plan.whole_task {
            self.checkpoint.save(&Task { undone: true, ..task }).await?;
        }
        Ok(undone)
    }

    /// Rows can be taken back even while the store cannot tell what it made of them.
    fn or_warn<T: Default>(&self, result: Result<T>) -> Result<T> {
        match result {
            Err(error) if matches!(error.code, ErrorCode::Service | ErrorCode::Timeout) => {
                let Text { en, zh } = &error.message;
                self.monitor.warn(text!(
                    "Some memories made from these messages may not be listed. {en}",
                    "由这些消息生成的部分记忆可能未列出。{zh}"
                ));
                Ok(T::default())
            }
            other => other,
        }
    }

    /// How many sessions are read and emptied together, which bounds the memory that an undo needs.
    fn sessions_at_once(&self) -> usize {
        10 * self.store.traits().page_rows
    }

    fn task_to_undo(&self, id: &str) -> Result<Task> {
        let task = self.checkpoint.task(id)?;
        if task.destination == self.store.destination() {
            return Ok(task);
        }
        let (address, service) =
            (task.destination.address.escape_debug(), task.destination.service_id.escape_debug());
        Err(error!(
            Usage,
            "Task {id} wrote to another store ({address}, service id {service}); undo it there.",
            "任务 {id} 写入的是另一个存储（{address}，服务 ID {service}）；请在那里撤销。"
        ))
    }

    /// Fails on an id that matches nothing, and says whether any of the task's scopes is left out.
    fn check_scopes(&self, task: &Task, chosen: &UndoSelection) -> Result<bool> {
        let (ledger, own) = (self.checkpoint.ledger(), task.scope.normalized());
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
                "Task {id} wrote nothing under the team, agent or task id given; check it, or name the task that did.",
                "任务 {id} 没有在指定的团队、智能体或任务 ID 下写入任何内容；请检查该 ID，或指明写入它的任务。"
            )),
            None => Ok(!left.is_empty()),
        }
    }

    fn sessions_to_undo(
        &self,
        task: &Task,
        chosen: &UndoSelection,
    ) -> Result<BTreeMap<PlaceId, Vec<String>>> {
        let mut found: Option<HashMap<&str, bool>> =
            chosen.session_ids.as_ref().map(|ids| ids.iter().map(|id| (&**id, false)).collect());
        let mut places: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let ledger = self.checkpoint.ledger();
        for (place, id) in ledger.sessions_of(&task.id) {
            if ledger.scope(place).is_some_and(|scope| !chosen.takes(scope)) {
                continue;
            }
            let is_chosen = found.as_mut().is_none_or(|found| {
                [id, naming::stem(id)]
                    .into_iter()
                    .filter_map(|name| found.get_mut(name).map(|was| *was = true))
                    .count()
                    > 0
            });
            if is_chosen {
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

    async fn remove_rows(&self, task: &Task, scope: &Scope, sessions: &[String]) -> Result<u64> {
        let place = self.checkpoint.place(&task.destination, scope);
        let retire = |id: &String| Entry::Session { place, id: id.clone(), change: Change::Retired };
        self.checkpoint.record(sessions.iter().map(retire).collect()).await?;
        let find = async || {
            Ok(self
                .rows_of(&task.id, place, scope, sessions)
                .await?
                .into_iter()
                .flat_map(|rows| rows.0)
                .collect())
        };
        self.delete_until_gone(scope, find).await
    }

    /// For each session, the ids of the task's rows and the number of other rows.
    async fn rows_of(
        &self,
        task_id: &str,
        place: PlaceId,
        scope: &Scope,
        ids: &[String],
    ) -> Result<Vec<(Vec<String>, usize)>> {
        let mut rows = Vec::new();
        if self.count(scope).await? <= ids.len() * ROWS_WORTH_A_REQUEST {
            rows = self.read_surely(scope, &Query::default(), Stored::new).await?;
        } else {
            let reads = stream::iter(ids).map(|id| self.read_session(scope, id, Stored::new));
            rows.extend(reads.buffered(self.store.traits().batches_at_once).try_concat().await?);
        }
        let mut sessions: HashMap<Rc<str>, Vec<Stored>> = HashMap::new();
        rows.into_iter().for_each(|row| sessions.entry(row.session.clone()).or_default().push(row));
        let ledger = self.checkpoint.ledger();
        let owner = ledger.owner(task_id);
        let sort = |id: &String| {
            let mut rows = sessions.remove(&**id).unwrap_or_default();
            ledger.session(place, id).into_iter().for_each(|log| recognise(&mut rows, log));
            let (ours, others): (Vec<_>, Vec<_>) =
                rows.into_iter().partition(|row| row.owner.is_some() && row.owner == owner);
            (ours.into_iter().map(|row| row.id).collect(), others.len())
        };
        Ok(ids.iter().map(sort).collect())
    }

    /// Includes rows that are gone, since the memories that came from them may not be.
    fn ever_owned(&self, task_id: &str, place: PlaceId, session: &str) -> Vec<u64> {
        let ledger = self.checkpoint.ledger();
        let (owner, rows) =
            (ledger.owner(task_id), ledger.session(place, session).into_iter().flat_map(|log| &log.owned));
        rows.filter(|row| Some(row.1) == owner).map(|row| row.0).collect()
    }
}

fn what_stays(shared_memories: usize) -> Vec<Text> {
    let shared = text!(
        "{shared_memories} L1 memories stay, since they were merged with older ones or also came from other messages.",
        "有 {shared_memories} 条 L1 记忆会保留，因为它们已与更早的记忆合并，或同时来自其他消息。"
    );
    let always = text!(
        "Undo cannot remove what the L2 scenario files and the L3 profile took from these messages, nor the Gateway's own JSONL copy on its disk.",
        "撤销无法移除 L2 场景文件和 L3 画像从这些消息中提炼的内容，也无法移除网关磁盘上的 JSONL 副本。"
    );
    (shared_memories > 0).then_some(shared).into_iter().chain([always]).collect()
}
