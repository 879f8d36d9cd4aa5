//! Messages as chat.

use leptos::prelude::*;
use memferry_core::conversation::Role;
use memferry_core::time::Millis;

use super::reader::Reader;
use crate::{format, ui};

/// Messages are up to 8,192 characters each, so more than this would take long to lay out.
pub const PAGE: usize = 50;

/// The pane beside the list. `above` stays in view while `messages` scrolls.
pub fn pane(above: AnyView, messages: AnyView, offset: RwSignal<usize>, total: Signal<usize>) -> AnyView {
    let label = t!("Messages", "消息");
    ui::effect(move || {
        offset.track();
        crate::browser::once_drawn(".chat-pane .pane-body".to_owned(), |body| body.set_scroll_top(0));
    });
    view! {
        <div class="pane chat-pane">
            {above}
            <section class="pane-body" tabindex="0" aria-label=label>
                <div class="chat">{messages}</div>
            </section>
            {ui::pager(offset, PAGE, total)}
        </div>
    }
    .into_any()
}

/// Stands in for the pane while the list is empty.
pub fn blank() -> AnyView {
    view! { <div class="pane chat-pane blank">{ui::ferry()}</div> }.into_any()
}

pub fn head(reader: Reader, title: AnyView, detail: AnyView) -> AnyView {
    view! {
        <div class="pane-head">
            {reader.back_button()}
            <div class="grow"><h2 class="clip">{title}</h2><p class="hint clip">{detail}</p></div>
        </div>
    }
    .into_any()
}

pub fn session(id: String) -> AnyView {
    view! {
        <div class="session">
            {t!("Session id", "会话 ID")}
            {ui::copyable(t!("Copy the session id", "复制会话 ID"), id)}
        </div>
    }
    .into_any()
}

/// Puts a bubble on its speaker's side, under their name and the time.
pub fn turn(role: Role, at: Millis, bubble: AnyView) -> AnyView {
    let (side, speaker) = match role {
        Role::User => ("user", t!("User", "用户")),
        Role::Assistant => ("assistant", t!("Assistant", "助手")),
    };
    view! {
        <div class="turn" data-role=side>
            <small>{format!("{speaker} · {}", format::moment(at))}</small>
            {bubble}
        </div>
    }
    .into_any()
}

pub fn bubble(text: String) -> AnyView {
    view! { <p class="bubble">{text}</p> }.into_any()
}
