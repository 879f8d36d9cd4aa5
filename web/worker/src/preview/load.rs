//! From what the user opened to a preview of it.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures::{StreamExt, stream};
use js_sys::Date;
use memferry_core::Result;
use memferry_core::conversation::{Conversation, Exclusions, timeline};
use memferry_core::job::{Contents, JobSpec, Kind, OpikSpec, Ports, Records, SourceSpec, Traces};
use memferry_core::monitor::Monitor;
use memferry_core::sources::Early;
use memferry_core::time::Millis;
use memferry_web_protocol::{
    Earlier, Event, Load, MemoriesOverview, Overview, ProjectRow, Projects, Reload, Service, Span,
    TracesOverview, Window, Work,
};
use web_sys::Blob;

use super::current::{Loaded, Shown};
use super::traces::TraceView;
use crate::app::App;
use crate::outbox::emit;
use crate::ports::BrowserPorts;
use crate::replay::Replay;

/// More people or tags than anyone would pick from.
const MOST_NAMES: usize = 1_000;
/// Each count is a request.
const MOST_PROJECTS_COUNTED: usize = 20;
const COUNTS_AT_ONCE: usize = 4;

pub async fn list_projects(app: &App, opik: &OpikSpec) -> Result<Projects> {
    let client = &app.ports.opik(opik).await?;
    let projects = client.projects().await?;
    let linked = match client.linked_project().await? {
        Some(name) => client.find_projects(&[name]).await?.pop().map(|project| project.id),
        None => None,
    };
    let rows = projects.into_iter().enumerate().map(|(place, project)| {
        let counted = place < MOST_PROJECTS_COUNTED || linked.as_ref() == Some(&project.id);
        async move {
            let traces = if counted { client.count_traces(&project.id).await.ok() } else { None };
            ProjectRow { id: project.id, name: project.name, traces }
        }
    });
    Ok(Projects {
        projects: stream::iter(rows).buffered(COUNTS_AT_ONCE).collect().await,
        linked,
        note: client.only_public(),
    })
}

pub async fn load(app: &App, load: Load, blobs: Vec<Blob>) -> Result<Overview> {
    let (Load { mut spec, bucket, only_new, earlier }, monitor) = (load, app.works.begin(Work::Load));
    match earlier {
        Earlier::Dropped => app.unload(),
        Earlier::Replaced => {}
        Earlier::Extended => spec = with_files_of(spec.source, app.preview.get()?.spec.clone()),
    }
    let replay = Some(Replay::new(app.ports.services.host().http));
    let ports = BrowserPorts { blobs, bucket, replay, opik: Rc::default(), ..app.ports.clone() };
    let glimpse = |conversations: Vec<Conversation>| {
        let event = Event::Glimpse { conversations: conversations.len() };
        let shown = Shown::Traces(Rc::new(TraceView::of_first(conversations)));
        app.preview.set(Some(Loaded { spec: spec.clone(), ports: ports.clone(), only_new, shown }));
        emit(event);
    };
    let early = (earlier == Earlier::Dropped).then_some(&glimpse as Early<'_>);
    let outcome = read(spec.clone(), &ports, only_new, &monitor, early).await;
    // A load that was cancelled may have been replaced by another, whose glimpses these are.
    if outcome.is_err() && early.is_some() && app.works.is_latest(&monitor) {
        app.preview.set(None);
    }
    let (overview, loaded) = outcome?;
    match earlier {
        Earlier::Dropped => {}
        Earlier::Replaced => app.unload(),
        Earlier::Extended => loaded.shown.expect_gain_over(&app.preview.get()?.shown)?,
    }
    app.preview.set(Some(loaded));
    Ok(overview)
}

fn with_files_of(source: SourceSpec, mut spec: JobSpec) -> JobSpec {
    if let (SourceSpec::Files(all), SourceSpec::Files(own)) = (source, &mut spec.source) {
        own.paths = all.paths;
    }
    spec
}

pub async fn reload(app: &App, Reload { traces, memories }: Reload) -> Result<Overview> {
    let Loaded { spec, ports, only_new, shown } = &*app.preview.get()?;
    let monitor = app.works.begin(Work::Load);
    ports.replay.iter().for_each(Replay::rewind);
    let mut spec = JobSpec { reading: traces, ..spec.clone() };
    if let Shown::Records(_) = shown {
        spec = spec.with_record_filter(memories);
    }
    let (overview, loaded) = read(spec, ports, *only_new, &monitor, None).await?;
    app.preview.set(Some(loaded));
    Ok(overview)
}

async fn read(
    spec: JobSpec,
    ports: &BrowserPorts,
    only_new: bool,
    monitor: &Monitor,
    early: Option<Early<'_>>,
) -> Result<(Overview, Loaded)> {
    // What is excluded from traces is still shown, unticked.
    let mut shown_spec = spec.clone();
    if !spec.filter.exclude.is_empty() && ports.job(&spec, monitor).kind().await? == Kind::Traces {
        shown_spec.filter.exclude = Exclusions::default();
    }
    let job = ports.job(&shown_spec, monitor);
    let reading = async { if only_new { job.read_new(early).await } else { job.read(early).await } };
    let (overview, shown) = match monitor.unless_cancelled(reading).await? {
        Contents::Traces(traces) => {
            let overview = traces_overview(&spec.source, &traces);
            let view = TraceView::of_all(
                traces,
                overview.source.clone(),
                spec.reading.clone(),
                spec.filter.exclude.clone(),
            );
            (Overview::Traces(Box::new(overview)), Shown::Traces(Rc::new(view)))
        }
        Contents::Records(records) => {
            (Overview::Memories(Box::new(memories_overview(&records))), Shown::Records(records))
        }
    };
    Ok((overview, Loaded { spec, ports: ports.clone(), only_new, shown }))
}

/// How far this device's clock was ahead of UTC.
fn utc_offset_at(time: Millis) -> Millis {
    Date::new(&(time as f64).into()).get_timezone_offset() as Millis * -60_000
}

fn traces_overview(source: &SourceSpec, traces: &Traces) -> TracesOverview {
    let (loaded, preview) = (&traces.loaded, &traces.loaded.preview);
    let mut summary = preview.summary();
    let first = summary.timeline.first().map_or(0, |period| period.start);
    (summary.timeline, summary.period_ms) = timeline(&preview.conversations, utc_offset_at(first));
    let people = summary.people.len();
    summary.people.truncate(MOST_NAMES);
    let all = || preview.conversations.iter();
    let names = |all: &mut dyn Iterator<Item = &str>| {
        BTreeSet::from_iter(all).into_iter().take(MOST_NAMES).map(str::to_owned).collect()
    };
    let problems = loaded.problems.listed.iter().map(|problem| problem.message.clone()).collect();
    TracesOverview {
        source: source_name(source, traces),
        only_new: traces.are_only_new(),
        summary,
        people,
        path_matches: preview.path_matches,
        projects: preview.projects.clone(),
        tags: names(&mut all().flat_map(|one| &one.tags).map(String::as_str)),
        environments: names(&mut all().flat_map(|one| &one.environments).map(String::as_str)),
        scores: names(&mut all().flat_map(|one| &one.scores).map(|(_, score)| &*score.name)),
        problems: Window { items: problems, total: loaded.problems.count as usize },
        warnings: loaded.warnings.clone(),
    }
}

/// The core's label has Opik's projects as they were asked for, and the page asks by id.
fn source_name(source: &SourceSpec, traces: &Traces) -> String {
    let SourceSpec::Opik(opik) = source else { return traces.source.label() };
    let names: Vec<&str> = traces.loaded.preview.projects.iter().map(|project| &*project.name).collect();
    let origin = Service::Opik(opik.clone()).origin().unwrap_or_default();
    match &names[..] {
        [] => origin,
        [first, second, rest @ ..] if rest.len() > 1 => {
            format!("{first}, {second}, +{} ({origin})", rest.len())
        }
        _ => format!("{} ({origin})", names.join(", ")),
    }
}

fn memories_overview(Records { source, preview, .. }: &Records) -> MemoriesOverview {
    let pair = |(name, count): (&String, &u64)| (name.clone(), *count);
    MemoriesOverview {
        source: source.label(),
        records: preview.memories,
        filtered_out: preview.filtered_out,
        messages: preview.messages,
        strategies: preview.strategy_types.iter().take(MOST_NAMES).map(pair).collect(),
        people: Span::first(MOST_NAMES).of(preview.people.iter(), pair),
        sample: preview.sample.clone(),
        failures: Window { items: preview.failures.first.clone(), total: preview.failures.count as usize },
        notes: [&preview.remarks[..], &preview.notes].concat(),
    }
}
