//! Opik's API, from a pasted link to a complete stream of traces.

mod client;
mod connection;
mod incremental;
mod link;
mod listing;
mod probe;
mod selection;
mod source;
mod stream;

pub use client::{Client, Project, Settings};
pub(super) use incremental::{LOOK_BACK_MS, may_have_earlier_traces};
pub(super) use link::PAGES;
pub use link::{Candidate, Link};
pub(super) use listing::span_place;
pub use source::{NAMESPACE, Opik, Query};
