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
pub mod sources;
pub mod store;
pub mod task;
pub mod transfer;

pub use memferry_base::{
    Error, ErrorCode, Language, Result, Secret, Setting, Text, error, net, ports, simd, text, time,
};
pub use memferry_json as json;
pub use memferry_reading::{conversation, extract};

/// Cuts files into records, for the [`sources`] and for memories.
pub mod source {
    pub use memferry_base::time::read_date;
    pub use memferry_reading::formats::*;
}
