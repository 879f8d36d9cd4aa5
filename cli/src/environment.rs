//! Environment variables. Keys come from nowhere else, so that they stay out of shell history and `ps`.

use memferry_core::Secret;

pub const DEFAULT_MEMORY_URL: &str = "http://127.0.0.1:8420";

/// An empty variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn key(name: &str) -> Option<Secret> {
    variable(name).map(Secret::from)
}

pub fn memory_key() -> Option<Secret> {
    key("MEMORY_CORE_API_KEY")
}
