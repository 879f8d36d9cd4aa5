//! Groups of flags that several commands share, each with its part of a `JobSpec`.

mod bucket;
pub mod config;
mod destination;
mod exclude;
mod filter;
mod flags;
mod job;
mod memories;
mod overlay;
mod patience;
mod people;
mod read;
mod reading;
mod source;
mod values;
mod writing;

pub use bucket::BucketArgs;
pub use destination::{DestinationArgs, StateArgs, StoreArgs};
pub use flags::Flags;
pub use job::JobArgs;
pub use memories::for_records;
pub use patience::PatienceArgs;
pub use people::attach_template;
pub use read::ReadArgs;
pub use values::{given, listed};
