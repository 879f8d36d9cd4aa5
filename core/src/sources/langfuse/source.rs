//! Langfuse as a source: the whole project, the part that the link shows, or the conversations that have changed.

use std::collections::BTreeSet;

use async_trait::async_trait;
use foldhash::HashSet;

use super::client::Client;
use super::cursor::{Day, Watermark};
use super::link::Selection;
use super::pages::Route;
use super::reading::{Header, Reading, Stores, read_trace, records};
use super::scores;
use crate::conversation::{Options, Project};
use crate::json::Json;
use crate::source::{LANGFUSE, Place, Record, RecordKind};
use crate::sources::opik::{LOOK_BACK_MS, may_have_earlier_traces};
use crate::sources::{Cursor, Intake, Source};
use crate::{ErrorCode, Result, digest, error, text};

/// In the older store each session costs a request. For up to this many, reading everything is never quicker.
const FEW_SESSIONS: u64 = 10;

/// Progress counts traces.
#[derive(Clone)]
pub struct Langfuse {
    client: Client,
    page_size: Option<u32>,
}

impl Langfuse {
    pub fn new(client: Client, page_size: Option<u32>) -> Self {
        Self { client, page_size }
    }
}

#[async_trait(?Send)]
impl Source for Langfuse {
    /// The link is not repeated, since its query may hold anything.
    fn label(&self) -> String {
        format!("{} ({})", self.client.project.name, self.client.link.base)
    }

    fn namespace(&self) -> &str {
        LANGFUSE.namespace
    }

    fn cursor_key(&self) -> Option<Vec<String>> {
        let Client { link, project, .. } = &self.client;
        link.selection.is_none().then(|| vec![link.base.clone(), project.id.clone()])
    }

    async fn read(&self, since: Option<&Cursor>, intake: &mut Intake<'_>) -> Result<Option<Cursor>> {
        let (client, options) = (&self.client, intake.options);
        client.rate_limit_monitor.set(Some(intake.monitor.clone()));
        let Project { id, name } = client.project.clone();
        let json = Json::object(vec![("id".into(), id.into()), ("name".into(), name.into())]);
        intake.add_record(&Record {
            kind: RecordKind::Project,
            json,
            place: Place::default(),
            namespace: None,
        });
        if client.link.has_filters {
            intake.warnings.push(text!(
                "The filters and the open row of Langfuse's table are not applied, so the whole project was read; to read less, give the link to one session, trace or user.",
                "Langfuse 表格中的筛选条件和展开的行不会生效，因此读取了整个项目；如需少读一些，请提供某个会话、trace 或用户的链接。"
            ));
        }

        let mut reading = Reading::new(client, self.page_size, intake);
        let mut mark = None;
        if let Some(selection) = &client.link.selection {
            read_selection(&mut reading, selection).await?;
        } else {
            let settings = (env!("CARGO_PKG_VERSION"), self.cursor_key(), options);
            let fingerprint =
                digest::of_id(&serde_json::to_string(&settings).unwrap_or_default()).to_string();
            // Langfuse cannot search for a thread id that is mapped from another field.
            let earlier = since.filter(|_| options.mapping.thread.is_none());
            let earlier = earlier.and_then(|cursor| serde_json::from_str::<Watermark>(&cursor.0).ok());
            if let Some(earlier) = earlier.filter(|earlier| earlier.fingerprint == fingerprint) {
                mark = match read_changes(&mut reading, earlier).await {
                    // The server has been upgraded, or lacks one of the filters.
                    Err(error) if matches!(error.code, ErrorCode::NotFound | ErrorCode::BadInput) => None,
                    other => other?,
                };
            }
            if mark.is_none() {
                mark = Some(read_whole(&mut reading, fingerprint).await?);
            }
        }
        reading.wanted_observations().await?;
        let is_partial = client.link.selection.is_some() || reading.intake.keeps_only_changed();
        scores::read(&mut reading, is_partial).await?;
        for start in reading.hold_back_running() {
            mark.iter_mut().for_each(|mark| mark.day.unsettle(start));
        }
        reading.intake.report_progress();
        // With a limit, later traces were read and then dropped.
        let mark = mark.filter(|mark| options.max_traces == 0 && mark.stores != Stores::default());
        Ok(mark.and_then(|mark| serde_json::to_string(&mark).ok()).map(Cursor))
    }

    async fn reread(&self, place: Place, trace_id: &str) -> Result<Option<String>> {
        let mut found = None;
        let mut keep = |record: &Record<'_>| {
            if record.place == place {
                found = serde_json::to_string(&record.json).ok();
            }
        };
        read_trace(&self.client, trace_id, &Options::default(), &mut |row| records(row, &mut keep)).await?;
        Ok(found)
    }
}

async fn read_whole(reading: &mut Reading<'_, '_>, fingerprint: String) -> Result<Watermark> {
    reading.stores = Stores::BOTH;
    let (mut events, mut legacy, mut legacy_traces) = (Day::ending(reading.end), Day::ending(reading.end), 0);
    let mut note = |route, header: &Header| {
        legacy_traces += u64::from(route == Route::Traces);
        (if route == Route::Events { &mut events } else { &mut legacy }).add(header.start, header.state);
    };
    let stores = reading.period(0..reading.end, &mut note).await?;
    Ok(Watermark { fingerprint, stores, legacy_traces, day: if stores.events { events } else { legacy } })
}

/// None if reading everything is quicker.
async fn read_changes(reading: &mut Reading<'_, '_>, earlier: Watermark) -> Result<Option<Watermark>> {
    reading.stores = earlier.stores;
    let route = if earlier.stores.events { Route::Events } else { Route::Traces };
    let period = earlier.day.start..reading.end;
    let (mut rows, mut keys) = (Vec::new(), HashSet::default());
    let mut note = |row: &Json<'_>| {
        let header = Header::of(row);
        rows.extend(keys.insert(header.key).then_some(header));
    };
    reading.listing(route, period).read(reading.client, &mut note).await?;
    let (mut day, mut that_day) = (Day::ending(reading.end), Day::starting(earlier.day.start));
    for row in &rows {
        day.add(row.start, row.state);
        that_day.add(row.start, row.state);
    }
    rows.retain(|row| !that_day.matches(&earlier.day, row.start));
    let since = rows.iter().map(|row| row.start).min().unwrap_or_default();
    let changed: BTreeSet<String> = rows.into_iter().map(|row| row.trace_id).collect();

    reading.traces(&changed, since).await?;
    let seen = || changed.iter().filter_map(|id| reading.traces.get(id));
    let sessions: BTreeSet<String> = seen().filter_map(|seen| seen.session.clone()).collect();
    let requests_for_all = earlier.legacy_traces / u64::from(Route::Traces.largest_page());
    if !earlier.stores.events && sessions.len() as u64 > requests_for_all.max(FEW_SESSIONS) {
        return Ok(None);
    }
    reading.matching("sessionId", &sessions.iter().map(|id| &**id).collect::<Vec<_>>()).await?;
    read_beginnings(reading, &changed).await?;
    reading.intake.keep_only_changed(&reading.client.project.id, changed);
    Ok(Some(Watermark { day, ..earlier }))
}

/// Goes back in growing steps until every changed conversation without a session has its beginning.
async fn read_beginnings(reading: &mut Reading<'_, '_>, changed: &BTreeSet<String>) -> Result<()> {
    let is_loose = |id: &&String| reading.traces.get(*id).is_some_and(|seen| seen.session.is_none());
    let loose: HashSet<&String> = changed.iter().filter(is_loose).collect();
    let Some(earliest) = loose.iter().map(|id| reading.traces[*id].start).min() else { return Ok(()) };
    let mut until = reading.end;
    for from in LOOK_BACK_MS.map(|span| (earliest - span).max(0)).into_iter().chain([0]) {
        reading.period(from..until, &mut |_, _| {}).await?;
        reading.wanted_observations().await?;
        let so_far = reading.intake.collector.early(usize::MAX);
        let mut ours = so_far.iter().filter(|found| found.trace_ids.iter().any(|id| loose.contains(id)));
        if !ours.any(may_have_earlier_traces) {
            break;
        }
        until = from;
    }
    Ok(())
}

/// A trace brings its whole session, since a turn imported alone could not be put in order later.
async fn read_selection(reading: &mut Reading<'_, '_>, selection: &Selection) -> Result<()> {
    match selection {
        Selection::Session(id) => reading.matching("sessionId", &[id]).await?,
        Selection::User(id) => reading.matching("userId", &[id]).await?,
        Selection::Trace(id) => {
            reading.trace(id).await?;
            if let Some(session) = reading.traces.get(id).and_then(|seen| seen.session.clone()) {
                reading.matching("sessionId", &[&session]).await?;
            }
        }
    }
    if reading.traces.is_empty() {
        let (Selection::Session(id) | Selection::User(id) | Selection::Trace(id)) = selection;
        return Err(error!(
            NotFound,
            "The Langfuse project has no trace for {id:?}; check the link, or end it after the project's id.",
            "该 Langfuse 项目中没有与 {id:?} 对应的 trace；请检查链接，或去掉项目 ID 之后的部分。"
        ));
    }
    reading.intake.warnings.push(text!(
        "The link is to one trace, session or user, so only those conversations were read; for the whole project, end the link after the project's id.",
        "链接指向某条 trace、某个会话或某位用户，因此只读取了相应的对话；如需整个项目，请去掉链接中项目 ID 之后的部分。"
    ));
    Ok(())
}
