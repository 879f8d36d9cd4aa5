//! What came of a task, and what can be done next.

use leptos::prelude::*;
use memferry_core::ErrorCode;
use memferry_core::task::TaskKind;
use memferry_web_protocol::{Download, ResumeTask, Service, Site, TaskView, Verify};

use super::controls::unlock;
use super::{Phase, undo, verify};
use crate::app::App;
use crate::places::Store;
use crate::route::Route;
use crate::screens::Shelf;
use crate::ui::{self, Icon, button};
use crate::{format, worker};

pub fn outcome(app: App, view: &TaskView, phase: Phase) -> AnyView {
    let task = &view.task;
    let amount = |count| {
        if task.kind == TaskKind::ImportTraces { format::messages(count) } else { format::memories(count) }
    };
    let (written, present, done) = (amount(view.written), amount(view.already_there), amount(task.done));
    let (tone, icon, headline, detail) = match phase {
        Phase::Undone => (
            "plain",
            Icon::UNDO,
            t!("Undone", "已撤销"),
            t!("Everything that it wrote has been removed.", "它写入的内容已全部删除。"),
        ),
        Phase::Failed => (
            "bad",
            Icon::ALERT,
            t!("Stopped part way", "中途停止"),
            t!("What was finished is kept: {done}.", "已完成的部分会保留：{done}。"),
        ),
        _ if task.kind == TaskKind::Export => (
            "good",
            Icon::CHECK,
            t!("Exported {done}", "已导出 {done}"),
            t!("The manifest beside the file lets an import check it.", "文件旁的清单可供导入时校验。"),
        ),
        _ if view.written == 0 && view.already_there > 0 => (
            "good",
            Icon::CHECK,
            t!("Nothing new to write", "没有需要写入的新内容"),
            t!("Already there: {present}.", "已存在：{present}。"),
        ),
        _ if view.already_there > 0 => (
            "good",
            Icon::CHECK,
            t!("Imported {written}", "已导入 {written}"),
            t!(
                "Already there: {present}. Everything was read back and checked.",
                "另有 {present}已存在。全部内容均已回读校验。"
            ),
        ),
        _ => (
            "good",
            Icon::CHECK,
            t!("Imported {done}", "已导入 {done}"),
            t!("Everything was read back and checked.", "全部内容均已回读校验。"),
        ),
    };
    ui::announce(headline.clone());
    view! {
        <div class="outcome" data-tone=tone>{icon.view()}<div><h2>{headline}</h2><p>{detail}</p></div></div>
        {task.error.as_ref().filter(|_| phase == Phase::Failed).map(ui::failure)}
        {untrack(|| next_steps(app, view, phase))}
    }
    .into_any()
}

fn next_steps(app: App, view: &TaskView, phase: Phase) -> AnyView {
    let id = StoredValue::new(view.task.id.clone());
    let wrong_key = view.task.error.as_ref().is_some_and(|error| error.code == ErrorCode::Auth);
    let mut steps = Vec::new();
    let mut key_form = None;
    match (phase, &view.site) {
        (Phase::Failed, Site::MemoryCore(gateway)) if wrong_key => {
            key_form = Some(unlock(id.get_value(), vec![Service::MemoryCore(gateway.clone())]));
        }
        (Phase::Failed, _) => steps.push(
            button(t!("Try again", "重试"))
                .primary()
                .icon(Icon::PLAY)
                .on(move || worker::send(ResumeTask(id.get_value()))),
        ),
        _ => {}
    }
    if view.task.kind != TaskKind::Export && phase != Phase::Undone {
        let store = Store { site: view.site.clone(), scope: view.task.scope.clone() };
        let shelf = if view.task.kind == TaskKind::ImportMemories && !store.is_remote() {
            Shelf::Memories
        } else {
            Shelf::Conversations
        };
        let browse = button(t!("Browse", "浏览")).icon(Icon::CHAT);
        steps.extend([
            if phase == Phase::Succeeded { browse.primary() } else { browse }.on(move || {
                app.store.chosen.set(store.clone());
                app.shelf.set(shelf);
                Route::Browse.open();
            }),
            button(t!("Verify", "校验"))
                .icon(Icon::SHIELD)
                .on(move || verify::open(app, Verify::Task(id.get_value()))),
            button(t!("Undo…", "撤销…")).icon(Icon::UNDO).on(move || undo::open(app, id.get_value())),
        ]);
    }
    steps.extend(view.downloads.iter().cloned().map(|name| {
        button(name.clone())
            .icon(Icon::DOWNLOAD)
            .on(move || worker::send(Download { task: id.get_value(), name: name.clone() }))
    }));
    view! { {key_form} <div class="actions">{steps}</div> }.into_any()
}
