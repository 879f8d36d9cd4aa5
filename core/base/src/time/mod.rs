//! Instants as UTC milliseconds.

mod iso;
mod spans;
mod spelled;

pub use iso::{Millis, Written, format, parse};
pub use spans::merge_spans;
pub use spelled::{read_date, read_last_date};
