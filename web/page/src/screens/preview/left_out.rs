//! What was left out and why: in total, and trace by trace.

use leptos::prelude::*;
use memferry_core::conversation::{Tally, TraceNote};
use memferry_web_protocol::{CountExcluded, ListTraces, RawOf, Span, TracesOverview};

use super::Panel;
use crate::app::App;
use crate::format::{self, number};
use crate::language::said;
use crate::parts::{self, reader::Reader};
use crate::ui::{self, Tone, live, when};
use crate::worker;

const PAGE: usize = 20;

pub fn panel(app: App, reader: Reader) -> AnyView {
    let traces = app.draft.traces;
    let of_conversation = live(move || match reader.opened.get() {
        Some(opened) => {
            section(t!("In this conversation", "当前对话中"), untrack(|| notes(app, Some(opened.key))))
        }
        None => ui::nothing(),
    });
    let skipped = when(
        move || traces.read().summary.skipped_traces > 0,
        move || section(t!("Skipped whole", "整条跳过"), notes(app, None)),
    );
    let excluded = worker::query(move || {
        app.draft.changed.track();
        app.draft.view.ticks.track();
        Some(CountExcluded)
    });
    let excluded = live(move || excluded.map(parts::excluded).unwrap_or_else(ui::nothing));
    view! { {live(move || totals(&traces.read()))} {excluded} {of_conversation} {skipped} }.into_any()
}

pub fn section(title: String, content: AnyView) -> AnyView {
    view! { <div class="stack tight"><h3>{title}</h3>{content}</div> }.into_any()
}

pub fn in_a_line(tally: &Tally) -> String {
    tally
        .iter()
        .map(|(reason, count)| format!("{} × {}", said(&reason.label()), number(count)))
        .collect::<Vec<_>>()
        .join(" · ")
}

fn totals(traces: &TracesOverview) -> AnyView {
    let problems = &traces.problems;
    let unreadable = (problems.total > 0).then(|| {
        let list = view! {
            {parts::notes(Tone::Warning, &problems.items)}
            {parts::more(problems.items.len(), problems.total)}
        };
        section(t!("Could not be read", "无法读取"), list.into_any())
    });
    let reasons = traces.summary.removed.iter().chain(traces.summary.skipped.iter());
    let rows: Vec<_> = reasons.map(|(reason, count)| (said(&reason.label()), number(count))).collect();
    let total = if rows.is_empty() { ui::hint(nothing_left_out()) } else { ui::facts(rows) };
    view! { {unreadable} {section(t!("In total", "合计"), total)} }.into_any()
}

fn nothing_left_out() -> String {
    t!("Nothing was left out.", "没有略去任何内容。")
}

fn notes(app: App, conversation: Option<usize>) -> AnyView {
    let offset = RwSignal::new(0);
    let notes = worker::query(move || {
        app.draft.changed.track();
        Some(ListTraces { conversation, span: Span { offset: offset.get(), limit: PAGE } })
    });
    view! {
        {notes.show(move |notes| ui::rows(notes.items.iter().map(|item| note(app, item)).collect()))}
        {ui::pager(offset, PAGE, ui::derived(move || notes.map(|notes| notes.total).unwrap_or(0)))}
    }
    .into_any()
}

fn note(app: App, note: &TraceNote) -> AnyView {
    let why = match note.skipped {
        Some(reason) => said(&reason.label()),
        None => {
            Some(in_a_line(&note.removed)).filter(|line| !line.is_empty()).unwrap_or_else(nothing_left_out)
        }
    };
    let id = note.id.clone();
    let open = move |_| {
        app.draft.view.raw.set(Some(RawOf::Trace(id.clone())));
        app.draft.view.open(Panel::Trace);
    };
    view! {
        <button type="button" class="note" on:click=open>
            <span>{why}</span>
            <small class="clip">{format!("{} · {}", format::moment(note.start), note.id)}</small>
        </button>
    }
    .into_any()
}
