//! What every reader produces.

use memferry_json::Json;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Trace,
    /// Always has a `trace_id`. It may come before or after its trace, or without it.
    Span,
    /// Gives `feedback_scores` to the trace `trace_id`.
    Score,
    /// Gives the `name` of a project `id`.
    Project,
}

/// An object as Opik's API would give it, whatever form it was exported in: snake-case field names, real
/// nesting, an `id`, and times that [`memferry_base::time::parse`] reads.
#[derive(Clone, Debug)]
pub struct Record<'a> {
    pub kind: RecordKind,
    pub json: Json<'a>,
    pub place: Place,
    /// Starts its session's id, in place of its source's.
    pub namespace: Option<&'static str>,
}

/// Where a record can be read again, so that the preview can show it without keeping it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// Which of the inputs, in the order given.
    pub input: u32,
    /// In a zip, which of its files, from 1.
    #[serde(default)]
    pub entry: u32,
    pub offset: u64,
    /// Which of the records there, since one value or row can hold a trace and its spans.
    pub part: u32,
}
