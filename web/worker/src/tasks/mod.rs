//! The task list, and what the page can do to it.

mod entry;
mod job;
mod material;
mod order;
mod perform;
mod run;

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use futures::lock::Mutex;
use memferry_core::order::Order as _;
use memferry_core::store::Destination;
use memferry_core::task::{Claim, Queue, Task, TaskState, Turn};
use memferry_core::{Result, error};
use memferry_web_protocol::{Download, Event, Hold, Service, TaskView};

use self::entry::{Entry, is_open};
pub use self::job::{Job, Order};
pub use self::material::Material;
pub use self::order::{chosen_counts, export, import, order_of, plan_export, plan_import, submit};
pub use self::perform::{Doing, prepare};
use self::run::{Cause, launch};
use crate::app::App;
use crate::outbox::{self, emit};

#[derive(Default)]
pub struct Tasks {
    entries: RefCell<Vec<Rc<Entry>>>,
    queue: Queue,
    /// Held while the list is read from storage, or a task is added to or taken from both.
    changing: Mutex<()>,
}

impl Tasks {
    fn find(&self, id: &str) -> Option<Rc<Entry>> {
        self.entries.borrow().iter().find(|entry| entry.id == id).cloned()
    }

    /// Newest first.
    fn views(&self) -> Vec<TaskView> {
        let mut views: Vec<_> = self.entries.borrow().iter().rev().map(|entry| entry.view()).collect();
        views.order_by_key(|view| Reverse(view.task.created_at));
        views
    }

    /// For when the preview goes, and with it the reason to keep its text in memory.
    pub fn release_materials(&self) {
        for entry in self.entries.borrow().iter().filter(|entry| entry.monitor().is_none()) {
            entry.state.borrow_mut().material = None;
        }
    }

    /// Keeps exports and other imports off a store.
    pub async fn turn_to_change(&self, destination: &Destination) -> Turn {
        self.queue.turn(claims_to_change(destination)).await
    }

    /// Whether a task other than `except` is running on this store, or waiting to.
    fn is_busy(&self, destination: &Destination, except: &str) -> bool {
        self.entries.borrow().iter().any(|entry| {
            let state = entry.state.borrow();
            entry.id != except && state.live.is_some() && state.task.destination == *destination
        })
    }
}

fn store_name(Destination { address, service_id }: &Destination) -> String {
    format!("{address} {service_id}")
}

/// The core lets one import at a time write to a store. Waiting in the queue instead lets the list say so.
fn claims_to_change(destination: &Destination) -> Vec<Claim> {
    vec![Claim::Import(store_name(destination)), Claim::Alone(store_name(destination))]
}

/// Brings the list up to what is stored, which another tab may have changed.
async fn sync(app: &App) -> Result<()> {
    let _changing = app.tasks.changing.lock().await;
    let storage = app.storage()?;
    let (jobs, checkpoint) = (storage.jobs.all::<Job>().await?, storage.checkpoint().await?);
    let mut entries = Vec::new();
    for job in jobs {
        let recorded = checkpoint.task(&job.task.id).ok();
        let Some(entry) = app.tasks.find(&job.task.id) else {
            entries.push(Entry::new(job.clone(), recorded.unwrap_or(job.task)));
            continue;
        };
        let mut state = entry.state.borrow_mut();
        // A failure that a full storage could not record is known only here.
        let unrecorded = state.task.state == TaskState::Failed && recorded.as_ref().is_none_or(is_open);
        if state.live.is_none() && !unrecorded {
            state.task = recorded.unwrap_or_else(|| job.task.clone());
            state.job = job;
        }
        entries.push(entry.clone());
    }
    entries.order_by_key(|entry| entry.state.borrow().task.created_at);
    app.tasks.entries.replace(entries);
    Ok(())
}

/// Also takes up the unfinished tasks that this tab is not running: at once if their tab was closed, or else
/// when it is.
pub async fn list(app: &Rc<App>) -> Result<Vec<TaskView>> {
    sync(app).await?;
    let is_leftover = |entry: &&Rc<Entry>| {
        let state = entry.state.borrow();
        is_open(&state.task) && !state.job.paused && state.hold.is_none()
    };
    app.tasks
        .entries
        .borrow()
        .iter()
        .filter(is_leftover)
        .for_each(|entry| launch(app, entry, Cause::Leftover));
    Ok(app.tasks.views())
}

/// Tells the page of changes that were made around the tasks, as by an undo.
pub async fn announce(app: &App) -> Result<()> {
    sync(app).await.map(|()| emit(Event::Tasks(app.tasks.views())))
}

async fn entry(app: &App, id: &str) -> Result<Rc<Entry>> {
    sync(app).await?;
    app.tasks.find(id).ok_or_else(|| {
        error!(NotFound, "That task has been deleted; reload the list.", "该任务已被删除；请刷新列表。")
    })
}

/// A task's record as it stands now, and its job.
pub async fn find(app: &App, id: &str) -> Result<(Task, Job)> {
    entry(app, id).await.map(|entry| (entry.task(), entry.job()))
}

fn missing_keys(app: &App, job: &Job) -> Vec<Service> {
    job.keyed.iter().filter(|service| !app.services.was_asked(service)).cloned().collect()
}

/// For a verify or undo that comes after a reload.
pub fn expect_keys(app: &App, job: &Job) -> Result<()> {
    if missing_keys(app, job).is_empty() {
        return Ok(());
    }
    Err(error!(
        Auth,
        "Keys are never stored; enter this task's key again.", "密钥不会被保存；请重新输入该任务的密钥。"
    ))
}

pub async fn pause(app: &App, id: &str) -> Result<()> {
    let entry = entry(app, id).await?;
    if entry.state.borrow().hold == Some(Hold::OtherTab) {
        app.storage()?.lock_now().await?;
    }
    if !is_open(&entry.task()) {
        return Ok(());
    }
    entry.set_paused(true);
    app.storage()?.jobs.save(id, &entry.job()).await
}

pub async fn resume(app: &Rc<App>, id: &str) -> Result<()> {
    let entry = entry(app, id).await?;
    let task = entry.task();
    if task.state == TaskState::Succeeded || task.undone {
        return Ok(());
    }
    let was_paused = entry.job().paused;
    entry.set_paused(false);
    launch(app, &entry, Cause::Asked);
    if was_paused { app.storage()?.jobs.save(id, &entry.job()).await } else { Ok(()) }
}

/// Ends a paused task, so that it can be undone. One that is still writing is refused.
pub async fn settle(app: &App, id: &str) -> Result<()> {
    let entry = entry(app, id).await?;
    if app.tasks.is_busy(&entry.task().destination, id) || (entry.monitor().is_some() && !entry.job().paused)
    {
        return Err(error!(
            Busy,
            "A task on this store has not ended; wait for it, then try again.",
            "该存储上还有任务尚未结束；请等待它结束后再试。"
        ));
    }
    entry.stop().await;
    Ok(())
}

pub async fn delete(app: &App, id: &str) -> Result<()> {
    let (entry, storage) = (entry(app, id).await?, app.storage()?);
    // Only a task that has begun is in the checkpoint, and may be running in another tab.
    let has_begun = storage.checkpoint().await?.task(id).is_ok() || entry.state.borrow().hold.is_none();
    let _lock = if has_begun { Some(storage.lock_now().await?) } else { None };
    entry.stop().await;
    let changing = app.tasks.changing.lock().await;
    // This first, since it frees the room that the checkpoint may need.
    storage.jobs.remove(id).await?;
    drop(changing);
    announce(app).await?;
    let checkpoint = storage.checkpoint().await?;
    if has_begun && checkpoint.task(id).is_ok() { checkpoint.delete(id).await } else { Ok(()) }
}

pub async fn download(app: &App, Download { task, name }: Download) -> Result<()> {
    let entry = entry(app, &task).await?;
    let backups = entry.job().backups.into_iter().zip(app.storage()?.jobs.backups(&task).await?);
    let (_, blob) =
        backups.chain(entry.downloads.finished()).find(|(own, _)| *own == name).ok_or_else(|| {
            error!(
                NotFound,
                "{name} is no longer held here; export again.", "{name} 已不在此处；请重新导出。"
            )
        })?;
    outbox::download(&name, &blob);
    Ok(())
}
