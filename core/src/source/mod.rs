//! Reads traces and spans from export files and from Opik, and hands them on in one shape.

mod bytes_input;
mod date;
mod decode;
pub(crate) mod files;
mod lines;
pub mod opik;
mod problem;
mod record;

pub use bytes_input::BytesInput;
pub use date::read_date;
pub use decode::Decoded;
pub use files::{Contents, sniff};
pub use lines::{Line, Lines};
pub use problem::{MAX_DEPTH, MAX_TRACE_BYTES, Problem, Problems};
pub use record::{Place, Record, RecordKind};

/// A small invented project, as JSONL, for trying memferry with nothing at hand.
pub const SAMPLE: &str = include_str!("../../sample.jsonl");
