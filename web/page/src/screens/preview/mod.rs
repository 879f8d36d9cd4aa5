//! The conversations found in a set of traces, before anything is written.

mod conversation;
mod fields;
mod inspector;
mod left_out;
mod list;
mod raw;
mod rules;
mod state;
mod summary;

use leptos::prelude::*;
use memferry_web_protocol::{Save, Summarize, Work};

pub use state::{Panel, ViewState};

use super::send;
use crate::app::App;
use crate::parts::work;
use crate::ui::{self, live, when};
use crate::{format, worker};

pub fn screen(app: App) -> AnyView {
    let draft = &app.draft;
    let chosen = worker::query(move || {
        draft.changed.track();
        draft.view.ticks.track();
        Some(Summarize(draft.view.filter()))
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
    let download = || Save::Conversations(draft.view.filter());
    let actions = view! { {inspector::buttons(app)} {send::start_over(app)} };
    view! {
        <div class="desk preview">
            {ui::heading(
                t!("Preview", "预览"),
                ui::words(|| draft.traces.read().source.clone()),
                actions.into_any(),
            )}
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
