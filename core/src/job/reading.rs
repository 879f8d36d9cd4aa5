//! Reads a job's source: all of it, or what is new since the job last ran.

use std::rc::Rc;

use super::contents::{Contents, Records, Traces, read_traces_since};
use super::cursor::CursorSlot;
use super::patterns;
use super::resources::{OpenSource, Resources};
use super::spec::{JobSpec, SourceSpec};
use crate::conversation::{Options, Patterns};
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
    let options = options(&open.spec, patterns::known(open).await);
    let mut traces = read_traces_since(source.clone(), &options, since, &open.monitor, early).await?;
    narrow(&open.spec, &mut traces)?;
    Ok(Contents::Traces(Rc::new(traces)))
}

pub(super) fn options(JobSpec { source, reading, .. }: &JobSpec, known: Patterns) -> Options {
    let projects = if let SourceSpec::Files(files) = source { &files.projects[..] } else { &[] };
    let project_id = if let [only] = projects { Some(only.clone()) } else { reading.project_id.clone() };
    Options { project_id, known, ..reading.clone() }
}

/// Keeps what the job chooses of the traces, and names them as the job does.
pub(super) fn narrow(spec: &JobSpec, traces: &mut Traces) -> Result<()> {
    if let SourceSpec::Files(files) = &spec.source {
        // Not the files that were found, since a folder may have gained some by the time the task is carried on.
        traces.label = files.paths.join(", ");
        traces.retain_projects(&files.projects)?;
    }
    traces.retain(&spec.filter);
    Ok(())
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
