//! The tasks as the page knows them.

use leptos::prelude::*;
use memferry_web_protocol::{ListTasks, TaskView, VectorTask};

use super::Phase;
use super::listing::Listing;
use crate::{ui, worker};

/// The page's copy of the worker's list.
#[derive(Default)]
pub struct TaskList {
    /// Newest first. None until the worker has answered.
    pub(super) tasks: RwSignal<Option<Vec<TaskView>>>,
    /// The one that gives this browser's memories their vectors, once a service has been named.
    pub vectors: RwSignal<Option<VectorTask>>,
    /// Fires when what a store holds may have changed.
    pub stores_changed: Trigger,
    pub(super) listing: Listing,
}

impl TaskList {
    pub fn refresh(&'static self) {
        let listing = worker::call(ListTasks);
        leptos::task::spawn_local(async move {
            // Storage that cannot be used is already shown at the top of the page.
            self.replace(listing.await.unwrap_or_default());
        });
    }

    pub fn replace(&self, tasks: Vec<TaskView>) {
        self.tasks.set(Some(tasks));
        self.stores_changed.notify();
    }

    pub fn put(&self, view: TaskView) {
        if Phase::of(&view).has_ended() {
            self.stores_changed.notify();
        }
        let mut tasks = self.tasks.write();
        let tasks = tasks.get_or_insert_default();
        match tasks.iter_mut().find(|known| known.task.id == view.task.id) {
            Some(known) => *known = view,
            None => tasks.insert(0, view),
        }
    }

    /// How many have not ended.
    pub fn active(&self) -> usize {
        self.tasks.read().iter().flatten().filter(|view| !Phase::of(view).has_ended()).count()
    }

    /// Follows one task, which is `None` if it is not in the list.
    pub(super) fn watch(&'static self, id: String) -> Memo<Option<TaskView>> {
        ui::memo(move || self.tasks.read().iter().flatten().find(|view| view.task.id == id).cloned())
    }
}
