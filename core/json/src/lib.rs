//! JSON as exports hold it: large, repetitive and often damaged.
//!
//! - [`Framer`] finds where each record of a file begins and ends, without parsing it.
//! - [`Json`] is a tree that borrows from its text, and [`Series`] parses many, passing over what they repeat.
//! - [`Json::parse_lenient`] and [`from_str_lenient`] first mend what Python and JavaScript write for JSON.
//!
//! No other crate uses `sonic-rs`.

mod frames;
mod invalid;
mod mend;
mod names;
mod parse;
mod repeats;
mod scan;
mod series;
#[cfg(test)]
mod tests;
mod value;
mod write;

pub use frames::{Frame, Framer, Holds};
pub use invalid::{Invalid, MAX_DEPTH, MAX_VALUE_BYTES, MAX_VALUES, is_cut_off};
pub use mend::from_str_lenient;
pub use names::is_same_name;
pub use parse::IsBulk;
pub use scan::{LISTS, RECORD_KEYS};
pub use series::Series;
pub use value::{Fields, Json, List};
pub use write::write_line;
