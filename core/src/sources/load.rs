//! The calls that a host makes on any source.

use serde::{Deserialize, Serialize};

use super::intake::{Early, Intake};
use super::source::{Cursor, Source};
use crate::conversation::{Options, Preview};
use crate::monitor::Monitor;
use crate::source::{Place, Problems};
use crate::{Result, Text, error};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub preview: Preview,
    /// What could not be read. A command that leaves any has not done all that it was asked.
    pub problems: Problems,
    /// What a lossy export lacks, and which files were passed over.
    pub warnings: Vec<Text>,
    /// For the next load, once every conversation here has been imported. It is past the problems too, since a record
    /// that cannot be read stays so until it changes.
    pub cursor: Option<Cursor>,
    /// Unchanged conversations were left out. A source may read everything although it was given a cursor.
    #[serde(skip)]
    pub only_changed: bool,
}

/// With a cursor, only the conversations that have changed since are given, each of them whole.
pub async fn load(
    source: &dyn Source,
    options: &Options,
    since: Option<&Cursor>,
    monitor: &Monitor,
    early: Option<Early<'_>>,
) -> Result<Loaded> {
    let mut intake = Intake::new(source.namespace(), options, monitor, early);
    let cursor = monitor.unless_cancelled(source.read(since, &mut intake)).await?;
    let only_changed = intake.keeps_only_changed();
    let (preview, problems, mut warnings) = intake.finish();
    // A few new traces may well lack what the others have.
    warnings.extend(preview.path_matches.warnings(&options.mapping).filter(|_| since.is_none()));
    Ok(Loaded { preview, problems, warnings, cursor, only_changed })
}

/// Reads again, as JSON text, the trace or span at a place that the preview gave for the trace `trace_id`.
pub async fn raw_record(source: &dyn Source, place: Place, trace_id: &str) -> Result<String> {
    source.reread(place, trace_id).await?.ok_or_else(|| {
        error!(
            NotFound,
            "Trace {trace_id} is no longer where it was read; load the source again.",
            "trace {trace_id} 已不在原来的位置；请重新加载数据源。"
        )
    })
}
