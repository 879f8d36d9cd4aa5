//! One random life of a nightly job: the project grows, and runs fail, are killed and lose their checkpoint.

use std::cmp::Ordering;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::Poll;

use fastrand::Rng;
use memferry_core::conversation::{self, Role};
use memferry_core::ports::{Clock, Host};
use memferry_core::preview::{self, Source};
use memferry_core::source::opik;
use memferry_core::transfer::{Report, Transfer};
use memferry_tests::gateway::{Fault, ReadFault, Row};
use memferry_tests::opik::Fault as OpikFault;

use super::credulous::Credulous;
use super::project::Project;
use crate::world::{LAST_WEEK, PAST_THE_IDLE_TIMER_MS, World};

const A_DAY_MS: u64 = 86_400_000;
const LONGEST_WRITE_MS: u64 = 30_000;
const BYSTANDER: &str = "Someone else wrote this.";

#[derive(Debug, Default)]
pub struct Outcome {
    messages: usize,
    kills: usize,
    failed_runs: usize,
    damaged_checkpoints: usize,
    /// Rows that the engine said no batching could get extracted.
    unextracted_and_reported: usize,
    /// Rows that were not extracted in a schedule that lost its checkpoint, and with it the proof of which rows
    /// may be written again.
    unextracted_without_checkpoint: usize,
}

impl Outcome {
    pub fn add(&mut self, other: Self) {
        self.messages += other.messages;
        self.kills += other.kills;
        self.unextracted_and_reported += other.unextracted_and_reported;
        self.failed_runs += other.failed_runs;
        self.damaged_checkpoints += other.damaged_checkpoints;
        self.unextracted_without_checkpoint += other.unextracted_without_checkpoint;
    }
}

pub struct Schedule {
    rng: Rng,
    world: World,
    project: Project,
    /// The record that a [`Credulous`] store answers from.
    credulous: Option<World>,
    bystanders: usize,
    outcome: Outcome,
}

impl Schedule {
    pub fn new(seed: u64, reconciles: bool) -> Self {
        let (mut rng, mut world) = (Rng::with_seed(seed), World::seeded(seed));
        world.connection.service_id = rng.choice(["default", "another"]).unwrap().into();
        world.options.wait_every = rng.choice([1, 3, 20]).unwrap();
        world.options.patience.retries = rng.u32(..5);
        world.options.patience.timeout_ms = 2000;
        world.gateway.configure(|settings| {
            (settings.model_ms, settings.latency_ms) = (rng.u64(40..400), rng.u64(1..20))
        });
        let credulous = (!reconciles).then(World::new);
        Self {
            rng,
            world,
            project: Project::default(),
            credulous,
            bystanders: 0,
            outcome: Outcome::default(),
        }
    }

    pub async fn play(mut self) -> Result<Outcome, String> {
        let damages_checkpoint = self.rng.u8(..4) == 0;
        for _ in 0..self.rng.usize(1..=3) {
            self.project.grow(&mut self.rng, self.world.clock.now());
            for _ in 0..self.rng.usize(1..=4) {
                self.troubled_run().await;
                if damages_checkpoint && self.rng.bool() {
                    // Two copies that both outlive their checkpoint are nobody's to remove, so writes land first.
                    self.world.clock.sleep(LONGEST_WRITE_MS).await;
                    self.damage_checkpoint();
                }
                let pause = self.rng.choice([0, 50, 3000, PAST_THE_IDLE_TIMER_MS]).unwrap();
                self.world.clock.sleep(pause).await;
            }
            self.calm_run().await?;
            self.add_bystander();
            self.world.clock.sleep(A_DAY_MS).await;
        }
        // It removes a write of the last night that landed after it had been sent again.
        let last = self.calm_run().await?;
        self.check().await?;
        if last.writes > 0 {
            return Err("a run that said it was done had left something to write".into());
        }
        if !damages_checkpoint && self.rng.u8(..4) == 0 {
            self.undo_everything().await?;
            self.calm_run().await?;
            self.check().await?;
        }
        self.outcome.messages = self.project.threads.iter().map(|thread| thread.said.len()).sum();
        Ok(self.outcome)
    }

    /// What a cron job does.
    async fn run(&self) -> memferry_core::Result<Report> {
        let (world, mut transfer) = (&self.world, self.world.open().await?);
        if let Some(record) = &self.credulous {
            transfer = Transfer {
                store: Rc::new(Credulous { real: world.client()?, record: record.client()? }),
                ..transfer
            };
        }
        let host = Host { http: Rc::new(self.project.opik.clone()), clock: world.clock.clone() };
        let settings = opik::Settings {
            url: "http://opik.test/default/projects".into(),
            patience: world.options.patience,
            ..Default::default()
        };
        let since = transfer
            .watermark(&world.scope, "opik")
            .await?
            .map(|saved| serde_json::from_str(&saved).unwrap());
        let query = preview::Query { since: since.unwrap_or_default(), ..Default::default() };
        let source = Source::Opik(opik::Client::connect(host, settings).await?, query);
        let loaded =
            preview::load(&source, &conversation::Options::default(), &transfer.monitor, None).await?;
        let conversations: Vec<_> = loaded.preview.conversations.iter().collect();
        let report = transfer.import("opik", &conversations, &world.scope, &world.people).await?;
        transfer
            .set_watermark(&world.scope, "opik", &serde_json::to_string(&loaded.watermarks).unwrap())
            .await?;
        Ok(report)
    }

    async fn troubled_run(&mut self) {
        let rng = &mut self.rng;
        let rate = rng.u8(2..8);
        self.world
            .gateway
            .script((0..30).map(|_| if rng.u8(..rate) == 0 { write_fault(rng) } else { Fault::None }));
        let read_faults =
            [ReadFault::Unreachable, ReadFault::Status(503), ReadFault::Status(429), ReadFault::Empty];
        self.world.gateway.script_reads((0..40).map(|call| match call % 4 == 0 && rng.u8(..4) == 0 {
            true => rng.choice(read_faults).unwrap(),
            false => ReadFault::None,
        }));
        self.project.opik.script((rng.u8(..3) == 0).then(|| opik_fault(rng)));
        self.world.journal.room.set((rng.u8(..10) == 0).then(|| rng.usize(..4000)));

        let mut polls_left = if rng.bool() { rng.usize(..120) } else { usize::MAX };
        let result = {
            let mut run = pin!(self.run());
            let until_killed = poll_fn(|context| match polls_left.checked_sub(1) {
                None => Poll::Ready(None),
                Some(left) => {
                    polls_left = left;
                    run.as_mut().poll(context).map(Some)
                }
            });
            until_killed.await
        };
        self.outcome.kills += usize::from(result.is_none());
        self.outcome.failed_runs += usize::from(result.is_some_and(|result| result.is_err()));
    }

    async fn calm_run(&mut self) -> Result<Report, String> {
        self.world.gateway.script([]);
        self.world.gateway.script_reads([]);
        self.world.journal.room.set(None);
        self.world.options.patience.retries = 20;
        let result = self.run().await.map_err(|error| format!("a run with no faults failed: {error}"));
        self.world.options.patience.retries = self.rng.u32(..5);
        result
    }

    fn damage_checkpoint(&mut self) {
        self.outcome.damaged_checkpoints += 1;
        let text = self.world.journal.lines.take().join("\n");
        let kept = if self.rng.bool() { 0 } else { text.floor_char_boundary(self.rng.usize(..=text.len())) };
        self.world.journal.lines.replace(text[..kept].lines().map(str::to_owned).collect());
    }

    fn add_bystander(&mut self) {
        if let Some(session) = self.rng.choice(self.world.sessions()).filter(|_| self.rng.bool()) {
            self.world.insert(&session, Role::User, BYSTANDER, LAST_WEEK + self.bystanders as i64);
            self.bystanders += 1;
        }
    }

    async fn undo_everything(&mut self) -> Result<(), String> {
        for task in self.world.open().await.unwrap().checkpoint.tasks() {
            self.world.undo(&task.id).await;
        }
        let left = self.world.texts();
        if left == vec![BYSTANDER; self.bystanders] { Ok(()) } else { Err(format!("undo left {left:?}")) }
    }

    async fn check(&mut self) -> Result<(), String> {
        self.world.clock.sleep(PAST_THE_IDLE_TIMER_MS).await;
        let (theirs, rows): (Vec<_>, Vec<_>) =
            self.world.gateway.rows().into_iter().partition(|row| row.content == BYSTANDER);
        let said: usize = self.project.threads.iter().map(|thread| thread.said.len()).sum();
        if theirs.len() != self.bystanders {
            return Err("someone else's row was deleted".into());
        }
        for thread in self.project.threads.iter().filter(|thread| !thread.said.is_empty()) {
            let stored = rows.iter().filter(|row| row.session_id.starts_with(&thread.session_id));
            let stored: Vec<_> = stored.map(|row| (&*row.role, row.content.clone())).collect();
            let harm = match stored.len().cmp(&thread.said.len()) {
                Ordering::Less => "lost",
                Ordering::Greater => "doubled",
                Ordering::Equal if stored != thread.said => "out of order",
                Ordering::Equal => continue,
            };
            return Err(self.story_of(harm, &thread.session_id));
        }
        if rows.len() != said {
            return Err("doubled in another session".into());
        }
        for row in rows.iter().filter(|row| !self.world.gateway.reached_the_model(row)) {
            if self.world.warned(&format!("Session {}: ", row.session_id)) {
                self.outcome.unextracted_and_reported += 1;
            } else if self.outcome.damaged_checkpoints > 0 {
                self.outcome.unextracted_without_checkpoint += 1;
            } else {
                return Err(self.story_of("unextracted", &row.session_id));
            }
        }
        Ok(())
    }

    fn story_of(&self, harm: &str, session: &str) -> String {
        let rows = self.world.gateway.rows().into_iter().filter(|row| row.session_id.starts_with(session));
        let row = |row: Row| {
            let (delay, read) = (row.recorded_at - row.timestamp, if row.extracted { "" } else { " unread" });
            format!("{} @{}+{delay}{read}", row.content, row.timestamp % 1_000_000)
        };
        let mut entries = self.world.journal.lines.borrow().clone();
        entries.retain(|entry| entry.contains(session));
        format!(
            "{harm} after {:?}\n{}\n{}",
            self.outcome,
            rows.map(row).collect::<Vec<_>>().join(" | "),
            entries.join("\n")
        )
    }
}

fn write_fault(rng: &mut Rng) -> Fault {
    let (rows, late) = (rng.usize(..10), rng.u64(2100..5000));
    let faults = [
        Fault::Unreachable,
        Fault::LoseReply,
        Fault::FailAfter(rows),
        Fault::AcceptOnly(rows),
        Fault::DropRow(rows),
        Fault::Slow(late / 5),
        Fault::Late(late),
        Fault::Hang,
        Fault::Status(500),
        Fault::Status(504),
        Fault::RateLimit(Some(3)),
        Fault::RateLimit(None),
        Fault::Quota,
    ];
    rng.choice(faults).unwrap()
}

fn opik_fault(rng: &mut Rng) -> OpikFault {
    let rows = rng.usize(..8);
    let faults = [
        OpikFault::CloseAfter(rows),
        OpikFault::CutAfter(rows),
        OpikFault::TimeOutAfter(rows),
        OpikFault::DisconnectAfter(rows),
        OpikFault::HangAfter(rows),
        OpikFault::Unreachable,
        OpikFault::Html(502),
        OpikFault::RateLimit(Some(5)),
    ];
    rng.choice(faults).unwrap()
}
