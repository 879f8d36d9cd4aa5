//! Waits for the pipeline.
//!
//! Besides sparing the model, this is what gets long sessions extracted. All cursors share one file, and a run that
//! reads it while another's end is rewriting it starts from the top and leaves the tail. So batches go in waves,
//! with the pipeline idle before each: every run of a wave then reads its cursor before any run ends.

use super::Transfer;
use crate::task::Event;
use crate::time::Millis;
use crate::{Result, text};

const FIRST_POLL_MS: u64 = 10;
/// Between two runs of one session the pipeline looks idle, while the second waits 200 ms for the session's lock.
const HIDDEN_GAP_MS: u64 = 250;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layers {
    First,
    All,
}

pub(super) struct Pacer {
    /// False if the user said not to wait, or there is nothing to ask.
    pub enabled: bool,
    writes_since_idle: usize,
    /// The most runs that one batch since then may have started.
    runs: usize,
    has_needed_idle: bool,
}

impl Pacer {
    pub fn new(transfer: &Transfer) -> Self {
        let enabled = transfer.store.traits().extracts && transfer.options.wait_every > 0;
        Self { enabled, writes_since_idle: 0, runs: 0, has_needed_idle: false }
    }

    pub async fn before_wave(&mut self, transfer: &Transfer, writes: usize, needs_idle: bool) -> Result<()> {
        let is_due =
            needs_idle || self.runs > 1 || self.writes_since_idle + writes > transfer.options.wait_every;
        // An earlier run that was killed may have left runs that are still starting each other.
        if needs_idle && !std::mem::replace(&mut self.has_needed_idle, true) {
            self.started(2);
        }
        if self.enabled && is_due {
            self.drain(transfer, Layers::First).await?;
        }
        self.writes_since_idle += writes;
        Ok(())
    }

    pub fn started(&mut self, runs: usize) {
        self.runs = self.runs.max(runs);
    }

    pub async fn drain(&mut self, transfer: &Transfer, layers: Layers) -> Result<()> {
        let longest = transfer.options.patience.max_wait_ms;
        let deadline = transfer.clock.now().saturating_add_unsigned(longest);
        let mut wait = transfer.until_idle(layers, longest).await?;
        // Runs can be too short to be seen, so each gap that is due is sat out.
        let mut gaps = self.runs.saturating_sub(1);
        while wait == Wait::Idle && gaps > 0 && transfer.clock.now() < deadline {
            gaps -= 1;
            if !transfer.stays_idle().await? {
                (wait, gaps) = (transfer.until_idle(layers, longest).await?, gaps.max(1));
            }
        }
        self.enabled &= wait != Wait::NoPipeline;
        (self.writes_since_idle, self.runs) = (0, 0);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Idle,
    GaveUp,
    NoPipeline,
}

impl Transfer {
    pub(super) async fn until_idle(&self, layers: Layers, longest: u64) -> Result<Wait> {
        let started = self.clock.now();
        loop {
            let Some(pipeline) = self.monitor.unless_cancelled(self.store.pipeline()).await? else {
                return Ok(Wait::NoPipeline);
            };
            self.monitor.report(Event::Pipeline(pipeline));
            if pipeline.l1.idle && (layers == Layers::First || pipeline.l2.idle && pipeline.l3.idle) {
                return Ok(Wait::Idle);
            }
            let waited = self.clock.now().abs_diff(started);
            if waited >= longest {
                self.monitor.warn(text!(
                    "Memory Core's pipeline is still busy after {longest} ms; going on while it works in the background.",
                    "等待 {longest} 毫秒后 Memory Core 的流水线仍在忙；导入将继续，它会在后台处理。"
                ));
                return Ok(Wait::GaveUp);
            }
            // Never late by more than an eighth of the wait so far.
            self.pause(
                (waited / 8).max(FIRST_POLL_MS).min(self.options.poll_ms.max(1)).min(longest - waited),
            )
            .await?;
        }
    }

    async fn stays_idle(&self) -> Result<bool> {
        let end = self.clock.now() + HIDDEN_GAP_MS.min(self.options.poll_ms) as Millis;
        while self.clock.now() < end {
            self.pause(FIRST_POLL_MS).await?;
            if self.monitor.unless_cancelled(self.store.pipeline()).await?.is_some_and(|now| !now.l1.idle) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) async fn pause_until(&self, time: Millis) -> Result<()> {
        match u64::try_from(time - self.clock.now()) {
            Ok(millis @ 1..) => self.pause(millis).await,
            _ => Ok(()),
        }
    }

    pub(super) async fn pause(&self, millis: u64) -> Result<()> {
        let sleep = async {
            self.clock.sleep(millis).await;
            Ok(())
        };
        self.monitor.unless_cancelled(sleep).await
    }
}
