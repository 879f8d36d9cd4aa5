//! Which screen is showing. It lives in the link's fragment, beside the relay's token, so that a reload and the
//! Back button work from any sub-path and from a file.

use leptos::prelude::*;
use web_sys::UrlSearchParams;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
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
            _ => Self::Import,
        }
    }

    pub fn href(&self) -> String {
        let (name, value) = match self {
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
            Self::Task(_) => Self::Tasks,
            other => other.clone(),
        }
    }
}

/// Present when `memferry serve` opened the page.
pub fn relay_token() -> Option<String> {
    parameter("token")
}

fn parameter(name: &str) -> Option<String> {
    let fragment = location().hash().ok()?;
    UrlSearchParams::new_with_str(fragment.trim_start_matches('#')).ok()?.get(name)
}
