//! One conversation exactly as it will be written, cut into its batches.

use leptos::prelude::*;
use memferry_core::conversation::Message;
use memferry_web_protocol::{ConversationView, RawOf, ReadConversation, Span};
use web_sys::KeyboardEvent;

use crate::app::App;
use crate::format;
use crate::language::said;
use crate::parts::chat;
use crate::parts::reader::{Opened, Reader};
use crate::ui::{self, Tone, derived, words};
use crate::{browser, worker};

/// Messages can be traced to their source only once the whole source is `complete`.
pub fn pane(app: App, reader: Reader, Opened { key, session_id }: Opened, complete: bool) -> AnyView {
    let offset = RwSignal::new(0);
    let conversation = worker::query(move || {
        app.draft.changed.track();
        Some(ReadConversation { key, span: Span { offset: offset.get(), limit: chat::PAGE } })
    });
    let text = move |read: fn(&ConversationView) -> String| {
        words(move || conversation.map(read).unwrap_or_default())
    };
    let above = view! {
        {chat::head(reader, text(|shown| shown.row.title.clone()), text(counts))}
        {chat::session(session_id)}
    };
    let messages = conversation.show(move |shown| {
        let first = offset.get();
        let turn = |(index, message): (usize, &Message)| {
            let bubble = if complete {
                traceable(app, key, index, first..first + shown.messages.items.len(), message.content.to_string())
            } else {
                chat::bubble(message.content.to_string())
            };
            view! { {batch_start(&shown.batches, index)} {chat::turn(message.role, message.timestamp, bubble)} }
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

fn counts(shown: &ConversationView) -> String {
    let (messages, traces) = (format::messages(shown.messages.total), format::traces(shown.traces));
    // A session of a log counts as one trace too.
    let size = if shown.traces == 1 {
        messages
    } else {
        t!("{messages} from {traces}", "{messages}，来自 {traces}")
    };
    let counts = [size, format::batches(shown.batches.len())];
    let project = Some(&shown.project).filter(|name| !name.is_empty());
    counts.iter().chain(project).chain(&shown.tags).map(String::as_str).collect::<Vec<_>>().join(" · ")
}

/// A rule across the chat, if a request to Memory Core begins with this message.
fn batch_start(batches: &[usize], index: usize) -> Option<AnyView> {
    let mut starts = batches.iter().scan(0, |next, size| Some(std::mem::replace(next, *next + size)));
    let batch = starts.position(|start| start == index).filter(|_| batches.len() > 1)?;
    let (place, count, size) = (batch + 1, batches.len(), format::messages(batches[batch]));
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
