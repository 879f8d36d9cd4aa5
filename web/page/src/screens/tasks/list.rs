//! The task list.

use leptos::prelude::*;
use memferry_core::checkpoint::TaskKind;

use super::phase::{Phase, course, title};
use super::{delete, progress, vectors};
use crate::app::App;
use crate::format;
use crate::route::Route;
use crate::ui::{self, Icon, button, live, memo};

const PAGE: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    All,
    Export,
    Import,
}

pub fn screen(app: App) -> AnyView {
    let (tab, offset) = (RwSignal::new(Tab::All), RwSignal::new(0));
    let ids = memo(move || {
        let shown = |kind| tab.get() == Tab::All || (tab.get() == Tab::Export) == (kind == TaskKind::Export);
        let tasks = app.tasks.tasks.read();
        let tasks = tasks.as_ref()?.iter().filter(|view| shown(view.task.kind));
        Some(tasks.map(|view| view.task.id.clone()).collect::<Vec<_>>())
    });
    let total = memo(move || ids.read().as_ref().map_or(0, Vec::len));
    ui::effect(move || {
        if total.get() <= offset.get_untracked() && offset.get_untracked() > 0 {
            offset.set(0);
        }
    });
    let cards = live(move || match ids.get() {
        None => ui::loading(),
        Some(ids) if ids.is_empty() => none_yet(),
        Some(ids) => {
            let page = ids.into_iter().skip(offset.get()).take(PAGE);
            view! { <ul class="tasks">{untrack(|| page.map(|id| card(app, id)).collect_view())}</ul> }
                .into_any()
        }
    });
    let tabs = vec![
        (Tab::All, t!("All", "全部")),
        (Tab::Export, t!("Export", "导出")),
        (Tab::Import, t!("Import", "导入")),
    ];
    let detail = t!(
        "Close the tab at any time: unfinished tasks carry on when you are back.",
        "可以随时关闭标签页，未完成的任务会在你回来后继续。"
    );
    view! {
        <div class="sheet">
            {ui::heading(
                t!("Tasks", "任务"),
                detail.into_any(),
                ui::segments(t!("Kind of task", "任务类型"), tab, tabs),
            )}
            {ui::when(move || tab.get() == Tab::All, move || vectors::card(app))}
            {cards}
            {ui::pager(offset, PAGE, total.into())}
        </div>
    }
    .into_any()
}

fn none_yet() -> AnyView {
    let import = button(t!("Import something", "去导入")).on(|| Route::Import.open());
    let detail = t!(
        "Each import and export is listed here, with its progress.",
        "每次导入和导出及其进度都会列在这里。"
    );
    view! {
        <div class="card">{ui::empty(Icon::LIST, t!("No tasks yet", "还没有任务"), detail, import)}</div>
    }
    .into_any()
}

fn card(app: App, id: String) -> AnyView {
    let task = app.tasks.watch(id.clone());
    let status = memo(move || task.read().as_ref().map(|view| (Phase::of(view), view.task.error.clone())));
    let badge = live(move || status.get().map(|(phase, _)| phase.badge()).into_any());
    let reason = live(move || match status.get() {
        Some((Phase::Failed, Some(error))) => ui::failure(&error),
        _ => ui::nothing(),
    });
    let (href, label) = (Route::Task(id.clone()).href(), t!("Progress of task {id}", "任务 {id} 的进度"));
    let remove = ui::icon_button(Icon::TRASH, t!("Delete task {id}", "删除任务 {id}"))
        .on(move || delete(app, id.clone()));
    view! {
        <li class="card task stack tight">
            <div class="actions">
                <h2><a href=href>{progress::text(task, |view| title(&view.task))}</a></h2>
                {badge}
                {remove}
            </div>
            <p class="clip">{progress::text(task, course)}</p>
            {ui::meter(label, progress::fraction(task))}
            <p class="figures">
                <span>
                    {progress::text(task, |view| {
                        format!("{} · {}", view.task.id, format::moment(view.task.created_at))
                    })}
                </span>
                <span>{progress::text(task, progress::count)}</span>
            </p>
            {reason}
        </li>
    }
    .into_any()
}
