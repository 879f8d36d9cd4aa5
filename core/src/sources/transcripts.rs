//! Conversations that were extracted earlier and saved, one serialised [`Conversation`] a line.

use std::rc::Rc;

use async_trait::async_trait;

use super::intake::Intake;
use super::source::{Cursor, Source};
use crate::conversation::Conversation;
use crate::monitor::Stage;
use crate::ports::Input;
use crate::source::{Decoded, Lines, Place, Problem};
use crate::{Result, text};

/// They keep the session ids that their first source gave them. Progress counts bytes.
#[derive(Clone)]
pub struct Transcripts(pub Rc<dyn Input>);

#[async_trait(?Send)]
impl Source for Transcripts {
    fn label(&self) -> String {
        self.0.name().to_owned()
    }

    fn namespace(&self) -> &str {
        "transcript"
    }

    fn cursor_key(&self) -> Option<Vec<String>> {
        None
    }

    async fn read(&self, _: Option<&Cursor>, intake: &mut Intake<'_>) -> Result<Option<Cursor>> {
        let mut lines = Lines::new(Decoded::open(&*self.0).await?, usize::MAX);
        while let Some(some) = lines.next().await? {
            for line in some {
                match serde_json::from_slice(&line.text).ok().filter(is_whole) {
                    Some(conversation) => intake.add_transcript(conversation),
                    None => intake.problems.add(|| {
                        let cause = text!(
                            "This saved conversation is damaged; import its source again.",
                            "这段已保存的对话已损坏；请重新导入其数据源。"
                        );
                        Problem::at(self.0.name(), line.number, &cause)
                    }),
                }
            }
            intake.monitor.progress(Stage::Reading, lines.bytes_read(), self.0.size());
            intake.monitor.proceed().await?;
        }
        Ok(None)
    }

    /// The raw records were not saved.
    async fn reread(&self, _: Place, _: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

/// Every field has a default, so any JSON object would pass for a conversation.
fn is_whole(Conversation { messages, trace_ids, .. }: &Conversation) -> bool {
    !messages.is_empty() && messages.iter().all(|message| (message.trace as usize) < trace_ids.len())
}
