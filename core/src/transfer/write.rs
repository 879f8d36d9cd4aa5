//! Sends batches in waves, with each in the checkpoint before it leaves.

use std::collections::VecDeque;

use futures::future::join_all;

use super::settle::{QUIET_AFTER_ERROR_MS, QUIET_AFTER_TIMEOUT_MS};
use super::{BatchReport, Run};
use crate::store::{Batch, Outcome};
use crate::task::{Change, Entry, Event, PlaceId, Stage};
use crate::{Error, ErrorCode, Result, error, net, text};

/// As many runs as the Gateway makes at once.
const LARGEST_WAVE: usize = 60;
const UNPACED_WAVE: usize = 20;

/// The batches of one conversation, which go one after another.
pub(super) struct Lane {
    pub steps: VecDeque<Step>,
    /// Of its next batch.
    pub failures: u32,
}

pub(super) struct Step {
    pub place: PlaceId,
    pub batch: Batch,
    pub sending: Change,
    /// Rows of ours that it writes again.
    pub replaces: Vec<String>,
    /// The most runs that it may start, one after another.
    pub runs: usize,
    /// It is not the session's first, so its run must find the cursor.
    pub needs_cursor: bool,
    pub report: BatchReport,
}

impl Step {
    fn entry(&self, change: Change) -> Entry {
        Entry::Session { place: self.place, id: self.batch.session_id.clone(), change }
    }
}

impl Run<'_> {
    /// Gives up a lane whose batch was only partly stored: the next round plans it again.
    pub(super) async fn write(&mut self, mut lanes: VecDeque<Lane>) -> Result<()> {
        while !lanes.is_empty() {
            self.transfer.monitor.proceed().await?;
            let mut wave = self.next_wave(&mut lanes);
            let at_once = self.pacer.enabled && wave.iter().any(|lane| lane.steps[0].needs_cursor);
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
    fn next_wave(&self, lanes: &mut VecDeque<Lane>) -> Vec<Lane> {
        let size = match self.pacer.enabled {
            true => self.transfer.options.wait_every.min(LARGEST_WAVE),
            false => self.transfer.store.traits().batches_at_once.max(UNPACED_WAVE),
        };
        let chained = lanes.iter().take(size).position(|lane| self.pacer.enabled && lane.steps[0].runs > 1);
        match chained {
            Some(index) => lanes.remove(index).into_iter().collect(),
            None => lanes.drain(..size.min(lanes.len())).collect(),
        }
    }

    async fn send_wave(&mut self, wave: &mut [Lane], at_once: bool) -> Result<()> {
        let transfer = self.transfer;
        let steps = || wave.iter().map(|lane| &lane.steps[0]);
        let newest =
            steps().flat_map(|step| step.batch.rows.last()).map(|row| row.recorded_at).max().unwrap_or(0);
        if let Ok(ahead @ 1..) = u64::try_from(newest - transfer.clock.now()) {
            transfer.pause(ahead).await?;
        }
        transfer.checkpoint.record(steps().map(|step| step.entry(step.sending.clone())).collect()).await?;
        for step in steps().filter(|step| !step.replaces.is_empty()) {
            transfer.store.delete(&step.batch.scope, &step.replaces).await?;
        }

        let batches: Vec<_> = steps().map(|step| step.batch.clone()).collect();
        let mut outcomes = Vec::new();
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

        let results =
            join_all(steps().zip(outcomes).map(|(step, outcome)| self.conclude(step, outcome))).await;
        let changes =
            steps().zip(&results).filter_map(|(step, (change, _))| Some(step.entry(change.clone()?)));
        transfer.checkpoint.record(changes.collect()).await?;

        let mut failure = None;
        for (lane, (change, error)) in wave.iter_mut().zip(results) {
            failure = failure.or(self.advance(lane, change, error).err());
        }
        failure.map_or(Ok(()), Err)?;
        if let Some(attempt) = wave.iter().filter_map(|lane| lane.failures.checked_sub(1)).max() {
            net::back_off(&*transfer.clock, attempt).await;
        }
        Ok(())
    }

    /// What became of the batch, if that can be found out, and what went wrong.
    async fn conclude(&self, step: &Step, outcome: Outcome) -> (Option<Change>, Option<Error>) {
        let (rows, session) = (&step.batch.rows, step.batch.session_id.escape_debug());
        let error = match outcome {
            Outcome::Accepted(ids) if ids.len() == rows.len() => return (Some(Change::Accepted(ids)), None),
            Outcome::Refused(error) => return (Some(Change::Refused), Some(error)),
            Outcome::Unclear(error) => error,
            Outcome::Accepted(ids) => {
                let (accepted, sent) = (ids.len(), rows.len());
                error!(
                    Mismatch,
                    "The store accepted {accepted} of {sent} messages for session {session}; look at its log, then run this again.",
                    "会话 {session} 的 {sent} 条消息中，存储只接收了 {accepted} 条；请查看它的日志后再次运行。"
                )
            }
        };
        let times = || rows.iter().map(|row| row.timestamp);
        let quiet =
            if error.code == ErrorCode::Timeout { QUIET_AFTER_TIMEOUT_MS } else { QUIET_AFTER_ERROR_MS };
        match self
            .transfer
            .settle(step.place, &step.batch.session_id, times().min().zip(times().max()), quiet)
            .await
        {
            Ok(change) => (Some(change), Some(error)),
            Err(error) => (None, Some(error)),
        }
    }

    fn advance(&mut self, lane: &mut Lane, change: Option<Change>, error: Option<Error>) -> Result<()> {
        let step = &lane.steps[0];
        let stored = match (change, error) {
            (Some(Change::Accepted(ids)), _) => ids.len(),
            (Some(Change::Settled(stored @ 1..)), _) => stored,
            (Some(Change::Settled(_)), Some(error))
                if lane.failures < self.transfer.options.patience.retries =>
            {
                lane.failures += 1;
                let (en, zh) = (error.message.en, error.message.zh);
                self.transfer.monitor.warn(text!(
                    "Sending a batch again, as none of it was stored: {en}",
                    "该批次未写入，将重新发送：{zh}"
                ));
                return Ok(());
            }
            (_, error) => return error.map_or(Ok(()), Err),
        };
        self.pacer.started(step.runs);
        self.report.writes += 1;
        self.report.imported_messages += stored.saturating_sub(step.replaces.len()) as u64;
        self.transfer.monitor.report(Event::Batch(BatchReport { messages: stored, ..step.report.clone() }));
        let done = if stored == step.batch.rows.len() { 1 } else { lane.steps.len() };
        lane.steps.drain(..done);
        lane.failures = 0;
        Ok(())
    }
}
