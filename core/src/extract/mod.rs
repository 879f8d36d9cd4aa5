//! Finds what was said in one trace or span, and cleans it.

mod options;
mod reason;

pub use options::{Mapping, Options};
pub use reason::{Reason, Tally};
