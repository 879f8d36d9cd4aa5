//! A conversation exactly as it will be written, and the traces that it came from.

use std::sync::Arc;

use memferry_base::time::Millis;
use memferry_base::{Text, text};
use serde::{Deserialize, Serialize};

use super::Score;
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
    /// Its source records whole conversations, so one id stands for all its turns and none is resent history.
    pub is_transcript: bool,
    /// The end users who speak in it: none if the traces do not say, several in a group chat.
    pub people: Vec<String>,
    /// Others whom its traces name, with an id that may be left over from an earlier call.
    pub unsure_people: Vec<String>,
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
    pub environments: Vec<String>,
    /// Feedback, each with its trace as an index into [`Self::trace_ids`].
    pub scores: Vec<(u32, Score)>,
    /// How many e-mail addresses and phone numbers were in its messages, masked or not.
    pub emails: u32,
    pub phones: u32,
    /// Why it needs a look, if it does.
    pub doubts: Vec<Doubt>,
}

impl Conversation {
    /// That of the source which gave it its session id.
    pub fn namespace(&self) -> &str {
        self.session_id.split(':').next().unwrap_or_default()
    }
}

/// What became of one trace, or of one session of a transcript.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TraceNote {
    pub id: String,
    pub project_id: Arc<str>,
    pub place: Place,
    pub start: Millis,
    pub is_session: bool,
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
    MachineText,
    MachineReply,
    Example,
    SplitThread,
    Unread,
    Pieces,
}

impl Doubt {
    pub fn label(self) -> Text {
        match self {
            Self::Guessed => {
                text!(
                    "The format is unknown, so the text was guessed; point at it with {QuestionField} and {AnswerField}.",
                    "格式未知，文本是推测得出的；请用 {QuestionField:#} 和 {AnswerField:#} 指定。"
                )
            }
            Self::NoQuestion => text!(
                "No question was found; if the trace has one, point at it with {QuestionField}.",
                "没有找到用户的提问；如果 Trace 中有，请用 {QuestionField:#} 指定。"
            ),
            Self::NoReply => text!(
                "The last question has no reply; if the trace has one, point at it with {AnswerField}.",
                "最后一个提问没有回复；如果 Trace 中有，请用 {AnswerField:#} 指定。"
            ),
            Self::CutOff => text!(
                "Some text was cut off before export; export it again without truncation, or read it from its service.",
                "部分文本在导出前已被截断；请在不截断的情况下重新导出，或直接从服务读取。"
            ),
            Self::Secret => {
                text!(
                    "A credential, card or id number was masked; check that no other is left, and change it if it is in use.",
                    "有密钥、银行卡号或证件号已被遮盖；请确认没有遗漏，若仍在使用请及时更换。"
                )
            }
            Self::SeveralPeople => text!("Several people speak in it.", "其中有多人发言。"),
            Self::UnsureOfPerson => text!(
                "Its user id may be left over from an earlier call, so it is not used.",
                "其用户 ID 可能是先前调用遗留的，因此未被采用。"
            ),
            Self::MachineText => text!(
                "A question holds what looks like an app's markup, data or template; if the trace has the plain question too, point at it with {QuestionField}.",
                "某个提问中含有像是应用生成的标记、数据或模板；如果 Trace 中另有原始提问，请用 {QuestionField:#} 指定。"
            ),
            Self::MachineReply => text!(
                "A reply holds what looks like a model's markup or a logged object; if the trace has the plain reply too, point at it with {AnswerField}.",
                "某条回复中含有像是模型标记或日志对象的内容；如果 Trace 中另有纯文本回复，请用 {AnswerField:#} 指定。"
            ),
            Self::Unread => text!(
                "A trace has words that were read as neither its question nor its reply; if they are one, point at them with {QuestionField} or {AnswerField}.",
                "某条 Trace 中有文本既未被读作提问，也未被读作回复；如果它正是其中之一，请用 {QuestionField:#} 或 {AnswerField:#} 指定。"
            ),
            Self::Pieces => text!(
                "A reply looks cut into pieces or repeated, as from a stream; if the trace has the whole reply too, point at it with {AnswerField}.",
                "某条回复像是被拆成了片段或有重复，可能来自流式输出；如果 Trace 中另有完整回复，请用 {AnswerField:#} 指定。"
            ),
            Self::Example => text!(
                "It opens with the same exchange as another conversation, perhaps an example from the prompt; read more of the project at once, or point at the question with {QuestionField}.",
                "它与另一段对话的开头问答相同，可能是提示词中的示例；请一次读取该项目的更多 Trace，或用 {QuestionField:#} 指定提问。"
            ),
            Self::SplitThread => text!(
                "It has no thread id and looks like a part of a longer conversation; point at the field that ties its traces together with {ThreadField}.",
                "它没有 thread ID，像是某段更长对话的一部分；请用 {ThreadField:#} 指定能把各条 Trace 关联起来的字段。"
            ),
        }
    }
}
