//! The calls that memferry makes, which are the only ones that the relay forwards.

use axum::http::Method;
use url::Url;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Opik,
    Langfuse,
    MemoryCore,
    Embeddings,
}

/// A service may sit under any path prefix, so the end of the path decides.
pub fn service_of(method: &Method, url: &Url) -> Option<Service> {
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    // A server that decodes `%2f` or cuts at `;` would see another path than the one checked here.
    let is_plain = url.path().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_.~".contains(&byte));
    if !matches!(url.scheme(), "http" | "https") || has_credentials || !is_plain {
        return None;
    }
    let segments: Vec<&str> = url.path_segments()?.collect();
    match (method.as_str(), segments.as_slice()) {
        ("GET", [.., "api", "public", "projects" | "traces" | "observations"])
        | ("GET", [.., "api", "public", "v2", "observations" | "scores"])
        | ("GET", [.., "api", "public", "v3", "scores"])
        | ("GET", [.., "api", "public", "traces", _]) => Some(Service::Langfuse),
        ("GET", [.., "is-alive", "ping"])
        | ("GET", [.., "v1", "private", "projects" | "traces" | "spans"])
        | ("GET", [.., "v1", "private", "traces", _])
        | ("POST", [.., "v1", "private", "auth"])
        | ("POST", [.., "v1", "private", "traces" | "spans", "search"]) => Some(Service::Opik),
        ("GET", [.., "health"])
        | ("GET", [.., "v3", "analytics", "config"])
        | ("GET", [.., "v3", "memory-generation-log", "list" | "get"])
        | ("POST", [.., "v3", "conversation", "add" | "query" | "count" | "delete"])
        | ("POST", [.., "v3", "atomic", "query" | "count" | "search" | "delete"])
        | ("POST", [.., "v3", "scenario", "ls" | "read" | "rm"])
        | ("POST", [.., "v3", "core", "read" | "write"])
        | ("POST", [.., "v3", "internal", "meta", "user", "list-by-instance"])
        | ("POST", [.., "v3", "skill" | "knowledge", "list"])
        | ("GET", [.., "v3", "memory-prompt", "get"])
        | ("GET", [.., "v3", "memory-prompt", "setting", "list"])
        | ("POST", [.., "v2", "pipeline", "status"]) => Some(Service::MemoryCore),
        ("POST", [.., "embeddings"]) => Some(Service::Embeddings),
        _ => None,
    }
}
