//! Memory Core as a store of memories.
//!
//! It has no call that creates a memory, so one travels as a user message, in a session whose id says so: a
//! *carrier*. Reading gives those back, and then what the Gateway has extracted by itself.

mod carried;
mod carrier;
mod layers;
mod records;
mod store;
mod writer;

pub use records::strategy_of;
pub use store::{import_note, stores};
