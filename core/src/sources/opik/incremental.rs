//! Reads projects whole the first time, and after that only the conversations that have changed.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::client::{Client, Project};
use super::listing::{Listing, RowRange, TraceHeader, trace_record};
use super::selection::{Index, read_thread};
use super::stream::Streamer;
use crate::conversation::{Conversation, Options, Role};
use crate::json::Json;
use crate::sources::{Cursor, Intake};
use crate::time::Millis;
use crate::{ErrorCode, Result, digest};

const MINUTE_MS: Millis = 60_000;
/// Traces reach Opik a while after they are stamped, and two clocks never quite agree.
const SETTLING_MS: Millis = 10 * MINUTE_MS;
/// How far back to look, step by step, for the start of a conversation that has no thread id.
pub const LOOK_BACK_MS: [Millis; 4] = [0, 60 * MINUTE_MS, 24 * 60 * MINUTE_MS, 30 * 24 * 60 * MINUTE_MS];
/// Up to this many threads are fetched one by one. For more, listing the whole project may take fewer requests.
const FEW_THREADS: u64 = 10;
/// Some apps never end a trace, so only this many are kept by id. If an older one ends, the project is read whole.
const MOST_UNFINISHED_IDS: usize = 1000;
/// Any real ending is later, and a missing one is not.
const BEFORE_ALL_ENDINGS: Millis = 24 * 60 * MINUTE_MS;

/// How far a project has been read. Opik's cursor is a JSON list of these.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Watermark {
    project_id: String,
    /// Every trace that last changed before this has been read.
    changed_before: Millis,
    /// How many traces had been created by then. More means that some have been added with old dates.
    created_before: usize,
    /// How many of those had not ended.
    unfinished_before: usize,
    /// The newest of those.
    unfinished: Vec<String>,
    /// A hash of the options and version. Others may find conversations where these found none.
    fingerprint: String,
}

enum Changes {
    Read,
    /// Only a whole read finds them, as when traces were added with dates before the watermark.
    Untraceable,
}

pub struct Incremental {
    /// At first the cursor's. Each is replaced as its project is read.
    marks: Vec<Watermark>,
    fingerprint: String,
    started: Millis,
}

impl Incremental {
    pub fn new(client: &Client, options: &Options, since: Option<&Cursor>) -> Self {
        let reading = (env!("CARGO_PKG_VERSION"), client.base(), client.workspace(), options);
        Self {
            // With a cursor that cannot be read, everything is read again.
            marks: since.and_then(|cursor| serde_json::from_str(&cursor.0).ok()).unwrap_or_default(),
            fingerprint: digest::of_id(&serde_json::to_string(&reading).unwrap_or_default()).to_string(),
            started: client.connection.host.clock.now(),
        }
    }

    pub async fn read(
        &mut self,
        opik: &mut Streamer,
        projects: &[Project],
        intake: &mut Intake<'_>,
    ) -> Result<()> {
        let mut whole = Vec::new();
        for project in projects {
            if let Some(mark) = self.mark_of(&project.id) {
                // Looking back merges the collector's traces several times, so other projects' are set aside.
                let empty = intake.collector.empty_copy();
                let others = std::mem::replace(&mut intake.collector, empty);
                let read = self.read_changes(opik, mark, intake).await;
                let changes = std::mem::replace(&mut intake.collector, others);
                match read {
                    // An older server lacks one of the filters.
                    Err(error) if error.code == ErrorCode::BadInput => {}
                    Err(error) => return Err(error),
                    Ok(Changes::Read) => {
                        intake.collector.absorb(changes);
                        continue;
                    }
                    Ok(Changes::Untraceable) => {}
                }
            }
            let range = opik.client.count_rows(&Listing::traces(&project.id)).await?;
            intake.expected_traces += range.count;
            whole.push((&project.id, range));
        }
        for (project_id, range) in whole {
            let (mut read, unreadable) =
                read_traces(opik, Listing::traces(project_id), range, intake).await?;
            read.extend(unreadable);
            // A server that does not date its traces cannot be asked for the new ones.
            if read.iter().all(|header| header.created > 0) {
                let (project_id, fingerprint) = (project_id.clone(), self.fingerprint.clone());
                self.advance(
                    Watermark { project_id, changed_before: 1, fingerprint, ..Watermark::default() },
                    &read,
                );
            }
        }
        Ok(())
    }

    pub fn into_cursor(self) -> Option<Cursor> {
        (!self.marks.is_empty()).then(|| Cursor(serde_json::json!(self.marks).to_string()))
    }

    fn mark_of(&self, project_id: &str) -> Option<Watermark> {
        let is_valid =
            |mark: &&Watermark| mark.project_id == project_id && mark.fingerprint == self.fingerprint;
        self.marks.iter().find(is_valid).cloned()
    }

    /// `read` has every trace that was created or changed since the mark.
    fn advance(&mut self, mut mark: Watermark, read: &[TraceHeader]) {
        let since = mark.changed_before;
        let after_all = read.iter().map(|header| header.changed + 1).fold(since, Millis::max);
        mark.changed_before = after_all.min(self.started - SETTLING_MS).max(since);
        let passed = read.iter().filter(|header| (since..mark.changed_before).contains(&header.created));
        let unfinished = passed.clone().filter(|header| !header.has_ended).map(|header| header.id.clone());
        mark.created_before += passed.count();
        mark.unfinished_before += unfinished.clone().count();
        mark.unfinished.splice(..0, unfinished);
        mark.unfinished.truncate(MOST_UNFINISHED_IDS);
        self.marks.retain(|other| other.project_id != mark.project_id);
        self.marks.push(mark);
    }

    async fn read_changes(
        &mut self,
        opik: &mut Streamer,
        mut mark: Watermark,
        intake: &mut Intake<'_>,
    ) -> Result<Changes> {
        let (project_id, since) = (&mark.project_id.clone(), mark.changed_before);
        let all = Listing::traces(project_id);
        let older = all.clone().with_time("created_at", "<", since);
        let created = opik.client.count_rows(&older).await?.count as usize;
        if created > mark.created_before {
            return Ok(Changes::Untraceable);
        }
        mark.created_before = created;
        let mut still_unfinished = 0;
        if mark.unfinished_before > 0 {
            let ended = opik.client.count_rows(&older.with_time("end_time", ">", BEFORE_ALL_ENDINGS)).await?;
            still_unfinished = created.saturating_sub(ended.count as usize);
        }
        let unchanged = all.clone().with_time("last_updated_at", "<", since);
        let (mut changed, mut unreadable) = (Vec::new(), Vec::new());
        // The SDK sets `last_updated_at`, so it is old on a trace that was sent late. The server sets `created_at`.
        for listing in
            [all.with_time("last_updated_at", ">=", since), unchanged.with_time("created_at", ">=", since)]
        {
            let range = opik.client.count_rows(&listing).await?;
            intake.expected_traces += range.count;
            let (read, passed_over) = read_traces(opik, listing, range, intake).await?;
            changed.extend(read);
            unreadable.extend(passed_over);
        }
        changed.iter().filter(|header| header.has_ended).for_each(|header| mark.strike_off(&header.id));

        // An ending that is sent late moves neither date past the watermark. The count shows that there is one.
        for id in mark.unfinished.clone() {
            if mark.unfinished_before <= still_unfinished {
                break;
            }
            let trace = match opik.client.trace(&id).await {
                Err(error) if error.code == ErrorCode::NotFound => {
                    mark.strike_off(&id);
                    continue;
                }
                // It cannot be read. A listing can pass over such a trace.
                Err(error) if matches!(error.code, ErrorCode::TooLarge | ErrorCode::WrongAddress) => continue,
                other => other?,
            };
            let header = TraceHeader::of(&trace);
            if header.has_ended {
                mark.strike_off(&id);
                changed.push(header);
                intake.add_record(&trace_record(project_id, trace));
            }
        }
        // Opik cannot search for a thread id that is mapped from a field of the payload.
        let lacks_threads = intake.options.mapping.thread.is_some() && !changed.is_empty();
        if lacks_threads || mark.unfinished_before > still_unfinished {
            return Ok(Changes::Untraceable);
        }
        read_threads(opik, project_id, &changed, intake).await?;
        read_threadless(opik, project_id, &changed, intake).await?;

        intake.keep_only_changed(project_id, changed.iter().map(|header| header.id.clone()));
        changed.extend(unreadable);
        self.advance(mark, &changed);
        Ok(Changes::Read)
    }
}

impl Watermark {
    /// The trace has ended, or is gone.
    fn strike_off(&mut self, id: &str) {
        if let Some(at) = self.unfinished.iter().position(|unfinished| unfinished == id) {
            self.unfinished.remove(at);
            self.unfinished_before = self.unfinished_before.saturating_sub(1);
        }
    }
}

/// The headers of the traces that were read, and of those that could not be. The watermark must count both.
async fn read_traces(
    opik: &mut Streamer,
    listing: Listing,
    range: RowRange,
    intake: &mut Intake<'_>,
) -> Result<(Vec<TraceHeader>, Vec<TraceHeader>)> {
    let mut read = Vec::new();
    let mut add = |trace: Json<'_>| {
        read.push(TraceHeader::of(&trace));
        intake.add_record(&trace_record(&listing.project_id, trace));
    };
    opik.read_range(&listing, &range, &mut add).await?;
    if opik.unreadable.is_empty() || read.len() as u64 >= range.count {
        return Ok((read, Vec::new()));
    }
    let mut headers = Index::read(opik, listing, range).await?.headers;
    headers.retain(|header| opik.unreadable.contains(&header.id));
    Ok((read, headers))
}

async fn read_threads(
    opik: &mut Streamer,
    project_id: &str,
    changed: &[TraceHeader],
    intake: &mut Intake<'_>,
) -> Result<()> {
    let threads: HashSet<&str> = changed.iter().filter_map(|header| header.thread.as_deref()).collect();
    let mut add = |trace: Json<'_>| intake.add_record(&trace_record(project_id, trace));
    if threads.len() as u64 > FEW_THREADS {
        let all = Listing::traces(project_id);
        let range = opik.client.count_rows(&all).await?;
        if opik.searches_for(range.count) < opik.searches_for(1) * threads.len() as u64 {
            let index = Index::read(opik, all, range).await?;
            let ids: HashSet<&str> = changed.iter().map(|header| header.id.as_str()).collect();
            let wants = |header: &TraceHeader| {
                header.thread.as_deref().is_some_and(|thread| threads.contains(thread))
                    && !ids.contains(header.id.as_str())
            };
            return index.fetch(opik, &wants, &mut add).await;
        }
    }
    for thread in threads {
        read_thread(opik, project_id, thread, &mut add).await?;
    }
    Ok(())
}

/// Goes back in growing steps until every changed conversation without a thread id has its beginning.
async fn read_threadless(
    opik: &mut Streamer,
    project_id: &str,
    changed: &[TraceHeader],
    intake: &mut Intake<'_>,
) -> Result<()> {
    let threadless = || changed.iter().filter(|header| header.thread.is_none());
    let Some(earliest) = threadless().map(|header| header.start).min() else { return Ok(()) };
    let ids: HashSet<&str> = threadless().map(|header| header.id.as_str()).collect();
    let mut until = None;
    for from in LOOK_BACK_MS.map(|span| Some(earliest - span)).into_iter().chain([None]) {
        let mut listing = Listing::traces(project_id);
        for (operator, bound) in [(">=", from), ("<", until)] {
            listing =
                bound.into_iter().fold(listing, |listing, at| listing.with_time("start_time", operator, at));
        }
        let range = opik.client.count_rows(&listing).await?;
        let index = Index::read(opik, listing, range).await?;
        let wants = |header: &TraceHeader| header.thread.is_none() && !ids.contains(header.id.as_str());
        index.fetch(opik, &wants, &mut |trace| intake.add_record(&trace_record(project_id, trace))).await?;

        let so_far = intake.collector.early(usize::MAX);
        let mut ours =
            so_far.iter().filter(|found| found.trace_ids.iter().any(|id| ids.contains(id.as_str())));
        if !ours.any(may_have_earlier_traces) {
            break;
        }
        until = from;
    }
    Ok(())
}

/// Its first trace resent an earlier exchange, or it has a thread id in its payload, where Opik cannot search.
pub fn may_have_earlier_traces(conversation: &Conversation) -> bool {
    let first = conversation.messages.first().map(|message| message.trace);
    let opening = conversation.messages.iter().take_while(|message| Some(message.trace) == first);
    let mut after_a_question = opening.skip_while(|message| message.role == Role::User);
    conversation.thread.is_some() || after_a_question.any(|message| message.role == Role::User)
}
