//! The AgentArts memory record, and its rules.

mod fields;
mod parse;
mod rules;

pub use parse::Record;
pub use rules::{LONGEST_CONTENT, LONGEST_ID, STRATEGY_TYPES, known_strategy};
pub(crate) use rules::{fits, is_uuid};
