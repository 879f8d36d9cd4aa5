//! What one store should hold. It knows which saying each row is, since it saw the row arrive, and uses no code of
//! the engine's.

use std::collections::{BTreeMap, BTreeSet};

use memferry_tests::gateway::Row;

use crate::team::{SayingId, Team};

/// Users whose rows are no part of the team's conversations: memferry's nudges and canaries, which another simulation
/// follows.
const OWN_USERS: [&str; 2] = ["memferry-nudge", "memferry-canary"];
/// The session of the rows that only make a scope too large to be read whole.
pub const CROWD: &str = "crowd";
/// In the id of a session that several conversations share.
pub const PACK: &str = ":@packed:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    WrongPerson,
    Doubled,
    /// It was to be written, and is not there.
    Missing,
    /// It was there, and nobody asked for it to go.
    Gone,
    /// It was to be removed, and is still there.
    Left,
    CameBack,
    FalseReport,
    Failed,
}

pub struct Harm {
    pub kind: Kind,
    detail: String,
}

impl std::fmt::Debug for Harm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}: {}", self.kind, self.detail)
    }
}

pub fn harm<T>(kind: Kind, detail: impl Into<String>) -> Result<T, Harm> {
    Err(Harm { kind, detail: detail.into() })
}

pub fn expect_report<T: PartialEq + std::fmt::Debug>(told: T, truth: T) -> Result<(), Harm> {
    if told == truth {
        Ok(())
    } else {
        harm(Kind::FalseReport, format!("told {told:?}, but it is {truth:?}"))
    }
}

/// A saying in an input.
#[derive(Clone, Debug)]
pub struct Offer {
    pub saying: SayingId,
    /// The time that the input gives it.
    pub dated: i64,
    /// The trace or the saved session that brings it.
    pub part: String,
}

#[derive(Clone)]
pub struct Held {
    pub saying: SayingId,
    pub row: Row,
    /// `None` for the bot, and once the checkpoint is lost.
    pub task: Option<String>,
}

#[derive(Clone, Default)]
pub struct Model {
    pub held: BTreeMap<SayingId, Held>,
    /// Also those that are gone, whose memories may not be.
    pub ever_held: Vec<Held>,
    /// The ids of the rows that the store lost.
    pub lost: BTreeSet<String>,
    /// Taken back by choice, and not asked for since.
    pub barred: BTreeMap<SayingId, Held>,
    /// The chats of which something was ever barred. Their other turns may stay out too.
    pub barred_chats: BTreeSet<usize>,
}

impl Model {
    pub fn add(&mut self, held: Held) {
        self.ever_held.push(held.clone());
        self.held.insert(held.saying, held);
    }

    pub fn rows_of(&self, task: &str) -> impl Iterator<Item = &Held> {
        self.held.values().filter(move |held| held.task.as_deref() == Some(task))
    }

    /// Takes in what a step did. It may only have added these sayings, once each and for their own people.
    pub fn observe(
        &mut self,
        team: &Team,
        rows: Vec<Row>,
        offers: &[Offer],
        task: Option<&str>,
    ) -> Result<(), Harm> {
        let rows =
            rows.into_iter().filter(|row| !OWN_USERS.contains(&&*row.user_id) && row.session_id != CROWD);
        let mut rows: BTreeMap<_, _> = rows.map(|row| (row.id.clone(), row)).collect();
        if let Some(Held { row, .. }) = self.held.values().find(|held| rows.remove(&held.row.id).is_none()) {
            return harm(Kind::Gone, show(row));
        }
        for row in rows.into_values() {
            let is_its_text = |offer: &&Offer| {
                let saying = &team.sayings[offer.saying];
                (saying.role, &saying.text) == (&*row.role, &row.content)
            };
            let home = Some((row.agent_id.clone(), row.user_id.clone()));
            let own = offers.iter().filter(is_its_text).filter(|offer| team.home_of(offer.saying) == home);
            if own.clone().next().is_none() {
                return harm(Kind::WrongPerson, show(&row));
            }
            let lacking = own.filter(|offer| !self.held.contains_key(&offer.saying));
            let Some(&Offer { saying, .. }) = lacking.min_by_key(|offer| offer.dated.abs_diff(row.timestamp))
            else {
                return harm(Kind::Doubled, show(&row));
            };
            if self.barred.contains_key(&saying) {
                return harm(Kind::CameBack, show(&row));
            }
            self.add(Held { saying, row, task: task.map(str::to_owned) });
        }
        Ok(())
    }

    pub fn forget_checkpoint(&mut self) {
        self.held.values_mut().for_each(|held| held.task = None);
        *self = Self { held: std::mem::take(&mut self.held), ..Self::default() };
    }
}

pub fn show(row: &Row) -> String {
    let Row { agent_id, user_id, session_id, content, timestamp, recorded_at, .. } = row;
    let (said, delay) = (timestamp - memferry_tests::simulated::START, recorded_at - timestamp);
    format!("{agent_id}/{user_id} {session_id} @{said}+{delay} {content}")
}
