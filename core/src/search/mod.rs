//! Search: how text is cut into terms and indexed, how a model turns it into vectors, and how matches are ranked.

mod bm25;
mod embeddings;
mod excerpt;
mod index;
mod query;
mod sessions;
mod vectors;
mod words;

pub(crate) use bm25::Tally;
pub use embeddings::{Embedder, EmbeddingService, Model};
pub use excerpt::{TITLE_CHARACTERS, shorten, title};
pub(crate) use index::Index;
pub use index::{IndexBuilder, is_current_index};
pub use query::Search;
pub use sessions::{SessionList, SessionSummary};
pub use vectors::Vector;
