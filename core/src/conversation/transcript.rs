//! A conversation as a line of JSONL: what `preview --json` prints and what a download holds.

use std::mem;

use super::{Conversation, Role};
use crate::json::write_string;
use crate::ports::Output;
use crate::time;

const WRITE_BYTES: usize = 1 << 20;

pub struct Transcript;

impl Transcript {
    /// Writes a line for each conversation, and returns the file's full name.
    pub async fn save<'a>(
        conversations: impl IntoIterator<Item = &'a Conversation>,
        mut output: Box<dyn Output>,
    ) -> crate::Result<String> {
        let mut lines = Vec::new();
        for conversation in conversations {
            Self::write_line(conversation, &mut lines);
            if lines.len() >= WRITE_BYTES {
                output.write(mem::take(&mut lines).into()).await?;
            }
        }
        output.write(lines.into()).await?;
        output.finish().await
    }

    /// Written by hand, since escaping text a byte at a time is most of what `serde_json` would do here.
    pub fn write_line(conversation: &Conversation, out: &mut Vec<u8>) {
        let put = |before: &str, text: &str, out: &mut Vec<u8>| {
            out.extend_from_slice(before.as_bytes());
            write_string(text, out);
        };
        match &conversation.thread {
            Some(thread) => put(r#"{"thread":"#, thread, out),
            None => out.extend_from_slice(br#"{"thread":null"#),
        }
        put(r#","session_id":"#, &conversation.session_id, out);
        out.extend_from_slice(br#","messages":["#);
        for (index, message) in conversation.messages.iter().enumerate() {
            let role = if message.role == Role::User { "user" } else { "assistant" };
            put(if index == 0 { r#"{"role":"# } else { r#",{"role":"# }, role, out);
            put(r#","content":"#, &message.content, out);
            put(r#","timestamp":"#, &time::format(message.timestamp), out);
            out.push(b'}');
        }
        put(r#"],"project_id":"#, &conversation.project_id, out);
        out.extend_from_slice(br#","people":["#);
        for (index, person) in conversation.people.iter().enumerate() {
            put(if index == 0 { "" } else { "," }, person, out);
        }
        out.extend_from_slice(b"]}\n");
    }
}
