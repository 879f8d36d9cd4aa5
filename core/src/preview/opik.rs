//! From Opik to conversations.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::incremental::{Nightly, Watermark};
use super::{Glimpses, Loaded};
use crate::conversation::{Collector, Options};
use crate::json::Json;
use crate::order::Order;
use crate::source::opik::{Client, Index, Project, Streamer, span_place};
use crate::source::{Place, Record, RecordKind};
use crate::task::{Monitor, Stage};
use crate::{Error, ErrorCode, Result, Text, error, text};

const TRACES_A_REPORT: u64 = 50;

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
    /// From an earlier load. Only conversations that have changed since are given, each of them whole.
    pub since: Vec<Watermark>,
}

/// Where the rows go.
pub struct Intake<'a> {
    pub collector: Collector,
    glimpses: Glimpses<'a>,
    monitor: &'a Monitor,
    done: u64,
    pub expected: u64,
}

impl Intake<'_> {
    pub fn trace(&mut self, project_id: &str, mut json: Json<'_>) {
        if json.get("project_id").is_none() {
            json.set("project_id", project_id.to_owned().into());
        }
        self.collector.add(&Record { kind: RecordKind::Trace, json, place: Place::default() });
        self.done += 1;
        if self.done.is_multiple_of(TRACES_A_REPORT) {
            self.report();
            self.glimpses.offer(&self.collector);
        }
    }

    fn report(&self) {
        self.monitor.progress(Stage::Reading, self.done, Some(self.expected.max(self.done)));
    }

    fn project(&mut self, Project { id, name, .. }: &Project) {
        let json = Json::object(vec![("id".into(), id.clone().into()), ("name".into(), name.clone().into())]);
        self.collector.add(&Record { kind: RecordKind::Project, json, place: Place::default() });
    }
}

pub async fn load(
    client: &Client,
    query: &Query,
    options: &Options,
    monitor: &Monitor,
    glimpses: Glimpses<'_>,
) -> Result<Loaded> {
    let mut opik = Streamer::new(client, query.page_size, monitor);
    let mut intake = Intake { collector: Collector::new(options), glimpses, monitor, done: 0, expected: 0 };
    let mut nightly = Nightly::new(client, options, &query.since);
    let mut warnings = Vec::new();

    let linked = opik.client.linked_project().await?;
    let wanted = if query.projects.is_empty() { linked.as_slice() } else { &query.projects };
    let projects = if wanted.is_empty() {
        warnings.extend(client.is_anonymous().then(only_public));
        opik.client.projects().await?
    } else {
        opik.client.find_projects(wanted).await?
    };
    projects.iter().for_each(|project| intake.project(project));

    let link = client.link();
    let selects = !query.whole_projects && (link.trace.is_some() || link.thread.is_some());
    match &projects[..] {
        _ if selects && query.max_traces > 0 => return Err(two_selections()),
        [only] if selects && linked.is_none_or(|name| name == only.id || name == only.name) => {
            warnings.push(read_selection(&mut opik, &only.id, &mut intake).await?);
        }
        _ if selects => return Err(two_selections()),
        _ if query.max_traces > 0 => read_oldest(&mut opik, &projects, query.max_traces, &mut intake).await?,
        _ => nightly.read(&mut opik, &projects, &mut intake).await?,
    }
    intake.expected = intake.done;
    intake.report();

    let wanted = intake.collector.spans_wanted();
    for project in wanted.chunk_by(|one, next| one.project_id == next.project_id) {
        let traces: Vec<&str> = project.iter().map(|wanted| wanted.trace_id.as_str()).collect();
        let mut add = |json: Json<'_>| {
            intake.collector.add(&Record { kind: RecordKind::Span, place: span_place(&json), json });
        };
        match opik.spans(&project[0].project_id, &traces, &mut add).await {
            Err(error) if error.code == ErrorCode::NotFound => warnings.push(no_spans(traces.len())),
            other => other?,
        }
    }

    let mut preview = intake.collector.finish();
    let mut watermarks = nightly.finish(&mut preview);
    // What could not be read is tried again next time, and reported again.
    watermarks.retain(|mark| opik.problems.is_empty() || query.since.contains(mark));
    Ok(Loaded { preview, problems: opik.problems, warnings, watermarks })
}

/// A trace brings its whole thread, since a turn imported alone could not be put in order later.
async fn read_selection(opik: &mut Streamer, project_id: &str, intake: &mut Intake<'_>) -> Result<Text> {
    let link = opik.client.link().clone();
    let mut thread = link.thread;
    if let (None, Some(id)) = (&thread, &link.trace) {
        let trace = opik.client.trace(id).await?;
        thread = trace.text("thread_id").filter(|id| !id.trim().is_empty()).map(str::to_owned);
        if thread.is_none() {
            intake.trace(project_id, trace);
        }
    }
    if let Some(thread) = thread {
        opik.thread(project_id, &thread, &mut |trace| intake.trace(project_id, trace)).await?;
        if intake.done == 0 {
            return Err(error!(
                NotFound,
                "The project has no thread {thread:?}; check the link, or take thread= out of it.",
                "该项目中没有会话 {thread:?}；请检查链接，或去掉其中的 thread=。"
            ));
        }
    }
    Ok(text!(
        "The link has a trace or thread open, so only that conversation was read; for the whole project, cut the link at its \"?\".",
        "链接中打开了某条 trace 或某个会话，因此只读取了这段对话；如需整个项目，请去掉链接中“?”及其后的部分。"
    ))
}

async fn read_oldest(
    opik: &mut Streamer,
    projects: &[Project],
    most: u64,
    intake: &mut Intake<'_>,
) -> Result<()> {
    let mut indexes: Vec<Index> = Vec::new();
    for project in projects {
        indexes.push(opik.oldest(&project.id, most).await?);
    }
    let mut all: Vec<_> =
        indexes.iter().flat_map(|index| &index.briefs).map(|brief| (brief.start, &brief.id)).collect();
    all.order();
    let chosen: HashSet<&String> =
        all.iter().take(most.try_into().unwrap_or(usize::MAX)).map(|(_, id)| *id).collect();
    intake.expected = chosen.len() as u64;
    for (project, index) in projects.iter().zip(&indexes) {
        let mut add = |trace: Json<'_>| intake.trace(&project.id, trace);
        opik.chosen(index, &|brief| chosen.contains(&brief.id), &mut add).await?;
    }
    Ok(())
}

fn two_selections() -> Error {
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

fn only_public() -> Text {
    text!(
        "With no API key, Opik shows only public projects; give a key (OPIK_API_KEY) to read the others.",
        "未提供 API 密钥时 Opik 只显示公开项目；如需读取其他项目，请提供密钥（OPIK_API_KEY）。"
    )
}
