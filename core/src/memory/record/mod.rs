//! The AgentArts memory record, and its rules.

mod fields;
mod parse;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Text;
use crate::time::Millis;

/// In UTF-16 units, the safe reading of AgentArts' "characters".
pub const LONGEST_CONTENT: usize = 10_000;
pub const LONGEST_ID: usize = 64;

/// The strategy types that AgentArts is known to have. Others pass through, with a warning.
pub const STRATEGY_TYPES: [&str; 7] =
    ["summary", "semantic", "user_preference", "episodic", "procedural", "event", "custom"];

/// A memory that AgentArts would accept. An empty optional field is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record<'a> {
    pub strategy_type: Cow<'a, str>,
    pub content: Cow<'a, str>,
    pub actor_id: Option<Cow<'a, str>>,
    pub assistant_id: Option<Cow<'a, str>>,
    pub session_id: Option<Cow<'a, str>>,
    pub created_at: Option<Millis>,
    /// Why `created_at` could not be read, though it is there.
    pub date_problem: Option<Box<Text>>,
    /// The whole record as one line, with every other field that it came with.
    pub json: Cow<'a, str>,
}

impl Record<'_> {
    pub fn into_owned(self) -> Record<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        Record {
            strategy_type: own(self.strategy_type),
            content: own(self.content),
            actor_id: self.actor_id.map(own),
            assistant_id: self.assistant_id.map(own),
            session_id: self.session_id.map(own),
            created_at: self.created_at,
            date_problem: self.date_problem,
            json: own(self.json),
        }
    }
}

/// Whether `text` is within `units` UTF-16 units. No character takes more units than bytes.
pub(super) fn fits(text: &str, units: usize) -> bool {
    text.len() <= units || text.encode_utf16().nth(units).is_none()
}

pub(super) fn is_uuid(text: &str) -> bool {
    text.len() == 36 && uuid::Uuid::try_parse(text).is_ok()
}

/// Which of `names` a spelling such as `User Preference` or `strategyType` stands for.
pub(super) fn position_of(spelling: &str, names: &[&str]) -> Option<usize> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).map(|byte| byte.to_ascii_lowercase())
    }
    let exact = names.iter().position(|name| *name == spelling);
    exact.or_else(|| names.iter().position(|name| letters(name).eq(letters(spelling))))
}

/// AgentArts' own spelling of a strategy type, if it has one.
pub fn known_strategy(spelling: &str) -> Option<&'static str> {
    position_of(spelling, &STRATEGY_TYPES).map(|at| STRATEGY_TYPES[at])
}
