//! What the page can do to a task on the list.

use std::rc::Rc;

use memferry_core::checkpoint::TaskState;
use memferry_core::{Result, error};
use memferry_web_protocol::{Download, Hold, JobDescription, TaskView};

use super::record::TaskRecord;
use super::runner::{Cause, launch, record_end};
use super::tracked::{TrackedTask, is_open};
use crate::app::App;
use crate::outbox;

/// Also takes up the unfinished tasks that this tab is not running: at once if their tab was closed, or else
/// when it is.
pub async fn list(app: &Rc<App>) -> Result<Vec<TaskView>> {
    app.tasks.sync(app.storage()?).await?;
    let is_leftover = |tracked: &&Rc<TrackedTask>| {
        let state = tracked.state.borrow();
        is_open(&state.task) && !state.record.paused && state.hold.is_none()
    };
    for tracked in app.tasks.all.borrow().iter().filter(is_leftover) {
        launch(app, tracked, Cause::Leftover);
    }
    Ok(app.tasks.views())
}

pub async fn describe_job(app: &App, id: &str) -> Result<JobDescription> {
    let record = app.tasks.get(app.storage()?, id).await?.record();
    let missing_keys = record.missing_keys(record.all_services(), &app.ports.services);
    Ok(JobDescription { services: record.all_services(), missing_keys, spec: record.spec })
}

/// For a verify or undo that comes after a reload.
pub fn expect_keys(app: &App, record: &TaskRecord) -> Result<()> {
    if record.missing_keys(record.services(), &app.ports.services).is_empty() {
        return Ok(());
    }
    Err(error!(
        Auth,
        "Keys are never stored; enter this task's key again.", "密钥不会被保存；请重新输入该任务的密钥。"
    ))
}

pub async fn pause(app: &App, id: &str) -> Result<()> {
    let tracked = app.tasks.get(app.storage()?, id).await?;
    if tracked.state.borrow().hold == Some(Hold::OtherTab) {
        app.storage()?.lock_now().await?;
    }
    if !is_open(&tracked.task()) {
        return Ok(());
    }
    tracked.set_paused(true);
    app.storage()?.jobs.save(id, &tracked.record()).await
}

pub async fn resume(app: &Rc<App>, id: &str) -> Result<()> {
    let tracked = app.tasks.get(app.storage()?, id).await?;
    let task = tracked.task();
    let is_whole = task.outcomes.is_none_or(|outcomes| outcomes.pending == 0);
    if task.state == TaskState::Succeeded && is_whole || task.undone {
        return Ok(());
    }
    let was_paused = tracked.record().paused;
    tracked.set_paused(false);
    launch(app, &tracked, Cause::Asked);
    if was_paused { app.storage()?.jobs.save(id, &tracked.record()).await } else { Ok(()) }
}

pub async fn cancel(app: &App, id: &str) -> Result<()> {
    let storage = app.storage()?;
    let _lock = storage.lock_now().await?;
    let tracked = app.tasks.get(storage, id).await?;
    tracked.stop().await;
    // A task that was not running, or had not begun, has yet to record its end.
    let recorded = storage.checkpoint().await?.task(id).unwrap_or_else(|_| tracked.task());
    if recorded.is_unfinished() {
        tracked.state.borrow_mut().hold = None;
        let cancelled = error!(Cancelled, "The task was cancelled.", "任务已取消。");
        record_end(app, &tracked, Some(cancelled)).await?;
    }
    app.tasks.announce(storage).await
}

/// Cancels a task that is standing still, so that it can be undone. It fails while any is writing to that store.
pub async fn settle(app: &App, id: &str) -> Result<()> {
    let view = app.tasks.get(app.storage()?, id).await?.view();
    if matches!(view.hold, Some(Hold::Paused | Hold::Keys(_))) {
        cancel(app, id).await?;
    }
    let is_writing = |other: &Rc<TrackedTask>| {
        let state = other.state.borrow();
        state.live.is_some() && state.task.destination == view.task.destination
    };
    if app.tasks.all.borrow().iter().any(is_writing) {
        return Err(error!(
            Busy,
            "A task on this store has not ended; wait for it or cancel it, then try again.",
            "该存储上还有任务尚未结束；请等待它结束或将其取消后再试。"
        ));
    }
    Ok(())
}

pub async fn delete(app: &App, id: &str) -> Result<()> {
    let (tracked, storage) = (app.tasks.get(app.storage()?, id).await?, app.storage()?);
    // Only a task that has begun is in the checkpoint, and may be running in another tab.
    let has_begun = storage.checkpoint().await?.task(id).is_ok() || tracked.state.borrow().hold.is_none();
    let _lock = if has_begun { Some(storage.lock_now().await?) } else { None };
    tracked.stop().await;
    let changing = app.tasks.changing.lock().await;
    // This first, since it frees the room that the checkpoint may need.
    storage.jobs.remove(id).await?;
    drop(changing);
    app.tasks.announce(storage).await?;
    let checkpoint = storage.checkpoint().await?;
    if has_begun && checkpoint.task(id).is_ok() { checkpoint.delete(id).await } else { Ok(()) }
}

pub async fn download(app: &App, Download { task, name }: Download) -> Result<()> {
    let tracked = app.tasks.get(app.storage()?, &task).await?;
    let backups = tracked.record().backups.into_iter().zip(app.storage()?.jobs.backups(&task).await?);
    let (_, blob) =
        backups.chain(tracked.downloads.finished()).find(|(own, _)| *own == name).ok_or_else(|| {
            error!(
                NotFound,
                "{name} is no longer held here; export again.", "{name} 已不在此处；请重新导出。"
            )
        })?;
    outbox::download(&name, &blob);
    Ok(())
}
