//! A trace as it was recorded, with the source of the selected message highlighted.

use std::sync::Arc;

use leptos::prelude::*;
use memferry_web_protocol::{ListTraces, RawLine, RawOf, RawTrace, ReadRawTrace, Span};

use super::left_out;
use crate::app::App;
use crate::parts::reader::Reader;
use crate::ui::{self, Icon, button};
use crate::{browser, worker};

const PAGE: usize = 200;

/// Called with the path of the value that was clicked, and the id of its trace.
pub type Pointer = Arc<dyn Fn(String, String) + Send + Sync>;

pub fn panel(app: App, reader: Reader) -> AnyView {
    trace(app, reader, None)
}

/// The selected trace or else the first one of the open conversation or, failing that, the first that was skipped.
pub fn trace(app: App, reader: Reader, pointer: Option<Pointer>) -> AnyView {
    let first = || ListTraces { conversation: None, span: Span::first(1) };
    let skipped = worker::query(move || reader.opened.read().is_none().then(first));
    let of = ui::memo(move || {
        let first_message = || Some(RawOf::Message { conversation: reader.opened.get()?.key, index: 0 });
        let first_skipped = || skipped.map(|notes| Some(RawOf::Trace(notes.items.first()?.id.clone())))?;
        app.draft.view.raw.get().or_else(first_message).or_else(first_skipped)
    });
    ui::live(move || match of.get() {
        Some(of) => untrack(|| lines(app, of, pointer.clone())),
        None => ui::hint(t!(
            "Select a message to see the record that it came from.",
            "选中一条消息，即可查看它来自哪条原始记录。"
        )),
    })
}

fn lines(app: App, of: RawOf, pointer: Option<Pointer>) -> AnyView {
    let offset = RwSignal::new(None);
    // A message's place in its conversation may change with the rules, but a trace stays as it is.
    let movable = matches!(of, RawOf::Message { .. });
    let unfolds = pointer.is_some();
    let raw = worker::query(move || {
        if movable {
            app.draft.changed.track();
        }
        Some(ReadRawTrace { of: of.clone(), offset: offset.get(), limit: PAGE, unfolds })
    });
    raw.show(move |raw| {
        if pointer.is_none() {
            browser::reveal_soon(".raw .source");
        }
        let turn_page = |label, to: usize| {
            button(label).quiet().icon(Icon::MORE).on(move || {
                offset.set(Some(to));
                browser::once_drawn(".inspector .pane-body".to_owned(), |body| {
                    body.set_scroll_top(0);
                    browser::focus(body);
                });
            })
        };
        let end = raw.offset + raw.lines.items.len();
        view! {
            {pointer.is_none().then(|| about(raw))}
            {(raw.offset > 0)
                .then(|| turn_page(t!("Earlier lines", "前面的行"), raw.offset.saturating_sub(PAGE)))}
            <div class="raw">
                {raw.lines.items.iter().map(|item| line(item, &raw.trace_id, pointer.clone())).collect_view()}
            </div>
            {(end < raw.lines.total).then(|| turn_page(t!("Later lines", "后面的行"), end))}
        }
        .into_any()
    })
}

fn about(raw: &RawTrace) -> AnyView {
    let id = &raw.trace_id;
    let reasons = Some(left_out::in_a_line(&raw.removed)).filter(|reasons| !reasons.is_empty());
    view! {
        <div class="pinned about">
            {raw.path.clone().map(|path| view! { <code>{path}</code> })}
            <small>{format!("ID {id}")}</small>
            {reasons.map(|reasons| view! { <small>{t!("Left out: {reasons}", "已略去：{reasons}")}</small> })}
        </div>
    }
    .into_any()
}

fn line(line: &RawLine, trace_id: &str, pointer: Option<Pointer>) -> AnyView {
    let class = line.highlighted.then_some("source");
    let depth = line.depth.min(12).to_string();
    let content = view! {
        {line.name.as_ref().map(|name| view! { <b>{format!("{name}: ")}</b> })}
        {line.value.clone()}
    };
    let Some(pointer) = pointer.filter(|_| !line.path.is_empty()) else {
        return view! { <div class=class style=("--depth", depth)>{content}</div> }.into_any();
    };
    let (path, trace_id) = (line.path.clone(), trace_id.to_owned());
    let point = move |_| pointer(path.clone(), trace_id.clone());
    view! {
        <button type="button" class=class title=line.path.clone() style=("--depth", depth) on:click=point>
            {content}
        </button>
    }
    .into_any()
}
