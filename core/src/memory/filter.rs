//! Which memories to take.

use serde::{Deserialize, Serialize};

use super::Record;
use super::ids::{session_uuid, short_id};
use super::record::known_strategy;
use crate::time::Millis;

/// An empty list or a missing date means all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub user_ids: Vec<String>,
    /// As the store has them, or as the UUIDs that an export gives them.
    pub session_ids: Vec<String>,
    /// The first and last moment of creation. With either, a memory that has no date is left out.
    pub from: Option<Millis>,
    pub until: Option<Millis>,
    pub strategy_types: Vec<String>,
}

impl Filter {
    /// The same filter with its values spelled as records spell them.
    pub(super) fn matcher(&self) -> Matcher {
        let strategy = |given: &String| strategy_key(known_strategy(given).unwrap_or(given)).to_owned();
        Matcher(Self {
            user_ids: self.user_ids.iter().map(|id| short_id(id).into_owned()).collect(),
            session_ids: self.session_ids.iter().map(|id| session_uuid(id)).collect(),
            strategy_types: self.strategy_types.iter().map(strategy).collect(),
            ..*self
        })
    }
}

/// AgentArts has two names for one strategy.
pub(super) fn strategy_key(strategy_type: &str) -> &str {
    if strategy_type == "event" { "episodic" } else { strategy_type }
}

pub(super) struct Matcher(pub Filter);

impl Matcher {
    pub fn takes(&self, record: &Record<'_>) -> bool {
        allows(&self.0.user_ids, record.actor_id.as_deref())
            && allows(&self.0.session_ids, record.session_id.as_deref())
            && allows(&self.0.strategy_types, Some(strategy_key(&record.strategy_type)))
            && self.takes_time(record.created_at)
    }

    pub fn takes_time(&self, time: Option<Millis>) -> bool {
        self.0.from.is_none_or(|from| time.is_some_and(|time| time >= from))
            && self.0.until.is_none_or(|until| time.is_some_and(|time| time <= until))
    }
}

fn allows(wanted: &[String], value: Option<&str>) -> bool {
    wanted.is_empty() || wanted.iter().any(|one| Some(one.as_str()) == value)
}
