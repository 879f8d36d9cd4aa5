//! Word search: how text is cut into terms, and how matches are ranked.

mod bm25;
mod words;

pub use bm25::Bm25;
pub use words::{for_each_term, query_terms};
