//! Writes history of which the Gateway is to make no memories, since those are restored with it.
//!
//! No write can ask for that, but an extraction reads only the rows past its session's cursor. So each session first
//! gets a *marker*: temporary rows with the time of its last message, which the model is never shown. Their extraction
//! moves the cursor there, and the history is then written behind it, with its own ids and times. Later turns are
//! extracted as usual.
//!
//! Writing the history starts extractions too, which find nothing. But one can lose its cursor, and read the history all
//! the same. So a nudge follows, which leaves none to the idle timer; then the log is checked, and the memories that came
//! of the history are deleted.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use async_trait::async_trait;

use super::history;
use super::pacing::{HIDDEN_GAP_MS, poll_gap};
use super::rules::{FULL_THRESHOLD, never_extracts_session};
use super::status::Status;
use super::temporary::{LATE_WRITES, NUDGE_USER_ID, TemporaryRows, filler, nudge_scope};
use crate::checkpoint::{Change, Entry, Mark, PlaceId, SessionEvent, SessionLog};
use crate::conversation::{Message, Role};
use crate::scope::Scope;
use crate::stores::context::Context;
use crate::stores::limits::Sizes;
use crate::stores::memory_core::conversations::MemoryCore;
use crate::stores::memory_core::generations::{Depth, Generation, GenerationLog};
use crate::stores::model::{Batch, Row};
use crate::stores::policy::{
    BatchNote, BatchQueue, LateWrites, Placement, PlannedBatch, SessionPlan, SessionState, WritePolicy,
};
use crate::stores::rows::Rows;
use crate::stores::store::Store;
use crate::time::Millis;
use crate::{Error, ErrorCode, Result, Text, digest, error, text};

// The policy's two words in the checkpoint. Between them, a session's rows may have been extracted by mistake.
const OPENED: &str = "history";
const CHECKED: &str = "history checked";
/// How long other sessions' extractions are waited for. A Gateway that is in use may never be idle.
const LONGEST_WAIT_FOR_OTHERS_MS: u64 = 10_000;
/// For a Gateway that does not tell what its pipeline is doing.
const BLIND_WAIT_MS: u64 = 5_000;
/// For a write whose time the checkpoint does not have.
const MARGIN_MS: Millis = 60_000;

pub(in crate::stores::memory_core) struct UnextractedPolicy {
    gateway: MemoryCore,
    context: Context,
    /// The sessions that are written to, or that an earlier run left unchecked.
    open: RefCell<BTreeSet<(PlaceId, String)>>,
    /// Whether the last wave was of markers, if there was one.
    last_wave: Option<bool>,
    /// The sessions that this run has planned anything for.
    planned: HashSet<String>,
    refusal: RefCell<Option<Error>>,
}

/// The note of a marker's batch.
struct Marker;

fn is_marker(planned: &PlannedBatch) -> bool {
    planned.note.is::<Marker>()
}

impl UnextractedPolicy {
    pub fn new(gateway: MemoryCore, context: Context) -> Self {
        let (open, planned, refusal) = Default::default();
        Self { gateway, context, open, last_wave: None, planned, refusal }
    }

    /// Waits until none of the open sessions is being extracted and, for a while, until no other is either.
    async fn wait_for_extractions(&self, of_others_too: bool) -> Result<()> {
        let Context { clock, options, .. } = &self.context;
        let ours: HashSet<_> = self.open.borrow().iter().map(|(_, id)| id.clone()).collect();
        let mut status = Status::new(self.gateway.client.clone(), self.context.clone());
        let (started, mut busy_at) = (clock.now(), clock.now());
        while clock.now().abs_diff(busy_at) < HIDDEN_GAP_MS {
            if status.ask().await?.is_none() {
                return self.context.sleep(BLIND_WAIT_MS).await;
            }
            let waited = clock.now().abs_diff(started);
            let minds_others =
                of_others_too && waited < LONGEST_WAIT_FOR_OTHERS_MS.min(options.patience.max_wait_ms / 2);
            if status.extracting.iter().any(|id| minds_others || ours.contains(id)) {
                if waited >= options.patience.max_wait_ms {
                    return Err(still_busy(waited));
                }
                busy_at = clock.now();
            }
            self.context.sleep(poll_gap(waited, options.poll_ms)).await?;
        }
        Ok(())
    }

    /// Deletes the memories that came of the history alone, and says what it did.
    async fn remove_slips(&self, open: &BTreeMap<(Scope, String), Unchecked>) -> Result<()> {
        let Context { clock, monitor, .. } = &self.context;
        let Some(since) = open.values().filter_map(|session| session.since).min() else { return Ok(()) };
        let mut slips = Vec::new();
        let visit = |generation: Generation| {
            let key = (generation.scope().of_all_tasks(), generation.session_id.clone().unwrap_or_default());
            slips.extend(open.get_key_value(&key).map(|found| (found, generation)));
        };
        let read = async {
            // By the Gateway's clock, which need not agree with ours.
            let (mut log, now) = (GenerationLog::new(self.gateway.client.clone()), clock.now());
            let end = log.newest().await?.unwrap_or(now);
            log.read((end - (now - since) - MARGIN_MS, end), Depth::All, visit).await
        };
        match monitor.unless_cancelled(read).await {
            Err(error) if matches!(error.code, ErrorCode::WrongAddress | ErrorCode::Service) => {
                monitor.warn(no_log())
            }
            read => read?,
        }

        let (mut removed, mut mixed) = (0, 0);
        for (((scope, id), session), Generation { input_refs, output_refs, .. }) in slips {
            let rows = Rows::of_session(&self.gateway, scope, id)
                .read(None, |row| (session.wrote(&row), row.id))
                .await?;
            let read = rows.iter().filter(|(_, id)| input_refs.iter().any(|input| input.record_id == *id));
            let (ours, others): (Vec<_>, Vec<_>) = read.partition(|(is_ours, _)| *is_ours);
            let memories: Vec<_> = output_refs.into_iter().map(|memory| memory.record_id).collect();
            match (ours.len(), others.len()) {
                (0, _) => {}
                (_, 0) => {
                    self.gateway.delete_derived(scope, &memories).await?;
                    removed += memories.len();
                }
                _ => mixed += memories.len(),
            }
        }
        if removed > 0 {
            monitor.warn(text!(
                "Memory Core extracted some of the history all the same, so the {removed} memories that came of it were deleted.",
                "Memory Core 仍然提取了部分历史对话，由此生成的 {removed} 条记忆已删除。"
            ));
        }
        if mixed > 0 {
            monitor.warn(text!(
                "{mixed} new memories came both from the history and from other messages, so they stay, and may repeat others.",
                "有 {mixed} 条新记忆同时来自历史对话和其他消息，因此予以保留；它们可能与其他记忆重复。"
            ));
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl WritePolicy for UnextractedPolicy {
    fn late_writes(&self) -> LateWrites {
        LATE_WRITES
    }

    fn plan_session(&self, session: &SessionState<'_>, missing: &[&Message]) -> SessionPlan {
        let was_open = events_since_opened(session.log).is_some();
        let needs_marker = !missing.is_empty() && !never_extracts_session(session.id);
        if was_open || needs_marker {
            self.open.borrow_mut().insert((session.place, session.id.to_string()));
        }
        let first = match needs_marker {
            true => Some(PlannedBatch { note: Box::new(Marker), ..nudge(session.scope, session.id) }),
            false => {
                (was_open && !self.planned.contains(&**session.id)).then(|| nudge(session.scope, session.id))
            }
        };
        let batches = Sizes::of(missing).fullest_batches().into_iter();
        SessionPlan {
            first,
            batches: batches.map(|batch| (batch, Box::new(()) as BatchNote)).collect(),
            after: None,
            note: (needs_marker && !was_open).then(|| Change::Note(OPENED.into())),
        }
    }

    /// Dates each marker, now that its session's rows are dated, and adds the nudges.
    fn adopt_plan(&mut self, queues: &mut [BatchQueue], _: bool) -> Vec<Entry> {
        for queue in queues {
            self.planned.extend(queue.iter().map(|planned| planned.batch.session_id.clone()));
            let (mut last_batch, mut nudges) = (None::<&Batch>, Vec::new());
            for planned in queue.iter_mut().rev() {
                if !is_marker(planned) {
                    let is_same_session =
                        last_batch.is_some_and(|last| last.session_id == planned.batch.session_id);
                    last_batch = if is_same_session { last_batch } else { Some(&planned.batch) };
                } else if let Some(Batch { scope, session_id, rows }) = last_batch {
                    let time = rows.last().map_or(1, |row| row.recorded_at);
                    planned.batch.rows = vec![filler(time); FULL_THRESHOLD];
                    let may_set_timer =
                        rows.iter().filter(|row| row.role == Role::User).count() < FULL_THRESHOLD;
                    nudges.extend(may_set_timer.then(|| nudge(scope, session_id)));
                }
            }
            queue.extend(nudges);
        }
        Vec::new()
    }

    /// All markers go first, since an extraction that starts as another ends can lose its cursor.
    fn placement(&self, batch: &PlannedBatch) -> Placement {
        if is_marker(batch) { Placement::Any } else { Placement::Last }
    }

    async fn before_wave(&mut self, wave: &[&PlannedBatch]) -> Result<bool> {
        self.refusal.take().map_or(Ok(()), Err)?;
        if wave.iter().any(|batch| batch.delivery.is_none()) {
            self.context.checkpoint.unfinished_work().set_temporary_rows(true);
        }
        let is_of_markers = wave.iter().any(|batch| is_marker(batch));
        if self.last_wave.replace(is_of_markers) != Some(false) && !is_of_markers {
            self.wait_for_extractions(true).await?;
        }
        Ok(false)
    }

    /// Without its marker the history would be extracted, so the task stops before the next wave.
    fn on_own_batch_refused(&self, _: &Batch, error: Error) {
        let (code, Text { en, zh }) = (error.code, error.into_message());
        let message = text!(
            "To keep history from being extracted, memferry needs temporary rows under the user id {NUDGE_USER_ID}; allow them, or use {ExtractHistory}. {en}",
            "为避免历史对话被提取，memferry 需要在用户 ID {NUDGE_USER_ID} 下写入临时记录；请允许写入，或使用 {ExtractHistory:#}。{zh}"
        );
        self.refusal.replace(Some(Error::new(code, message)));
    }

    async fn close(&mut self) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)?;
        if self.open.borrow().is_empty() {
            return Ok(());
        }
        self.wait_for_extractions(false).await?;
        let (checkpoint, sessions) = (&self.context.checkpoint, self.open.take());
        let mut open = BTreeMap::<_, Unchecked>::new();
        for (place, id) in &sessions {
            let ledger = checkpoint.ledger();
            if let Some((scope, log)) = ledger.scope(*place).zip(ledger.session(*place, id)) {
                open.entry((scope.of_all_tasks(), id.clone()))
                    .or_default()
                    .add(log, self.context.clock.now());
            }
        }
        let markers = TemporaryRows::new(Rc::new(self.gateway.clone()), self.context.clone());
        for scope in open.keys().map(|(scope, _)| nudge_scope(scope)).collect::<BTreeSet<_>>() {
            markers.delete(&scope, None).await?;
        }
        self.remove_slips(&open).await?;
        // As after a nudge, none of their rows is waiting to be read.
        let notes = sessions.into_iter().flat_map(|(place, id)| {
            [history::nudged(), Change::Note(CHECKED.into())].map(|change| Entry::Session {
                place,
                id: id.clone(),
                change,
            })
        });
        checkpoint.record(notes.collect()).await
    }
}

/// The rows that went to a session since it was opened.
#[derive(Default)]
struct Unchecked {
    /// When the first was sent, if any was.
    since: Option<Millis>,
    /// The hashes of their ids or, where no reply gave those, their marks.
    ids: HashSet<u64>,
    marks: HashSet<Mark>,
}

impl Unchecked {
    fn add(&mut self, log: &SessionLog, now: Millis) {
        let mut count = 0;
        for event in events_since_opened(log).unwrap_or_default() {
            let at = match *event {
                SessionEvent::Stored { at, rows, .. } => {
                    count += rows as usize;
                    at
                }
                _ => now,
            };
            self.since = Some(self.since.map_or(at, |since| since.min(at)));
        }
        self.ids.extend(log.owned.iter().rev().take(count).map(|(id, _)| id));
        self.marks.extend(log.unanswered.iter().map(|(mark, _)| mark));
    }

    fn wrote(&self, row: &Row) -> bool {
        self.ids.contains(&digest::of_id(&row.id)) || self.marks.contains(&row.mark())
    }
}

/// `None` unless the session has been opened, and not checked since.
fn events_since_opened(log: &SessionLog) -> Option<&[SessionEvent]> {
    let is = |event: &SessionEvent, word: &str| matches!(event, SessionEvent::Note(note) if **note == *word);
    let last = log.history.iter().rposition(|event| is(event, OPENED) || is(event, CHECKED))?;
    is(&log.history[last], OPENED).then(|| &log.history[last + 1..])
}

/// Enough rows to reach the threshold, dated behind every cursor.
fn nudge(scope: &Scope, session_id: &str) -> PlannedBatch {
    let rows = (1..=FULL_THRESHOLD as Millis).map(filler).collect();
    let batch = Batch { scope: nudge_scope(scope), session_id: session_id.to_owned(), rows };
    PlannedBatch { batch, delivery: None, note: Box::new(()) }
}

fn still_busy(waited: u64) -> Error {
    error!(
        Timeout,
        "Memory Core's pipeline has not come to these sessions in {waited} ms, and until it has, their history would be extracted; run this again when it is less busy.",
        "等待 {waited} 毫秒后，Memory Core 的流水线仍未处理完这些会话，此时写入的历史对话会被提取；请在它不那么繁忙时再次运行。"
    )
}

fn no_log() -> Text {
    text!(
        "The Gateway's generation log could not be read, so nothing shows whether some of the history was extracted all the same.",
        "无法读取网关的生成日志，因此无法确认是否仍有部分历史对话被提取。"
    )
}
