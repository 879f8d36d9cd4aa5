//! A conversation as a line of JSONL: what `preview --json` prints and what a download holds.

use serde::{Serialize, Serializer};

use super::{Conversation, Message, Role};
use crate::time;

#[derive(Serialize)]
pub struct Transcript<'a> {
    thread: Option<&'a str>,
    session_id: &'a str,
    #[serde(serialize_with = "as_written")]
    messages: &'a [Message],
    project_id: &'a str,
    people: &'a [String],
}

impl<'a> From<&'a Conversation> for Transcript<'a> {
    fn from(conversation: &'a Conversation) -> Self {
        let Conversation { thread, session_id, messages, project_id, people, .. } = conversation;
        Self { thread: thread.as_deref(), session_id, messages, project_id, people }
    }
}

fn as_written<S: Serializer>(messages: &[Message], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Written<'a> {
        role: Role,
        content: &'a str,
        timestamp: String,
    }
    serializer.collect_seq(messages.iter().map(|message| Written {
        role: message.role,
        content: &message.content,
        timestamp: time::format(message.timestamp),
    }))
}
