//! From what the user opened to a preview of it.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures::{StreamExt, stream};
use memferry_core::conversation::{Options, Preview};
use memferry_core::monitor::Monitor;
use memferry_core::ports::Input;
use memferry_core::source::{self, sniff};
use memferry_core::sources::opik::{self, Query};
use memferry_core::sources::{self, Files};
use memferry_core::{Result, memory};
use memferry_web_ports::BlobInput;
use memferry_web_protocol::{
    BucketAddress, Contents, Event, Load, Memories, Opik, Origin, ProjectRow, Projects, Reading, Span,
    Traces, Window, Work,
};
use web_sys::Blob;

use super::replay::Replay;
use super::traces::TraceSource;
use super::{Loaded, MemoryView, TraceView};
use crate::app::App;
use crate::outbox::emit;

/// More people or tags than anyone would pick from.
const MOST_NAMES: usize = 1_000;
/// Each count is a request.
const MOST_PROJECTS_COUNTED: usize = 20;
const COUNTS_AT_ONCE: usize = 4;

pub async fn list_projects(app: &App, opik: &Opik) -> Result<Projects> {
    let client = &app.services.opik(opik, app.services.http.clone()).await?;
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
    Ok(Projects { projects: stream::iter(rows).buffered(COUNTS_AT_ONCE).collect().await, linked })
}

pub async fn load(app: &App, Load { origin, reading }: Load, files: Vec<Blob>) -> Result<Contents> {
    let monitor = app.works.begin(Work::Load);
    app.unload();
    let loaded = monitor.unless_cancelled(open(app, origin, files, reading, &monitor)).await;
    // A load that was cancelled may have been replaced by another, whose glimpses these are.
    if loaded.is_err() && app.works.is_latest(&monitor) {
        app.desk.set(None);
    }
    loaded
}

pub async fn reload(app: &App, reading: Reading) -> Result<Contents> {
    let loaded = app.desk.get()?;
    let monitor = app.works.begin(Work::Load);
    let work = async {
        match loaded {
            Loaded::Traces(view) => {
                read_traces(app, view.from.clone(), reading.traces, &monitor, false).await
            }
            Loaded::Memories(view) => {
                read_memories(app, view.origin.clone(), view.files.clone(), reading.memories, &monitor).await
            }
        }
    };
    monitor.unless_cancelled(work).await
}

async fn open(
    app: &App,
    origin: Origin,
    files: Vec<Blob>,
    reading: Reading,
    monitor: &Monitor,
) -> Result<Contents> {
    let of_files = |label, inputs| TraceSource { label, source: Rc::new(Files(inputs)), replay: None };
    let traces = match &origin {
        Origin::Sample => {
            Some(TraceSource { label: "sample.jsonl".into(), source: Rc::new(Files::sample()), replay: None })
        }
        Origin::Files(names) => {
            let inputs = blob_inputs(names, &files);
            (!hold_memories(&inputs).await?).then(|| of_files(label(names), inputs))
        }
        Origin::Bucket(address) => {
            let inputs: Vec<Rc<dyn Input>> = vec![Rc::new(app.services.bucket(address)?.open().await?)];
            (!hold_memories(&inputs).await?).then(|| of_files(inputs[0].name().to_owned(), inputs))
        }
        Origin::Opik { opik, projects, max_traces } => {
            Some(opik_source(app, opik, projects, *max_traces).await?)
        }
        Origin::Store { .. } => None,
    };
    match traces {
        Some(from) => read_traces(app, from, reading.traces, monitor, true).await,
        None => read_memories(app, origin, files, reading.memories, monitor).await,
    }
}

fn blob_inputs(names: &[String], files: &[Blob]) -> Vec<Rc<dyn Input>> {
    names.iter().zip(files).map(|(name, blob)| Rc::new(BlobInput::new(blob.clone(), name)) as _).collect()
}

/// The first file that is either decides.
async fn hold_memories(inputs: &[Rc<dyn Input>]) -> Result<bool> {
    for input in inputs {
        match sniff(&**input).await? {
            source::Contents::Unknown => {}
            contents => return Ok(contents == source::Contents::Memories),
        }
    }
    Ok(false)
}

fn label(names: &[String]) -> String {
    match names {
        [first, second, rest @ ..] if rest.len() > 1 => format!("{first}, {second}, +{}", rest.len()),
        _ => names.join(", "),
    }
}

async fn opik_source(app: &App, opik: &Opik, projects: &[String], max_traces: u64) -> Result<TraceSource> {
    let replay = Replay::new(app.services.http.clone());
    let client = app.services.opik(opik, Rc::new(replay.clone())).await?;
    let query = Query { projects: projects.to_vec(), max_traces, ..Query::default() };
    Ok(TraceSource {
        label: client.base().to_owned(),
        source: Rc::new(opik::Opik::new(client, query)),
        replay: Some(replay),
    })
}

async fn read_traces(
    app: &App,
    from: TraceSource,
    options: Options,
    monitor: &Monitor,
    is_new: bool,
) -> Result<Contents> {
    let show = |view: TraceView| {
        app.desk.traces().iter().for_each(|earlier| view.keep_ticks_of(earlier));
        app.desk.set(Some(Loaded::Traces(Rc::new(view))));
    };
    let glimpse = |conversations: Vec<_>| {
        let event = Event::Glimpse { conversations: conversations.len() };
        show(TraceView::new(
            from.clone(),
            options.clone(),
            Preview { conversations, ..Preview::default() },
            false,
        ));
        emit(event);
    };
    from.replay.iter().for_each(Replay::rewind);
    let loaded = sources::load(&*from.source, &options, None, monitor, is_new.then_some(&glimpse)).await?;

    let preview = loaded.preview;
    let mut summary = preview.summary();
    let people = summary.people.len();
    summary.people.truncate(MOST_NAMES);
    let tags: BTreeSet<&str> =
        preview.conversations.iter().flat_map(|found| &found.tags).map(String::as_str).collect();
    let names: Vec<String> = preview.projects.iter().map(|project| project.name.clone()).collect();
    let source = if from.replay.is_some() {
        format!("{} ({})", label(&names), from.label)
    } else {
        from.label.clone()
    };
    let problems = loaded.problems.listed.into_iter().map(|problem| problem.message).collect();
    let traces = Traces {
        source: source.clone(),
        summary,
        people,
        projects: preview.projects.clone(),
        tags: tags.into_iter().take(MOST_NAMES).map(str::to_owned).collect(),
        problems: Window { items: problems, total: loaded.problems.count as usize },
        warnings: loaded.warnings,
    };
    show(TraceView::new(from.clone(), options.clone(), preview, true).named(source));
    Ok(Contents::Traces(Box::new(traces)))
}

pub async fn memory_source(app: &App, origin: &Origin, files: &[Blob]) -> Result<memory::Source> {
    Ok(match origin {
        Origin::Files(names) => memory::Source::Files(blob_inputs(names, files)),
        Origin::Bucket(address) => memory::Source::Files(bucket_inputs(app, address).await?),
        Origin::Store { site, scope, with_conversations } => memory::Source::Store {
            site: app.memory_site(site, scope).await?,
            with_conversations: *with_conversations,
        },
        Origin::Sample | Origin::Opik { .. } => memory::Source::Files(Vec::new()),
    })
}

/// The file, and its manifest and staged copy if they lie beside it.
async fn bucket_inputs(app: &App, address: &BucketAddress) -> Result<Vec<Rc<dyn Input>>> {
    let bucket = app.services.bucket(address)?;
    let file = bucket.open().await?;
    let manifest = bucket.open_sibling(&memory::manifest_name(file.name())).await?;
    let mut copy = None;
    if let Some(manifest) = &manifest
        && let Some(name) = memory::Manifest::read(manifest).await?.staged_copy(file.name())
        && !memory::is_staged(file.name())
    {
        copy = bucket.open_sibling(&name).await?;
    }
    Ok([file].into_iter().chain(copy).chain(manifest).map(|object| Rc::new(object) as _).collect())
}

async fn read_memories(
    app: &App,
    origin: Origin,
    files: Vec<Blob>,
    filter: memory::Filter,
    monitor: &Monitor,
) -> Result<Contents> {
    let source = memory_source(app, &origin, &files).await?;
    let preview = Rc::new(memory::preview(&source, &filter, monitor).await?);
    let pair = |(name, count): (&String, &u64)| (name.clone(), *count);
    let memories = Memories {
        source: source.label(),
        records: preview.memories,
        filtered_out: preview.filtered_out,
        messages: preview.messages,
        strategies: preview.strategy_types.iter().take(MOST_NAMES).map(pair).collect(),
        people: Span::first(MOST_NAMES).of(preview.people.iter(), pair),
        sample: preview.sample.clone(),
        failures: Window { items: preview.failures.first.clone(), total: preview.failures.count as usize },
        notes: preview.notes.clone(),
    };
    app.desk.set(Some(Loaded::Memories(Rc::new(MemoryView { origin, files, source, filter, preview }))));
    Ok(Contents::Memories(Box::new(memories)))
}
