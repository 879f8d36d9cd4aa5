//! Turns Opik traces into agent memory and moves memories between stores, with no I/O of its own.
//!
//! Data moves one way through the modules:
//!
//! ```text
//! sources ─► extract ──► conversation ──► transfer ──► store      traces
//! source ──► memory ─────────────────────► transfer ──► store      backup and migration
//! ```
//!
//! Sockets, files and the clock come in through [`ports`], so the same code runs in the command line, in a
//! web worker and under a simulated clock in tests.

mod address;
pub mod bucket;
mod digest;
pub mod memory;
pub mod net;
mod secret;
pub mod sources;
pub mod store;
pub mod task;
pub mod transfer;

pub use memferry_reading::{
    Error, ErrorCode, ErrorParts, Language, Result, Setting, Text, conversation, error, extract, json, lanes,
    ports, source, text, time,
};
pub use secret::Secret;
