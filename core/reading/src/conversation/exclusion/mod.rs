//! What a job leaves out although its source holds it.
//!
//! Exclusions apply after merging, so that the history which later traces resend is recognised as usual. A copy that
//! merging cannot tie to its turn, because that is in another conversation or another day's file, is known by `marks`.

mod marks;
mod rules;
mod score;
mod ticks;
mod turns;
mod verdicts;

use memferry_base::{Text, text};
use serde::{Deserialize, Serialize};

pub use score::{Score, ScoreRule, scores_of};
pub use turns::turn_starts;
pub use verdicts::Verdicts;

/// Whatever meets any one of these stays out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Exclusions {
    /// Conversations of which any trace has one of these tags, in any letter case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Conversations in which any of these end users speaks, by their ids in the source.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub people: Vec<String>,
    /// Conversations of which any trace is from one of these environments, in any letter case.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub environments: Vec<String>,
    /// Answers by their feedback score, as in `correctness < 0.5`. The question goes too, unless another answer stays.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "typescript", ts(as = "Vec<String>"))]
    pub scores: Vec<ScoreRule>,
    /// Conversations, by their thread id, their session id or the id of any of their traces.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<String>,
    /// Single turns, by the id of their trace. The page adds `#` and hashes of the turn's words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub turns: Vec<String>,
}

/// Why a message is excluded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum ExcludedBy {
    Tag,
    Person,
    Environment,
    Score,
    Session,
    Turn,
    /// It is a later trace's copy of an excluded turn.
    Resent,
}

/// How many messages are excluded, for each reason that has any.
pub type Excluded = Vec<(ExcludedBy, u64)>;

impl Exclusions {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds the other's to these.
    pub fn add(&mut self, Self { tags, people, environments, scores, sessions, turns }: Self) {
        self.tags.extend(tags);
        self.people.extend(people);
        self.environments.extend(environments);
        self.scores.extend(scores);
        self.sessions.extend(sessions);
        self.turns.extend(turns);
    }
}

impl ExcludedBy {
    const ALL: [Self; 7] =
        [Self::Tag, Self::Person, Self::Environment, Self::Score, Self::Session, Self::Turn, Self::Resent];

    /// It was chosen by itself, not by a rule, so a tick can bring it back.
    pub fn is_by_hand(self) -> bool {
        matches!(self, Self::Session | Self::Turn)
    }

    pub fn label(self) -> Text {
        match self {
            Self::Tag => text!("Excluded by tag", "按标签排除"),
            Self::Person => text!("Excluded by person", "按用户排除"),
            Self::Environment => text!("Excluded by environment", "按环境排除"),
            Self::Score => text!("Excluded by feedback score", "按反馈评分排除"),
            Self::Session => text!("Excluded with its conversation", "随整段对话排除"),
            Self::Turn => text!("Excluded as a single turn", "作为单个轮次排除"),
            Self::Resent => text!("Resent copy of an excluded turn", "已排除轮次的重发副本"),
        }
    }
}
