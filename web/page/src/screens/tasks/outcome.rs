//! What came of a task, and what can be done next.

use leptos::prelude::*;
use memferry_core::checkpoint::TaskKind;
use memferry_web_protocol::{Download, ResumeTask, TaskView, Verify};

use super::{Phase, read_new, undo, verify};
use crate::app::App;
use crate::places::Store;
use crate::route::Route;
use crate::screens::Tab;
use crate::ui::{self, Icon, Tone, button};
use crate::{format, worker};

pub fn outcome(app: App, view: &TaskView, phase: Phase) -> AnyView {
    let (tone, icon, (headline, detail)) = match phase {
        Phase::Undone => (Tone::Plain, Icon::UNDO, undone()),
        Phase::Failed => (Tone::Bad, Icon::ALERT, failed(view.task.kind)),
        _ => (Tone::Good, Icon::CHECK, succeeded(view)),
    };
    ui::announce(headline.clone());
    view! {
        <div class="outcome" data-tone=tone.name()>
            {icon.view()}
            <div><h2>{headline}</h2><p>{detail}</p></div>
        </div>
        {view.task.error.as_ref().filter(|_| phase == Phase::Failed).map(ui::failure)}
        <div class="actions">{untrack(|| next_steps(app, view, phase))}</div>
    }
    .into_any()
}

fn undone() -> (String, String) {
    (t!("Undone", "已撤销"), t!("Everything that it wrote has been removed.", "它写入的内容已全部删除。"))
}

fn failed(kind: TaskKind) -> (String, String) {
    let detail = match kind {
        TaskKind::Export => t!("The backup is not complete.", "备份尚未完成。"),
        _ => t!(
            "What was finished is kept, and nothing will be doubled.",
            "已完成的部分会保留，重试也不会产生重复。"
        ),
    };
    (t!("Stopped before the end", "未能完成"), detail)
}

fn succeeded(view: &TaskView) -> (String, String) {
    let amount = match view.task.kind {
        TaskKind::ImportTraces => format::messages,
        _ if view.with_messages => format::records,
        _ => format::memories,
    };
    let [written, present, done] = [view.written, view.already_there, view.task.done].map(amount);
    let checked = t!("Everything was read back and checked.", "全部内容均已回读校验。");
    let besides = t!("Already there: {present}. {checked}", "已存在 {present}。{checked}");
    match (view.task.kind, view.written, view.already_there) {
        (TaskKind::Export, ..) => (
            t!("Exported {done}", "已导出 {done}"),
            t!(
                "Keep the manifest beside the file, so that an import can check it.",
                "请把清单和文件放在一起，导入时可据此校验。"
            ),
        ),
        (_, 0, 1..) => (t!("Nothing new to write", "没有需要写入的新内容"), besides),
        (_, _, 1..) => (t!("Imported {written}", "已导入 {written}"), besides),
        _ => (t!("Imported {done}", "已导入 {done}"), checked),
    }
}

fn next_steps(app: App, view: &TaskView, phase: Phase) -> Vec<AnyView> {
    let (id, services) = (StoredValue::new(view.task.id.clone()), StoredValue::new(view.services.clone()));
    let mut steps = Vec::new();
    if phase == Phase::Failed {
        let again = button(t!("Try again", "重试")).primary().icon(Icon::PLAY);
        steps.push(again.on(move || worker::send(ResumeTask(id.get_value()))));
    }
    if view.task.kind != TaskKind::Export && phase != Phase::Undone {
        let (browse, shown) = (button(t!("Browse", "浏览")).icon(Icon::CHAT), view.clone());
        let browse = if phase == Phase::Succeeded { browse.primary() } else { browse };
        let check = move || verify::open(app, Verify::Task(id.get_value()), services.get_value());
        let take_back = move || undo::open(app, id.get_value(), services.get_value());
        steps.push(browse.on(move || show_contents(app, &shown)));
        if view.can_read_new && phase == Phase::Succeeded {
            let again = button(t!("Import what is new", "导入新增内容")).icon(Icon::IMPORT);
            steps.push(again.on(move || read_new::start(app, id.get_value())));
        }
        steps.extend([
            button(t!("Verify", "校验")).icon(Icon::SHIELD).on(check),
            button(t!("Undo…", "撤销…")).icon(Icon::UNDO).on(take_back),
        ]);
    }
    steps.extend(view.downloads.iter().cloned().map(|name| {
        let again = button(name.clone()).icon(Icon::DOWNLOAD);
        again.on(move || worker::send(Download { task: id.get_value(), name: name.clone() }))
    }));
    steps
}

fn show_contents(app: App, TaskView { task, each_person, with_messages, .. }: &TaskView) {
    if app.store.chosen.read_untracked().destination != task.destination {
        app.store.chosen.set(Store { destination: task.destination.clone(), scope: task.scope.clone() });
    }
    // Memory Core is given memories as messages, and makes its own from them later.
    let memories = task.kind == TaskKind::ImportMemories && task.destination.is_local() && !with_messages;
    app.browsing.tab.set(if memories { Tab::Memories } else { Tab::Conversations });
    let mut scope = task.scope.normalized();
    if *each_person {
        scope.user_id.clear();
    }
    app.browsing.scope.set_value(Some(scope));
    Route::Browse.open();
}
