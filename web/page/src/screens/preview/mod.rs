//! The conversations found in a set of traces, before anything is written.

mod conversation;
mod exclude;
mod fields;
mod inspector;
mod left_out;
mod list;
mod raw;
mod rules;
mod state;
mod summary;

use leptos::prelude::*;
use memferry_core::conversation::Filter;
use memferry_web_protocol::{Save, Summarize, Work};

pub use state::{Panel, ViewState};

use super::send;
use crate::app::App;
use crate::parts::work;
use crate::route::Route;
use crate::ui::{self, Icon, Tone, live, when};
use crate::{format, worker};

pub fn screen(app: App) -> AnyView {
    let nothing_is_new = ui::memo(move || {
        app.draft
            .traces
            .with(|found| found.only_new && found.summary.conversations == 0 && found.problems.total == 0)
    });
    live(
        move || {
            if nothing_is_new.get() { untrack(|| nothing_new(app)) } else { untrack(|| conversations(app)) }
        },
    )
}

fn nothing_new(app: App) -> AnyView {
    let title = t!("Nothing is new", "没有新内容");
    ui::announce(title.clone());
    let detail = t!(
        "No conversation has begun or changed since the last import, so there is nothing to write.",
        "自上次导入以来，没有新增或变化的对话，无需写入。"
    );
    let tasks = ui::button(t!("All tasks", "全部任务")).on(|| Route::Tasks.open());
    view! {
        <div class="sheet">
            {ui::heading(t!("Preview", "预览"), ui::words(|| app.draft.traces.read().source.clone()), send::source_buttons(app))}
            <div class="card">{ui::empty(Icon::CHECK, title, detail, tasks)}</div>
        </div>
    }
    .into_any()
}

/// Says how much of the source is shown, to someone who asked for only what is new.
fn coverage(app: App) -> AnyView {
    let words = match app.draft.traces.read().only_new {
        _ if app.draft.repeated.read_value().is_none() => return ui::nothing(),
        true => t!(
            "This shows only the conversations that are new or have changed since the last import of everything. Each is shown whole, and only its missing messages are written.",
            "这里只显示自上次完整导入以来新增或变化的对话。每段对话都完整显示，但只会写入缺少的消息。"
        ),
        false => t!(
            "This shows every conversation, since no earlier import with these settings is known to have taken them all. Only the missing messages are written.",
            "这里显示全部对话，因为无法确认此前曾以相同设置完整导入过。只会写入缺少的消息。"
        ),
    };
    ui::notice(Tone::Plain, words)
}

/// The page has no control for a saved job's filter, so it says that there is one.
fn job_filter(app: App) -> AnyView {
    let job = app.draft.job.read_value();
    let is_filtered =
        |filter: &Filter| *filter != Filter { exclude: filter.exclude.clone(), ..Filter::default() };
    if !job.as_ref().is_some_and(|(_, spec)| is_filtered(&spec.filter)) {
        return ui::nothing();
    }
    let words = t!(
        "This shows only the conversations that pass the [filter] of the saved job. To change that, edit its file.",
        "这里只显示通过该作业 [filter] 筛选的对话。如需更改，请编辑作业文件。"
    );
    ui::notice(Tone::Plain, words)
}

fn conversations(app: App) -> AnyView {
    let draft = &app.draft;
    exclude::keep_applied(app);
    let chosen = worker::query(move || {
        draft.changed.track();
        draft.view.ticks.track();
        Some(Summarize(Filter::default()))
    });
    let chosen = ui::memo(move || chosen.map(Clone::clone));
    let conversations = move || chosen.get().map_or(0, |chosen| chosen.conversations);
    let nothing_to_send = move || conversations() == 0 || draft.rereading.get();
    let ticked = move || {
        if draft.rereading.get() {
            return t!("Reading again…", "正在重新读取…");
        }
        let Some(chosen) = chosen.get() else { return String::new() };
        let (conversations, messages) =
            (format::conversations(chosen.conversations), format::messages(chosen.messages));
        t!("{conversations} ticked, {messages}", "已勾选 {conversations}，共 {messages}")
    };
    let download = || Save::Conversations;
    let actions = view! { {inspector::buttons(app)} {send::source_buttons(app)} };
    view! {
        <div class="desk preview">
            {ui::heading(
                t!("Preview", "预览"),
                ui::words(|| draft.traces.read().source.clone()),
                actions.into_any(),
            )}
            {live(move || coverage(app))}
            {live(move || job_filter(app))}
            {live(move || summary::card(app, &draft.traces.read(), chosen))}
            {list::reader(app, Some(ui::derived(conversations)))}
            {send::bar(app, ui::words(ticked), download, ui::derived(nothing_to_send))}
        </div>
    }
    .into_any()
}

/// The first conversations can be read while the rest of the source is still coming in.
pub fn while_reading(app: App) -> AnyView {
    let detail = move || match app.draft.glimpsed.get() {
        0 => t!("Looking for conversations and memories.", "正在查找对话和记忆。"),
        _ => t!(
            "Here are the first conversations. They may yet grow.",
            "以下是最先读到的对话，内容可能还会增加。"
        ),
    };
    view! {
        <div class="desk">
            {ui::heading(t!("Reading…", "正在读取…"), ui::words(detail), ui::nothing())}
            <div class="card">{work::watch(app, Work::Load)}</div>
            {when(move || app.draft.glimpsed.get() > 0, move || list::reader(app, None))}
        </div>
    }
    .into_any()
}
