//! What a store that makes memories of its rows has to tell about an import.

use serde::{Deserialize, Serialize};

use crate::checkpoint::Remembered;
use crate::{Text, text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Extraction {
    /// Of what this run writes or, in a dry run, would write.
    #[serde(flatten)]
    pub cost: Cost,
    /// What was observed, of the conversations that were given. A dry run has none, nor has a store that makes no
    /// memories.
    pub remembered: Option<Remembered>,
    /// Sessions whose last messages the store reads only when its idle timer fires.
    pub sessions_on_timer: u64,
    /// Sessions whose extraction was started with temporary rows, since their own messages were not sure to start it.
    pub sessions_nudged: u64,
    /// Sessions of which some rows were shown to the model again, as temporary copies.
    pub sessions_redone: u64,
    pub unextracted: Vec<Unextracted>,
}

/// An estimate of the work that the store's model is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Cost {
    /// The sum of the next three.
    pub model_calls: u64,
    /// Those that make memories of messages (L1).
    pub extraction_calls: u64,
    /// Those that sum memories up in scenario files (L2).
    pub scenario_calls: u64,
    /// Those that write the profile (L3).
    pub profile_calls: u64,
    pub tokens: u64,
    /// Until the last call, if each takes [`Cost::SECONDS_A_CALL`].
    pub model_seconds: u64,
}

impl Cost {
    pub const SECONDS_A_CALL: u64 = 5;

    pub fn describe(&self) -> Text {
        let Self { model_calls, extraction_calls, scenario_calls, profile_calls, .. } = self;
        let (thousands, minutes) = (self.tokens.div_ceil(1000), self.model_seconds.div_ceil(60));
        let speed = Self::SECONDS_A_CALL;
        text!(
            "about {model_calls} model call(s) ({extraction_calls} for memories, {scenario_calls} for scenarios, {profile_calls} for profiles), {thousands} thousand tokens, and {minutes} minute(s) at {speed} s a call",
            "约 {model_calls} 次模型调用（记忆 {extraction_calls} 次，场景 {scenario_calls} 次，画像 {profile_calls} 次），{thousands}K 个 Token；按每次调用 {speed} 秒计，需 {minutes} 分钟"
        )
    }
}

/// New rows for one session, as far as their cost goes.
#[derive(Clone, Copy, Debug)]
pub struct SessionLoad<'a> {
    /// A team and an agent.
    pub agent: (&'a str, &'a str),
    pub rows: usize,
    pub questions: usize,
    pub bytes: usize,
}

/// Messages that are stored, but that the store will make no memories of.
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
