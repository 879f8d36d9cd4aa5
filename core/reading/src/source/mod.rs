//! Reads traces and spans from export files, and hands them on in one shape.

mod bytes_input;
mod date;
mod decode;
pub mod files;
mod lines;
mod problem;
mod record;

pub use bytes_input::BytesInput;
pub use date::read_date;
pub use decode::Decoded;
pub use files::{Contents, sniff};
pub use lines::{Line, Lines};
pub use problem::{Flaw, MAX_DEPTH, MAX_TRACE_BYTES, Problem, Problems};
pub use record::{Place, Record, RecordKind};
