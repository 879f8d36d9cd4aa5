//! A conversation as a line of JSONL: what `preview --json` prints and what a download holds.

use std::mem;
use std::ops::Not;

use memferry_base::ports::Output;
use memferry_base::time;
use serde::{Serialize, Serializer};

use super::{Conversation, Message, Role};

const WRITE_BYTES: usize = 1 << 20;

#[derive(Serialize)]
pub struct Transcript<'a> {
    thread: Option<&'a str>,
    session_id: &'a str,
    #[serde(serialize_with = "as_written")]
    messages: &'a [Message],
    project_id: &'a str,
    people: &'a [String],
    // What the ownership gate and the comparison need when the file is read again.
    #[serde(skip_serializing_if = "Not::not")]
    group_chat: bool,
    #[serde(skip_serializing_if = "Not::not")]
    lacks_user_column: bool,
    #[serde(skip_serializing_if = "Not::not")]
    captured_live: bool,
}

impl Transcript<'_> {
    /// Writes a line for each conversation, and returns the file's full name.
    pub async fn save<'a>(
        conversations: impl IntoIterator<Item = &'a Conversation>,
        mut output: Box<dyn Output>,
    ) -> memferry_base::Result<String> {
        let mut lines = Vec::new();
        for conversation in conversations {
            serde_json::to_writer(&mut lines, &Transcript::from(conversation))
                .expect("all its keys are text");
            lines.push(b'\n');
            if lines.len() >= WRITE_BYTES {
                output.write(mem::take(&mut lines).into()).await?;
            }
        }
        output.write(lines.into()).await?;
        output.finish().await
    }
}

impl<'a> From<&'a Conversation> for Transcript<'a> {
    fn from(conversation: &'a Conversation) -> Self {
        let Conversation { thread, session_id, messages, project_id, people, .. } = conversation;
        Self {
            thread: thread.as_deref(),
            session_id,
            messages,
            project_id,
            people,
            group_chat: conversation.group_chat,
            lacks_user_column: conversation.lacks_user_column,
            captured_live: conversation.live_session_id.is_some(),
        }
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
