//! One task: its progress while it runs, and what came of it afterwards.

use leptos::prelude::*;
use memferry_core::checkpoint::TaskKind;
use memferry_web_protocol::{Save, TaskView};

use super::controls::controls;
use super::outcome::outcome;
use super::phase::{Phase, course, title};
use super::{conversations, delete, progress, remembered};
use crate::app::App;
use crate::format;
use crate::places::{scope_name, shared_scope_name, team_name};
use crate::route::Route;
use crate::ui::{self, Icon, Tone, button, live, memo};
use crate::{parts, worker};

pub fn screen(app: App, id: String) -> AnyView {
    let task = app.tasks.watch(id);
    let known = memo(move || app.tasks.tasks.read().is_some().then(|| task.read().is_some()));
    live(move || match known.get() {
        None => ui::loading(),
        Some(true) => untrack(|| sheet(app, task)),
        Some(false) => {
            let detail =
                t!("It was deleted, or belongs to another browser.", "该任务已被删除，或属于其他浏览器。");
            view! {
                <div class="sheet">
                    {ui::heading(t!("No such task", "任务不存在"), detail.into_any(), all_tasks())}
                </div>
            }
            .into_any()
        }
    })
}

fn all_tasks() -> AnyView {
    button(t!("All tasks", "全部任务")).quiet().icon(Icon::BACK).on(|| Route::Tasks.open())
}

fn sheet(app: App, task: Memo<Option<TaskView>>) -> AnyView {
    let phase = memo(move || task.read().as_ref().map(Phase::of));
    let status = live(move || {
        let Some(phase) = phase.get() else { return ui::nothing() };
        if phase.has_ended() {
            return task.read().as_ref().map(|view| outcome(app, view, phase)).into_any();
        }
        untrack(|| {
            view! { {progress::full(task)} {task.read().as_ref().map(|view| controls(app, view, phase))} }
                .into_any()
        })
    });
    // Drawn again only when the phase or a note changes, so that what is selected or focused in it stays so.
    let milestone = memo(move || {
        task.read()
            .as_ref()
            .map(|view| (Phase::of(view), view.notes.len(), view.task.failed, view.scopes.total))
    });
    let record = live(move || {
        milestone
            .get()
            .and_then(|_| untrack(|| task.read().as_ref().map(|view| record(app, view))))
            .into_any()
    });
    let title = task.read().as_ref().map(|view| title(&view.task)).unwrap_or_default();
    view! {
        <div class="sheet">
            {ui::heading(title, progress::text(task, course), all_tasks())}
            <section class="card stack status" aria-label=t!("Status", "状态")>{status}</section>
            {remembered::card(task)}
            {record}
        </div>
    }
    .into_any()
}

fn record(app: App, view: &TaskView) -> AnyView {
    let task = &view.task;
    let id = StoredValue::new(task.id.clone());
    let mut rows = vec![
        (t!("Task id", "任务 ID"), task.id.clone()),
        (t!("Created", "创建时间"), format::moment(task.created_at)),
    ];
    if Phase::of(view).has_ended() {
        rows.extend(task.finished_at.map(|at| (t!("Ended", "结束时间"), format::moment(at))));
    }
    if !task.destination.is_local() {
        let scope_name = match view.scopes.total {
            0 if view.each_person => shared_scope_name,
            0 => scope_name,
            _ => team_name,
        };
        rows.extend([
            (t!("Service id", "服务 ID"), task.destination.service_id.clone()),
            (t!("Scope", "范围"), scope_name(&task.scope)),
        ]);
    }
    let failures = match task.kind {
        TaskKind::ImportTraces => parts::unreadable(&task.failures, task.failed),
        TaskKind::Export => parts::failures(&task.failures, task.failed, ui::nothing()),
        TaskKind::ImportMemories => {
            let save = parts::save_failures(move || worker::send(Save::TaskFailures(id.get_value())));
            parts::failures(&task.failures, task.failed, save)
        }
    };
    view! {
        {parts::notes(Tone::Warning, &view.notes)}
        {parts::notes(Tone::Plain, &view.coverage)}
        {failures}
        {conversations::held_back(view)}
        {conversations::left_out(app, view)}
        {conversations::scopes(view)}
        <section class="card stack tight">
            <div class="actions spread">
                <h2>{t!("Details", "详情")}</h2>
                {button(t!("Delete task…", "删除任务…"))
                    .quiet()
                    .icon(Icon::TRASH)
                    .on(move || delete(app, id.get_value()))}
            </div>
            {ui::facts(rows)}
            {task.paths
                .iter()
                .map(|path| ui::copyable(t!("Copy the path", "复制路径"), path.clone()))
                .collect_view()}
        </section>
    }
    .into_any()
}
