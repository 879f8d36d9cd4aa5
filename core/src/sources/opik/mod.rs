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
pub use link::{Candidate, Link};
pub use source::{NAMESPACE, Opik, Query};
