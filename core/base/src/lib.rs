//! What every part of memferry shares: errors, text in two languages, time, keys, the ports and the retry loop.
//! It knows nothing about traces. `memferry-core` exports all of it.

mod error;
pub mod net;
pub mod ports;
mod secret;
mod setting;
pub mod simd;
mod text;
pub mod time;

pub use error::{Error, ErrorCode, Result};
pub use secret::Secret;
pub use setting::Setting;
pub use text::{Language, Text};
