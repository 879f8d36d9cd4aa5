//! How many memories came of some conversations.

use serde::{Deserialize, Serialize};

use crate::{Text, text};

/// It counts only conversations that this checkpoint sent for extraction, and only memories that were seen to be made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Remembered {
    pub memories: u64,
    pub conversations: u64,
    /// Those of them that a memory came from.
    pub with_memories: u64,
    /// Those with messages that the store may yet extract.
    pub pending: u64,
    /// Those with messages that an outage kept from the model. The next import extracts them.
    pub missed: u64,
    /// Those with a question that was never seen to give a memory, which is what a redo sends again.
    pub to_redo: u64,
    /// Further conversations in the store, which something else wrote or which were restored without extraction.
    pub not_sent: u64,
    /// The store's log could not be read, so there may be more memories than these.
    pub is_unobserved: bool,
}

impl Remembered {
    pub fn describe(&self) -> Text {
        let Self { memories, conversations, with_memories, pending, missed, not_sent, .. } = *self;
        if conversations == 0 && not_sent > 0 {
            return text!(
                "{not_sent} conversation(s) were not sent for extraction from here, so no memories are counted.",
                "{not_sent} 个对话都不是从这里送去提取的，因此未统计记忆。"
            );
        }
        let noun = if memories == 1 { "memory" } else { "memories" };
        let mut parts = vec![match self.is_unobserved {
            true => text!(
                "What was remembered of {conversations} conversation(s) cannot be seen, since the store's log cannot be read.",
                "无法读取存储的日志，因此看不到 {conversations} 个对话生成了哪些记忆。"
            ),
            false => text!(
                "{memories} {noun} from {with_memories} of {conversations} conversations.",
                "{conversations} 个对话中有 {with_memories} 个生成了记忆，共 {memories} 条。"
            ),
        }];
        parts.extend(
            (pending > 0 && !self.is_unobserved)
                .then(|| text!(" {pending} still pending.", "{pending} 个仍在等待提取。")),
        );
        parts.extend((missed > 0).then(|| {
            text!(
                " {missed} missed, which the next import extracts.",
                "{missed} 个未能提取，下次导入时会补上。"
            )
        }));
        parts.extend((not_sent > 0).then(|| {
            text!(
                " {not_sent} more were not sent for extraction from here, and are not counted.",
                "另有 {not_sent} 个对话不是从这里送去提取的，未计入。"
            )
        }));
        let (en, zh) = parts.into_iter().map(|part| (part.en, part.zh)).unzip();
        Text { en, zh }
    }
}
