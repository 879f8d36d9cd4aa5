//! A task's life: its turn, the lock, the work, and the record of how it ended.

use std::convert::{Infallible, identity};
use std::rc::Rc;

use futures::future::{Either, select};
use memferry_core::checkpoint::{TaskKind, TaskState};
use memferry_core::job::{Contents, Job, Plan};
use memferry_core::monitor::{Monitor, Progress, Stage};
use memferry_core::ports::Clock;
use memferry_core::{Error, ErrorCode, Result, text};
use memferry_web_ports::Timers;
use memferry_web_protocol::Hold;
use wasm_bindgen_futures::spawn_local;

use super::list::stored_records;
use super::record::{LISTED, Outcome, TaskRecord};
use super::tracked::{State, TrackedTask, is_open};
use crate::app::App;
use crate::files::{Recipient, download};
use crate::held_back;
use crate::ports::BrowserPorts;
use crate::storage::Storage;

const MOST_RESTARTS: u32 = 3;
const MILLIS_BETWEEN_SAVES: u64 = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Asked,
    /// It was found unfinished, and may be another tab's.
    Leftover,
}

/// Does nothing if this tab already runs it.
pub fn launch(app: &Rc<App>, tracked: &Rc<TrackedTask>, cause: Cause) {
    if tracked.monitor().is_some() {
        return;
    }
    let (app, tracked, monitor) = (app.clone(), tracked.clone(), tracked.go_live());
    tracked.update(|state| {
        state.hold = None;
        if cause == Cause::Asked {
            (state.task.state, state.task.error, state.task.finished_at) = (TaskState::Waiting, None, None);
            let Outcome { reached, with_messages, .. } = state.record.outcome;
            state.record.outcome = Outcome { reached, with_messages, ..Outcome::default() };
        }
    });
    spawn_local(async move {
        let _running = tracked.running.lock().await;
        let ended = run_when_free(&app, &tracked, cause, &monitor).await;
        app.lists.forget();
        tracked.update(|state| {
            state.live = None;
            state.hold.take_if(|hold| !matches!(hold, Hold::Keys(_)));
            if let Err(error) = &ended {
                state.task.end(Some(error), &Timers);
            }
        });
        // After another tab's turn, any task may have changed. If storage has failed, the page has been told.
        drop(async { app.tasks.announce(app.storage()?).await }.await);
    });
}

async fn run_when_free(app: &App, tracked: &Rc<TrackedTask>, cause: Cause, monitor: &Monitor) -> Result<()> {
    let storage = app.storage()?;
    keep_input(storage, tracked).await;

    let hold = |hold| tracked.update(|state| state.hold = hold);
    let behind_other_tab = || {
        hold(Some(Hold::OtherTab));
        Ok(())
    };
    let seen = storage.checkpoint().await?.task(&tracked.id).ok().map(|task| task.finished_at);
    let _lock = monitor.unless_cancelled(storage.lock_or(behind_other_tab)).await?;

    // Meanwhile another tab may have finished, paused or deleted it.
    let stored = stored_records(storage).await?.into_iter().find(|record| record.task.id == tracked.id);
    let recorded = storage.checkpoint().await?.task(&tracked.id).ok();
    let is_over = recorded.as_ref().is_some_and(|task| match cause {
        Cause::Leftover => !is_open(task),
        Cause::Asked => task.state == TaskState::Succeeded && Some(task.finished_at) != seen,
    });
    let Some(stored) = stored.filter(|record| cause == Cause::Asked || !record.paused) else { return Ok(()) };
    if is_over {
        return Ok(());
    }
    if cause == Cause::Leftover {
        tracked.state.borrow_mut().record = stored;
    }
    let record = tracked.record();
    let missing = record.missing_keys(record.services(), &app.ports.services);
    if !missing.is_empty() {
        hold(Some(Hold::Keys(missing)));
        return Ok(());
    }

    if cause == Cause::Leftover && !may_restart(app, tracked).await {
        return Ok(());
    }

    tracked.update(|state| {
        state.task = recorded.unwrap_or_else(|| state.task.clone());
        (state.task.state, state.task.error, state.task.finished_at) = (TaskState::Waiting, None, None);
        state.hold = Some(Hold::Queued);
    });
    let Either::Left((result, _)) =
        select(Box::pin(take_turn(app, tracked, monitor)), Box::pin(keep_progress(app, tracked))).await;
    record_end(app, tracked, result.err()).await
}

/// Pauses a task that keeps ending with its tab, since it may be what brings the tab down.
async fn may_restart(app: &App, tracked: &TrackedTask) -> bool {
    tracked.update(|State { record, .. }| {
        record.outcome.restarts += 1;
        record.paused |= record.outcome.restarts > MOST_RESTARTS;
    });
    save_if_room(app, tracked).await;
    tracked.record().outcome.restarts <= MOST_RESTARTS
}

/// So that the list can show how far a task had come when its tab was closed.
async fn keep_progress(app: &App, tracked: &TrackedTask) -> Infallible {
    let mut saved = tracked.record().outcome.reached;
    loop {
        Timers.sleep(MILLIS_BETWEEN_SAVES).await;
        let reached = tracked.state.borrow().record.outcome.reached;
        if std::mem::replace(&mut saved, reached) != reached {
            save_if_room(app, tracked).await;
        }
    }
}

/// For what the task can do without.
async fn save_if_room(app: &App, tracked: &TrackedTask) {
    if let Ok(storage) = app.storage() {
        drop(storage.jobs.save(&tracked.id, &tracked.record()).await);
    }
}

/// Stores what the task reads. Without that it can still run, and only cannot carry on by itself.
async fn keep_input(storage: &Storage, tracked: &TrackedTask) {
    let Some(input) = tracked.state.borrow().input.clone() else { return };
    if input.save(storage, &tracked.id).await.is_err() {
        tracked.state.borrow_mut().note(text!(
            "The browser had no room for a copy of the source, so if this tab is closed early, open the source and import it again.",
            "浏览器没有空间保存数据源的副本；如果此标签页提前关闭，请重新打开数据源并再次导入。"
        ));
    }
}

async fn take_turn(app: &App, tracked: &Rc<TrackedTask>, monitor: &Monitor) -> Result<()> {
    let record = tracked.record();
    let ports =
        BrowserPorts { bucket: record.bucket, downloads: tracked.downloads.clone(), ..app.ports.clone() };
    let job = ports.job(&record.spec, monitor);
    let turn = app.tasks.queue.turn(job.access().await?);
    let _turn = monitor.unless_cancelled(async { Ok(turn.await) }).await?;
    tracked.update(|state| (state.task.state, state.hold) = (TaskState::Running, None));
    monitor.proceed().await?;

    if record.task.kind == TaskKind::Export {
        let manifest = job.export(tracked.task()).await?.manifest.unwrap_or_default();
        let mut state = tracked.state.borrow_mut();
        for warning in manifest.warnings {
            state.note(warning);
        }
        state.record.outcome.with_messages = manifest.messages > 0;
        state.record.outcome.coverage = manifest.notes;
        return Ok(());
    }
    let contents = monitor.unless_cancelled(tracked.input(&app.ports, monitor)).await?.contents;
    let Plan { estimate, scopes, mut held_back, has_forgotten, .. } = job.plan(&contents).await?;
    held_back.retain(|held| !held.reason.is_final());
    tracked.update(|State { record: TaskRecord { outcome, .. }, .. }| {
        outcome.with_messages =
            matches!(&contents, Contents::Records(records) if records.preview.messages > 0);
        outcome.scopes = LISTED.of(scopes.into_iter(), identity);
        outcome.held_back = held_back::rows(held_back, &contents);
        let start = Progress { stage: Stage::Writing, done: 0, total: Some(estimate.messages) };
        outcome.reached.get_or_insert(start);
    });
    save_if_room(app, tracked).await;
    replace_sessions(app.storage()?, tracked, &job, &contents).await?;
    tracked.state.borrow_mut().record.outcome.is_uncounted = false;
    let mut left_out = job.import(&contents, tracked.task()).await?.held_back;
    left_out.retain(|held| held.reason.is_final());
    if has_forgotten {
        app.storage()?.jobs.save_inputs(&tracked.id, &[]).await?;
    }
    let record = &mut tracked.state.borrow_mut().record;
    record.outcome.left_out = held_back::rows(left_out, &contents);
    // It was asked for once. What is undone from now on stays out of this task's repairs.
    record.spec.writing.include_undone = false;
    // Nor does a repair replace the profile that the store has written since.
    record.spec.memories.replace_profile.iter_mut().for_each(|replaces| *replaces = false);
    Ok(())
}

/// A download can be declined, so the old rows are also kept with the task before any is deleted.
async fn replace_sessions(
    storage: &Storage,
    tracked: &Rc<TrackedTask>,
    job: &Job,
    contents: &Contents,
) -> Result<()> {
    let record = tracked.record();
    if record.replace.is_empty() {
        return Ok(());
    }
    let name = format!("replaced_{}_{}.jsonl", tracked.id, Timers.now());
    let (jobs, owner, backup) = (storage.jobs.clone(), tracked.clone(), name.clone());
    let keep: Recipient = Box::new(move |blob| {
        Box::pin(async move {
            jobs.save_backup(&owner.id, record.backups.len(), &blob).await?;
            owner.state.borrow_mut().record.backups.push(backup);
            jobs.save(&owner.id, &owner.record()).await
        })
    });
    job.replace(contents, &record.replace, download(&name, keep)).await?;
    tracked.state.borrow_mut().record.replace.clear();
    storage.jobs.save(&tracked.id, &tracked.record()).await
}

/// The core records how its own work ends. This adds a failure that came before that work.
pub(super) async fn record_end(app: &App, tracked: &TrackedTask, failure: Option<Error>) -> Result<()> {
    let storage = app.storage()?;
    let checkpoint = storage.checkpoint().await?;
    let was_cut_off = checkpoint.task(&tracked.id).is_ok_and(|task| is_open(&task));
    let mut task = checkpoint.task(&tracked.id).unwrap_or_else(|_| tracked.task());
    let is_recorded = task.error == failure && !is_open(&task);
    if !is_recorded {
        task.end(failure.as_ref(), &Timers);
    }
    let mut record = tracked.record();
    record.paused = false;
    record.outcome.is_uncounted |= was_cut_off && task.kind != TaskKind::Export;
    let saved = async {
        if !is_recorded {
            checkpoint.save(&task).await?;
        }
        storage.jobs.save(&tracked.id, &record).await
    };
    let saved = saved.await;
    let mut state = tracked.state.borrow_mut();
    (state.task, state.record) = (task, record);
    // The task's own failure says more than that there was no room to record it.
    saved.or_else(
        |error| if error.code == ErrorCode::Storage && failure.is_some() { Ok(()) } else { Err(error) },
    )
}
