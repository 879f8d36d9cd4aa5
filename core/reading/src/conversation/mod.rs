//! Merges the turns of many traces into conversations, ready to be written.
//!
//! A [`Collector`] reduces each record to a few numbers as it arrives. Everything that depends on order
//! happens afterwards, on traces sorted by time: filling gaps from spans, stitching, merging and timing.

mod align;
mod assemble;
mod collector;
mod evidence;
mod exchange;
mod exclusion;
mod filter;
mod history;
mod logs;
mod merge;
mod model;
mod path_matches;
mod preview;
mod projects;
mod records;
mod rows;
mod session;
mod similar;
mod spans;
mod split;
mod steps;
mod stitch;
mod summary;
mod transcript;

pub use crate::extract::path::{embedded, step_to_item};
pub use crate::extract::{Mapping, Mask, Options, Reason, Role, Tally};
pub use collector::{Collector, SpansWanted};
pub use evidence::Patterns;
pub use exclusion::{Excluded, ExcludedBy, Exclusions, Score, ScoreRule, Verdicts, turn_starts};
pub use filter::Filter;
pub use merge::RETRY_WINDOW;
pub use model::{Conversation, Doubt, Message, TraceNote};
pub use path_matches::PathMatches;
pub use preview::Preview;
pub use projects::{Project, is_stand_in_project};
pub use session::{is_session_id, session_id};
pub use split::{MAX_MESSAGE_UNITS, split};
pub use steps::{extract, locate, merge};
pub use summary::{Period, Person, Summary, timeline};
pub use transcript::Transcript;
