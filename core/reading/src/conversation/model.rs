//! A conversation exactly as it will be written, and the traces that it came from.

use std::sync::Arc;

use memferry_base::time::Millis;
use memferry_base::{Text, text};
use serde::{Deserialize, Serialize};

use crate::extract::{Reason, Role, Tally};
use crate::formats::Place;

/// Cleaned, masked and split: 1 to 8,192 UTF-16 units with no NUL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Message {
    pub role: Role,
    pub content: Arc<str>,
    /// UTC milliseconds, strictly increasing within a conversation.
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
    /// It took place in a group, so it is no one person's even if only one has spoken so far.
    pub group_chat: bool,
    /// It names nobody, and comes from a table that was exported without the column that would.
    pub lacks_user_column: bool,
    /// The session under which MemoryProxy may have captured it live.
    pub live_session_id: Option<String>,
    pub messages: Vec<Message>,
    /// For each message, the trace or span that holds its text. [`locate`](super::locate) finds it in there.
    pub places: Vec<Place>,
    pub tags: Vec<String>,
    /// Why it needs a look, if it does.
    pub doubts: Vec<Doubt>,
}

impl Conversation {
    /// That of the source which gave it its session id.
    pub fn namespace(&self) -> &str {
        self.session_id.split(':').next().unwrap_or_default()
    }
}

/// What became of one trace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TraceNote {
    pub id: String,
    pub project_id: Arc<str>,
    pub place: Place,
    pub start: Millis,
    /// An index into [`Preview::conversations`](super::Preview::conversations); none if the trace was skipped.
    pub conversation: Option<u32>,
    pub skipped: Option<Reason>,
    /// The pieces that were left out of it.
    pub removed: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    Guessed,
    NoQuestion,
    NoReply,
    CutOff,
    Secret,
    SeveralPeople,
    UnsureOfPerson,
}

impl Doubt {
    pub fn label(self) -> Text {
        match self {
            Self::Guessed => {
                text!("The format is unknown, so the text was guessed.", "格式未知，文本是推测得出的。")
            }
            Self::NoQuestion => text!("No question was found.", "没有找到用户的提问。"),
            Self::NoReply => text!("The last question has no reply.", "最后一个提问没有回复。"),
            Self::CutOff => text!("Some text was cut off before export.", "部分文本在导出前已被截断。"),
            Self::Secret => text!("A credential was masked.", "有密钥已被遮盖。"),
            Self::SeveralPeople => text!("Several people speak in it.", "其中有多人发言。"),
            Self::UnsureOfPerson => text!(
                "Its user id may be left over from an earlier call, so it is not used.",
                "其用户 ID 可能是先前调用遗留的，因此未被采用。"
            ),
        }
    }
}
