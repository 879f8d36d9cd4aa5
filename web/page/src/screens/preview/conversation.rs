//! One conversation exactly as it will be written, cut into its batches, with a tick for each turn.

use leptos::prelude::*;
use memferry_core::conversation::{ExcludedBy, Message};
use memferry_web_protocol::{ConversationView, RawOf, ReadConversation, ReadTurns, Span, Turns, Which};
use web_sys::KeyboardEvent;

use super::list::tick;
use crate::app::App;
use crate::format;
use crate::language::said;
use crate::parts::chat;
use crate::parts::reader::{Opened, Reader};
use crate::ui::{self, Tone, derived, live, words};
use crate::{browser, worker};

/// Messages can be traced to their source only once the whole source is `complete`.
pub fn pane(app: App, reader: Reader, Opened { key, session_id }: Opened, complete: bool) -> AnyView {
    let offset = RwSignal::new(0);
    let shown = move || {
        app.draft.changed.track();
        ReadConversation { key, span: Span { offset: offset.get(), limit: chat::PAGE } }
    };
    let conversation = worker::query(move || Some(shown()));
    let turns = worker::query(move || {
        app.draft.view.ticks.track();
        Some(ReadTurns(shown()))
    });
    let turns = ui::memo(move || turns.map(Clone::clone).unwrap_or_default());
    let detail =
        move || conversation.map(|shown| counts(shown, turns.read().batches.len())).unwrap_or_default();
    let title = move || conversation.map(|shown| shown.row.title.clone()).unwrap_or_default();
    let above = view! {
        {chat::head(reader, words(title), words(detail))}
        {chat::session(session_id)}
    };
    let messages = conversation.show(move |shown| {
        let first = offset.get();
        let turn = |(index, message): (usize, &Message)| {
            let bubble = if complete {
                traceable(
                    app,
                    key,
                    index,
                    first..first + shown.messages.items.len(),
                    message.content.to_string(),
                )
            } else {
                chat::bubble(message.content.to_string())
            };
            let reason =
                ui::memo(move || turns.read().excluded.iter().find(|one| one.0 == index).map(|one| one.1));
            let class = derived(move || {
                if reason.get().is_some() { "message excluded" } else { "message" }.to_owned()
            });
            let rule = move || reason.get().filter(|by| !by.is_by_hand()).map(|by| said(&by.label()));
            view! {
                {live(move || batch_start(&turns.read().batches, index).into_any())}
                <div class=class>
                    {complete.then(|| turn_tick(app, key, index, turns, reason))}
                    {chat::turn(message.role, message.timestamp, bubble)}
                    {live(move || rule().map_or_else(ui::nothing, |rule| ui::badge(Tone::Plain, rule)))}
                </div>
            }
        };
        view! {
            {shown.doubts.iter().map(|doubt| ui::notice(Tone::Warning, said(&doubt.label()))).collect_view()}
            {(first..).zip(&shown.messages.items).map(turn).collect_view()}
        }
        .into_any()
    });
    chat::pane(
        above.into_any(),
        messages,
        offset,
        derived(move || conversation.map(|shown| shown.messages.total).unwrap_or(0)),
    )
}

/// The tick of the turn that begins with this message, if one does.
fn turn_tick(
    app: App,
    conversation: usize,
    message: usize,
    turns: Memo<Turns>,
    reason: Memo<Option<ExcludedBy>>,
) -> AnyView {
    let number =
        ui::memo(move || turns.read().starts.iter().find(|start| start.1 == message).map(|start| start.0));
    live(move || {
        let Some(number) = number.get() else { return ui::nothing() };
        view! {
            <label class="turn-tick">
                <input
                    type="checkbox"
                    prop:checked=derived(move || reason.get().is_none())
                    prop:disabled=derived(move || reason.get().is_some_and(|by| !by.is_by_hand()))
                    on:change=move |event| tick(app, Which::Turn { conversation, message }, event_target_checked(&event))
                />
                {t!("Turn {number}", "第 {number} 轮")}
            </label>
        }
        .into_any()
    })
}

fn counts(shown: &ConversationView, batches: usize) -> String {
    let (messages, traces) = (format::messages(shown.messages.total), format::traces(shown.traces));
    // A session of a log counts as one trace too.
    let size = if shown.traces == 1 {
        messages
    } else {
        t!("{messages} from {traces}", "{messages}，来自 {traces}")
    };
    let counts = [size, format::batches(batches)];
    let project = Some(&shown.project).filter(|name| !name.is_empty());
    counts.iter().chain(project).chain(&shown.tags).map(String::as_str).collect::<Vec<_>>().join(" · ")
}

/// A rule across the chat, if a request to Memory Core begins with this message.
fn batch_start(batches: &[(usize, usize)], index: usize) -> Option<AnyView> {
    let batch = batches.iter().position(|batch| batch.0 == index).filter(|_| batches.len() > 1)?;
    let (place, count, size) = (batch + 1, batches.len(), format::messages(batches[batch].1));
    Some(
        view! {
            <p class="divider">{t!("Batch {place} of {count} · {size}", "第 {place}/{count} 批 · {size}")}</p>
        }
        .into_any(),
    )
}

/// A bubble that opens its trace. Tab stops at one bubble of the page, and the arrow keys move between them.
fn traceable(
    app: App,
    conversation: usize,
    index: usize,
    page: std::ops::Range<usize>,
    text: String,
) -> AnyView {
    let view = &app.draft.view;
    let selected = move || match *view.raw.read() {
        Some(RawOf::Message { conversation: of, index })
            if of == conversation && view.panel.get().is_some() =>
        {
            Some(index)
        }
        _ => None,
    };
    let tab_stop = move || selected().filter(|selected| page.contains(selected)).unwrap_or(page.start);
    let key_pressed = move |event: KeyboardEvent| {
        let next = match event.key().as_str() {
            "ArrowDown" => index + 1,
            "ArrowUp" => index.saturating_sub(1),
            _ => return,
        };
        event.prevent_default();
        browser::focus_soon(format!("#message-{next}"));
    };
    view! {
        <button
            type="button"
            class="bubble"
            id=format!("message-{index}")
            title=t!("Show where this came from", "查看这条消息的来源")
            tabindex=derived(move || if tab_stop() == index { "0" } else { "-1" }.to_owned())
            aria-pressed=derived(move || (selected() == Some(index)).to_string())
            on:click=move |_| view.inspect(RawOf::Message { conversation, index })
            on:keydown=key_pressed
        >
            {text}
        </button>
    }
    .into_any()
}
