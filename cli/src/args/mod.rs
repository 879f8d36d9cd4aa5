//! Groups of flags that several commands share, each with its translation into the core's options.

mod bucket;
mod filter;
mod patience;
mod reading;
mod source;

pub use bucket::BucketArgs;
pub use filter::FilterArgs;
pub use patience::PatienceArgs;
pub use reading::ReadingArgs;
pub use source::SourceArgs;

/// An empty flag or variable counts as not given.
pub fn given(value: &Option<String>) -> Option<String> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned)
}
