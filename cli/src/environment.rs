//! Environment variables. Keys come from nowhere else, so that they stay out of shell history and `ps`.

use memferry_core::{Result, Secret, error};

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

/// The variable that holds Langfuse's address. Its SDKs have used two.
pub fn langfuse_url_name() -> &'static str {
    if variable("LANGFUSE_BASE_URL").is_some() { "LANGFUSE_BASE_URL" } else { "LANGFUSE_HOST" }
}

/// The key to send to `url`. One that was set beside an address belongs to that origin, whatever a flag says.
pub fn key_for(
    url: &str,
    key_name: &str,
    url_name: &str,
    origin_of: fn(&str) -> Option<String>,
) -> Result<Secret> {
    let Some(key) = key(key_name) else { return Ok(Secret::default()) };
    // An address that cannot be read has its own error, and gets no request.
    match (variable(url_name), origin_of(url)) {
        (Some(home), Some(origin)) if origin_of(&home).as_ref() != Some(&origin) => Err(error!(
            Usage,
            "{key_name} belongs to the server in {url_name}, and is not sent to {origin}; set both variables for that server, or unset one.",
            "{key_name} 属于 {url_name} 所指的服务器，不会发往 {origin}；请为该服务器同时设置这两个变量，或取消其中一个。"
        )),
        _ => Ok(key),
    }
}
