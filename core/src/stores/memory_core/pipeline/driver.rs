//! Waits for the pipeline, looks at what it made, and stops the import if its model is failing.

use std::rc::Rc;

use super::budget::Budget;
use super::canary::{self, Model};
use super::evidence::{self, Evidence, News, Session};
use super::notices;
use super::pacing::{Layers, Pacer, Wait, poll_gap};
use super::room::{Room, Speed};
use super::temporary::TemporaryRows;
use super::watch::{Watch, doubt_of};
use crate::Result;
use crate::checkpoint::{Doubt, ExtractionChange};
use crate::scope::Scope;
use crate::stores::context::Context;
use crate::stores::memory_core::client::Client;
use crate::stores::memory_core::generations::Depth;
use crate::stores::memory_core::health::Health;
use crate::stores::store::Store;
use crate::time::Millis;

/// With no status route and no extraction to go by, how long one may take.
const FIRST_BLIND_WAIT_MS: u64 = 10_000;
const SHORTEST_BLIND_WAIT_MS: u64 = 2000;
/// A run that waits for its turn looks for it every 5 s, so after this long with none running, none is waiting.
const NOBODY_WAITS_MS: u64 = 7000;
/// A Gateway tells its uptime in whole seconds.
const UPTIME_ERROR_MS: Millis = 1500;
const SHORTEST_LOOK_GAP_MS: Millis = 800;
const ROOM_POLL_MS: u64 = 500;

/// All that one task knows of the pipeline, and its means of driving it.
pub(super) struct Driver {
    pub store: Rc<dyn Store>,
    pub client: Client,
    pub context: Context,
    pub pacer: Pacer,
    pub temporary: TemporaryRows,
    pub evidence: Evidence,
    pub watch: Watch,
    pub room: Room,
    pub budget: Budget,
    /// False once a test has told nothing, since another would only cost the same wait.
    pub can_test: bool,
    /// What the log has shown since the watch last judged.
    news: News,
    /// When the log may be listed again.
    next_look_at: Millis,
    /// The workers that the Gateway counts as held and are not.
    miscounted_workers: u64,
    has_told_of_status: bool,
    has_told_of_room: bool,
}

impl Driver {
    pub fn new(store: Rc<dyn Store>, client: Client, context: Context) -> Self {
        let budget =
            Budget::new(context.options.max_model_calls, &context.checkpoint.ledger(), &store.destination());
        Self {
            pacer: Pacer::new(client.clone(), context.clone()),
            temporary: TemporaryRows::new(store.clone(), context.clone()),
            evidence: Evidence::new(client.clone(), context.clone()),
            watch: Watch::new(),
            room: Room::default(),
            budget,
            can_test: true,
            news: News::default(),
            next_look_at: 0,
            miscounted_workers: 0,
            has_told_of_status: false,
            has_told_of_room: false,
            store,
            client,
            context,
        }
    }

    pub fn scope_of(&self, (place, _): &Session) -> Scope {
        self.context.checkpoint.ledger().scope(*place).cloned().unwrap_or_default()
    }

    pub async fn read_log(&mut self, depth: Depth) -> Result<&News> {
        let news = self.evidence.read_new(depth).await?;
        self.watch.strike_off(&news, &self.context.checkpoint.ledger());
        self.news.has_success |= news.has_success;
        self.news.sessions.extend(news.sessions);
        Ok(&self.news)
    }

    /// Waits until the extractions that were started are over. With no status route, that is when the log has them
    /// all, or has had nothing new for longer than one takes. `is_unwatched` says that the watch does not know of them.
    pub async fn wait_for_extractions(&mut self, is_unwatched: bool) -> Result<Wait> {
        let wait = self.pacer.drain(Layers::First).await?;
        if wait != Wait::NoStatus {
            return Ok(wait);
        }
        let Context { clock, monitor, options, .. } = self.context.clone();
        if !std::mem::replace(&mut self.has_told_of_status, true) {
            monitor.warn(notices::no_status());
        }
        let (started, mut news_at, mut known) = (clock.now(), clock.now(), self.news.sessions.len());
        while self.evidence.is_readable && (is_unwatched || self.watch.is_running()) {
            let longest = |(_, slowest): (u64, u64)| 2 * slowest + SHORTEST_BLIND_WAIT_MS;
            let quiet_ms = self.evidence.latency_ms.map_or(FIRST_BLIND_WAIT_MS, longest);
            if clock.now().abs_diff(news_at) >= quiet_ms.min(options.patience.max_wait_ms) {
                break;
            }
            self.context.sleep(poll_gap(clock.now().abs_diff(started), options.poll_ms)).await?;
            let found = self.read_log(Depth::Newest).await?.sessions.len();
            if std::mem::replace(&mut known, found) < found {
                news_at = clock.now();
            }
        }
        Ok(wait)
    }

    /// Listing the log costs the Gateway as much as it has grown, so a quick model's waves are checked a few at a time.
    pub fn is_look_due(&self) -> bool {
        self.context.clock.now() >= self.next_look_at
    }

    /// Judges the extractions that are over. Fails if they gave nothing because the model is failing.
    pub async fn check(&mut self, is_end: bool) -> Result<()> {
        self.read_log(Depth::Newest).await?;
        if is_end && self.watch.unproven().next().is_some() {
            self.read_log(Depth::All).await?;
        }
        let news = std::mem::take(&mut self.news);
        self.next_look_at =
            if news.has_success { self.context.clock.now() + SHORTEST_LOOK_GAP_MS } else { 0 };
        let was_silent_since = self.watch.silent_since;
        let finished = self.watch.judge(&news, &mut self.pacer.status, &self.context.checkpoint.ledger());
        if self.evidence.is_readable {
            self.mark_checked(finished).await?;
        }
        if let Some(since) = self.watch.silent_since.or(was_silent_since)
            && self.started_at().await > Some(since)
        {
            // Its queue and its timers are gone.
            let lost: Vec<_> = self.watch.take_silent().into_iter().chain(self.watch.unproven()).collect();
            return self.mark_missed(lost).await;
        }
        if self.watch.needs_test(is_end) {
            return self.expect_working_model().await.map(drop);
        }
        Ok(())
    }

    /// Tests the model, and fails if it is dead.
    pub async fn expect_working_model(&mut self) -> Result<Model> {
        self.news.has_success = false;
        let model = if self.can_test { canary::test_model(self).await? } else { Model::Unknown };
        self.news.has_success = false;
        if matches!(model, Model::WorksAgain | Model::Dead) {
            let silent = self.watch.take_silent();
            self.mark_missed(silent).await?;
        }
        match model {
            Model::Dead => return Err(notices::model_is_dead(canary::CANARIES.len())),
            Model::Unknown => {
                self.watch.take_silent();
                if std::mem::take(&mut self.can_test) && !self.temporary.are_refused {
                    self.context.monitor.warn(notices::model_untested());
                }
            }
            Model::Works | Model::WorksAgain => {
                let dull = self.watch.passed_test();
                self.mark_checked(if self.evidence.is_readable { dull } else { Vec::new() }).await?;
            }
        }
        Ok(model)
    }

    /// When the Gateway last started, at the earliest.
    pub async fn started_at(&self) -> Option<Millis> {
        let uptime_s = Health::of(&self.client).await.uptime?;
        Some(
            self.context.clock.now().saturating_sub_unsigned(uptime_s.saturating_mul(1000)) - UPTIME_ERROR_MS,
        )
    }

    /// Leaves those that were missed as they are.
    pub async fn mark_checked(&self, sessions: Vec<Session>) -> Result<()> {
        self.mark(sessions, |doubt| doubt == Doubt::Unchecked, ExtractionChange::Checked).await
    }

    pub async fn mark_missed(&self, sessions: Vec<Session>) -> Result<()> {
        self.mark(sessions, |doubt| doubt != Doubt::Missed, ExtractionChange::Missed).await
    }

    pub async fn mark(
        &self,
        mut sessions: Vec<Session>,
        applies: fn(Doubt) -> bool,
        change: ExtractionChange,
    ) -> Result<()> {
        sessions.retain(|session| applies(doubt_of(&self.context.checkpoint.ledger(), session)));
        self.evidence
            .record(sessions.iter().map(|session| evidence::entry(session, change.clone())).collect())
            .await
    }

    pub fn speed(&self) -> Option<Speed> {
        let fastest_ms = self.evidence.latency_ms.map(|(fastest, _)| fastest);
        Speed::of(fastest_ms, self.pacer.status.scenario_ms(), self.watch.fruitful_share())
            .filter(|_| self.pacer.enabled)
    }

    /// How many sessions may be started now, once that is at least `fewest`.
    pub async fn openings(&mut self, fewest: usize) -> Result<usize> {
        let Context { clock, monitor, options, .. } = self.context.clone();
        let started = clock.now();
        while let Some(speed) = self.speed() {
            let held = self.held_workers().await?;
            let openings = self.room.openings(speed, held, clock.now());
            if openings >= fewest {
                return Ok(openings);
            }
            if !std::mem::replace(&mut self.has_told_of_room, true) {
                monitor.warn(notices::leaving_room());
            }
            if clock.now().abs_diff(started) >= options.patience.max_wait_ms {
                return Ok(fewest);
            }
            self.context.sleep(ROOM_POLL_MS).await?;
            monitor.proceed().await?;
        }
        Ok(usize::MAX)
    }

    async fn held_workers(&mut self) -> Result<Option<u64>> {
        // Without the status route, a count that is too high could never be found out.
        let Some(pipeline) = self.pacer.status.ask().await? else { return Ok(None) };
        let Some(held) = Health::of(&self.client).await.workers().map(|workers| workers.held()) else {
            return Ok(None);
        };
        let held = held.saturating_sub(pipeline.l1.running.into());
        let nobody_waits = self.pacer.status.no_summing_up_for_ms() >= NOBODY_WAITS_MS;
        self.miscounted_workers = if nobody_waits { held } else { self.miscounted_workers.min(held) };
        Ok(Some(held - self.miscounted_workers))
    }
}
