//! Groups of flags that several commands share, each with its translation into the core's options.

mod bucket;
mod destination;
mod filter;
mod flags;
mod patience;
mod people;
mod reading;
mod source;
mod writing;

pub use bucket::BucketArgs;
pub use destination::{DestinationArgs, StateArgs, StoreArgs, require_memory_key};
pub use filter::{FilterArgs, read_last_date};
pub use flags::Flags;
pub use patience::PatienceArgs;
pub use people::PeopleArgs;
pub use reading::ReadingArgs;
pub use source::{Source, SourceArgs};
pub use writing::WritingArgs;

pub fn listed(values: &[String]) -> Vec<String> {
    values.iter().map(|value| value.trim().to_owned()).collect()
}

/// An empty variable counts as not given.
pub fn given(value: &Option<String>) -> Option<String> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
}
