//! Memories as AgentArts JSONL: backup and migration.

mod filter;
mod ids;
mod local;
mod record;

pub use filter::Filter;
pub use local::{Block, BlockInfo, Hit, MemoryStore, Page, browse, search};
pub use record::{Record, STRATEGY_TYPES, known_strategy};
