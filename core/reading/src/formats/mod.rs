//! Export files of every form, told apart by what they hold, as [`Record`]s of one shape or as transcripts.
//!
//! A [`Reader`] cuts a file into batches without parsing them, and an [`Unpacker`] turns a batch into records.
//! The two are apart so that batches can be unpacked on any thread.

// Every [`Format`] but Opik's.
mod sources;

// Opik's forms.
mod csv;
mod memories;
mod opik_export;
mod page;
mod thread_panel;
mod thread_table;
mod trace_panel;
mod ui_table;

// What they share.
mod bytes_input;
mod companions;
mod database;
mod decode;
mod fields;
mod findings;
mod format;
mod lines;
mod log;
mod nest;
mod out;
mod problem;
mod reader;
mod record;
mod reread;
mod snapshot;
mod sniff;
mod unpack;
mod zip;
mod zstd;

pub use bytes_input::BytesInput;
pub use companions::is_companion;
pub use database::{HasColumn, database_queries};
pub use decode::Decoded;
pub(crate) use fields::is_derived_id;
pub(crate) use fields::{USER_FIELDS, snake_case};
pub use findings::Findings;
pub use format::{Format, Ids, Order};
pub use lines::{Line, Lines};
pub use log::{Entry, Key, Log, Thread};
pub use out::{Found, Message, Origin, Out, Session, millis};
pub use problem::{Flaw, MAX_TRACE_BYTES, Problem, Problems};
pub use reader::{Batch, Reader};
pub use record::{Place, Record, RecordKind};
pub use reread::reread;
pub use snapshot::{SNAPSHOT_HEADER, is_snapshot_start};
pub use sniff::{Contents, sniff};
pub use sources::FORMATS;
pub use sources::langfuse::FORMAT as LANGFUSE;
pub use unpack::Unpacker;
pub use zip::{MAX_ZIP_BYTES, MAX_ZIP_ENTRIES, zip_entries};
