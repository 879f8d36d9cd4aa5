//! Where a task sent each person's conversations, and those that it did not write.

use leptos::prelude::*;
use memferry_core::checkpoint::TaskKind;
use memferry_core::monitor::HoldReason;
use memferry_web_protocol::{Save, TaskView, Verify};

use super::verify;
use crate::app::App;
use crate::parts::people;
use crate::ui::{self, Icon, button};
use crate::{format, worker};

pub fn scopes(TaskView { task, scopes, .. }: &TaskView) -> AnyView {
    // This browser keeps each memory with the ids that it has, and needs none for what names nobody.
    let has_people =
        task.kind == TaskKind::ImportTraces && scopes.items.iter().any(|(who, _)| !who.is_empty());
    if scopes.total == 0 || task.destination.is_local() && !has_people {
        return ui::nothing();
    }
    let title = t!("Who goes where", "各用户的去向");
    card(title.clone(), None, people::scopes(title, scopes))
}

pub fn held_back(view: &TaskView) -> AnyView {
    if view.held_back.total == 0 {
        return ui::nothing();
    }
    let (id, count) = (view.task.id.clone(), format::conversations(view.held_back.total));
    let title = t!("Held back: {count}", "已暂缓：{count}");
    let save = button(t!("Download them", "下载这些对话")).icon(Icon::DOWNLOAD);
    let save = save.on(move || worker::send(Save::TaskHeldBack(id.clone())));
    card(title.clone(), Some(save), people::held_back(title, &view.held_back))
}

pub fn left_out(app: App, view: &TaskView) -> AnyView {
    if view.left_out.total == 0 {
        return ui::nothing();
    }
    let (id, services) = (view.task.id.clone(), view.services.clone());
    let count = format::conversations(view.left_out.total);
    let title = t!("Left out: {count}", "已跳过：{count}");
    let bring_back = view.left_out.items.iter().any(|row| row.reason == HoldReason::TakenBack).then(|| {
        button(t!("Bring back what was undone…", "恢复已撤销的内容…"))
            .on(move || verify::open(app, Verify::Task(id.clone()), services.clone()))
    });
    card(title.clone(), bring_back, people::held_back(title, &view.left_out))
}

fn card(title: String, action: Option<AnyView>, list: AnyView) -> AnyView {
    view! {
        <section class="card stack tight">
            <div class="actions spread"><h2>{title}</h2>{action}</div>
            {list}
        </section>
    }
    .into_any()
}
