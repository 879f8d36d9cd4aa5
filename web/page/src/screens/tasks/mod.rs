//! Every import and export: the list, one task's details, and checking or undoing it.

mod controls;
mod conversations;
mod detail;
pub mod keys;
mod list;
mod listing;
mod outcome;
mod phase;
mod progress;
mod read_new;
mod remembered;
mod state;
mod undo;
pub mod vectors;
mod verify;

use leptos::prelude::*;
use memferry_web_protocol::DeleteTask;

pub use detail::screen as detail;
pub use list::screen as list;
use phase::Phase;
pub use state::TaskList;
pub use verify::open as verify;

use crate::app::App;
use crate::route::Route;
use crate::ui::{self, Attempt};
use crate::worker;

fn delete(app: App, id: String) {
    let consequence = t!(
        "If it is running, it stops. What it imported or exported stays, and can no longer be undone from here.",
        "正在运行的任务会停止。已导入或导出的内容会保留，但无法再从这里撤销。"
    );
    let tasks = app.tasks.tasks.read_untracked();
    let which =
        tasks.iter().flatten().find(|view| view.task.id == id).map(phase::in_words).unwrap_or_default();
    ui::confirm(
        t!("Delete this task?", "删除此任务？"),
        format!("{which}\n\n{consequence}"),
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
