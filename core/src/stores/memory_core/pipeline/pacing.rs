//! Waits for the pipeline.
//!
//! Besides sparing the model, this is what gets long sessions extracted. An extraction loses its cursor if it starts
//! just as another ends. So batches go in waves, with the pipeline idle before each: every extraction of a wave then
//! has read its cursor before any of them ends.

use super::notices;
use super::status::Status;
use crate::stores::context::Context;
use crate::stores::memory_core::client::Client;
use crate::time::Millis;
use crate::{ErrorCode, Result};

/// As many extractions as the Gateway makes at once.
const LARGEST_WAVE: usize = 60;
const FIRST_POLL_MS: u64 = 10;
/// Between two extractions of one session the pipeline looks idle, while the second waits 200 ms for a lock.
pub(super) const HIDDEN_GAP_MS: u64 = 250;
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
    pub status: Status,
    context: Context,
    /// False if the user said not to wait.
    pub enabled: bool,
    writes_since_idle: usize,
    /// The most extractions that one of those writes may have started, one after another.
    longest_chain: usize,
    has_needed_idle: bool,
}

impl Pacer {
    pub fn new(client: Client, context: Context) -> Self {
        let enabled = context.options.wait_every > 0;
        let status = Status::new(client, context.clone());
        Self { status, context, enabled, writes_since_idle: 0, longest_chain: 0, has_needed_idle: false }
    }

    pub fn wave_size(&self) -> Option<usize> {
        self.enabled.then(|| self.context.options.wait_every.min(LARGEST_WAVE))
    }

    /// Whether the pipeline must be idle before a wave of so many writes.
    pub fn is_wait_due(&mut self, writes: usize, needs_idle: bool) -> bool {
        let is_crowded = self.writes_since_idle + writes > self.context.options.wait_every;
        let is_due = needs_idle || self.longest_chain > 1 || is_crowded;
        // A process that was killed may have left extractions that are still starting each other.
        if needs_idle && !std::mem::replace(&mut self.has_needed_idle, true) {
            self.started(2);
        }
        self.enabled && is_due
    }

    pub fn sending(&mut self, writes: usize) {
        self.writes_since_idle += writes;
    }

    pub fn started(&mut self, extractions: usize) {
        self.longest_chain = self.longest_chain.max(extractions);
    }

    /// Whether the last write of a wave may have arrived just as the extraction of an earlier one ended. That cannot
    /// be if the wave was quick, or if all the extractions that it `started` are still under way.
    pub async fn may_have_overlapped(&mut self, sent_at: Millis, started: usize) -> Result<bool> {
        if !self.enabled || self.context.clock.now() - sent_at < SHORTEST_EXTRACTION_MS {
            return Ok(false);
        }
        Ok(match self.status.ask().await {
            Ok(Some(now)) => ((now.l1.queued + now.l1.running) as usize) < started,
            // In service mode the cursors are locked while they are written.
            Ok(None) => false,
            Err(error) if error.code == ErrorCode::Cancelled => return Err(error),
            Err(_) => true,
        })
    }

    /// Waits until all that was written has been extracted.
    pub async fn drain(&mut self, layers: Layers) -> Result<Wait> {
        let (clock, longest) = (self.context.clock.clone(), self.context.options.patience.max_wait_ms);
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
        (self.writes_since_idle, self.longest_chain) = (0, 0);
        Ok(wait)
    }

    pub async fn until_idle(&mut self, layers: Layers, longest: u64) -> Result<Wait> {
        let Context { clock, monitor, options, .. } = &self.context;
        let started = clock.now();
        loop {
            let Some(pipeline) = self.status.ask().await? else {
                return Ok(Wait::NoStatus);
            };
            if pipeline.l1.idle && (layers == Layers::First || pipeline.l2.idle && pipeline.l3.idle) {
                return Ok(Wait::Idle);
            }
            let waited = clock.now().abs_diff(started);
            if waited >= longest {
                monitor.warn(notices::still_busy(longest));
                return Ok(Wait::GaveUp);
            }
            self.context.sleep(poll_gap(waited, options.poll_ms).min(longest - waited)).await?;
        }
    }

    async fn stays_idle(&mut self) -> Result<bool> {
        let Context { clock, options, .. } = &self.context;
        let end = clock.now() + HIDDEN_GAP_MS.min(options.poll_ms) as Millis;
        while clock.now() < end {
            self.context.sleep(FIRST_POLL_MS).await?;
            if self.status.ask().await?.is_some_and(|now| !now.l1.idle) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Whether every layer is seen to be idle within a short wait, which a Gateway in use may never be.
pub(in crate::stores::memory_core) async fn is_soon_idle(client: &Client, context: &Context) -> Result<bool> {
    const LONGEST_WAIT_MS: u64 = 30_000;
    let longest = context.options.patience.max_wait_ms.min(LONGEST_WAIT_MS);
    Ok(Pacer::new(client.clone(), context.clone()).until_idle(Layers::All, longest).await? == Wait::Idle)
}

/// The pause before the next look, which is then never late by more than an eighth of the wait so far.
pub(super) fn poll_gap(waited_ms: u64, longest_ms: u64) -> u64 {
    (waited_ms / 8).max(FIRST_POLL_MS).min(longest_ms.max(1))
}
