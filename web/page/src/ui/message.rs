//! Ways of telling a person how things stand: notices, empty states, toasts and announcements.

use std::time::Duration;

use leptos::prelude::*;
use memferry_core::Error;
use memferry_core::bucket::cors_rule;

use super::{Icon, copyable, icon_button, live, nothing};
use crate::language::said;

const TOAST_LIFE: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Active,
    Good,
    Warning,
    Bad,
}

impl Tone {
    /// For the `data-tone` attribute.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Active => "active",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }

    fn icon(self) -> Icon {
        match self {
            Self::Plain | Self::Active => Icon::INFO,
            Self::Good => Icon::CHECK,
            Self::Warning | Self::Bad => Icon::ALERT,
        }
    }
}

pub fn notice(tone: Tone, text: String) -> AnyView {
    let role = match tone {
        Tone::Bad => Some("alert"),
        Tone::Good => Some("status"),
        _ => None,
    };
    view! { <div class="notice" data-tone=tone.name() role=role>{tone.icon().view()}<p>{text}</p></div> }
        .into_any()
}

pub fn failure(error: &Error) -> AnyView {
    let (message, rule) = (said(&error.message), cors_rule(&location().origin().unwrap_or_default()));
    // A bucket's refusal ends with a rule that is to be pasted into its console.
    let Some(advice) = message.strip_suffix(&rule) else { return notice(Tone::Bad, message) };
    let rule = copyable(t!("Copy the CORS rule", "复制 CORS 规则"), rule);
    view! { <div class="stack tight">{notice(Tone::Bad, advice.to_owned())} {rule}</div> }.into_any()
}

pub fn badge(tone: Tone, text: String) -> AnyView {
    view! { <span class="badge" data-tone=tone.name()>{text}</span> }.into_any()
}

pub fn empty(icon: Icon, title: String, detail: String, action: AnyView) -> AnyView {
    view! { <div class="empty">{icon.view()}<strong>{title}</strong><p>{detail}</p>{action}</div> }.into_any()
}

pub fn loading() -> AnyView {
    view! { <div class="loading"><span class="spinner"></span>{t!("Loading…", "加载中…")}</div> }.into_any()
}

thread_local! {
    static TOAST: ArcRwSignal<Option<(Tone, String)>> = ArcRwSignal::new(None);
    static ANNOUNCEMENT: ArcRwSignal<String> = ArcRwSignal::default();
}

/// Confirms a small action, and goes away by itself.
pub fn toast(text: String) {
    let shown = Some((Tone::Good, text));
    TOAST.with(|toast| toast.set(shown.clone()));
    set_timeout(
        move || {
            if TOAST.with(GetUntracked::get_untracked) == shown {
                dismiss_toast();
            }
        },
        TOAST_LIFE,
    );
}

/// For a failure that has no place of its own on the screen. It stays until it is dismissed.
pub fn toast_failure(error: &Error) {
    TOAST.with(|toast| toast.set(Some((Tone::Bad, said(&error.message)))));
}

fn dismiss_toast() {
    TOAST.with(|toast| toast.set(None));
}

/// Tells a screen reader, and nobody else.
pub fn announce(text: String) {
    ANNOUNCEMENT.with(|announcement| announcement.set(text));
}

pub fn message_host() -> AnyView {
    let toast = live(|| {
        let Some((tone, text)) = TOAST.with(Get::get) else { return nothing() };
        let dismiss = icon_button(Icon::CLOSE, t!("Dismiss", "关闭提示")).on(dismiss_toast);
        view! { <div class="toast">{notice(tone, text)} {dismiss}</div> }.into_any()
    });
    view! {
        <div aria-live="polite">
            {toast}
            <p class="unseen" id="announcement">{super::words(|| ANNOUNCEMENT.with(Get::get))}</p>
        </div>
    }
    .into_any()
}
