//! Opik's API, from a pasted link to a complete stream of traces.

mod call;
mod client;
mod incremental;
mod link;
mod listing;
mod probe;
mod selection;
mod source;
mod stream;

pub use client::{Client, Project, Settings};
pub use link::{Candidate, Link};
pub(crate) use listing::{Brief, Listing, span_place};
pub use source::{NAMESPACE, Opik, Query};
pub(crate) use stream::Streamer;
