//! The files of a backup: memories as AgentArts JSONL, saved messages, and the manifest that ties them together.

mod commit;
mod entry;
mod failures;
mod filter;
mod ids;
mod limits;
mod manifest;
mod message;
mod origin;
mod parts;
mod record;
mod write;

pub(crate) use commit::Commit;
pub(crate) use entry::{Entry, EntrySink, Item, LONGEST_LINE_BYTES, entries};
pub use failures::Failures;
pub use filter::Filter;
pub(crate) use filter::{Matcher, strategy_key};
pub(crate) use ids::{session_uuid, short_id};
pub(crate) use limits::within_limits;
pub(crate) use manifest::conversations_name;
pub use manifest::{FileInfo, Manifest, is_manifest, is_staged, manifest_name};
pub(crate) use manifest::{LineHash, listed_name};
pub use message::SavedMessage;
pub(crate) use origin::Origin;
pub use record::{LONGEST_CONTENT, Record, STRATEGY_TYPES, known_strategy};
pub(crate) use write::{BackupWriter, check_name};
