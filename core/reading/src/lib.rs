//! The part of `memferry-core` that goes through every byte of the input: from files to conversations. Use it
//! through that crate, which exports it under the same names.
//!
//! It is a crate of its own so that, as WebAssembly, it can be optimised for speed and the rest for size.

pub mod conversation;
mod error;
pub mod extract;
mod index;
pub mod json;
pub mod lanes;
pub mod ports;
mod setting;
pub mod source;
mod text;
pub mod time;

pub use error::{Error, ErrorCode, ErrorParts, Result};
pub use setting::Setting;
pub use text::{Language, Text};
