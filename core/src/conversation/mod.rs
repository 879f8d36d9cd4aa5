//! Merges the turns of many traces into conversations, ready to be written.

mod model;

pub use model::{Conversation, Message, Role};
