//! Memory Core as a store of memories.
//!
//! It has no call that creates a memory, so one travels as a user message, in a session whose id says so: a
//! *carrier*. Reading gives those back, and then what the Gateway has extracted by itself.

mod carried;
mod carrier;
mod dates;
mod erase;
mod layers;
mod lists;
mod profile;
mod records;
mod scenarios;
mod store;
mod survey;
mod writer;

pub use records::strategy_of;
pub use store::{import_note, stores};
