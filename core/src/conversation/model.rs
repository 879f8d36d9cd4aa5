//! A conversation exactly as it will be written.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::time::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}

/// Cleaned, masked and split: 1 to 8,192 UTF-16 units with no NUL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: Arc<str>,
    /// Strictly increasing within a conversation.
    pub timestamp: Millis,
    /// The trace that first held it, as an index into [`Conversation::trace_ids`].
    pub trace: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub project_id: String,
    pub thread: Option<String>,
    /// Without the suffix that a destination may need.
    pub session_id: String,
    /// Oldest first.
    pub trace_ids: Vec<String>,
    /// The end users who speak in it: none if the traces do not say, several in a group chat.
    pub people: Vec<String>,
    /// The session under which MemoryProxy may have captured it live.
    pub live_session_id: Option<String>,
    pub messages: Vec<Message>,
}
