//! The pipeline's rules, as answers to what the engine asks of a [`WritePolicy`].

mod ends;

use std::cell::Cell;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use async_trait::async_trait;
use itertools::Itertools;

use super::batching::{Cut, Effect};
use super::budget::Fit;
use super::driver::Driver;
use super::evidence::Session;
use super::history::{self, Nudging, Standing};
use super::nudge::{self, Nudger};
use super::outlook::Outlook;
use super::pacing::{Layers, Pacer};
use super::rules::{may_give_memory, needs_its_cursor, never_extracts_session, never_extracts_text};
use super::temporary::LATE_WRITES;
use super::{cost, earlier, notices, timers};
use crate::checkpoint::{Doubt, Entry, SessionEvent, row_tag};
use crate::conversation::Message;
use crate::stores::context::Context;
use crate::stores::extraction::{Cost, Extraction, SessionLoad, Unextracted, UnextractedCause};
use crate::stores::limits::Sizes;
use crate::stores::memory_core::client::Client;
use crate::stores::model::Outcome;
use crate::stores::policy::{
    BatchNote, BatchQueue, LateWrites, Leftovers, Placement, PlannedBatch, SessionPlan, SessionState,
    WritePolicy,
};
use crate::stores::store::Store;
use crate::time::Millis;
use crate::{ErrorCode, Result, Text};

/// A row that is dated further ahead than this puts the cursor where no true time can pass it.
const CLOCK_SKEW_MS: Millis = 5000;
/// A Gateway that is in use may never be idle.
const LONGEST_WAIT_BEFORE_UNDO_MS: u64 = 10_000;

pub(in crate::stores::memory_core) struct PipelinePolicy {
    driver: Driver,
    context: Context,
    nudger: Nudger,
    outlook: Outlook,
    redone: HashSet<Session>,
    extraction: Extraction,
    started_at: Millis,
    /// When the last wave was sent.
    sent_at: Option<Millis>,
    has_started: bool,
    has_told_of_missed: bool,
    /// Another process ended with work unfinished.
    follows_interruption: Cell<bool>,
    /// And the checkpoint does not know all that it wrote.
    lost_checkpoint: Cell<bool>,
}

impl PipelinePolicy {
    pub fn new(store: Rc<dyn Store>, client: Client, context: Context) -> Self {
        Self {
            driver: Driver::new(store, client, context.clone()),
            nudger: Nudger::new(),
            outlook: Outlook::default(),
            redone: HashSet::new(),
            extraction: Extraction::default(),
            started_at: context.clock.now(),
            sent_at: None,
            has_started: false,
            has_told_of_missed: false,
            follows_interruption: Cell::new(false),
            lost_checkpoint: Cell::new(false),
            context,
        }
    }

    /// Warns before the messages are written, so that a process which is killed has still said so.
    fn forecast(&mut self, queues: &[BatchQueue]) {
        let (batches, monitor) = (queues.iter().flatten(), &self.context.monitor);
        if self.context.options.dry_run && !std::mem::replace(&mut self.has_told_of_missed, true) {
            let ledger = self.context.checkpoint.ledger();
            let in_doubt = earlier::in_doubt(&ledger, &self.driver.store.destination())
                .map(|(_, log)| log.made.doubt)
                .collect_vec();
            if let missed @ 1.. = in_doubt.into_iter().filter(|doubt| *doubt == Doubt::Missed).count() {
                monitor.warn(notices::would_extract_again(missed));
            }
        }
        let is_unpaced = !self.driver.pacer.enabled && self.sent_at.is_none();
        if is_unpaced && batches.clone().any(|batch| Effect::of(batch).needs_idle) {
            monitor.warn(notices::unpaced());
        }
        for (session_id, batches) in
            &batches.map(|planned| &planned.batch).chunk_by(|batch| &batch.session_id)
        {
            let rows: Vec<_> = batches.flat_map(|batch| &batch.rows).collect();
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
        let was_left = self.context.checkpoint.unfinished_work().was_left_by_another_process();
        self.follows_interruption.set(was_left == Some(true));
        for (place, id, log) in self.context.checkpoint.ledger().sessions_at(&self.driver.store.destination())
        {
            leftovers.may_be_writing |=
                Standing::of(log).nudging == Nudging::Owed || !log.made.copies.is_empty();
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

    async fn start(&mut self) -> Result<()> {
        self.finish_earlier_runs().await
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
        // The checkpoint that knew whether it is owed a nudge is gone.
        let may_be_owed =
            self.follows_interruption.get() && session.rows > session.log.rows + session.log.unanswered.len();
        self.lost_checkpoint.set(self.lost_checkpoint.get() || may_be_owed);
        let cut = if is_read && !missing.is_empty() {
            Cut::new(missing, standing.backlog_with(session.rows, self.context.clock.now()))
        } else {
            let batches = Sizes::of(missing).fullest_batches().into_iter().map(|batch| (batch, 0)).collect();
            // A write that landed when nobody expected it was not paced.
            // Nor does anything start an extraction for the part of a batch that was never finished here.
            let was_cut_short = matches!(session.log.history.last(), Some(SessionEvent::PartlyStored { .. }));
            let stalls = is_read && (session.has_late_write || was_cut_short || may_be_owed);
            Cut { batches, stalls, ends_on_timer: false }
        };
        let cursor = session.newest.max(session.log.newest).max(cut.stalls.then_some(nudge::LAST_TIME));
        let with_effect = |(batch, extractions): (Range<usize>, usize)| {
            let effect = Effect {
                extractions,
                needs_idle: batch.start > 0 || cursor.is_some(),
                sets_timer: cut.ends_on_timer && batch.end == missing.len(),
                is_stalled: cut.stalls,
                needs_cursor: extractions > 0 && needs_its_cursor(session.rows + batch.start, batch.len()),
            };
            (batch, Box::new(effect) as BatchNote)
        };
        let is_owed = standing.nudging == Nudging::Owed;
        SessionPlan {
            first: None,
            batches: cut.batches.into_iter().map(with_effect).collect(),
            after: cursor,
            note: (cut.stalls && !is_owed).then(history::stalled),
        }
    }

    fn affords(&mut self, queue: &BatchQueue) -> bool {
        let batches: Vec<_> = queue.iter().map(|planned| &planned.batch).collect();
        let fit = self.driver.budget.spend(&batches);
        if let Fit::Never(calls) = fit {
            self.context.monitor.warn(notices::over_the_limit(&batches[0].session_id, calls));
        }
        fit == Fit::Fits
    }

    fn adopt_plan(&mut self, queues: &mut [BatchQueue], is_repair: bool) -> Vec<Entry> {
        let entries = self.driver.pacer.wave_size().map(|size| timers::stall_if_crowded(queues, size));
        let entries = entries.unwrap_or_default();
        if !is_repair {
            self.forecast(queues);
        }
        self.outlook.plan(queues, self.context.clock.now());
        let stalled = queues.iter().flatten().filter(|planned| Effect::of(planned).is_stalled);
        let crowded = entries
            .iter()
            .filter_map(|entry| if let Entry::Session { id, .. } = entry { Some(id) } else { None });
        for session_id in stalled.map(|planned| &planned.batch.session_id).chain(crowded) {
            self.nudger.announce(session_id, &self.context);
        }
        entries
    }

    fn is_for_extraction(&self) -> bool {
        true
    }

    async fn openings(&mut self, must_wait: bool) -> Result<usize> {
        self.driver.openings(must_wait.into()).await
    }

    fn on_opened(&mut self, first: &PlannedBatch) {
        self.outlook.opened();
        self.driver.room.take(&first.batch.scope, self.context.clock.now());
    }

    fn wave_size(&self) -> Option<usize> {
        self.driver.pacer.wave_size()
    }

    fn placement(&self, batch: &PlannedBatch) -> Placement {
        match Effect::of(batch) {
            _ if !self.driver.pacer.enabled => Placement::Any,
            // Its second extraction would start while those of other batches are ending.
            Effect { extractions: 2.., .. } => Placement::Alone,
            Effect { sets_timer: true, .. } => Placement::Last,
            _ => Placement::Any,
        }
    }

    async fn before_wave(&mut self, wave: &[&PlannedBatch]) -> Result<bool> {
        let needs_idle = self.driver.pacer.enabled && wave.iter().any(|batch| Effect::of(batch).needs_idle);
        let driver = &mut self.driver;
        driver.evidence.open().await?;
        // Until the model has been seen to work, each wave is checked before the next is spent.
        let is_unproven = driver.watch.is_running() && !driver.watch.has_seen_success && driver.can_test;
        if driver.pacer.is_wait_due(wave.len(), needs_idle) || is_unproven && driver.pacer.enabled {
            driver.wait_for_extractions(false).await?;
            if driver.watch.is_running() && (is_unproven || driver.is_look_due()) {
                driver.check(false).await?;
            }
        }
        driver.pacer.sending(wave.len());
        self.outlook.report(&self.driver);
        Ok(needs_idle)
    }

    /// A wave that was slow to be stored was not paced, so its sessions that need their cursors are stalled.
    async fn after_wave(
        &mut self,
        wave: &[&PlannedBatch],
        outcomes: &[Outcome],
        sent_at: Millis,
    ) -> Result<Vec<Entry>> {
        self.sent_at = Some(sent_at);
        let at_risk = wave.iter().filter(|batch| Effect::of(batch).needs_cursor);
        let stalled: Vec<_> = at_risk.filter_map(|batch| batch.entry(history::stalled())).collect();
        let timed_out =
            |outcome: &_| matches!(outcome, Outcome::Unclear(error) if error.code == ErrorCode::Timeout);
        if stalled.is_empty() || outcomes.iter().any(timed_out) {
            return Ok(stalled);
        }
        let started = wave.iter().filter(|batch| Effect::of(batch).extractions > 0).count();
        Ok(if self.driver.pacer.may_have_overlapped(sent_at, started).await? { stalled } else { Vec::new() })
    }

    fn on_stored(&mut self, planned: &PlannedBatch, ids: &[String]) {
        let (effect, batch) = (Effect::of(planned), &planned.batch);
        self.outlook.stored();
        self.driver.pacer.started(effect.extractions);
        let Some(delivery) = planned.delivery.as_ref().filter(|_| !never_extracts_session(&batch.session_id))
        else {
            return;
        };
        let rows = ids.iter().zip(&batch.rows).filter(|(_, row)| may_give_memory(row.role, &row.content));
        let starts_extraction = effect.extractions > 0 && !effect.sets_timer && !effect.is_stalled;
        let session = (delivery.place, batch.session_id.clone());
        self.driver.watch.stored(session, rows.map(|(id, _)| row_tag(id)).collect(), starts_extraction);
        if starts_extraction && self.driver.pacer.enabled {
            self.driver.pacer.status.follow(&batch.session_id, self.sent_at.unwrap_or(self.started_at));
        }
    }

    async fn close(&mut self) -> Result<()> {
        self.finish_earlier_runs().await?;
        self.finish_this_run().await
    }

    fn has_final_wait(&self) -> bool {
        self.sent_at.is_some() || !self.nudger.sessions.is_empty()
    }

    async fn final_wait(&mut self) -> Result<()> {
        self.driver.pacer.drain(Layers::All).await.map(drop)
    }

    fn extraction(&self) -> Extraction {
        Extraction {
            cost: self.driver.budget.cost(),
            sessions_nudged: self.nudger.sessions.len() as u64,
            sessions_redone: self.redone.len() as u64,
            ..self.extraction.clone()
        }
    }

    fn can_observe(&self) -> bool {
        self.driver.evidence.is_readable
    }

    fn cost(&self, sessions: &mut dyn Iterator<Item = SessionLoad<'_>>) -> Cost {
        cost::cost(sessions)
    }

    async fn before_undo(&self) -> Result<()> {
        let longest = self.context.options.patience.max_wait_ms.min(LONGEST_WAIT_BEFORE_UNDO_MS);
        Pacer::new(self.driver.client.clone(), self.context.clone())
            .until_idle(Layers::First, longest)
            .await
            .map(drop)
    }

    async fn after_undo(&self) -> Result<()> {
        self.remove_temporary_rows().await
    }

    fn left_by_undo(&self, shared_memories: usize) -> Vec<Text> {
        notices::left_by_undo(shared_memories)
    }
}
