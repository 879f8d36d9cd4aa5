//! What a destination holds, read back from it.

use memferry_core::backup::Filter;
use memferry_core::stores::{Destination, Scope};
use serde::{Deserialize, Serialize};

use crate::window::Span;

/// The scopes that hold conversations. Memory Core cannot list them, so there it is those that tasks wrote to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListScopes(pub Destination);

/// Newest first or, with words to search for, best first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListSessions {
    pub store: Destination,
    pub scope: Scope,
    #[serde(default)]
    pub search: String,
    pub span: Span,
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadSession {
    pub store: Destination,
    pub scope: Scope,
    pub session_id: String,
    pub span: Span,
}

/// With words to search for, the best 100, best first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListMemories {
    pub store: Destination,
    /// Whose, in Memory Core. In this browser only the filter counts.
    #[serde(default)]
    pub scope: Scope,
    #[serde(default)]
    pub filter: Filter,
    #[serde(default)]
    pub search: String,
    pub span: Span,
}
