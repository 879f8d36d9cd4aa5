//! A store that the host keeps itself, such as "this browser". It holds memories exactly as they came.

mod blocks;
mod index;
mod memories;
mod search;

pub use blocks::{Block, BlockInfo, BlockStorage};
pub use memories::LocalMemories;
pub use search::{Hit, Page, browse, search};
