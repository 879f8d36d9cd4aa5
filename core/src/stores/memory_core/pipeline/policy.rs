//! The pipeline's rules, as answers to what the engine asks of a [`WritePolicy`].

use std::ops::Range;
use std::rc::Rc;

use async_trait::async_trait;
use itertools::Itertools;

use super::batching::{Cut, Effect};
use super::history::{self, Nudging, Standing};
use super::nudge::{self, Nudges};
use super::pacing::{Layers, Pacer};
use super::rules::{self, needs_its_cursor, never_extracts_session, never_extracts_text};
use super::{notices, timers};
use crate::checkpoint::{Entry, SessionEvent};
use crate::conversation::Message;
use crate::stores::context::Context;
use crate::stores::extraction::{Extraction, Unextracted, UnextractedCause};
use crate::stores::limits::Sizes;
use crate::stores::memory_core::client::Client;
use crate::stores::model::{Batch, Outcome};
use crate::stores::policy::{
    BatchNote, BatchQueue, LateWrites, Leftovers, Placement, PlannedBatch, SessionPlan, SessionState,
    WritePolicy,
};
use crate::stores::store::Store;
use crate::time::Millis;
use crate::{Error, ErrorCode, Result, Text};

/// A server goes on with a request after its caller has left.
const LATE_WRITES: LateWrites = LateWrites { after_error_ms: 1000, after_silence_ms: 10_000 };
/// A row that is dated further ahead than this puts the cursor where no true time can pass it.
const CLOCK_SKEW_MS: Millis = 5000;
/// A Gateway that is in use may never be idle.
const LONGEST_WAIT_BEFORE_UNDO_MS: u64 = 10_000;

pub(in crate::stores::memory_core) struct PipelinePolicy {
    store: Rc<dyn Store>,
    context: Context,
    pacer: Pacer,
    nudges: Nudges,
    extraction: Extraction,
    started_at: Millis,
    has_written: bool,
}

impl PipelinePolicy {
    pub fn new(store: Rc<dyn Store>, client: Client, context: Context) -> Self {
        Self {
            store,
            pacer: Pacer::new(client, context.clone()),
            nudges: Nudges::default(),
            extraction: Extraction::default(),
            started_at: context.clock.now(),
            has_written: false,
            context,
        }
    }

    /// Warns before the messages are written, so that a process which is killed has still said so.
    fn forecast(&mut self, queues: &[BatchQueue]) {
        let (batches, monitor) = (queues.iter().flatten(), &self.context.monitor);
        let is_unpaced = self.context.options.wait_every == 0 && self.extraction.model_calls == 0;
        if is_unpaced && batches.clone().any(|batch| Effect::of(batch).needs_idle) {
            monitor.warn(notices::unpaced());
        }
        let messages = batches.filter(|planned| planned.delivery.is_some()).map(|planned| &planned.batch);
        for (session_id, batches) in &messages.chunk_by(|batch| &batch.session_id) {
            let rows: Vec<_> = batches.flat_map(|batch| &batch.rows).collect();
            self.extraction.model_calls += rules::model_calls(rows.len());
            let commands = rows.iter().filter(|row| never_extracts_text(&row.content)).count();
            let (cause, messages) = match never_extracts_session(session_id) {
                true => (UnextractedCause::IgnoredSession, rows.len()),
                false => (UnextractedCause::Command, commands),
            };
            if messages > 0 {
                let found = Unextracted { session_id: session_id.clone(), messages, cause };
                monitor.warn(notices::unextracted(&found));
                self.extraction.unextracted.push(found);
            }
        }
    }
}

#[async_trait(?Send)]
impl WritePolicy for PipelinePolicy {
    fn late_writes(&self) -> LateWrites {
        LATE_WRITES
    }

    fn leftovers(&self) -> Leftovers {
        let mut leftovers = Leftovers::default();
        for (place, id, log) in self.context.checkpoint.ledger().sessions_at(&self.store.destination()) {
            leftovers.may_be_writing |= Standing::of(log).nudging == Nudging::Owed;
            // Nobody saw when that write landed, so its extraction was not paced.
            if log.in_flight > 0 && needs_its_cursor(log.rows, log.in_flight) {
                leftovers.entries.push(Entry::Session {
                    place,
                    id: id.to_owned(),
                    change: history::stalled(),
                });
            }
        }
        leftovers
    }

    fn allows_shared_session_ids(&self) -> bool {
        false
    }

    /// Not if its cursor may be past the new rows: from rows since deleted, of the future, or of another scope.
    fn can_write_to(&self, &SessionState { place, id, newest, log, .. }: &SessionState<'_>) -> bool {
        let ledger = self.context.checkpoint.ledger();
        !log.retired
            && newest.max(log.newest) <= Some(self.context.clock.now() + CLOCK_SKEW_MS)
            && (newest.is_some() || !ledger.is_used_elsewhere(place, id))
    }

    fn plan_session(&self, session: &SessionState<'_>, missing: &[&Message]) -> SessionPlan {
        let (standing, is_read) = (Standing::of(session.log), !never_extracts_session(session.id));
        let cut = if is_read && !missing.is_empty() {
            Cut::new(missing, standing.backlog_with(session.rows, self.context.clock.now()))
        } else {
            let batches = Sizes::of(missing).fullest_batches().into_iter().map(|batch| (batch, 0)).collect();
            // A write that landed when nobody expected it was not paced.
            // Nor does anything start an extraction for the part of a batch that was never finished here.
            let was_cut_short = matches!(session.log.history.last(), Some(SessionEvent::PartlyStored { .. }));
            Cut {
                batches,
                stalls: is_read && (session.has_late_write || was_cut_short),
                ends_on_timer: false,
            }
        };
        let cursor = session.newest.max(session.log.newest).max(cut.stalls.then_some(nudge::LAST_TIME));
        let with_effect = |(batch, extractions): (Range<usize>, usize)| {
            let effect = Effect {
                extractions,
                needs_idle: batch.start > 0 || cursor.is_some(),
                sets_timer: cut.ends_on_timer && batch.end == missing.len(),
                needs_cursor: extractions > 0 && needs_its_cursor(session.rows + batch.start, batch.len()),
            };
            (batch, Box::new(effect) as BatchNote)
        };
        let is_owed = standing.nudging == Nudging::Owed;
        let needs_nudge = (cut.stalls || is_owed) && !self.nudges.sessions.contains(&**session.id);
        SessionPlan {
            first: needs_nudge.then(|| nudge::batch(session.scope, session.id)),
            batches: cut.batches.into_iter().map(with_effect).collect(),
            after: cursor,
            note: (cut.stalls && !is_owed).then(history::stalled),
        }
    }

    fn adopt_plan(&mut self, queues: &mut [BatchQueue], is_repair: bool) -> Vec<Entry> {
        let entries = self.pacer.wave_size().map(|size| timers::nudge_if_crowded(queues, size));
        if !is_repair {
            self.forecast(queues);
        }
        for nudge in queues.iter().flatten().filter(|planned| planned.delivery.is_none()) {
            self.nudges.announce(&nudge.batch.session_id, &self.context);
        }
        entries.unwrap_or_default()
    }

    fn wave_size(&self) -> Option<usize> {
        self.pacer.wave_size()
    }

    fn placement(&self, batch: &PlannedBatch) -> Placement {
        match Effect::of(batch) {
            _ if !self.pacer.enabled => Placement::Any,
            // Its second extraction would start while those of other batches are ending.
            Effect { extractions: 2.., .. } => Placement::Alone,
            Effect { sets_timer: true, .. } => Placement::Last,
            _ => Placement::Any,
        }
    }

    async fn before_wave(&mut self, wave: &[&PlannedBatch]) -> Result<bool> {
        let needs_idle = self.pacer.enabled && wave.iter().any(|batch| Effect::of(batch).needs_idle);
        self.pacer.before_wave(wave.len(), needs_idle).await.map(|()| needs_idle)
    }

    /// A wave that was slow to be stored was not paced, so its sessions that need their cursors are stalled.
    async fn after_wave(
        &mut self,
        wave: &[&PlannedBatch],
        outcomes: &[Outcome],
        sent_at: Millis,
    ) -> Result<Vec<Entry>> {
        let at_risk = wave.iter().filter(|batch| Effect::of(batch).needs_cursor);
        let stalled: Vec<_> = at_risk.filter_map(|batch| batch.entry(history::stalled())).collect();
        let timed_out =
            |outcome: &_| matches!(outcome, Outcome::Unclear(error) if error.code == ErrorCode::Timeout);
        if stalled.is_empty() || outcomes.iter().any(timed_out) {
            return Ok(stalled);
        }
        let started = wave.iter().filter(|batch| Effect::of(batch).extractions > 0).count();
        Ok(if self.pacer.may_have_overlapped(sent_at, started).await? { stalled } else { Vec::new() })
    }

    fn on_stored(&mut self, planned: &PlannedBatch, ids: &[String]) {
        if planned.delivery.is_some() {
            self.has_written = true;
            self.pacer.started(Effect::of(planned).extractions);
        } else {
            self.nudges.on_stored(&planned.batch.scope, ids);
            // A nudge meets a backlog of any length, whose extractions start each other.
            self.pacer.started(2);
        }
    }

    fn on_own_batch_refused(&self, batch: &Batch, error: Error) {
        self.context.monitor.warn(nudge::refusal(&batch.session_id, error.into_message()));
    }

    async fn closing_batches(&mut self) -> Result<Vec<BatchQueue>> {
        let Self { started_at, has_written, .. } = *self;
        let (checkpoint, now) = (&self.context.checkpoint, self.context.clock.now());
        let task = timers::EndedTask { started_at, now, has_written, was_paced: self.pacer.enabled };
        let (stalled, staying) = timers::review(&checkpoint.ledger(), &self.store.destination(), &task);
        self.extraction.sessions_on_timer = staying;
        checkpoint.record(stalled).await?;
        self.nudges.closing_batches(&*self.store, &self.context).await
    }

    async fn close(&mut self) -> Result<()> {
        if self.pacer.enabled && self.nudges.has_closing_batches() {
            // The nudges' rows must stay until then: they make the session long enough that an extraction which lost
            // its cursor starts another.
            self.pacer.drain(Layers::First).await?;
        }
        self.nudges.close(&*self.store, &self.context).await?;
        if let sessions @ 1.. = self.extraction.sessions_on_timer {
            self.context.monitor.warn(notices::on_timer(sessions));
        }
        Ok(())
    }

    fn has_final_wait(&self) -> bool {
        self.has_written || !self.nudges.sessions.is_empty()
    }

    async fn final_wait(&mut self) -> Result<()> {
        self.pacer.drain(Layers::All).await
    }

    fn extraction(&self) -> Extraction {
        Extraction { sessions_nudged: self.nudges.sessions.len() as u64, ..self.extraction.clone() }
    }

    fn model_calls(&self, messages: usize) -> u64 {
        rules::model_calls(messages)
    }

    async fn before_undo(&self) -> Result<()> {
        let longest = self.context.options.patience.max_wait_ms.min(LONGEST_WAIT_BEFORE_UNDO_MS);
        self.pacer.until_idle(Layers::First, longest).await.map(drop)
    }

    async fn after_undo(&self) -> Result<()> {
        nudge::withdraw(&*self.store, &self.context).await
    }

    fn left_by_undo(&self, shared_memories: usize) -> Vec<Text> {
        notices::left_by_undo(shared_memories)
    }
}
