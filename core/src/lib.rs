//! Turns Opik traces into agent memory and moves memories between stores, with no I/O of its own.
//!
//! A host makes a [`job::JobSpec`] of its arguments, supplies [`job::Ports`] and shows the [`sync::Report`]:
//!
//! ```text
//! sources ──► conversations ─┐
//!                            ├─► sync: own, compare, write, read back ──► stores
//! sources ──► records ───────┘
//! ```
//!
//! Sockets, files and the clock come in through [`ports`], so the same code runs in the command line, in a
//! web worker and under a simulated clock in tests.

mod address;
pub mod backup;
pub mod bucket;
pub mod checkpoint;
mod digest;
pub mod job;
pub mod monitor;
mod scope;
pub mod search;
pub mod sources;
pub mod stores;
pub mod sync;

pub use address::origin_of;
pub use memferry_base::{
    Error, ErrorCode, Language, Result, Secret, Setting, Text, error, net, ports, text, time,
};
pub use memferry_json as json;
pub use memferry_reading::{conversation, extract};

/// Cuts files into records, for the [`sources`] and for memories.
pub mod source {
    pub use memferry_base::time::read_date;
    pub use memferry_reading::formats::*;
}
