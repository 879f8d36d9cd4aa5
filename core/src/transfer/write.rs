//! Sends batches in waves, with each in the checkpoint before it leaves.

use std::collections::VecDeque;

use futures::FutureExt;
use futures::future::join_all;

use super::settle::{QUIET_AFTER_ERROR_MS, QUIET_AFTER_SILENCE_MS};
use super::step::{Delivery, Step};
use super::{BatchReport, Run, nudge};
use crate::store::Outcome;
use crate::task::{Change, Entry, Event, Stage};
use crate::time::Millis;
use crate::{Error, ErrorCode, Result, Text, error, net, text};

/// As many runs as the Gateway makes at once.
const LARGEST_WAVE: usize = 60;
const UNPACED_WAVE: usize = 20;
/// No model answers sooner, so in a wave that is stored within this time every run starts before any ends.
const SHORTEST_RUN_MS: Millis = 1000;

/// The batches of one conversation, which go one after another.
pub(super) struct Lane {
    pub steps: VecDeque<Step>,
    /// Of its next batch.
    failures: u32,
    waited_ms: u64,
}

impl Lane {
    pub fn new(steps: VecDeque<Step>) -> Self {
        Self { steps, failures: 0, waited_ms: 0 }
    }
}

impl Run<'_> {
    /// Gives up a lane whose batch was only partly stored: the next round plans it again.
    pub(super) async fn write(&mut self, mut lanes: VecDeque<Lane>) -> Result<()> {
        // Timers that are set together start runs that all have their cursors before any ends.
        let mut last_of_all = VecDeque::new();
        while !lanes.is_empty() || !last_of_all.is_empty() {
            self.transfer.monitor.proceed().await?;
            let mut wave = self.next_wave(&mut lanes, &mut last_of_all);
            let at_once = self.pacer.enabled && wave.iter().any(|lane| lane.steps[0].continues);
            self.pacer.before_wave(self.transfer, wave.len(), at_once).await?;
            self.send_wave(&mut wave, at_once).await?;
            wave.into_iter()
                .rev()
                .filter(|lane| !lane.steps.is_empty())
                .for_each(|lane| lanes.push_front(lane));
            self.report_progress(Stage::Writing);
        }
        Ok(())
    }

    /// A batch whose runs start each other goes alone, since they cannot be held back for the others'.
    fn next_wave(&self, lanes: &mut VecDeque<Lane>, last_of_all: &mut VecDeque<Lane>) -> Vec<Lane> {
        let mut wave = Vec::new();
        while let Some(lane) = lanes.pop_front_if(|_| wave.len() < self.wave_size()) {
            if self.pacer.enabled && lane.steps[0].runs > 1 {
                wave.into_iter().rev().for_each(|lane| lanes.push_front(lane));
                return vec![lane];
            }
            match self.pacer.enabled && lane.steps[0].sets_timer {
                true => last_of_all.push_back(lane),
                false => wave.push(lane),
            }
        }
        if wave.is_empty() {
            last_of_all.drain(..self.wave_size().min(last_of_all.len())).collect()
        } else {
            wave
        }
    }

    pub(super) fn wave_size(&self) -> usize {
        match self.pacer.enabled {
            true => self.transfer.options.wait_every.min(LARGEST_WAVE),
            false => self.transfer.store.traits().batches_at_once.max(UNPACED_WAVE),
        }
    }

    async fn send_wave(&mut self, wave: &mut [Lane], at_once: bool) -> Result<()> {
        let transfer = self.transfer;
        let steps = || wave.iter().map(|lane| &lane.steps[0]);
        let newest = steps().flat_map(|step| step.batch.rows.last()).map(|row| row.recorded_at).max();
        transfer.pause_until(newest.unwrap_or(0)).await?;
        let now = transfer.clock.now();
        transfer.checkpoint.record(steps().filter_map(|step| step.sending(now)).collect()).await?;

        transfer.checkpoint.tell_witness(true);
        let batches: Vec<_> = steps().map(|step| step.batch.clone()).collect();
        let (mut outcomes, sent_at) = (Vec::new(), transfer.clock.now());
        for batches in
            batches.chunks(if at_once { batches.len() } else { transfer.store.traits().batches_at_once })
        {
            let refusal = outcomes.iter().find(|outcome| matches!(outcome, Outcome::Refused(_))).cloned();
            outcomes.extend(match refusal {
                Some(refusal) => vec![refusal; batches.len()],
                None => {
                    transfer.monitor.unless_cancelled(async { Ok(transfer.store.add(batches).await) }).await?
                }
            });
        }

        let mut entries = self.stall_if_overtaken(wave, &outcomes, sent_at).await?;
        let fates = join_all(steps().zip(outcomes).map(|(step, outcome)| self.fate(step, outcome))).await;
        entries.extend(steps().zip(&fates).filter_map(|(step, fate)| step.entry(fate.change.clone()?)));
        transfer.checkpoint.record(entries).await?;
        transfer.checkpoint.tell_witness(fates.iter().any(|fate| fate.change.is_none()));
        self.advance(wave, fates).await
    }

    /// A wave that was slow to be stored is not paced: one of its runs may have started just as another ended.
    async fn stall_if_overtaken(
        &self,
        wave: &[Lane],
        outcomes: &[Outcome],
        sent_at: Millis,
    ) -> Result<Vec<Entry>> {
        let (transfer, steps) = (self.transfer, wave.iter().map(|lane| &lane.steps[0]));
        let exposed = steps.clone().filter(|step| step.needs_cursor());
        let stalled: Vec<_> = exposed.filter_map(|step| step.entry(Change::Stalled)).collect();
        let timed_out = |outcome: &Outcome| matches!(outcome, Outcome::Unclear(error) if error.code == ErrorCode::Timeout);
        if stalled.is_empty() || outcomes.iter().any(timed_out) {
            return Ok(stalled);
        }
        if !self.pacer.enabled || transfer.clock.now() - sent_at < SHORTEST_RUN_MS {
            return Ok(Vec::new());
        }
        let started = steps.filter(|step| step.runs > 0).count();
        let pipeline =
            transfer.monitor.unless_cancelled(async { Ok(transfer.store.pipeline().await) }).await?;
        let none_has_ended =
            matches!(pipeline, Ok(Some(now)) if (now.l1.queued + now.l1.running) as usize >= started);
        Ok(if none_has_ended { Vec::new() } else { stalled })
    }

    async fn fate(&self, step: &Step, outcome: Outcome) -> Fate {
        let (rows, session) = (&step.batch.rows, &step.batch.session_id);
        let refused = |error, retry| Fate { change: Some(Change::Refused), error: Some(error), retry };
        let error = match outcome {
            Outcome::Accepted(ids) if ids.len() == rows.len() => {
                return Fate { change: Some(Change::Accepted(ids)), error: None, retry: Retry::Never };
            }
            Outcome::Refused(error) => return refused(error, Retry::Never),
            Outcome::Limited { error, reset_ms } => return refused(error, Retry::AfterLimit(reset_ms)),
            Outcome::Unclear(error) => error,
            Outcome::Accepted(ids) => {
                let (accepted, sent, session) = (ids.len(), rows.len(), session.escape_debug());
                error!(
                    Mismatch,
                    "The store accepted {accepted} of {sent} messages for session {session}; look at its log, then run this again.",
                    "会话 {session} 的 {sent} 条消息中，存储只接收了 {accepted} 条；请查看它的日志后再次运行。"
                )
            }
        };
        let quiet =
            if error.code == ErrorCode::Timeout { QUIET_AFTER_SILENCE_MS } else { QUIET_AFTER_ERROR_MS };
        let times = || rows.iter().map(|row| row.timestamp);
        let settled = match step.delivery {
            Some(Delivery { place, .. }) => {
                self.transfer.settle(place, session, times().min().zip(times().max()), quiet).await
            }
            // A nudge is simply sent again. The wait keeps it from landing after the others are deleted.
            None => self.transfer.pause(quiet).await.map(|()| Change::Settled(0)),
        };
        match settled {
            Ok(change) => Fate { change: Some(change), error: Some(error), retry: Retry::AfterFailure },
            Err(error) => Fate { change: None, error: Some(error), retry: Retry::Never },
        }
    }

    /// A batch is sent again in a later wave, not at once, so that its run is paced like any other.
    async fn advance(&mut self, wave: &mut [Lane], fates: Vec<Fate>) -> Result<()> {
        let (transfer, patience) = (self.transfer, self.transfer.options.patience);
        let any_stored = fates.iter().any(|fate| fate.stored() > 0);
        let (mut fatal, mut passing, mut longest_reset) = (None, None, None);
        for (lane, fate) in wave.iter_mut().zip(fates) {
            match fate.retry {
                _ if fate.stored() > 0 => {
                    self.count_in(lane, fate);
                    continue;
                }
                Retry::Never if lane.steps[0].delivery.is_none() && fate.change.is_some() => {
                    let session =
                        lane.steps.pop_front().map(|step| step.batch.session_id).unwrap_or_default();
                    transfer.monitor.warn(nudge::refusal(
                        &session,
                        fate.error.map(Error::into_message).unwrap_or_default(),
                    ));
                    continue;
                }
                Retry::AfterLimit(Some(millis)) if lane.waited_ms + millis <= patience.max_wait_ms => {
                    lane.waited_ms += millis;
                    longest_reset = longest_reset.max(Some(millis));
                }
                // It is our own wave that used the limit up.
                Retry::AfterLimit(_) if any_stored && patience.retries > 0 => {}
                Retry::AfterLimit(_) | Retry::AfterFailure if lane.failures < patience.retries => {
                    lane.failures += 1
                }
                _ => fatal = fatal.or(fate.error.clone()),
            }
            passing = passing.or(fate.error);
        }
        fatal.map_or(Ok(()), Err)?;
        let Some(Text { en, zh }) = passing.map(Error::into_message) else { return Ok(()) };
        transfer.monitor.warn(text!(
            "A batch was not stored, and will be sent again: {en}",
            "有批次未写入，将重新发送：{zh}"
        ));
        let attempt = wave.iter().map(|lane| lane.failures.saturating_sub(1)).max().unwrap_or(0);
        match longest_reset {
            Some(millis) => transfer.pause(millis).await,
            None => transfer.monitor.unless_cancelled(net::back_off(&*transfer.clock, attempt).map(Ok)).await,
        }
    }

    fn count_in(&mut self, lane: &mut Lane, fate: Fate) {
        let (step, stored) = (&lane.steps[0], fate.stored());
        // A nudge meets a backlog of any length, whose runs start each other.
        self.pacer.started(if step.delivery.is_some() { step.runs } else { 2 });
        if let Some(Delivery { report, .. }) = &step.delivery {
            self.report.writes += 1;
            self.report.imported_messages += stored as u64;
            self.transfer.monitor.report(Event::Batch(BatchReport { messages: stored, ..report.clone() }));
        } else if let Some(Change::Accepted(ids)) = fate.change {
            self.nudge_rows.push((step.batch.scope.clone(), ids));
        }
        let done = if stored == step.batch.rows.len() { 1 } else { lane.steps.len() };
        lane.steps.drain(..done);
        (lane.failures, lane.waited_ms) = (0, 0);
    }
}

/// What became of a batch.
struct Fate {
    /// `None` if that could not be found out.
    change: Option<Change>,
    error: Option<Error>,
    /// If none of it was stored.
    retry: Retry,
}

#[derive(Clone, Copy)]
enum Retry {
    Never,
    AfterFailure,
    /// With the time until the limit resets, if the store said.
    AfterLimit(Option<u64>),
}

impl Fate {
    fn stored(&self) -> usize {
        match &self.change {
            Some(Change::Accepted(ids)) => ids.len(),
            Some(Change::Settled(rows)) => *rows,
            _ => 0,
        }
    }
}
