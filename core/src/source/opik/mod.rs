//! Opik's API, from a pasted link to a complete stream of traces.

mod call;
mod client;
mod link;
mod listing;
mod probe;
mod selection;
mod stream;

pub use client::{Client, Project, Settings};
pub use link::{Candidate, Link};
pub(crate) use listing::{Brief, Listing, span_place};
pub(crate) use selection::Index;
pub(crate) use stream::Streamer;
