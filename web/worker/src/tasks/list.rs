//! The tasks that this tab knows, kept in step with storage.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use futures::lock::Mutex;
use memferry_core::checkpoint::TaskState;
use memferry_core::job::Queue;
use memferry_core::{Result, error};
use memferry_web_protocol::{Event, TaskView};

use super::record::TaskRecord;
use super::released::StoredRecord;
use super::tracked::{TrackedTask, is_open};
use crate::outbox::emit;
use crate::storage::Storage;

#[derive(Default)]
pub struct TaskList {
    /// Oldest first.
    pub(super) all: RefCell<Vec<Rc<TrackedTask>>>,
    pub queue: Queue,
    /// Held while the list is read from storage, or a task is added to or taken from both.
    pub(super) changing: Mutex<()>,
}

impl TaskList {
    pub(super) fn find(&self, id: &str) -> Option<Rc<TrackedTask>> {
        self.all.borrow().iter().find(|tracked| tracked.id == id).cloned()
    }

    /// As it stands now.
    pub async fn get(&self, storage: &Storage, id: &str) -> Result<Rc<TrackedTask>> {
        self.sync(storage).await?;
        self.find(id).ok_or_else(|| {
            error!(NotFound, "That task has been deleted; reload the list.", "该任务已被删除；请刷新列表。")
        })
    }

    /// Newest first.
    pub(super) fn views(&self) -> Vec<TaskView> {
        let mut views: Vec<_> = self.all.borrow().iter().rev().map(|tracked| tracked.view()).collect();
        views.sort_by_key(|view| Reverse(view.task.created_at));
        views
    }

    /// Those of these tasks that are not running will read their input afresh.
    pub fn release_inputs(&self, is_chosen: impl Fn(&TaskRecord) -> bool) {
        for tracked in self.all.borrow().iter().filter(|tracked| tracked.monitor().is_none()) {
            let state = &mut *tracked.state.borrow_mut();
            state.input.take_if(|_| is_chosen(&state.record));
        }
    }

    /// Brings the list up to what is stored, which another tab may have changed.
    pub(super) async fn sync(&self, storage: &Storage) -> Result<()> {
        let _changing = self.changing.lock().await;
        let (records, checkpoint) = (stored_records(storage).await?, storage.checkpoint().await?);
        let mut all = Vec::new();
        for record in records {
            let mut begun = checkpoint.task(&record.task.id).ok();
            // A run that ended with its tab recorded no counts.
            if let Some(task) = begun.as_mut().filter(|task| is_open(task)) {
                task.done = checkpoint.rows_of(&task.id);
            }
            let Some(tracked) = self.find(&record.task.id) else {
                all.push(TrackedTask::new(record.clone(), begun.unwrap_or(record.task)));
                continue;
            };
            let mut state = tracked.state.borrow_mut();
            // A failure that a full storage could not record is known only here.
            let unrecorded = state.task.state == TaskState::Failed && begun.as_ref().is_none_or(is_open);
            if state.live.is_none() && !unrecorded {
                state.task = begun.unwrap_or_else(|| record.task.clone());
                state.record = record;
            }
            all.push(tracked.clone());
        }
        all.sort_by_key(|tracked| tracked.state.borrow().task.created_at);
        self.all.replace(all);
        Ok(())
    }

    /// Tells the page of changes that were made around the tasks, as by an undo.
    pub async fn announce(&self, storage: &Storage) -> Result<()> {
        self.sync(storage).await.map(|()| emit(Event::Tasks(self.views())))
    }
}

pub(super) async fn stored_records(storage: &Storage) -> Result<Vec<TaskRecord>> {
    Ok(storage.jobs.all::<StoredRecord>().await?.into_iter().map(Into::into).collect())
}
