//! Instants as UTC milliseconds.

mod iso;
mod spelled;

pub use iso::{Millis, Written, format, parse};
pub use spelled::read_date;
