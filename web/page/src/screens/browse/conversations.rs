//! A store's conversations.

use leptos::prelude::*;
use memferry_core::search::{Search, SessionSummary};
use memferry_core::stores::Row;
use memferry_web_protocol::{ListSessions, ReadSession, Span};

use super::empty::nothing_here;
use crate::app::App;
use crate::parts::chat;
use crate::parts::reader::{ListItem, Opened, Reader};
use crate::places::{Store, scope_name};
use crate::ui::{self, live};
use crate::{browser, format, worker};

pub fn tab(app: App, store: Memo<Store>) -> AnyView {
    let (reader, search) = (Reader::new(RwSignal::new(0)), RwSignal::new(String::new()));
    let listed = ui::memo(move || (store.get(), search.read().trim().to_owned()));
    let words = ui::memo(move || Search::new(&search.read()));
    reader.rewind_on(listed);
    let fetching = worker::follow(
        move || {
            app.tasks.stores_changed.track();
            let (Store { destination, scope }, search) = listed.get();
            Some(ListSessions { store: destination, scope, search, span: reader.span() })
        },
        move |asked, reply| reader.receive(asked.span, reply, entry),
    );
    let head = view! {
        <div class="pane-head">{ui::search_box(t!("Search conversations", "搜索对话"), search)}</div>
        <p class="list-bar" role="status">{ui::words(move || format::conversations(reader.total.get()))}</p>
    };
    let chat = live(move || match reader.opened.get() {
        Some(opened) => untrack(|| session(app, reader, store, opened, words)),
        None => chat::blank(),
    });
    let empty = move || nothing_here(!search.read().is_empty(), t!("No conversations yet", "还没有对话"));
    reader.view(head.into_any(), fetching, None, empty, chat)
}

fn entry(row: SessionSummary) -> ListItem {
    ListItem {
        id: Opened { key: row.position, session_id: row.session_id },
        title: row.title,
        detail: format::messages(row.messages),
        time: row.last,
        ..ListItem::default()
    }
}

/// It opens at the message that the entry's key counts to.
fn session(app: App, reader: Reader, store: Memo<Store>, opened: Opened, words: Memo<Search>) -> AnyView {
    let Opened { key: position, session_id } = opened;
    let offset = RwSignal::new(position - position % chat::PAGE);
    let id = chat::session(session_id.clone());
    let rows = worker::query(move || {
        app.tasks.stores_changed.track();
        let Store { destination, scope } = store.get();
        let span = Span { offset: offset.get(), limit: chat::PAGE };
        Some(ReadSession { store: destination, scope, session_id: session_id.clone(), span })
    });
    let total = ui::derived(move || rows.map(|rows| rows.total).unwrap_or(0));
    let head = chat::head(
        reader,
        ui::words(move || format::messages(total.get())),
        ui::words(move || scope_name(&store.read().scope)),
    );
    let messages = rows.show(move |rows| {
        let (rows, first) = (rows.items.clone(), offset.get_untracked());
        live(move || {
            // On a phone the chat is hidden until then, and cannot be scrolled.
            reader.reading.track();
            turns(&rows, position.checked_sub(first), &words.read())
        })
    });
    chat::pane(view! { {head} {id} }.into_any(), messages, offset, total)
}

fn turns(rows: &[Row], hit: Option<usize>, words: &Search) -> AnyView {
    let hit = hit.filter(|hit| words.has_words() && *hit < rows.len());
    if hit.is_some() {
        browser::reveal_soon(".bubble[aria-current] mark");
    }
    let turn = |(at, row): (usize, &Row)| {
        let text = ui::marked(&row.content, &words.marks(&row.content));
        let bubble = view! { <p class="bubble" aria-current=(hit == Some(at)).then_some("true")>{text}</p> };
        chat::turn(row.role, row.recorded_at, bubble.into_any())
    };
    rows.iter().enumerate().map(turn).collect_view().into_any()
}
