//! Which memories to take.

use serde::{Deserialize, Serialize};

use super::ids::{session_uuid, short_id};
use super::message::SavedMessage;
use super::record::Record;
use super::record::known_strategy;
use crate::time::Millis;
use crate::{Result, error};

/// An empty list or a missing date means all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "MemoryFilter"))]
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
    pub(crate) fn check(&self) -> Result<()> {
        if self.user_ids.iter().chain(&self.session_ids).any(|id| id.trim().is_empty()) {
            return Err(error!(
                Usage,
                "The filter has a blank id; fill it in, or leave it out to take everything.",
                "筛选条件中有空白的 ID；请补全，或去掉它以包含全部内容。"
            ));
        }
        if self.from.zip(self.until).is_some_and(|(from, until)| from > until) {
            return Err(error!(
                Usage,
                "The range of dates ends before it begins; swap the two.",
                "日期范围的结束时间早于开始时间；请对调两者。"
            ));
        }
        Ok(())
    }

    pub fn takes(&self, record: &Record<'_>) -> bool {
        self.matcher().takes(record)
    }

    /// The same filter with its values spelled as records spell them.
    pub(crate) fn matcher(&self) -> Matcher {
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
pub(crate) fn strategy_key(strategy_type: &str) -> &str {
    if strategy_type == "event" { "episodic" } else { strategy_type }
}

pub(crate) struct Matcher(pub Filter);

impl Matcher {
    pub fn takes(&self, record: &Record<'_>) -> bool {
        allows(&self.0.user_ids, record.actor_id.as_deref())
            && allows(&self.0.session_ids, record.session_id.as_deref())
            && allows(&self.0.strategy_types, Some(strategy_key(&record.strategy_type)))
            && self.takes_time(record.created_at)
    }

    /// A message has no strategy type, so that part of the filter does not apply.
    pub fn takes_message(&self, message: &SavedMessage<'_>) -> bool {
        allows(&self.0.user_ids, message.actor_id.as_deref().map(short_id).as_deref())
            && self.takes_session(&message.session_id)
            && self.takes_time(Some(message.timestamp))
    }

    pub fn takes_session(&self, id: &str) -> bool {
        self.0.session_ids.is_empty() || self.0.session_ids.contains(&session_uuid(id))
    }

    pub fn has_dates(&self) -> bool {
        self.0.from.or(self.0.until).is_some()
    }

    pub fn takes_time(&self, time: Option<Millis>) -> bool {
        self.0.from.is_none_or(|from| time.is_some_and(|time| time >= from))
            && self.0.until.is_none_or(|until| time.is_some_and(|time| time <= until))
    }
}

fn allows(wanted: &[String], value: Option<&str>) -> bool {
    wanted.is_empty() || wanted.iter().any(|one| Some(one.as_str()) == value)
}
