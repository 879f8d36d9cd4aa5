//! What a preview gives to JavaScript.

use memferry_core::Text;
use memferry_core::conversation::{Reason, Summary};
use memferry_core::source::Problems;
use memferry_core::sources::Loaded;
use serde::Serialize;

/// All that is known of the input beside its conversations.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Overview {
    summary: Summary,
    /// The traces that gave no message.
    skipped: Vec<Skipped>,
    /// What could not be read. The rest was.
    problems: Problems,
    /// What a lossy export lacks, and which files were passed over.
    warnings: Vec<Text>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
struct Skipped {
    trace_id: String,
    reason: Reason,
}

impl From<&Loaded> for Overview {
    fn from(Loaded { preview, problems, warnings, .. }: &Loaded) -> Self {
        let notes = preview.traces.iter();
        let skipped =
            notes.filter_map(|note| note.skipped.map(|reason| Skipped { trace_id: note.id.clone(), reason }));
        Self {
            summary: preview.summary(),
            skipped: skipped.collect(),
            problems: problems.clone(),
            warnings: warnings.clone(),
        }
    }
}
