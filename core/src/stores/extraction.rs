//! What a store that makes memories of its rows has to tell about an import.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Extraction {
    /// An estimate.
    pub model_calls: u64,
    /// Sessions whose last messages the store reads only when its idle timer fires.
    pub sessions_on_timer: u64,
    /// Sessions whose extraction was started with temporary rows, since their own messages were not sure to start it.
    pub sessions_nudged: u64,
    pub unextracted: Vec<Unextracted>,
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
