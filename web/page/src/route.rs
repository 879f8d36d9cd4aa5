//! Which screen is showing. It lives in the link's fragment, beside the relay's token, so that a reload and the
//! Back button work from any sub-path and from a file.

use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::UrlSearchParams;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// The first screen, which Back leads to from a preview.
    Start,
    /// The import that is being prepared, as far as it has come.
    Import,
    Browse,
    Export,
    Tasks,
    Task(String),
}

impl Route {
    pub fn current() -> Self {
        match (parameter("task"), parameter("view").as_deref()) {
            (Some(id), _) => Self::Task(id),
            (_, Some("browse")) => Self::Browse,
            (_, Some("export")) => Self::Export,
            (_, Some("tasks")) => Self::Tasks,
            (_, Some("import")) => Self::Import,
            _ => Self::Start,
        }
    }

    pub fn href(&self) -> String {
        let (name, value) = match self {
            Self::Start => ("view", "start"),
            Self::Import => ("view", "import"),
            Self::Browse => ("view", "browse"),
            Self::Export => ("view", "export"),
            Self::Tasks => ("view", "tasks"),
            Self::Task(id) => ("task", id.as_str()),
        };
        let pair = |name: &str, value: &str| format!("{name}={}", js_sys::encode_uri_component(value));
        match relay_token() {
            Some(token) => format!("#{}&{}", pair("token", &token), pair(name, value)),
            None => format!("#{}", pair(name, value)),
        }
    }

    pub fn open(&self) {
        location().set_hash(&self.href()).ok();
    }

    /// The entry of the navigation bar that it belongs under.
    pub fn section(&self) -> Self {
        match self {
            Self::Start => Self::Import,
            Self::Task(_) => Self::Tasks,
            other => other.clone(),
        }
    }
}

/// Present when `memferry serve` opened the page.
pub fn relay_token() -> Option<String> {
    TOKEN.with(Clone::clone)
}

thread_local! {
    /// The one that the page was opened with, and that the worker has.
    static TOKEN: Option<String> = parameter("token");
}

/// Call this on arriving at an entry of the history. A link that differs only in its fragment does not load the page
/// again, so the new link of a restarted `memferry serve` has to. Going back to an older link keeps the newer token.
pub fn keep_token_current() {
    let Ok(history) = window().history() else { return };
    let is_new_entry = history.state().is_ok_and(|state| state.is_null());
    if is_new_entry && parameter("token").is_some_and(|token| Some(token) != relay_token()) {
        location().reload().ok();
        return;
    }
    let link = (parameter("token") != relay_token()).then(|| Route::current().href());
    history.replace_state_with_url(&JsValue::TRUE, "", link.as_deref()).ok();
}

fn parameter(name: &str) -> Option<String> {
    let fragment = location().hash().ok()?;
    UrlSearchParams::new_with_str(fragment.trim_start_matches('#')).ok()?.get(name)
}
