//! Turns Opik traces into agent memory and moves memories between stores, with no I/O of its own.
//!
//! Data moves one way through the modules:
//!
//! ```text
//! source ──► extract ──► conversation ──► transfer ──► store      traces
//! source ──► memory ─────────────────────► transfer ──► store      backup and migration
//! ```
//!
//! Sockets, files and the clock come in through [`ports`], so the same code runs in the command line, in a
//! web worker and under a simulated clock in tests.

mod address;
pub mod bucket;
pub mod decode;
mod digest;
pub mod memory;
pub mod net;
pub mod preview;
mod secret;
pub mod source;
pub mod store;
pub mod task;
pub mod transfer;

pub use address::origin_of;
// An `async fn` is compiled again in each crate that awaits it. This marks the large ones that both the core's own
// trait objects and a host reach, so that the WebAssembly holds them once.
use async_recursion::async_recursion as boxed;
pub use memferry_reading::{
    Error, ErrorCode, ErrorParts, Language, Result, Text, conversation, error, extract, json, lanes, number,
    order, ports, text, time,
};
pub use secret::Secret;
