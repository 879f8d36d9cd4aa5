//! Opik as a source: which projects and traces to read, and the spans that they lack.

use async_trait::async_trait;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::client::{Client, Project};
use super::incremental::Incremental;
use super::listing::{Listing, span_place, trace_record};
use super::selection::{Index, read_spans, read_thread};
use super::stream::Streamer;
use crate::json::Json;
use crate::monitor::Monitor;
use crate::source::{Place, Record, RecordKind};
use crate::sources::{Cursor, Intake, Source};
use crate::{ErrorCode, Result, Text, error, text};

/// For Opik and its exports, as the original importer has it.
pub const NAMESPACE: &str = "opik";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "OpikQuery"))]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    /// Names or UUIDs. With none, the project in the link, or else all.
    pub projects: Vec<String>,
    /// Reads whole projects although the link has a trace or thread open.
    pub whole_projects: bool,
    /// Only the oldest so many, over all the projects. 0 is no limit.
    pub max_traces: u64,
    /// Traces a request, 2,000 at most and by default.
    pub page_size: Option<u32>,
}

/// Progress counts traces.
#[derive(Clone)]
pub struct Opik {
    client: Client,
    query: Query,
}

impl Opik {
    pub fn new(client: Client, query: Query) -> Self {
        Self { client, query }
    }
}

#[async_trait(?Send)]
impl Source for Opik {
    /// The link is not repeated, since its query may hold anything.
    fn label(&self) -> String {
        let Self { client, query } = self;
        format!("{} {} {}", client.base(), client.workspace(), query.projects.join(", ")).trim().to_owned()
    }

    fn namespace(&self) -> &str {
        NAMESPACE
    }

    fn cursor_key(&self) -> Option<Vec<String>> {
        Some(vec![self.client.base().to_owned(), self.client.workspace().to_owned()])
    }

    async fn read(&self, since: Option<&Cursor>, intake: &mut Intake<'_>) -> Result<Option<Cursor>> {
        let Self { client, query } = self;
        let mut opik = Streamer::new(client, query.page_size, intake.monitor);
        let mut incremental = Incremental::new(client, intake.options, since);

        let linked = opik.client.linked_project().await?;
        let wanted = if query.projects.is_empty() { linked.as_slice() } else { &query.projects };
        let projects = if wanted.is_empty() {
            intake.warnings.extend(client.only_public());
            opik.client.projects().await?
        } else {
            opik.client.find_projects(wanted).await?
        };
        for Project { id, name, .. } in &projects {
            let json =
                Json::object(vec![("id".into(), id.clone().into()), ("name".into(), name.clone().into())]);
            intake.add_record(&Record {
                kind: RecordKind::Project,
                json,
                place: Place::default(),
                namespace: None,
            });
        }

        let link = client.link();
        let selects = !query.whole_projects && (link.trace.is_some() || link.thread.is_some());
        match &projects[..] {
            _ if selects && query.max_traces > 0 => return Err(two_selections()),
            [only] if selects && linked.is_none_or(|name| name == only.id || name == only.name) => {
                read_linked_conversation(&mut opik, &only.id, intake).await?;
            }
            _ if selects => return Err(two_selections()),
            _ if query.max_traces > 0 => read_oldest(&mut opik, &projects, query.max_traces, intake).await?,
            _ => incremental.read(&mut opik, &projects, intake).await?,
        }
        intake.expected_traces = intake.traces_read;
        intake.report_progress();

        read_wanted_spans(&mut opik, intake).await?;
        intake.problems.append(opik.problems);
        Ok(incremental.into_cursor())
    }

    async fn reread(&self, place: Place, trace_id: &str) -> Result<Option<String>> {
        let trace = self.client.trace(trace_id).await?;
        if place == Place::default() {
            return Ok(serde_json::to_string(&trace).ok());
        }
        let spans = Listing::spans_of(trace.text("project_id").unwrap_or_default(), trace_id);
        let mut found = None;
        let mut keep = |span: Json<'_>| {
            if span_place(&span) == place {
                found = serde_json::to_string(&span).ok();
            }
        };
        Streamer::new(&self.client, None, &Monitor::silent()).read_all(&spans, &mut keep).await?;
        Ok(found)
    }
}

async fn read_wanted_spans(opik: &mut Streamer, intake: &mut Intake<'_>) -> Result<()> {
    let wanted = intake.collector.spans_wanted();
    for project in wanted.chunk_by(|one, next| one.project_id == next.project_id) {
        let traces: Vec<&str> = project.iter().map(|wanted| wanted.trace_id.as_str()).collect();
        let mut add = |json: Json<'_>| {
            intake.add_record(&Record {
                kind: RecordKind::Span,
                place: span_place(&json),
                json,
                namespace: None,
            });
        };
        match read_spans(opik, &project[0].project_id, &traces, &mut add).await {
            Err(error) if error.code == ErrorCode::NotFound => intake.warnings.push(no_spans(traces.len())),
            other => other?,
        }
    }
    Ok(())
}

/// A trace brings its whole thread, since a turn imported alone could not be put in order later.
async fn read_linked_conversation(
    opik: &mut Streamer,
    project_id: &str,
    intake: &mut Intake<'_>,
) -> Result<()> {
    let link = opik.client.link().clone();
    let mut thread = link.thread;
    if let (None, Some(id)) = (&thread, &link.trace) {
        let trace = opik.client.trace(id).await?;
        thread = trace.text("thread_id").filter(|id| !id.trim().is_empty()).map(str::to_owned);
        if thread.is_none() {
            intake.add_record(&trace_record(project_id, trace));
        }
    }
    if let Some(thread) = thread {
        read_thread(opik, project_id, &thread, &mut |trace| {
            intake.add_record(&trace_record(project_id, trace))
        })
        .await?;
        if intake.traces_read == 0 {
            return Err(error!(
                NotFound,
                "The project has no thread {thread:?}; check the link, or take thread= out of it.",
                "该项目中没有会话 {thread:?}；请检查链接，或去掉其中的 thread=。"
            ));
        }
    }
    intake.warnings.push(text!(
        "The link has a trace or thread open, so only that conversation was read; for the whole project, cut the link at its \"?\".",
        "链接中打开了某条 trace 或某个会话，因此只读取了这段对话；如需整个项目，请去掉链接中“?”及其后的部分。"
    ));
    Ok(())
}

async fn read_oldest(
    opik: &mut Streamer,
    projects: &[Project],
    most: u64,
    intake: &mut Intake<'_>,
) -> Result<()> {
    let mut indexes: Vec<Index> = Vec::new();
    for project in projects {
        indexes.push(Index::oldest(opik, &project.id, most).await?);
    }
    let mut all: Vec<_> =
        indexes.iter().flat_map(|index| &index.headers).map(|header| (header.start, &header.id)).collect();
    all.sort();
    let chosen: HashSet<&String> =
        all.iter().take(most.try_into().unwrap_or(usize::MAX)).map(|(_, id)| *id).collect();
    intake.expected_traces = chosen.len() as u64;
    for (project, index) in projects.iter().zip(&indexes) {
        let mut add = |trace: Json<'_>| intake.add_record(&trace_record(&project.id, trace));
        index.fetch(opik, &|header| chosen.contains(&header.id), &mut add).await?;
    }
    // What was read stands without the count.
    let mut total = Some(0);
    for project in projects.iter().filter(|_| chosen.len() as u64 == most) {
        total = total.zip(opik.client.count_traces(&project.id).await.ok()).map(|(sum, count)| sum + count);
    }
    intake.warnings.extend(total.filter(|total| *total > most).map(|total| {
        text!(
            "Only the oldest {most} of {total} traces were read; raise {MaxTraces} for more.",
            "只读取了 {total} 条 trace 中最早的 {most} 条；如需更多，请调大 {MaxTraces:#}。"
        )
    }));
    Ok(())
}

fn two_selections() -> crate::Error {
    error!(
        Usage,
        "The link has a trace or thread open, which goes with its one project and no trace limit; choose just that project, or cut the link at its \"?\".",
        "链接中打开了某条 trace 或某个会话，只能搭配它所属的那一个项目，且不能设置 trace 数量上限；请只选择该项目，或去掉链接中“?”及其后的部分。"
    )
}

fn no_spans(traces: usize) -> Text {
    text!(
        "This Opik does not serve spans, so {traces} trace(s) that may need them were read without.",
        "这个 Opik 不提供 span，因此 {traces} 条可能需要 span 的 trace 只读取了自身的内容。"
    )
}
