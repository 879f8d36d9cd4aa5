//! What a destination holds, read back from it.

use memferry_core::Text;
use memferry_core::backup::{Filter, Record};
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

/// With words to search for, best first. Memory Core is then asked what its agent would recall, which is 100 at most.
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryList {
    /// From the [`Span::offset`] that was asked for.
    pub items: Vec<Record<'static>>,
    pub total: usize,
    /// What they were found for, since more may have been typed by now.
    pub search: String,
    /// Why the search may have missed some.
    pub note: Option<Text>,
}
