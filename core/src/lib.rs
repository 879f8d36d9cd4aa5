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

pub mod bucket;

pub mod conversation;

pub mod extract;

pub mod memory;

pub mod preview;

pub mod source;

pub mod store;

pub mod task;

pub mod transfer;

mod address;
pub mod decode;
mod digest;
mod error;
mod index;
pub mod json;
pub mod lanes;
pub mod net;
pub mod number;
pub mod order;
pub mod ports;
mod secret;
mod text;
pub mod time;

pub use error::{Error, ErrorCode, ErrorParts, Result};
pub use secret::Secret;
pub use text::{Language, Text};
