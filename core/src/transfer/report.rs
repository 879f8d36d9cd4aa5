//! What an import tells its host.

use serde::{Deserialize, Serialize};

use super::{HeldBack, HoldReason};
use crate::{Text, text};

/// A batch that was written or, in a dry run, would be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct BatchReport {
    pub dry_run: bool,
    pub project_id: String,
    /// The trace of its first message.
    pub trace_id: Option<String>,
    pub session_id: String,
    pub user_id: String,
    /// Counted from 1, within its conversation.
    pub number: usize,
    pub of: usize,
    pub messages: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Report {
    pub task_id: String,
    pub dry_run: bool,
    /// What was missing at the start, which is all that a dry run has to tell.
    pub planned_messages: u64,
    pub planned_writes: u64,
    /// An estimate.
    pub model_calls: u64,
    pub already_there: u64,
    pub imported_traces: u64,
    pub writes: u64,
    pub imported_messages: u64,
    /// Messages that reading back found missing, and that were sent again.
    pub repaired: u64,
    /// Our own rows that a late write had doubled, and that were removed.
    pub doubles_removed: u64,
    /// Messages left out by [`LargeSession::Tail`](super::LargeSession::Tail).
    pub dropped_messages: u64,
    /// Sessions whose last messages the pipeline reads only when its ten-minute timer fires.
    pub sessions_on_timer: u64,
    /// Sessions whose extraction was started with temporary rows, since their own messages were not sure to start it.
    pub sessions_nudged: u64,
    pub held_back: Vec<HeldBack>,
    pub unextracted: Vec<Unextracted>,
}

impl Report {
    /// Whether all that was given is now in the store, so that it need never be read again.
    pub fn is_complete(&self) -> bool {
        !self.dry_run && self.held_back.iter().all(|held| held.reason == HoldReason::CapturedLive)
    }
}

/// Messages that are stored, but that the pipeline will not distil.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Unextracted {
    pub session_id: String,
    pub messages: usize,
    pub cause: UnextractedCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum UnextractedCause {
    IgnoredSession,
    Command,
}

impl Unextracted {
    pub fn message(&self) -> Text {
        let (session, count) = (self.session_id.escape_debug(), self.messages);
        match self.cause {
            UnextractedCause::IgnoredSession => text!(
                "Session {session}: {count} message(s) can be stored but will not be extracted, since Memory Core ignores session ids that start with temp: or hold :subagent:.",
                "会话 {session}：{count} 条消息可以保存，但不会被提取，因为 Memory Core 会忽略以 temp: 开头或含有 :subagent: 的会话 ID。"
            ),
            UnextractedCause::Command => text!(
                "Session {session}: {count} message(s) can be stored but will not be extracted, since Memory Core takes text that starts with / for a command.",
                "会话 {session}：{count} 条消息可以保存，但不会被提取，因为 Memory Core 把以 / 开头的文本当作命令。"
            ),
        }
    }
}
