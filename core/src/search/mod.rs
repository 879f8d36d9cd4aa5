//! Word search: how text is cut into terms, and how matches are ranked.

mod bm25;
mod excerpt;
mod sessions;
mod words;

pub use bm25::Bm25;
pub use excerpt::shorten;
pub use sessions::{SessionRanking, SessionSummary};
pub use words::{for_each_term, query_terms};
