//! Langfuse's API, from a pasted link to a project's traces.

mod client;
mod cursor;
mod link;
mod pages;
mod reading;
mod scores;
mod source;

pub use client::{Client, Settings, basic_token};
pub use link::Link;
pub use source::Langfuse;
