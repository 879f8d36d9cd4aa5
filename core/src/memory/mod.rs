//! Memories as AgentArts JSONL: backup and migration.
//!
//! ```text
//! files ──┐                         ┌──► preview, clean
//!         ├──► read ──► record ─────┼──► backup     files and their manifest
//! store ──┘    (lines)  + filter    └──► import     a local store, or Memory Core through `transfer`
//! ```
//!
//! A store is read as the lines of its own backup, so store to store is an import like any other.

mod backup;
mod carrier;
mod failures;
mod filter;
mod ids;
mod import;
mod limits;
mod local;
mod message;
mod preview;
mod read;
mod record;
mod site;

pub use backup::{
    Export, Exported, FileInfo, Manifest, files_replaced, is_manifest, is_staged, manifest_name,
};
pub use failures::{Failures, save_failures};
pub use filter::Filter;
pub use import::{Counts, Import, Imported, Options, Verified};
pub use local::{Block, BlockInfo, Hit, MemoryStore, Page, browse, for_each_term, plan_undo, search, undo};
pub use preview::{Preview, clean, preview};
pub use read::Source;
pub use record::{Record, STRATEGY_TYPES, known_strategy};
pub use site::Site;
