//! Takes back exactly what a task wrote.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::made::{add_from_copies, last_extraction};
use super::naming;
use super::profiles::Restored;
use super::settle::settle_leftovers;
use super::shared_runs;
use super::task_rows::{UndoSelection, check_scopes, ever_owned, rows_of, rows_seen_by, sessions_to_undo};
use crate::checkpoint::{Change, Entry, Task};
use crate::conversation::Role;
use crate::monitor::{Monitor, Stage};
use crate::search::{TITLE_CHARACTERS, shorten};
use crate::stores::{Context, Derived, Row, Scope, delete_until_gone};
use crate::{ErrorCode, Result, Text, digest, text};

/// What an undo would remove, for the user to confirm.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UndoPlan {
    pub task_id: String,
    /// False if only some of the task's conversations were chosen.
    pub whole_task: bool,
    /// People or conversations were chosen, so later imports leave them out.
    pub stays_out: bool,
    /// Messages, and records that the store keeps whole.
    pub rows: u64,
    pub sessions: Vec<UndoSession>,
    /// The memories that came from those rows and no others, or from others in a shared session that are extracted again.
    pub memories: Vec<UndoMemory>,
    /// Those that also came from other messages, or whose sources are unknown. They stay by default.
    pub shared_memories: Vec<UndoMemory>,
    /// The agents whose profile the task restored, and which is emptied.
    #[serde(default)]
    pub profiles: Vec<Scope>,
    /// What cannot be removed, and what becomes of restored profiles.
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UndoSession {
    pub scope: Scope,
    pub session_id: String,
    /// In a session that several conversations share, the one whose rows these are, by the id that it would have alone.
    #[serde(default)]
    pub conversation: Option<String>,
    /// The start of the first question among those rows.
    #[serde(default)]
    pub title: String,
    pub rows: usize,
    /// Rows that this task did not write. They stay.
    pub other_rows: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UndoMemory {
    pub scope: Scope,
    pub id: String,
    pub content: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Undone {
    pub rows: u64,
    pub memories: u64,
    /// Memories that came from those rows and are still there. Undoing again can remove those that were kept by choice.
    pub memories_kept: u64,
    pub memories_shared: u64,
}

/// What becomes of the memories that came from the removed rows alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum UndoMemories {
    #[default]
    Remove,
    Keep,
    /// Also removes those that had other sources too, or whose sources are unknown.
    RemoveAll,
}

impl UndoSession {
    fn session_or_part(&self) -> String {
        let part = self.conversation.as_ref().map(|stem| naming::part(stem, &self.session_id));
        part.unwrap_or_else(|| self.session_id.clone())
    }
}

impl UndoPlan {
    /// The memories that go, and those that stay.
    pub fn split_memories(&self, choice: UndoMemories) -> (Vec<&UndoMemory>, Vec<&UndoMemory>) {
        let mut going: Vec<_> = self.memories.iter().chain(&self.shared_memories).collect();
        let staying = going.split_off(match choice {
            UndoMemories::Keep => 0,
            UndoMemories::Remove => self.memories.len(),
            UndoMemories::RemoveAll => going.len(),
        });
        (going, staying)
    }
}

/// Fails if an id is chosen that the task did not write under.
pub(crate) async fn plan_undo(engine: &Engine, task: &Task, chosen: &UndoSelection) -> Result<UndoPlan> {
    let (Context { monitor, options, .. }, policy) = (&engine.context, engine.new_policy());
    let _sole_writer = engine.sole_writer().await?;
    if !options.dry_run {
        settle_leftovers(engine, &*policy).await?;
    }
    // Records that a store keeps whole have no scope to be chosen by.
    let records = engine.stores.memories.count(Some(&task.id)).await?;
    let leaves_some =
        check_scopes(engine, task, chosen)? || records > 0 && *chosen != UndoSelection::default();
    let whole_task = !leaves_some && chosen.session_ids.is_none();
    // Naming the user that the task was given chooses nobody, but naming one of its people does, even the only one.
    let names_people = chosen.user_ids.iter().flatten().any(|user| user != task.scope.user_id.trim());
    let stays_out = !whole_task || names_people;
    let places = sessions_to_undo(engine, task, chosen)?;
    if options.final_wait && !places.is_empty() {
        or_warn(policy.before_undo().await, monitor)?;
    }
    super::remembered::catch_up(engine).await?;

    let rows = if whole_task { records } else { 0 };
    let mut plan = UndoPlan { task_id: task.id.clone(), whole_task, stays_out, rows, ..UndoPlan::default() };
    let mut of_shared_runs = 0;
    for (place, ids) in places {
        let scope = engine.scope_of(place);
        let mut written = HashSet::new();
        for ids in ids.chunks(sessions_at_once(engine)) {
            let titles = RefCell::new(HashMap::new());
            let note_title = |row: &Row| {
                titles.borrow_mut().insert(row.id.clone(), shorten(row.content.trim(), TITLE_CHARACTERS));
            };
            let rows = rows_seen_by(engine, &task.id, place, ids, &note_title).await?;
            for (id, (ours, other_rows)) in ids.iter().zip(rows) {
                written.extend(ours.iter().map(|row| digest::of_id(&row.id)));
                written.extend(ever_owned(engine, &task.id, place, id));
                plan.rows += ours.len() as u64;
                let opening = ours.iter().min_by_key(|row| (row.role != Role::User, row.recorded_at));
                let session = UndoSession {
                    scope: scope.clone(),
                    session_id: naming::in_store(id),
                    conversation: naming::is_part(id).then(|| naming::stem(id).to_owned()),
                    title: opening.and_then(|row| titles.borrow_mut().remove(&row.id)).unwrap_or_default(),
                    rows: ours.len(),
                    other_rows,
                };
                plan.sessions.extend((session.rows > 0).then_some(session));
            }
            monitor.progress(Stage::Comparing, plan.rows, None);
        }
        let ids: Vec<_> = ids.iter().map(|id| naming::in_store(id)).unique().collect();
        // A later run may have had them extracted, long after their task ended.
        let ended = task.finished_at.unwrap_or_else(|| engine.context.clock.now());
        let during = (
            task.created_at,
            last_extraction(engine, place, &ids, &written).map_or(ended, |at| at.max(ended)),
        );
        let of_packs = shared_runs::memories_of(engine, place, &ids, &written);
        let derived = async {
            let mut derived = engine.store().derived(&scope, &written, during).await?;
            add_from_copies(engine, place, &ids, &written, &mut derived).await.map(|()| derived)
        };
        for Derived { id, content, has_other_sources } in
            or_warn(monitor.unless_cancelled(derived).await, monitor)?
        {
            let is_of_pack = of_packs.contains(&digest::of_id(&id));
            of_shared_runs += usize::from(has_other_sources && is_of_pack);
            let list =
                if has_other_sources && !is_of_pack { &mut plan.shared_memories } else { &mut plan.memories };
            list.push(UndoMemory { scope: scope.clone(), id, content });
        }
    }
    plan.notes = policy.left_by_undo(plan.shared_memories.len());
    plan.notes.extend((of_shared_runs > 0).then(|| {
        text!(
            "{of_shared_runs} of the memories also came from other conversations in the same session. If they are removed, those messages are extracted again.",
            "其中 {of_shared_runs} 条记忆也来自同一会话中的其他对话；删除后，那些消息会被重新提取。"
        )
    }));
    let restored = or_warn(Restored::by(engine, &task.id).await, monitor)?;
    plan.notes.extend(restored.notes(whole_task));
    plan.profiles = if whole_task { restored.unchanged } else { Vec::new() };
    Ok(plan)
}

/// Carries out a plan that the user has confirmed, and reads back. It is safe to interrupt and to repeat.
pub(crate) async fn undo(
    engine: &Engine,
    task: Task,
    plan: &UndoPlan,
    memories: UndoMemories,
) -> Result<Undone> {
    let Context { checkpoint, monitor, options, .. } = &engine.context;
    let _sole_writer = engine.sole_writer().await?;
    let (to_remove, staying) = plan.split_memories(memories);
    let memories_shared = staying.len().min(plan.shared_memories.len()) as u64;
    let memories_kept = staying.len() as u64 - memories_shared;
    let mut undone = Undone { memories_kept, memories_shared, ..Undone::default() };
    if options.dry_run {
        return Ok(undone);
    }
    if plan.whole_task {
        undone.rows = engine.stores.memories.count(Some(&task.id)).await?;
        engine.stores.memories.remove(&task.id).await?;
    }
    for sessions in plan.sessions.chunk_by(|one, next| one.scope == next.scope) {
        for sessions in sessions.chunks(sessions_at_once(engine)) {
            monitor.proceed().await?;
            let ids: Vec<_> = sessions.iter().map(UndoSession::session_or_part).collect();
            undone.rows += remove_rows(engine, &task, &sessions[0].scope, &ids, plan.stays_out).await?;
            monitor.progress(Stage::Removing, undone.rows, Some(plan.rows));
        }
    }
    for memories in to_remove.chunk_by(|one, next| one.scope == next.scope) {
        let ids: Vec<_> = memories.iter().map(|memory| memory.id.clone()).collect();
        engine.store().delete_derived(&memories[0].scope, &ids).await?;
        undone.memories += ids.len() as u64;
    }
    if !plan.profiles.is_empty() {
        Restored::by(engine, &task.id).await?.take_back(engine, &plan.profiles).await?;
    }
    engine.new_policy().after_undo().await?;
    if plan.whole_task {
        checkpoint.save(&Task { undone: true, ..task.clone() }).await?;
    }
    shared_runs::extract_the_rest(engine, &task.id).await?;
    Ok(undone)
}

/// What is `chosen`, rather than the whole task, stays out of later imports.
async fn remove_rows(
    engine: &Engine,
    task: &Task,
    scope: &Scope,
    sessions: &[String],
    chosen: bool,
) -> Result<u64> {
    let place = engine.place(scope);
    let entry = |id: &String, change| Entry::Session { place, id: id.clone(), change };
    let packs = sessions.iter().filter_map(|id| naming::pack_of(id));
    let touched: Vec<_> = sessions.iter().cloned().chain(packs).unique().collect();
    let mut entries: Vec<_> = touched.iter().map(|id| entry(id, Change::Retired)).collect();
    let has_unanswered = |id: &String| {
        engine.context.checkpoint.ledger().session(place, id).is_some_and(|log| !log.unanswered.is_empty())
    };
    if chosen || touched.iter().any(has_unanswered) {
        for (id, (rows, _)) in sessions.iter().zip(rows_of(engine, &task.id, place, sessions).await?) {
            let ids: Vec<_> =
                rows.iter().filter(|row| row.unanswered).map(|row| digest::of_id(&row.id)).collect();
            entries.extend(
                (!ids.is_empty())
                    .then(|| entry(&naming::in_store(id), Change::Found { task: task.id.clone(), ids })),
            );
            // The checkpoint has a pack's rows as one list, and a later undo of this part must find its memories.
            let ids: Vec<_> =
                rows.iter().filter(|_| naming::is_part(id)).map(|row| digest::of_id(&row.id)).collect();
            entries
                .extend((!ids.is_empty()).then(|| entry(id, Change::Found { task: task.id.clone(), ids })));
            let taken: Vec<_> =
                rows.iter().filter(|_| chosen).map(|row| (row.said_at, row.key, row.role)).collect();
            entries.extend((!taken.is_empty()).then(|| entry(id, Change::TakenBack(taken))));
        }
    }
    engine.context.checkpoint.record(entries).await?;
    let find = async || {
        let rows = rows_of(engine, &task.id, place, sessions).await?.into_iter().flat_map(|rows| rows.0);
        Ok(rows.map(|row| row.id).collect())
    };
    delete_until_gone(engine.store(), scope, find).await
}

/// Rows can be taken back even while the store cannot tell what it made of them.
fn or_warn<T: Default>(result: Result<T>, monitor: &Monitor) -> Result<T> {
    match result {
        Err(error) if matches!(error.code, ErrorCode::Service | ErrorCode::Timeout) => {
            let Text { en, zh } = &error.message;
            monitor.warn(text!(
                "Some memories made from these messages may not be listed. {en}",
                "由这些消息生成的部分记忆可能未列出。{zh}"
            ));
            Ok(T::default())
        }
        other => other,
    }
}

/// How many sessions are read and emptied together, which bounds the memory that an undo needs.
fn sessions_at_once(engine: &Engine) -> usize {
    10 * engine.store().traits().page_rows
}
