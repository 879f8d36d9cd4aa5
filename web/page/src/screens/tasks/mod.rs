//! Every import and export: the list, one task's details, and checking or undoing it.

mod controls;
mod detail;
mod keys;
mod list;
mod outcome;
mod phase;
mod progress;
mod read_new;
mod undo;
mod verify;

use leptos::prelude::*;
use memferry_web_protocol::{DeleteTask, ListTasks, TaskView};

pub use detail::screen as detail;
pub use list::screen as list;
use phase::Phase;
pub use verify::open as verify;

use crate::app::App;
use crate::route::Route;
use crate::ui::{self, Attempt};
use crate::worker;

/// The page's copy of the worker's list.
#[derive(Default)]
pub struct TaskList {
    /// Newest first. None until the worker has answered.
    tasks: RwSignal<Option<Vec<TaskView>>>,
    /// Fires when what a store holds may have changed.
    pub stores_changed: Trigger,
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
    fn watch(&'static self, id: String) -> Memo<Option<TaskView>> {
        ui::memo(move || self.tasks.read().iter().flatten().find(|view| view.task.id == id).cloned())
    }
}

fn delete(app: App, id: String) {
    let consequence = t!(
        "If it is running, it stops. What it imported or exported stays, and can no longer be undone from here.",
        "正在运行的任务会停止。已导入或导出的内容会保留，但无法再从这里撤销。"
    );
    ui::confirm(
        t!("Delete this task?", "删除此任务？"),
        consequence,
        t!("Delete", "删除"),
        move || {
            let deleting = worker::call(DeleteTask(id.clone()));
            Attempt::detached(async move {
                deleting.await?;
                app.tasks.refresh();
                Route::Tasks.open();
                crate::browser::focus_soon("h1");
                Ok(())
            });
        },
    );
}
