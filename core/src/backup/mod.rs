//! The files of a backup: memories as AgentArts JSONL, saved messages, and the manifest that ties them together.

mod commit;
mod coverage;
mod entry;
mod failures;
mod filter;
mod ids;
mod limits;
mod manifest;
mod message;
mod names;
mod origin;
mod parts;
mod profile;
mod record;
mod write;

pub(crate) use commit::Commit;
pub use coverage::{NotHeld, StoreCoverage};
pub(crate) use entry::{Entry, EntrySink, Item, LONGEST_LINE_BYTES, entries};
pub use failures::Failures;
pub use filter::Filter;
pub(crate) use filter::{Matcher, strategy_key};
pub(crate) use ids::{session_uuid, short_id};
pub(crate) use limits::within_limits;
pub(crate) use manifest::LineHash;
pub use manifest::{FileInfo, Manifest};
pub use message::SavedMessage;
pub(crate) use names::{conversations_name, file_name, folder_of, listed_name, manifest_names, names_beside};
pub use names::{is_manifest, is_staged, manifest_name};
pub(crate) use origin::Origin;
pub use profile::SavedProfile;
pub use record::{LONGEST_CONTENT, Record, STRATEGY_TYPES, known_strategy};
pub(crate) use write::{BackupWriter, check_name, checked_type_map};
