//! Where memories and saved messages come from: files, or a store.
//!
//! A store is read as the lines of its own backup, so a copy from store to store is an import like any other.

mod cutter;
mod files;
mod pass;
mod preview;
mod source;
mod store;

pub use preview::{Distilled, RecordPreview, clean, preview};
pub use source::RecordSource;
pub use store::{StoreSource, UserSearch};
