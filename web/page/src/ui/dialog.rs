//! The one modal dialog. The browser traps focus inside it, and hands focus back when it closes.

use std::sync::Arc;

use leptos::html;
use leptos::prelude::*;

use super::{Icon, button, effect, icon_button, live, nothing};

#[derive(Clone)]
struct Content {
    title: String,
    body: Arc<dyn Fn() -> AnyView + Send + Sync>,
}

thread_local! {
    static OPEN: ArcRwSignal<Option<Content>> = ArcRwSignal::new(None);
}

pub fn open_dialog(title: String, body: impl Fn() -> AnyView + Send + Sync + 'static) {
    OPEN.with(|open| open.set(Some(Content { title, body: Arc::new(body) })));
}

pub fn close_dialog() {
    OPEN.with(|open| open.set(None));
}

/// Asks before something that cannot be taken back.
pub fn confirm(title: String, consequence: String, verb: String, action: impl Fn() + Send + Sync + 'static) {
    let action: Arc<dyn Fn() + Send + Sync> = Arc::new(action);
    open_dialog(title, move || {
        let action = action.clone();
        let go = button(verb.clone()).danger().on(move || {
            close_dialog();
            action();
        });
        view! { <p class="lines">{consequence.clone()}</p> {dialog_actions(go)} }.into_any()
    });
}

/// The dialog's last row: Cancel, then `actions`.
pub fn dialog_actions(actions: AnyView) -> AnyView {
    view! { <div class="actions end">{button(t!("Cancel", "取消")).quiet().on(close_dialog)} {actions}</div> }
        .into_any()
}

/// `banner` goes at the top of every dialog, since nothing behind one can be read.
pub fn dialog_host(banner: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let element = NodeRef::<html::Dialog>::new();
    effect(move || {
        let Some(dialog) = element.get() else { return };
        if OPEN.with(|open| open.with(Option::is_some)) {
            // One dialog may lead to another, and focus must not stay behind on a button that is gone.
            if dialog.open() || dialog.show_modal().is_ok() {
                crate::browser::focus_soon("#dialog-title");
            }
        } else {
            dialog.close();
        }
    });
    let content = live(move || {
        let Some(Content { title, body }) = OPEN.with(Get::get) else { return nothing() };
        view! {
            <div class="dialog-head">
                <h2 id="dialog-title" tabindex="-1">{title}</h2>
                {icon_button(Icon::CLOSE, t!("Close", "关闭")).on(close_dialog)}
            </div>
            {untrack(&banner)}
            <div class="dialog-body stack">{untrack(|| body())}</div>
        }
        .into_any()
    });
    // The event comes late, when the next dialog may already be showing.
    let closed = move |_: web_sys::Event| {
        if element.get_untracked().is_some_and(|dialog| !dialog.open()) {
            close_dialog();
        }
    };
    view! { <dialog node_ref=element aria-labelledby="dialog-title" on:close=closed>{content}</dialog> }
        .into_any()
}
