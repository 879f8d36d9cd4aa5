//! Reads a job's source: all of it, or what is new since the job last ran.

use std::rc::Rc;

use super::contents::{Contents, Records, read_traces_since};
use super::cursor::CursorSlot;
use super::patterns;
use super::resources::{OpenSource, Resources};
use super::spec::{JobSpec, SourceSpec};
use crate::conversation::Options;
use crate::ports::Output;
use crate::sources::records::{self, RecordSource};
use crate::sources::{Cursor, Early, Source};
use crate::stores::WriteOptions;
use crate::{ErrorCode, Result};

pub(super) async fn all(open: &Resources, early: Option<Early<'_>>) -> Result<Contents> {
    open.check().await?;
    match open.source().await? {
        OpenSource::Traces(source) => traces(open, source, None, early).await,
        OpenSource::Records(source) => Ok(records(open, source, None).await?.0),
    }
}

pub(super) async fn what_is_new(open: &Resources, early: Option<Early<'_>>) -> Result<Contents> {
    let WriteOptions { dry_run, resume, include_undone, .. } = open.spec.writing;
    open.check().await?;
    let OpenSource::Traces(source) = open.source().await? else { return all(open, early).await };
    if dry_run || source.cursor_key().is_none() {
        return all(open, early).await;
    }
    let engine = open.engine().await?;
    // Reading a service can take minutes, so first look for the faults that no retry would mend.
    match open.monitor.unless_cancelled(engine.store().check(&open.spec.scope)).await {
        Err(error) if matches!(error.code, ErrorCode::Auth | ErrorCode::WrongAddress) => {
            return Err(error);
        }
        _ => {}
    }
    let since = match CursorSlot::of(&**source, &open.spec, &engine).filter(|_| resume && !include_undone) {
        Some(slot) => slot.load(&engine).await?.map(|cursor| (slot, cursor)),
        None => None,
    };
    traces(open, source, since, early).await
}

async fn traces(
    open: &Resources,
    source: &Rc<dyn Source>,
    since: Option<(CursorSlot, Cursor)>,
    early: Option<Early<'_>>,
) -> Result<Contents> {
    let JobSpec { reading, filter, .. } = &open.spec;
    let files = if let SourceSpec::Files(files) = &open.spec.source { Some(files) } else { None };
    let projects = files.map_or(&[][..], |files| &files.projects);
    let project_id = if let [only] = projects { Some(only.clone()) } else { reading.project_id.clone() };
    let options = Options { project_id, known: patterns::known(open).await, ..reading.clone() };
    let mut traces = read_traces_since(source.clone(), &options, since, &open.monitor, early).await?;
    if let Some(files) = files {
        // Not the files that were found, since a folder may have gained some by the time the task is carried on.
        traces.label = files.paths.join(", ");
        traces.retain_projects(projects)?;
    }
    traces.retain(filter);
    Ok(Contents::Traces(Rc::new(traces)))
}

/// With an output, also writes the good records to it, and gives its path.
pub(super) async fn records(
    open: &Resources,
    source: &RecordSource,
    output: Option<Box<dyn Output>>,
) -> Result<(Contents, Option<String>)> {
    let filter = open.spec.record_filter();
    let (preview, path) = match output {
        Some(output) => records::clean(source, &filter, &open.spec.reading, output, &open.monitor)
            .await
            .map(|(preview, path)| (preview, Some(path)))?,
        None => (records::preview(source, &filter, &open.monitor).await?, None),
    };
    Ok((
        Contents::Records(Rc::new(Records {
            source: source.clone(),
            filter,
            cleaning: open.spec.reading.clone(),
            preview,
        })),
        path,
    ))
}
