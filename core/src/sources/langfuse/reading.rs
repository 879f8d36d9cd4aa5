//! Fetches periods, traces and sessions from whichever of Langfuse's two stores has them, and hands each row on once.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::client::Client;
use super::cursor::SLOT_MS;
use super::pages::{Each, Listing, Route};
use crate::conversation::Options;
use crate::json::Json;
use crate::source::{LANGFUSE, Place, Record, RecordKind};
use crate::sources::Intake;
use crate::sources::opik::span_place;
use crate::time::{self, Millis};
use crate::{ErrorCode, Result, digest};

/// A trace that lacks its ending is taken to be still running for this long after its last sign of life.
const SETTLING_MS: Millis = 10 * 60_000;
/// Escaped, the values of one filter stay well within the 8 KB that proxies allow a request's first line.
const FILTER_BYTES: usize = 2_000;
pub const DAY_MS: Millis = 24 * 60 * 60_000;

/// Which stores hold a project's rows. One that is being migrated has its older traces only in the older store.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stores {
    pub events: bool,
    pub legacy: bool,
}

impl Stores {
    pub const BOTH: Self = Self { events: true, legacy: true };
}

/// What a row says of itself, even without its payloads.
pub struct Header {
    pub trace_id: String,
    pub start: Millis,
    /// Tells the row from others.
    pub key: u64,
    /// Tells it from its earlier states too.
    pub state: u64,
}

impl Header {
    pub fn of(row: &Json<'_>) -> Self {
        let field = |name| row.text(name).unwrap_or_default();
        let name = format!("{} {}", field("traceId"), field("id"));
        Self {
            trace_id: row.text("traceId").unwrap_or(field("id")).to_owned(),
            start: row.text("startTime").or(row.text("timestamp")).and_then(time::parse).unwrap_or_default(),
            key: digest::of_id(&name),
            state: digest::of_id(&format!("{name} {} {}", field("endTime"), field("updatedAt"))),
        }
    }
}

/// What has come of one trace.
#[derive(Default)]
pub struct Seen {
    pub session: Option<String>,
    pub start: Millis,
    last_active: Millis,
    has_root: bool,
    is_legacy: bool,
    is_running: bool,
}

pub struct Reading<'r, 'i> {
    pub client: &'r Client,
    pub intake: &'r mut Intake<'i>,
    pub stores: Stores,
    pub traces: HashMap<String, Seen>,
    /// Just after now, and the same for some minutes, so that the page can answer a second reading from memory.
    pub end: Millis,
    page_size: Option<u32>,
    now: Millis,
    rows: HashSet<u64>,
}

impl<'r, 'i> Reading<'r, 'i> {
    pub fn new(client: &'r Client, page_size: Option<u32>, intake: &'r mut Intake<'i>) -> Self {
        let now = client.host.clock.now();
        let (stores, end) = (Stores::BOTH, end_after(now));
        Self {
            client,
            intake,
            stores,
            traces: HashMap::default(),
            end,
            page_size,
            now,
            rows: HashSet::default(),
        }
    }

    /// Without payloads.
    pub fn listing(&self, route: Route, period: Range<Millis>) -> Listing {
        let listing = Listing { route, period, parameters: Vec::new(), page_size: self.page_size };
        match route {
            Route::Events => listing.with("fields", "core,time"),
            Route::Traces => listing.with("fields", "core"),
            Route::Scores => listing.with("fields", "subject"),
            Route::Observations | Route::LegacyScores => listing,
        }
    }

    fn whole(&self, route: Route, period: Range<Millis>) -> Listing {
        Listing { page_size: self.page_size, ..whole_rows(route, period, self.intake.options) }
    }

    /// Reads all that began in a period, and says which stores had any of it. `each` sees every row once.
    pub async fn period(
        &mut self,
        period: Range<Millis>,
        each: &mut dyn FnMut(Route, &Header),
    ) -> Result<Stores> {
        let (mut found, mut oldest) = (Stores::default(), period.end);
        let mut note = |header: &Header| {
            (found.events, oldest) = (true, oldest.min(header.start));
            each(Route::Events, header);
        };
        self.fetch(&self.whole(Route::Events, period.clone()), &mut note).await?;
        let mut note = |header: &Header| {
            found.legacy = true;
            each(Route::Traces, header);
        };
        self.fetch(&self.whole(Route::Traces, period.start..oldest), &mut note).await?;
        Ok(found)
    }

    /// Reads the traces, none of which began before `since`, that have not been read yet.
    pub async fn traces(&mut self, ids: &BTreeSet<String>, since: Millis) -> Result<()> {
        let missing: Vec<&str> =
            ids.iter().filter(|id| !self.traces.contains_key(*id)).map(|id| &**id).collect();
        if !self.stores.events && !missing.is_empty() {
            return self.period(since..self.end, &mut |_, _| {}).await.map(drop);
        }
        for filter in any_of("traceId", &missing) {
            self.fetch(&self.whole(Route::Events, 0..self.end).with("filter", filter), &mut |_| {}).await?;
        }
        Ok(())
    }

    pub async fn trace(&mut self, id: &str) -> Result<()> {
        let (client, mut rows) = (self.client, Vec::new());
        read_trace(client, id, self.intake.options, &mut |row| rows.push(row.clone().into_owned())).await?;
        rows.iter().for_each(|row| _ = self.add(row));
        Ok(())
    }

    /// Reads every trace with one of these values in `sessionId` or `userId`.
    pub async fn matching(&mut self, column: &'static str, values: &[&str]) -> Result<()> {
        // Some of a trace's rows may lack the value, so they are asked for by their trace.
        let mut ids = BTreeSet::new();
        for filter in any_of(column, values) {
            let listing = self.listing(Route::Events, 0..self.end).with("filter", filter);
            let mut note = |row: &Json<'_>| _ = ids.insert(Header::of(row).trace_id);
            let read = if self.stores.events { listing.read(self.client, &mut note).await } else { Ok(()) };
            self.forgive_absence(Route::Events, read)?;
        }
        self.traces(&ids, 0).await?;
        for value in values {
            self.fetch(&self.whole(Route::Traces, 0..self.end).with(column, *value), &mut |_| {}).await?;
        }
        Ok(())
    }

    /// The deprecated list of traces has none of their observations.
    pub async fn wanted_observations(&mut self) -> Result<()> {
        let wanted = self.intake.collector.spans_wanted().into_iter().map(|wanted| wanted.trace_id);
        let wanted: Vec<String> =
            wanted.filter(|id| self.traces.get(id).is_some_and(|seen| seen.is_legacy)).collect();
        let starts = || wanted.iter().map(|id| self.traces[id].start);
        let Some((first, last)) = starts().min().zip(starts().max()) else { return Ok(()) };
        let all = self.whole(Route::Observations, (first - DAY_MS).max(0)..self.end.min(last + DAY_MS));
        let by_trace = wanted.len() as u64 * u64::from(Route::Observations.largest_page());
        let is_quicker = wanted.len() > 2
            && match all.count(self.client).await {
                Err(error) if matches!(error.code, ErrorCode::TooLarge | ErrorCode::Timeout) => false,
                count => count? < by_trace,
            };
        if is_quicker {
            let wanted: HashSet<&str> = wanted.iter().map(|id| &**id).collect();
            let client = self.client;
            let mut add = |row: &Json<'_>| {
                if row.text("traceId").is_some_and(|id| wanted.contains(id)) {
                    self.add(row);
                }
            };
            return all.read(client, &mut add).await;
        }
        for id in wanted {
            all.clone().with("traceId", id).read(self.client, &mut |row| _ = self.add(row)).await?;
        }
        Ok(())
    }

    /// Marks as unfinished the recent traces whose root, which is sent last, has not come. Gives the starts of all that run.
    pub fn hold_back_running(&mut self) -> Vec<Millis> {
        for (id, seen) in &mut self.traces {
            if !seen.has_root && !seen.is_running && self.now - seen.last_active < SETTLING_MS {
                seen.is_running = true;
                let texts = [
                    ("id", id.clone()),
                    ("project_id", self.client.project.id.clone()),
                    ("start_time", time::format(seen.start)),
                ];
                let mut json = Json::object(texts.map(|(name, text)| (name.into(), text.into())).into());
                json.set("is_running", Json::Bool(true));
                let (place, namespace) = (Place::default(), Some(LANGFUSE.namespace));
                self.intake.collector.add(&Record { kind: RecordKind::Trace, json, place, namespace });
            }
        }
        self.traces.values().filter(|seen| seen.is_running).map(|seen| seen.start).collect()
    }

    async fn fetch(&mut self, listing: &Listing, each: &mut dyn FnMut(&Header)) -> Result<()> {
        let is_there = if listing.route == Route::Events { self.stores.events } else { self.stores.legacy };
        if !is_there || listing.period.is_empty() {
            return Ok(());
        }
        let (client, mut keys) = (self.client, HashSet::default());
        let mut add = |row: &Json<'_>| {
            let header = self.add(row);
            if keys.insert(header.key) {
                each(&header);
            }
        };
        let read = listing.read(client, &mut add).await;
        self.forgive_absence(listing.route, read)
    }

    /// A server answers 404 for a store that it lacks, but it must have one of them.
    fn forgive_absence(&mut self, route: Route, read: Result<()>) -> Result<()> {
        if read.as_ref().is_err_and(|error| error.code == ErrorCode::NotFound) {
            *(if route == Route::Events { &mut self.stores.events } else { &mut self.stores.legacy }) = false;
            if self.stores != Stores::default() {
                return Ok(());
            }
        }
        read
    }

    /// Passes over a row that has come before.
    fn add(&mut self, row: &Json<'_>) -> Header {
        let header = Header::of(row);
        let is_legacy = row.get("traceId").is_none();
        // A trace that is in both stores is read from the newer.
        if (is_legacy && self.traces.contains_key(&header.trace_id)) || !self.rows.insert(header.key) {
            return header;
        }
        let is_new = !self.traces.contains_key(&header.trace_id);
        let first = || Seen { start: header.start, is_legacy, ..Seen::default() };
        let seen = self.traces.entry(header.trace_id.clone()).or_insert_with(first);
        let session = row.text("sessionId").filter(|id| !id.trim().is_empty());
        seen.session = seen.session.take().or(session.map(str::to_owned));
        seen.start = seen.start.min(header.start);
        seen.last_active =
            seen.last_active.max(row.text("endTime").and_then(time::parse).unwrap_or(header.start));
        let (intake, is_recent) = (&mut *self.intake, self.now - header.start < SETTLING_MS);
        records(row, &mut |record| {
            let is_trace = record.kind == RecordKind::Trace;
            seen.has_root |= is_trace || record.json.get("is_root") == Some(&Json::Bool(true));
            if is_trace && is_recent && record.json.get("output").is_none() {
                let mut record = record.clone();
                record.json.set("is_running", Json::Bool(true));
                seen.is_running = true;
                return intake.collector.add(&record);
            }
            intake.collector.add(record);
        });
        if is_new {
            intake.count_trace();
        }
        header
    }
}

/// The records in a row, each with a place that finds it again among those of its trace.
pub fn records(row: &Json<'_>, sink: &mut dyn FnMut(&Record<'_>)) {
    let is_trace = row
        .text("traceId")
        .is_none_or(|trace| row.text("id").and_then(|id| id.strip_prefix("t-")) == Some(trace));
    LANGFUSE.records(row, if is_trace { Place::default() } else { span_place(row) }, sink);
}

/// The rows of one trace, from the newer store or else the older; none if neither has it.
pub async fn read_trace(client: &Client, id: &str, options: &Options, each: Each<'_>) -> Result<()> {
    let unless_absent =
        |error: crate::Error| if error.code == ErrorCode::NotFound { Ok(()) } else { Err(error) };
    let listing =
        whole_rows(Route::Events, 0..end_after(client.host.clock.now()), options).with("traceId", id);
    let mut is_found = false;
    let mut note = |row: &Json<'_>| {
        is_found = true;
        each(row);
    };
    listing.read(client, &mut note).await.or_else(unless_absent)?;
    if is_found || id.trim_matches('.').is_empty() {
        return Ok(());
    }
    let id = percent_encoding::utf8_percent_encode(id, NOT_IN_A_SEGMENT);
    let reply = match client.get(&format!("traces/{id}")).await {
        Ok(reply) => reply,
        Err(error) => return unless_absent(error),
    };
    let mut trace = client.parse(&reply)?;
    let observations = trace.take("observations").unwrap_or_default();
    [&trace].into_iter().chain(observations.items()).for_each(each);
    Ok(())
}

const NOT_IN_A_SEGMENT: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

fn end_after(now: Millis) -> Millis {
    (now / SLOT_MS + 2) * SLOT_MS
}

fn whole_rows(route: Route, period: Range<Millis>, options: &Options) -> Listing {
    let listing = Listing { route, period, parameters: Vec::new(), page_size: None };
    match route {
        Route::Events => {
            // Other values in the metadata are cut at 200 characters.
            let mapping = &options.mapping;
            let paths =
                [&mapping.question, &mapping.answer, &mapping.thread, &mapping.user].into_iter().flatten();
            let keys = paths.filter_map(|path| path.strip_prefix("metadata.")?.split('.').next());
            let keys = Some(keys.collect::<Vec<_>>().join(",")).filter(|keys| !keys.is_empty());
            let listing = listing.with("fields", "core,basic,time,io,metadata,trace_context");
            keys.into_iter().fold(listing, |listing, keys| listing.with("expandMetadata", keys))
        }
        Route::Traces => listing.with("fields", "core,io"),
        _ => listing,
    }
}

/// As few filters as take in all the values.
fn any_of(column: &str, values: &[&str]) -> Vec<String> {
    let filter =
        |some| json!([{ "type": "stringOptions", "column": column, "operator": "any of", "value": some }]);
    in_portions(values).map(|some| filter(some).to_string()).collect()
}

/// Each fits into one request.
pub fn in_portions<'v, 't>(values: &'v [&'t str]) -> impl Iterator<Item = &'v [&'t str]> {
    let longest = values.iter().map(|value| value.len() + 3).max().unwrap_or(1);
    values.chunks((FILTER_BYTES / longest).max(1))
}
