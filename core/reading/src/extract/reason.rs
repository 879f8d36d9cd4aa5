//! Why something was left out.

use enumset::{EnumSet, EnumSetType};
use memferry_base::{Text, text};
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

#[derive(Debug, EnumSetType, PartialOrd, Ord, Hash, IntoStaticStr, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reason {
    // Pieces of a trace.
    ResentHistory,
    SystemPrompt,
    ToolTraffic,
    Reasoning,
    RecalledMemory,
    Wrapper,
    Housekeeping,
    Attachment,
    Secret,
    Personal,
    OtherChoice,
    CutOff,
    // Whole traces.
    Experiment,
    Playground,
    Evaluator,
    Hidden,
    Unfinished,
    Service,
    Duplicate,
    ThreadSummary,
    NoConversation,
    Excluded,
}

impl Reason {
    /// Those that [`Options::keep`](super::Options::keep) takes.
    pub const SWITCHABLE: [Self; 14] = [
        Self::SystemPrompt,
        Self::ToolTraffic,
        Self::Reasoning,
        Self::RecalledMemory,
        Self::Wrapper,
        Self::Housekeeping,
        Self::Attachment,
        Self::Secret,
        Self::Experiment,
        Self::Playground,
        Self::Evaluator,
        Self::Hidden,
        Self::Unfinished,
        Self::Service,
    ];

    /// As it is serialized, and as the command line spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn label(self) -> Text {
        match self {
            Self::ResentHistory => text!("Resent history", "重复发送的历史消息"),
            Self::SystemPrompt => text!("System prompts", "系统提示词"),
            Self::ToolTraffic => text!("Tool calls and results", "工具调用及结果"),
            Self::Reasoning => text!("The model's reasoning", "模型的思考过程"),
            Self::RecalledMemory => text!("Recalled memories", "召回的记忆"),
            Self::Wrapper => text!("Text added by the client or framework", "客户端或框架附加的内容"),
            Self::Housekeeping => {
                text!("Housekeeping, such as titles and heartbeats", "生成标题、心跳等后台请求")
            }
            Self::Attachment => text!("Images and attachments", "图片和附件"),
            Self::Secret => {
                text!("Masked credentials, cards and id numbers", "已遮盖的密钥、银行卡号和证件号")
            }
            Self::Personal => text!("Masked personal data", "已遮盖的个人信息"),
            Self::OtherChoice => text!("Alternative replies", "备选回复"),
            Self::CutOff => text!("Data cut off before export", "导出前已被截断的数据"),
            Self::Experiment => text!("Experiment and optimizer traces", "实验和优化器的 Trace"),
            Self::Playground => text!("Playground traces", "Playground 的 Trace"),
            Self::Evaluator => text!("Evaluator traces", "评估器的 Trace"),
            Self::Hidden => text!("Hidden traces", "隐藏的 Trace"),
            Self::Unfinished => text!("Unfinished traces", "尚未结束的 Trace"),
            Self::Service => text!("Traces of service accounts", "服务账号的 Trace"),
            Self::Duplicate => text!("Copies of another trace or session", "其他 Trace 或会话的副本"),
            Self::ThreadSummary => {
                text!("Thread rows that lack the turns in between", "缺少中间轮次的会话摘要行")
            }
            Self::NoConversation => {
                text!("Traces or sessions with no conversation", "不含对话的 Trace 或会话")
            }
            Self::Excluded => text!("Traces of excluded conversations", "已排除对话的 Trace"),
        }
    }
}

/// A set of the reasons for which pieces of a text are removed.
pub type Reasons = EnumSet<Reason>;

/// How many things were left out for each reason, in the order of [`Reason`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Tally(Vec<(Reason, u64)>);

impl Tally {
    pub fn add(&mut self, reason: Reason, count: u64) {
        if count == 0 {
            return;
        }
        let at = self.0.iter().take_while(|entry| entry.0 < reason).count();
        match self.0.get_mut(at) {
            Some(entry) if entry.0 == reason => entry.1 += count,
            _ => {
                // Every trace keeps one, and few have more than two reasons.
                self.0.reserve_exact(1 + usize::from(self.0.is_empty()));
                self.0.insert(at, (reason, count));
            }
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(reason, count)| self.add(reason, count));
    }

    pub fn get(&self, reason: Reason) -> u64 {
        self.iter().find(|entry| entry.0 == reason).map_or(0, |entry| entry.1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Reason, u64)> {
        self.0.iter().copied()
    }
}
