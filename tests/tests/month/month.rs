//! One month: the days go by, the bot writes, and now and then someone takes a step.

use std::collections::BTreeMap;

use fastrand::Rng;
use memferry_core::ports::Clock;
use memferry_tests::gateway::Row;
use memferry_tests::simulated::START;

use crate::files::thread_id;
use crate::machine::{Machine, SERVICE_ID, StoreId, TEAM_ID};
use crate::model::{CROWD, Harm, Held, Model, Offer, show};
use crate::steps::{self, Backup, Write};
use crate::team::{DAY_MS, DAYS, PEOPLE, Team};

/// The team runs memferry in the evening, when the day's chats are over.
const EVENING_MS: i64 = DAY_MS / 2;

/// Takes a safeguard away from outside the engine, to show that the model would notice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sabotage {
    None,
    /// Every import that does not say whose it is waves the gate aside.
    Gate,
    /// The rows of earlier steps are hidden from each import.
    Matching,
}

pub struct Played {
    pub counts: BTreeMap<&'static str, usize>,
    pub harm: Option<Harm>,
    pub story: Vec<String>,
}

pub struct Month {
    pub rng: Rng,
    pub team: Team,
    pub machine: Machine,
    /// One for each store.
    pub models: [Model; 2],
    pub today: usize,
    pub sabotage: Sabotage,
    /// Most of the team's imports of traces are packed.
    pub packs: bool,
    /// The tasks that the checkpoint lists, each with what it was last run with.
    pub tasks: BTreeMap<String, Write>,
    pub backups: Vec<Backup>,
    /// Who is to stay out of both stores.
    pub forgotten: Option<&'static str>,
    counts: BTreeMap<&'static str, usize>,
    story: Vec<String>,
}

impl Month {
    pub fn new(seed: u64, sabotage: Sabotage) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut habits = Rng::with_seed(!seed);
        let (packs, opens_alike) = (habits.u8(..3) == 0, habits.u8(..5) == 0);
        let (team, machine) = (Team::new(&mut rng, opens_alike), Machine::new(&mut rng));
        let (story, (models, tasks, backups, counts)) = (team.describe(), Default::default());
        Self {
            rng,
            team,
            machine,
            models,
            today: 0,
            sabotage,
            packs,
            tasks,
            backups,
            forgotten: None,
            counts,
            story,
        }
    }

    pub async fn play(mut self) -> Played {
        let harm = self.live().await.err();
        Played { counts: self.counts, harm, story: self.story }
    }

    pub fn count(&mut self, what: &'static str, more: usize) {
        *self.counts.entry(what).or_default() += more;
    }

    pub fn tell(&mut self, line: String) {
        self.story.push(format!("day {}: {line}", self.today));
    }

    pub fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    /// Checks a store against its model, after a step that may have written these offers as this task.
    pub fn observe(&mut self, store: StoreId, offers: &[Offer], task: Option<&str>) -> Result<(), Harm> {
        let (rows, model) = (self.machine.gateways[store].rows(), &mut self.models[store]);
        let is_new =
            |row: &&Row| row.session_id != CROWD && model.held.values().all(|held| held.row.id != row.id);
        self.story.extend(rows.iter().filter(is_new).map(|row| format!("    + {}", show(row))));
        model.observe(&self.team, rows, offers, task)
    }

    async fn live(&mut self) -> Result<(), Harm> {
        if self.one_in(12) {
            self.crowd_a_scope();
        }
        for day in 0..DAYS {
            self.today = day;
            let evening = START + day as i64 * DAY_MS + EVENING_MS;
            self.machine.clock.sleep(u64::try_from(evening - self.machine.clock.now()).unwrap_or(0)).await;
            self.write_live();
            if self.rng.usize(..DAYS + 10) < day {
                steps::take_one(self).await?;
                (0..self.models.len()).try_for_each(|store| self.observe(store, &[], None))?;
            }
        }
        Ok(())
    }

    fn write_live(&mut self) {
        for (number, chat) in self.team.chats.iter().enumerate() {
            for turn in chat.turns.iter().filter(|turn| turn.is_live && turn.day == self.today) {
                let written_at = self.team.sayings[turn.reply].said_at + self.rng.i64(0..3000);
                for (saying, time) in [turn.question, turn.reply].into_iter().zip(written_at..) {
                    let said = &self.team.sayings[saying];
                    let mut row =
                        row(self.team.home_of(saying).unwrap(), &thread_id(number), &said.text, time);
                    row.role = said.role.into();
                    row.id = self.machine.gateways[0].insert(row.clone());
                    self.story.push(format!("    live {}", show(&row)));
                    self.models[0].add(Held { saying, row, task: None });
                }
            }
        }
    }

    /// A large scope is asked for by session and time, and not read whole.
    fn crowd_a_scope(&mut self) {
        let home = self.team.home(self.team.agents[0], PEOPLE[0]);
        for time in (START - 10 * DAY_MS..).step_by(1000).take(230) {
            self.machine.gateways[0].insert(row(home.clone(), CROWD, "Long ago.", time));
        }
    }
}

fn row((agent_id, user_id): (String, String), session_id: &str, content: &str, time: i64) -> Row {
    Row {
        service_id: SERVICE_ID.into(),
        team_id: TEAM_ID.into(),
        agent_id,
        user_id,
        session_id: session_id.into(),
        role: "user".into(),
        content: content.into(),
        timestamp: time,
        recorded_at: time,
        extracted: true,
        ..Row::default()
    }
}
