//! Merges the turns of many traces into conversations, ready to be written.

mod collector;
mod filter;
mod model;
mod preview;
mod session;
mod split;
mod summary;
mod transcript;

pub use crate::extract::{Mapping, Options, Reason, Tally};
pub use collector::{Collector, SpansWanted, locate};
pub use filter::Filter;
pub use model::{Conversation, Doubt, Message, Role};
pub use preview::{Preview, Project, TraceNote, Unfinished};
pub use session::session_id;
pub use split::{MAX_MESSAGE_UNITS, split};
pub use summary::{Period, Person, Summary};
pub use transcript::Transcript;
