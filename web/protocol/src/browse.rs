//! What a destination holds, read back from it.

use memferry_core::memory::Filter;
use memferry_core::stores::Scope;
use memferry_core::time::Millis;
use serde::{Deserialize, Serialize};

use crate::{Site, Span};

/// The scopes that hold conversations. Memory Core cannot list them, so there it is those that tasks wrote to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListScopes(pub Site);

/// Newest first or, with words to search for, best first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListSessions {
    pub site: Site,
    pub scope: Scope,
    #[serde(default)]
    pub search: String,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionRow {
    pub session_id: String,
    /// The start of its first message or, in a search, a piece of the one that matches best.
    pub title: String,
    pub messages: usize,
    pub last: Millis,
}

/// Oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadSession {
    pub site: Site,
    pub scope: Scope,
    pub session_id: String,
    pub span: Span,
}

/// With words to search for, the best 100, best first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListMemories {
    pub site: Site,
    /// Whose, in Memory Core. In this browser only the filter counts.
    #[serde(default)]
    pub scope: Scope,
    #[serde(default)]
    pub filter: Filter,
    #[serde(default)]
    pub search: String,
    pub span: Span,
}
