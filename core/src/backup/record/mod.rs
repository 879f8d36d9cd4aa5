//! The AgentArts memory record, and its rules.

mod fields;
mod parse;
mod rules;

pub use parse::Record;
pub(crate) use rules::{GUESSED_STRATEGY, fits, is_uuid};
pub use rules::{LONGEST_CONTENT, LONGEST_ID, STRATEGY_TYPES, known_strategy};
