//! The memories found in a file or another store, before anything is written.

use leptos::prelude::*;
use memferry_web_protocol::{MemoriesOverview, Save, Work};

use super::send;
use crate::app::App;
use crate::format::{self, number};
use crate::parts::memories::{list, strategy_name};
use crate::parts::{self, work};
use crate::ui::{self, Tone, button, live, when};
use crate::worker;

const SAMPLE: usize = 50;

pub fn screen(app: App) -> AnyView {
    let draft = &app.draft;
    let nothing_to_send = move || {
        draft.memories.with(|found| found.records + found.messages == 0)
            || draft.rereading.get()
            || draft.has_unapplied_filter()
    };
    let filter = view! {
        {draft.memory_filter.fields()}
        <div class="actions end">{button(t!("Apply the filter", "应用筛选")).submit()}</div>
    };
    let status = ui::words(|| match draft.memories.with(|found| (found.records, found.messages)) {
        _ if draft.has_unapplied_filter() => t!("Apply the filter first", "请先应用筛选"),
        (memories, 0) => format::memories(memories),
        (memories, messages) => format!("{} · {}", format::memories(memories), format::messages(messages)),
    });
    view! {
        <div class="sheet">
            {ui::heading(
                t!("Preview", "预览"),
                ui::words(|| draft.memories.read().source.clone()),
                send::source_buttons(app),
            )}
            {live(|| summary(&draft.memories.read()))}
            <div class="card stack">
                {repeats(app)}
                {ui::disclosure(
                    t!("Import only some", "只导入一部分"),
                    ui::form(|| draft.reread(|_| {}), filter.into_any()),
                )}
                {when(|| draft.rereading.get(), move || work::watch(app, Work::Load))}
            </div>
            {live(|| records(&draft.memories.read()))}
            {send::bar(app, status, || Save::Memories, ui::derived(nothing_to_send))}
        </div>
    }
    .into_any()
}

/// Memories that an earlier import wrote are left out. One box widens that, and the other lifts it.
fn repeats(app: App) -> AnyView {
    let (skip_existing, again) = (app.draft.skip_existing, app.draft.again);
    for (ticked, other) in [(skip_existing, again), (again, skip_existing)] {
        ui::effect(move || {
            if ticked.get() {
                other.set(false);
            }
        });
    }
    let skip = t!(
        "Any with the same text and owner, wherever it came from.",
        "只要内容和归属相同就跳过，无论来自何处。"
    );
    let write = t!(
        "Also the memories that an earlier import wrote, which are otherwise left out. The store then holds them twice.",
        "此前已导入过的记忆默认不再写入；勾选后会再写入一次，存储中将有两份。"
    );
    view! {
        {ui::checkbox(t!("Skip memories that the store already has", "跳过存储中已有的记忆"), Some(skip), skip_existing)}
        {ui::checkbox(t!("Write again", "再次写入"), Some(write), again)}
    }
    .into_any()
}

fn summary(found: &MemoriesOverview) -> AnyView {
    let always = [(t!("Memories", "记忆"), found.records), (t!("People", "用户"), found.people.total as u64)];
    let sometimes = [
        (t!("Messages", "消息"), found.messages),
        (t!("Filtered out", "已筛除"), found.filtered_out),
        (t!("Skipped", "已跳过"), found.failures.total as u64),
    ];
    let figures = always.into_iter().chain(sometimes.into_iter().filter(|figure| figure.1 > 0));
    let strategy = |(name, count): &(String, u64)| {
        ui::badge(Tone::Plain, format!("{} · {}", strategy_name(name), number(*count)))
    };
    view! {
        <section class="card stack" aria-label=t!("Summary", "概览")>
            {ui::stats(figures.map(|(name, count)| (name, number(count))).collect())}
            <div class="actions">{found.strategies.iter().map(strategy).collect_view()}</div>
            {parts::notes(Tone::Plain, &found.notes)}
        </section>
    }
    .into_any()
}

fn records(found: &MemoriesOverview) -> AnyView {
    let shown = &found.sample[..found.sample.len().min(SAMPLE)];
    let sample = (!shown.is_empty()).then(|| {
        view! {
            <section class="card stack tight">
                <h2>{t!("The first memories", "开头的记忆")}</h2>
                {list(shown)}
                {parts::more(shown.len(), found.records)}
            </section>
        }
    });
    let save = parts::save_failures(|| worker::send(Save::Failures));
    let failures = parts::failures(&found.failures.items, found.failures.total as u64, save);
    view! { {failures} {sample} }.into_any()
}
