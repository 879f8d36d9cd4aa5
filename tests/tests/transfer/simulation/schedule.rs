//! One random life of a nightly job: the project grows, and runs fail, are killed and lose their checkpoint.

use std::collections::HashSet;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use fastrand::Rng;
use memferry_core::conversation::Role;
use memferry_core::ports::Clock;
use memferry_core::stores::{Stores, memory_core};
use memferry_core::sync::Report;
use memferry_tests::faults::{opik_fault, read_faults, write_fault};
use memferry_tests::gateway::{Fault, Row};

use super::credulous::Credulous;
use super::judge::{Harm, all_extracted, our_rows, stored_once};
use super::project::Project;
use crate::world::{LAST_WEEK, PAST_THE_IDLE_TIMER_MS, World};

const A_DAY_MS: u64 = 86_400_000;

#[derive(Debug, Default)]
pub struct Outcome {
    messages: usize,
    kills: usize,
    failed_runs: usize,
    damaged_checkpoints: usize,
    nudged_sessions: u64,
    outages: usize,
}

impl Outcome {
    pub fn add(&mut self, other: Self) {
        self.messages += other.messages;
        self.kills += other.kills;
        self.failed_runs += other.failed_runs;
        self.damaged_checkpoints += other.damaged_checkpoints;
        self.nudged_sessions += other.nudged_sessions;
        self.outages += other.outages;
    }
}

pub struct Schedule {
    rng: Rng,
    world: World,
    project: Project,
    /// The record that a [`Credulous`] store answers from.
    credulous: Option<World>,
    /// The ids of the rows that others wrote.
    theirs: HashSet<String>,
    /// What the checkpoint held each time that it was damaged, to explain a failure.
    before_damage: Vec<String>,
    /// The Gateway's model fails, and the Gateway restarts. Only a checkpoint can tell what that has cost.
    has_outages: bool,
    outcome: Outcome,
}

impl Schedule {
    pub fn new(seed: u64, reconciles: bool) -> Self {
        let (mut rng, mut world) = (Rng::with_seed(seed), World::seeded(seed));
        world.connection.service_id = rng.choice(["default", "another"]).unwrap().into();
        world.options.wait_every = rng.choice([1, 3, 20]).unwrap();
        world.options.patience.retries = rng.u32(..5);
        world.options.patience.timeout_ms = rng.choice([500, 2000, 30_000]).unwrap();
        world.gateway.configure(|settings| {
            (settings.model_ms, settings.latency_ms) = (rng.u64(40..400), rng.u64(1..20))
        });
        Self {
            rng,
            world,
            project: Project::default(),
            credulous: (!reconciles).then(World::new),
            theirs: HashSet::new(),
            before_damage: Vec::new(),
            has_outages: false,
            outcome: Outcome::default(),
        }
    }

    pub async fn play(mut self) -> Result<Outcome, String> {
        let damages_checkpoint = self.rng.u8(..4) == 0;
        self.has_outages = !damages_checkpoint && self.rng.u8(..3) == 0;
        if self.has_outages {
            let rng = &mut self.rng;
            self.world.gateway.configure(|settings| {
                (settings.no_warmup, settings.model_ms) = (rng.u8(..3) == 0, rng.u64(40..4000));
                settings.scenario_ms = Some(2 * settings.model_ms);
            });
        }
        for _ in 0..self.rng.usize(1..=3) {
            for (session, (role, text), time) in self.project.grow(&mut self.rng, self.world.clock.now()) {
                self.theirs.insert(self.world.insert(&session, role, &text, time));
            }
            for _ in 0..self.rng.usize(1..=4) {
                self.troubled_run().await?;
                if damages_checkpoint && self.rng.bool() {
                    self.damage_checkpoint().await;
                }
                let pause = self.rng.choice([0, 50, 3000, PAST_THE_IDLE_TIMER_MS]).unwrap();
                self.world.clock.sleep(pause).await;
            }
            self.calm_run().await?;
            self.add_bystander();
            self.world.clock.sleep(A_DAY_MS).await;
            self.redo().await?;
            self.check()?;
        }
        self.world.options.resume = false;
        if self.calm_run().await?.messages.writes > 0 {
            return Err("a run that said it was done had left something to write".into());
        }
        if !damages_checkpoint && self.rng.u8(..4) == 0 {
            self.undo_everything().await?;
            self.calm_run().await?;
            self.world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
            self.redo().await?;
        }
        self.check().map(|()| self.outcome)
    }

    /// What a process does: the job, or the same job twice at once.
    async fn run(&self, world: &World, twice: bool) -> memferry_core::Result<Report> {
        let mut ports = world.open().await?;
        ports.opik = Some((Rc::new(self.project.opik.clone()), world.options.patience));
        if let Some(record) = &self.credulous {
            let conversations = Rc::new(Credulous { real: world.client()?, record: record.client()? });
            ports = ports.with(Stores { conversations, ..memory_core::stores(world.client()?) });
        }
        let job = async || world.job(&ports, world.monitor()).run(async |_| Ok(())).await;
        if twice { Ok(futures::try_join!(job(), job())?.0) } else { job().await }
    }

    async fn troubled_run(&mut self) -> Result<(), String> {
        let (rng, gateway) = (&mut self.rng, &self.world.gateway);
        let rate = rng.u8(2..8);
        gateway.script((0..30).map(|_| if rng.u8(..rate) == 0 { write_fault(rng) } else { Fault::None }));
        gateway.script_reads(read_faults(rng));
        self.project.opik.script((rng.u8(..3) == 0).then(|| opik_fault(rng)));
        self.world.journal.room.set((rng.u8(..10) == 0).then(|| rng.usize(..4000)));
        let mut news = (rng.u8(..3) == 0).then(|| self.project.news(rng, self.world.clock.now())).flatten();
        let has_news = news.is_some();
        let (twice, news_after) = (rng.u8(..8) == 0, rng.usize(..10));
        let killed_after = if rng.bool() { rng.usize(..120) } else { usize::MAX };
        let mut outage_at =
            || if self.has_outages && rng.u8(..3) == 0 { rng.usize(1..150) } else { usize::MAX };
        let (model_fails_at, restarts_at) = (outage_at(), outage_at());
        let mut outages = 0;

        let result = {
            let (mut run, mut polls) = (pin!(self.run(&self.world, twice)), 0);
            let until_killed = poll_fn(|context| {
                polls += 1;
                gateway.configure(|settings| settings.model_down = polls >= model_fails_at);
                if polls == restarts_at {
                    gateway.restart();
                }
                outages += usize::from(polls == model_fails_at || polls == restarts_at);
                self.project.opik.add(news.take_if(|_| polls > news_after).into_iter().collect());
                if polls > killed_after { Poll::Ready(None) } else { run.as_mut().poll(context).map(Some) }
            });
            until_killed.await
        };
        self.project.opik.add(news.into_iter().collect());
        gateway.configure(|settings| settings.model_down = false);
        self.outcome.outages += outages;
        self.outcome.kills += usize::from(result.is_none());
        self.outcome.failed_runs += usize::from(matches!(result, Some(Err(_))));
        if matches!(result, Some(Ok(_))) && !has_news {
            stored_once(&self.world.gateway, &self.theirs, &self.project.threads)
                .map_err(|harm| self.story_of(harm))?;
        }
        Ok(())
    }

    async fn calm_run(&mut self) -> Result<Report, String> {
        self.world.gateway.script([]);
        self.world.gateway.script_reads([]);
        self.world.journal.room.set(None);
        self.world.options.patience.retries = 20;
        let result = self.run(&self.world, false).await;
        let report = result.map_err(|error| format!("a run with no faults failed: {error}"))?;
        self.world.options.patience.retries = self.rng.u32(..5);
        self.outcome.nudged_sessions += report.extraction.sessions_nudged;
        Ok(report)
    }

    /// A model that fails for a moment cannot be told from dull conversations, so that takes asking.
    async fn redo(&mut self) -> Result<(), String> {
        let mut world = self.world.clone();
        world.options.patience.retries = 20;
        let redo = async {
            let mut ports = world.open().await?;
            ports.opik = Some((Rc::new(self.project.opik.clone()), world.options.patience));
            let job = world.job(&ports, world.monitor());
            job.redo(&job.read(None).await?).await
        };
        if self.has_outages {
            self.world.gateway.script([]);
            self.world.gateway.script_reads([]);
            self.project.opik.script([]);
            redo.await.map_err(|error| format!("a redo with no faults failed: {error}"))?;
        }
        Ok(())
    }

    /// Deletes it, cuts it short, or puts that of another store in its place.
    async fn damage_checkpoint(&mut self) {
        self.outcome.damaged_checkpoints += 1;
        let text = self.world.journal.lines.take().join("\n");
        self.before_damage.extend(text.lines().chain(["(damaged)"]).map(str::to_owned));
        if self.rng.u8(..5) == 0 {
            let (clock, journal) = (self.world.clock.clone(), self.world.journal.clone());
            let mut elsewhere = World { clock, journal, ..World::new() };
            elsewhere.connection.url = "http://elsewhere.test".into();
            elsewhere.gateway.configure(|settings| settings.model_ms = 0);
            self.run(&elsewhere, false).await.ok();
        } else if self.rng.bool() {
            let kept = text.floor_char_boundary(self.rng.usize(..=text.len()));
            self.world.journal.lines.replace(text[..kept].lines().map(str::to_owned).collect());
        }
    }

    fn add_bystander(&mut self) {
        if let Some(session) = self.rng.choice(self.world.sessions()).filter(|_| self.rng.bool()) {
            let time = LAST_WEEK + self.theirs.len() as i64;
            self.theirs.insert(self.world.insert(&session, Role::User, "Someone else wrote this.", time));
        }
    }

    async fn undo_everything(&mut self) -> Result<(), String> {
        self.world.options.patience.retries = 20;
        for task in self.world.open().await.unwrap().checkpoint.tasks() {
            self.world.gateway.script_reads(read_faults(&mut self.rng));
            self.world.undo(&task.id).await;
        }
        let left = our_rows(&self.world.gateway, &self.theirs).map_err(|harm| self.story_of(harm))?;
        left.first().map_or(Ok(()), |row| Err(self.story_of(("left by undo", row.session_id.clone()))))
    }

    fn check(&mut self) -> Result<(), String> {
        let gateway = &self.world.gateway;
        let rows =
            stored_once(gateway, &self.theirs, &self.project.threads).map_err(|harm| self.story_of(harm))?;
        self.outcome.messages = rows.len();
        all_extracted(gateway, &rows, self.has_outages).map_err(|harm| self.story_of(harm))
    }

    fn story_of(&self, (harm, session): Harm) -> String {
        let rows = self.world.gateway.rows().into_iter().filter(|row| row.session_id.starts_with(&session));
        let row = |row: Row| {
            let (delay, read) = (row.recorded_at - row.timestamp, if row.extracted { "" } else { " unread" });
            let whose = if self.theirs.contains(&row.id) { " theirs" } else { "" };
            format!("{} @{}+{delay}{read}{whose}", row.content, row.timestamp % 1_000_000)
        };
        let mut entries = [&self.before_damage[..], &self.world.journal.lines.borrow()].concat();
        entries.retain(|entry| entry.contains(&session) || entry == "(damaged)");
        let rows = rows.map(row).collect::<Vec<_>>().join(" | ");
        format!("{harm} after {:?}\n{rows}\n{}", self.outcome, entries.join("\n"))
    }
}
