//! A store that the host keeps itself, such as "this browser". It holds memories exactly as they came.

mod blocks;
mod erase;
mod index;
mod memories;
mod search;
mod sessions;
mod vectors;

pub use blocks::{Block, BlockInfo, BlockPart, BlockStorage, BlockVectors};
pub use memories::LocalMemories;
pub use search::{Meaning, Page, browse, search};
pub use sessions::{RowId, SessionHit, find_sessions};
pub use vectors::{Coverage, coverage, make_vectors, remove_vectors};
