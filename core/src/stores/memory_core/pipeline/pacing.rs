//! Waits for the pipeline.
//!
//! Besides sparing the model, this is what gets long sessions extracted. An extraction loses its cursor if it starts
//! just as another ends. So batches go in waves, with the pipeline idle before each: every extraction of a wave then
//! has read its cursor before any of them ends.

use futures::FutureExt;

use crate::monitor::{Event, Pipeline};
use crate::stores::context::Context;
use crate::stores::memory_core::client::{Client, unless_absent};
use crate::time::Millis;
use crate::{Result, text};

/// As many extractions as the Gateway makes at once.
const LARGEST_WAVE: usize = 60;
const FIRST_POLL_MS: u64 = 10;
/// Between two extractions of one session the pipeline looks idle, while the second waits 200 ms for a lock.
const HIDDEN_GAP_MS: u64 = 250;
/// No model answers sooner, so if a wave is stored within this time, every extraction starts before any ends.
const SHORTEST_EXTRACTION_MS: Millis = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layers {
    First,
    All,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wait {
    Idle,
    GaveUp,
    NoStatus,
}

pub(super) struct Pacer {
    client: Client,
    context: Context,
    /// False if the user said not to wait, or the Gateway has no status route.
    pub enabled: bool,
    writes_since_idle: usize,
    /// The most extractions that one of those writes may have started, one after another.
    longest_chain: usize,
    has_needed_idle: bool,
}

impl Pacer {
    pub fn new(client: Client, context: Context) -> Self {
        let enabled = context.options.wait_every > 0;
        Self { client, context, enabled, writes_since_idle: 0, longest_chain: 0, has_needed_idle: false }
    }

    pub fn wave_size(&self) -> Option<usize> {
        self.enabled.then(|| self.context.options.wait_every.min(LARGEST_WAVE))
    }

    pub async fn before_wave(&mut self, writes: usize, needs_idle: bool) -> Result<()> {
        let is_crowded = self.writes_since_idle + writes > self.context.options.wait_every;
        let is_due = needs_idle || self.longest_chain > 1 || is_crowded;
        // A process that was killed may have left extractions that are still starting each other.
        if needs_idle && !std::mem::replace(&mut self.has_needed_idle, true) {
            self.started(2);
        }
        if self.enabled && is_due {
            self.drain(Layers::First).await?;
        }
        self.writes_since_idle += writes;
        Ok(())
    }

    pub fn started(&mut self, extractions: usize) {
        self.longest_chain = self.longest_chain.max(extractions);
    }

    /// Whether the last write of a wave may have arrived just as the extraction of an earlier one ended. That cannot
    /// be if the wave was quick, or if all the extractions that it `started` are still under way.
    pub async fn may_have_overlapped(&self, sent_at: Millis, started: usize) -> Result<bool> {
        if !self.enabled || self.context.clock.now() - sent_at < SHORTEST_EXTRACTION_MS {
            return Ok(false);
        }
        let status = self.context.monitor.unless_cancelled(self.status().map(Ok)).await?;
        Ok(!matches!(status, Ok(Some(now)) if (now.l1.queued + now.l1.running) as usize >= started))
    }

    /// Waits until all that was written has been extracted.
    pub async fn drain(&mut self, layers: Layers) -> Result<()> {
        let (clock, longest) = (&self.context.clock, self.context.options.patience.max_wait_ms);
        let deadline = clock.now().saturating_add_unsigned(longest);
        let mut wait = self.until_idle(layers, longest).await?;
        // An extraction can be too short to be seen, so each gap between two is sat out.
        let mut gaps = self.longest_chain.saturating_sub(1);
        while wait == Wait::Idle && gaps > 0 && clock.now() < deadline {
            gaps -= 1;
            if !self.stays_idle().await? {
                (wait, gaps) = (self.until_idle(layers, longest).await?, gaps.max(1));
            }
        }
        self.enabled &= wait != Wait::NoStatus;
        (self.writes_since_idle, self.longest_chain) = (0, 0);
        Ok(())
    }

    pub async fn until_idle(&self, layers: Layers, longest: u64) -> Result<Wait> {
        let Context { clock, monitor, options, .. } = &self.context;
        let started = clock.now();
        loop {
            let Some(pipeline) = monitor.unless_cancelled(self.status()).await? else {
                return Ok(Wait::NoStatus);
            };
            monitor.report(Event::Pipeline(pipeline));
            if pipeline.l1.idle && (layers == Layers::First || pipeline.l2.idle && pipeline.l3.idle) {
                return Ok(Wait::Idle);
            }
            let waited = clock.now().abs_diff(started);
            if waited >= longest {
                monitor.warn(text!(
                    "Memory Core's pipeline is still busy after {longest} ms; going on while it works in the background.",
                    "等待 {longest} 毫秒后 Memory Core 的流水线仍在忙；导入将继续，它会在后台处理。"
                ));
                return Ok(Wait::GaveUp);
            }
            // Never late by more than an eighth of the wait so far.
            let gap = (waited / 8).max(FIRST_POLL_MS).min(options.poll_ms.max(1));
            self.context.sleep(gap.min(longest - waited)).await?;
        }
    }

    async fn stays_idle(&self) -> Result<bool> {
        let Context { clock, monitor, options, .. } = &self.context;
        let end = clock.now() + HIDDEN_GAP_MS.min(options.poll_ms) as Millis;
        while clock.now() < end {
            self.context.sleep(FIRST_POLL_MS).await?;
            if monitor.unless_cancelled(self.status()).await?.is_some_and(|now| !now.l1.idle) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn status(&self) -> Result<Option<Pipeline>> {
        unless_absent(self.client.call("/v2/pipeline/status", &serde_json::json!({})).await)
    }
}
