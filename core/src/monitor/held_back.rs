//! A conversation that is not written, and why.

use serde::{Deserialize, Serialize};

use crate::conversation::Conversation;
use crate::{Text, text};

/// A conversation that is not written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HeldBack {
    pub project_id: String,
    pub session_id: String,
    pub trace_ids: Vec<String>,
    pub people: Vec<String>,
    pub messages: usize,
    pub reason: HoldReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum HoldReason {
    NoUser,
    SeveralPeople,
    NotInMap,
    /// Such as `anonymous`, or a number that a spreadsheet has rounded.
    UnusableId,
    /// The id map gives their id to someone else too.
    SharedId,
    CapturedLive,
    TakenBack,
    /// Its person asked to be forgotten.
    Forgotten,
}

impl HeldBack {
    pub(crate) fn new(conversation: &Conversation, reason: HoldReason) -> Self {
        Self {
            project_id: conversation.project_id.clone(),
            session_id: conversation.session_id.clone(),
            trace_ids: conversation.trace_ids.clone(),
            people: conversation.people.clone(),
            messages: conversation.messages.len(),
            reason,
        }
    }
}

impl HoldReason {
    /// It is not meant to be stored, so there is nothing for the user to mend.
    pub fn is_final(self) -> bool {
        matches!(self, Self::CapturedLive | Self::TakenBack | Self::Forgotten)
    }

    pub fn label(self) -> Text {
        match self {
            Self::NoUser => {
                text!("Held back: its records name no end user.", "已暂缓：它的原始记录没有标明终端用户。")
            }
            Self::SeveralPeople => {
                text!(
                    "Held back: it is a group chat, or several people speak in it.",
                    "已暂缓：它是群聊，或其中有多人发言。"
                )
            }
            Self::NotInMap => {
                text!(
                    "Held back: its end user is not in the id map.",
                    "已暂缓：ID 对照表中没有它的终端用户。"
                )
            }
            Self::UnusableId => text!(
                "Held back: its user id is a placeholder or a rounded number, which several people may share; mend it, or list it in an id map.",
                "已暂缓：它的用户 ID 是占位值或被舍入的数字，可能由多人共用；请修正，或在 ID 对照表中列出它。"
            ),
            Self::SharedId => text!(
                "Held back: its end user would share one id with someone else; mend the id map, or allow it with {MergePeople}.",
                "已暂缓：它的终端用户将与他人共用一个 ID；请修改 ID 对照表，或用 {MergePeople:#} 允许合并。"
            ),
            Self::TakenBack => text!(
                "Left out: it was taken back earlier; {IncludeUndone} brings it in again.",
                "已跳过：它此前已被撤销；使用 {IncludeUndone:#} 可重新导入。"
            ),
            Self::Forgotten => text!(
                "Left out: its person was forgotten, and stays out until that is lifted.",
                "已跳过：它的用户已被遗忘，解除之前不会再导入。"
            ),
            Self::CapturedLive => text!(
                "Left out: MemoryProxy already captured this session live.",
                "已跳过：MemoryProxy 已实时记录了这个会话。"
            ),
        }
    }
}
