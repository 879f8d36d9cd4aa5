//! The formats other than Opik's own. Each is a module here, and a row of [`FORMATS`].

mod other_memories;
mod plain;

use super::Format;

/// Tried in this order, before Opik's forms. The plain ones fit the most, so they come last.
pub static FORMATS: &[&Format] = &[
    // Plain transcripts.
    &plain::seed::FORMAT,
    &plain::rows::MIRROR,
    &plain::conversations::FORMAT,
    &plain::rows::FORMAT,
    &other_memories::FORMAT,
];
