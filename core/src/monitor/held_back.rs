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
    CapturedLive,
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
    pub fn label(self) -> Text {
        match self {
            Self::NoUser => {
                text!("Held back: its traces name no end user.", "已暂缓：它的 Trace 没有标明终端用户。")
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
            Self::CapturedLive => text!(
                "Left out: MemoryProxy already captured this session live.",
                "已跳过：MemoryProxy 已实时记录了这个会话。"
            ),
        }
    }
}
