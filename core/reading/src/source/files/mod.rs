//! Export files of every form, told apart by what they hold.
//!
//! A [`Reader`] cuts a file into batches without parsing them, and an [`Unpacker`] turns a batch into records.
//! The two are apart so that batches can be unpacked on any thread.

mod columns;
mod fields;
mod findings;
mod frames;
mod nest;
mod reader;
mod rows;
mod scan;
mod sniff;
mod unpack;

pub use findings::Findings;
pub use frames::{Framer, Holds};
pub use reader::{Batch, Reader, is_attachment, reread};
pub use sniff::{Contents, sniff};
pub use unpack::Unpacker;
