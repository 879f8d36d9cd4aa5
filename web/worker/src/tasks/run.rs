//! A task's life: its turn, the lock, the work, and the record of how it ended.

use std::convert::Infallible;
use std::rc::Rc;

use futures::future::{Either, select};
use memferry_core::ports::Clock;
use memferry_core::task::{Claim, Monitor, TaskState};
use memferry_core::{Error, ErrorCode, Result, text};
use memferry_web_ports::Timers;
use memferry_web_protocol::{Hold, Origin};
use wasm_bindgen_futures::spawn_local;

use super::entry::{Entry, State, is_open};
use super::job::{Job, Order, Outcome};
use super::material::Material;
use super::perform::perform;
use super::{announce, claims_to_change, missing_keys, store_name};
use crate::app::App;

const MOST_RESTARTS: u32 = 3;
const MILLIS_BETWEEN_SAVES: u64 = 500;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Asked,
    /// It was found unfinished, and may be another tab's.
    Leftover,
}

/// Does nothing if this tab already runs it.
pub fn launch(app: &Rc<App>, entry: &Rc<Entry>, cause: Cause) {
    if entry.monitor().is_some() {
        return;
    }
    let (app, entry, monitor) = (app.clone(), entry.clone(), entry.go_live());
    entry.update(|state| {
        state.hold = None;
        if cause == Cause::Asked {
            (state.task.state, state.task.error, state.task.finished_at) = (TaskState::Waiting, None, None);
            state.job.outcome = Outcome::default();
        }
    });
    spawn_local(async move {
        let _running = entry.running.lock().await;
        let ended = live(&app, &entry, cause, &monitor).await;
        app.browser.forget();
        entry.update(|state| {
            state.live = None;
            state.hold.take_if(|hold| !matches!(hold, Hold::Keys(_)));
            if let Err(error) = &ended {
                state.task.end(Some(error), &Timers);
            }
        });
        // After another tab's turn, any task may have changed. If storage has failed, the page has been told.
        drop(announce(&app).await);
    });
}

async fn live(app: &App, entry: &Entry, cause: Cause, monitor: &Monitor) -> Result<()> {
    let storage = app.storage()?;
    keep_material(app, entry).await;

    let hold = |hold| entry.update(|state| state.hold = hold);
    let behind_other_tab = || {
        hold(Some(Hold::OtherTab));
        Ok(())
    };
    let seen = storage.checkpoint().await?.task(&entry.id).ok().map(|task| task.finished_at);
    let _lock = monitor.unless_cancelled(storage.lock_or(behind_other_tab)).await?;

    // Meanwhile another tab may have finished, paused or deleted it.
    let stored = storage.jobs.all::<Job>().await?.into_iter().find(|job| job.task.id == entry.id);
    let recorded = storage.checkpoint().await?.task(&entry.id).ok();
    let is_over = recorded.as_ref().is_some_and(|task| match cause {
        Cause::Leftover => !is_open(task),
        Cause::Asked => task.state == TaskState::Succeeded && Some(task.finished_at) != seen,
    });
    let Some(stored) = stored.filter(|job| cause == Cause::Asked || !job.paused) else { return Ok(()) };
    if is_over {
        return Ok(());
    }
    if cause == Cause::Leftover {
        entry.state.borrow_mut().job = stored;
    }
    let missing = missing_keys(app, &entry.job());
    if !missing.is_empty() {
        hold(Some(Hold::Keys(missing)));
        return Ok(());
    }

    if cause == Cause::Leftover && !may_restart(app, entry).await {
        return Ok(());
    }

    entry.update(|state| {
        state.task = recorded.unwrap_or_else(|| state.task.clone());
        (state.task.state, state.task.error, state.task.finished_at) = (TaskState::Waiting, None, None);
        state.hold = Some(Hold::Queued);
    });
    let Either::Left((result, _)) =
        select(Box::pin(take_turn(app, entry, monitor)), Box::pin(keep_progress(app, entry))).await;
    record_end(app, entry, result.err()).await
}

/// Pauses a task that keeps ending with its tab, since it may be what brings the tab down.
async fn may_restart(app: &App, entry: &Entry) -> bool {
    entry.update(|State { job, .. }| {
        job.outcome.restarts += 1;
        job.paused |= job.outcome.restarts > MOST_RESTARTS;
    });
    save_if_room(app, entry).await;
    entry.job().outcome.restarts <= MOST_RESTARTS
}

/// So that the list can show how far a task had come when its tab was closed.
async fn keep_progress(app: &App, entry: &Entry) -> Infallible {
    let mut saved = entry.job().outcome.reached;
    loop {
        Timers.sleep(MILLIS_BETWEEN_SAVES).await;
        let reached = entry.state.borrow().job.outcome.reached;
        if std::mem::replace(&mut saved, reached) != reached {
            save_if_room(app, entry).await;
        }
    }
}

/// For what the task can do without.
async fn save_if_room(app: &App, entry: &Entry) {
    if let Ok(storage) = app.storage() {
        drop(storage.jobs.save(&entry.id, &entry.job()).await);
    }
}

/// Stores what the task reads. Without that it can still run, and only cannot carry on by itself.
async fn keep_material(app: &App, entry: &Entry) {
    let Some(material) = entry.state.borrow().material.clone() else { return };
    if material.save(app, &entry.id).await.is_err() {
        entry.state.borrow_mut().note(text!(
            "The browser had no room for a copy of the source, so if this tab is closed early, open the source and import it again.",
            "浏览器没有空间保存数据源的副本；如果此标签页提前关闭，请重新打开数据源并再次导入。"
        ));
    }
}

async fn take_turn(app: &App, entry: &Entry, monitor: &Monitor) -> Result<()> {
    let turn = app.tasks.queue.turn(claims(app, entry).await?);
    let _turn = monitor.unless_cancelled(async { Ok(turn.await) }).await?;
    entry.update(|state| (state.task.state, state.hold) = (TaskState::Running, None));
    monitor.proceed().await?;
    let material = monitor.unless_cancelled(Material::of_job(app, &entry.job(), monitor)).await?;
    perform(app, entry, &material, monitor).await
}

async fn claims(app: &App, entry: &Entry) -> Result<Vec<Claim>> {
    let own = entry.task().destination;
    Ok(match entry.job().order {
        Order::Export(_) => vec![Claim::Export(store_name(&own))],
        Order::Memories { origin: Origin::Store { site, .. }, .. } => {
            let source = Claim::Export(store_name(&app.store(&site).await?.destination()));
            claims_to_change(&own).into_iter().chain([source]).collect()
        }
        _ => claims_to_change(&own),
    })
}

/// The core records how its own work ends. This adds a failure that came before that work.
async fn record_end(app: &App, entry: &Entry, failure: Option<Error>) -> Result<()> {
    let storage = app.storage()?;
    let checkpoint = storage.checkpoint().await?;
    let mut task = checkpoint.task(&entry.id).unwrap_or_else(|_| entry.task());
    let is_recorded = task.error == failure && !is_open(&task);
    if !is_recorded {
        task.end(failure.as_ref(), &Timers);
    }
    let mut job = entry.job();
    job.paused = false;
    let saved = async {
        if !is_recorded {
            checkpoint.save(&task).await?;
        }
        storage.jobs.save(&entry.id, &job).await
    };
    let saved = saved.await;
    let mut state = entry.state.borrow_mut();
    (state.task, state.job) = (task, job);
    // The task's own failure says more than that there was no room to record it.
    saved.or_else(
        |error| if error.code == ErrorCode::Storage && failure.is_some() { Ok(()) } else { Err(error) },
    )
}
