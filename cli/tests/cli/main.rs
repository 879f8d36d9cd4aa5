//! The binary, run as a user would run it.

mod relay;
mod support;
