//! Reads traces and spans from export files and from Opik, and hands them on in one shape.

pub mod opik;

pub use memferry_base::time::read_date;
pub use memferry_reading::formats::{self as files, *};

/// A small invented project, as JSONL, for trying memferry with nothing at hand.
pub const SAMPLE: &str = include_str!("../../sample.jsonl");
