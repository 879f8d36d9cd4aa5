//! The task list.

use leptos::prelude::*;

use super::phase::{Phase, course, title, whose};
use super::{delete, progress, vectors};
use crate::app::App;
use crate::format;
use crate::route::Route;
use crate::ui::{self, Icon, button, live, memo};

const PAGE: usize = 20;

pub fn screen(app: App) -> AnyView {
    let (listing, offset) = (app.tasks.listing, app.tasks.listing.offset);
    let ids = memo(move || {
        let tasks = app.tasks.tasks.read();
        let tasks = tasks.as_ref()?.iter().filter(|view| listing.shows(view));
        Some(tasks.map(|view| view.task.id.clone()).collect::<Vec<_>>())
    });
    let has_any = move || app.tasks.tasks.read().iter().flatten().next().is_some();
    let total = memo(move || ids.read().as_ref().map_or(0, Vec::len));
    let mut chosen = untrack(|| listing.choices());
    ui::effect(move || {
        let is_other_list = std::mem::replace(&mut chosen, listing.choices()) != chosen;
        if total.get() <= offset.get_untracked() || is_other_list {
            offset.set(0);
        }
    });
    let cards = live(move || match ids.get() {
        None => ui::loading(),
        Some(ids) if ids.is_empty() && has_any() => none_match(),
        Some(ids) if ids.is_empty() => none_yet(),
        Some(ids) => {
            let page = ids.into_iter().skip(offset.get()).take(PAGE);
            view! { <ul class="tasks">{untrack(|| page.map(|id| card(app, id)).collect_view())}</ul> }
                .into_any()
        }
    });
    let detail = t!(
        "Close the tab at any time: unfinished tasks carry on when you are back.",
        "可以随时关闭标签页，未完成的任务会在你回来后继续。"
    );
    view! {
        <div class="sheet">
            {ui::heading(t!("Tasks", "任务"), detail.into_any(), listing.tabs())}
            {ui::when(has_any, move || listing.filters())}
            {ui::when(move || !listing.is_narrowed(), move || vectors::card(app))}
            {cards}
            {ui::pager(offset, PAGE, total.into())}
        </div>
    }
    .into_any()
}

fn none_match() -> AnyView {
    let advice = t!("Try other words, or fewer filters.", "换个关键词，或减少筛选条件。");
    let empty = ui::empty(Icon::SEARCH, t!("Nothing matches", "没有匹配的任务"), advice, ui::nothing());
    view! { <div class="card">{empty}</div> }.into_any()
}

fn none_yet() -> AnyView {
    let import = button(t!("Import something", "去导入")).on(|| Route::Start.open());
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
            <p class="hint clip">{progress::text(task, whose)}</p>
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
