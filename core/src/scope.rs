//! Which store, and whose memory in it.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::address::one_spelling;

const LOCAL_ADDRESS: &str = "this browser";
const DEFAULT_ID: &str = "default";

/// Where a store is. It holds no key. Two are equal if they differ only in how they spell this machine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Destination {
    pub address: String,
    pub service_id: String,
}

impl Destination {
    /// The store that the host keeps itself.
    pub fn local() -> Self {
        Self { address: LOCAL_ADDRESS.into(), service_id: String::new() }
    }

    pub fn is_local(&self) -> bool {
        self.address == LOCAL_ADDRESS
    }

    /// The same for every spelling of the address that can be told to be the same.
    pub fn identity(&self) -> (String, &str) {
        (one_spelling(&self.address), &self.service_id)
    }
}

impl PartialEq for Destination {
    fn eq(&self, other: &Self) -> bool {
        self.service_id == other.service_id
            && (self.address == other.address || self.identity() == other.identity())
    }
}

impl Eq for Destination {}

impl Hash for Destination {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, service_id } = self;
        if service_id.is_empty() { f.write_str(address) } else { write!(f, "{address} ({service_id})") }
    }
}

/// What the user has said about a store that sums up all the users of an agent in one profile.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "snake_case", deny_unknown_fields)]
pub enum Profile {
    /// Several people go into one agent only if one of the others was chosen for that agent earlier.
    #[default]
    Unsaid,
    /// They may share it, as colleagues do.
    Shared,
    /// Each person gets an agent of their own.
    AgentPerPerson {
        /// Its id, in which `{user}` stands for the person's user id and `{agent}` for the given agent. By default,
        /// `{agent}-{user}`.
        #[serde(default)]
        template: Option<String>,
        /// Agents by user id, in place of the template.
        #[serde(default)]
        agents: BTreeMap<String, String>,
    },
}

impl Profile {
    /// This choice, after a later import has made that one. People keep the agents that were named for them.
    pub(crate) fn followed_by(self, later: &Self) -> Self {
        match (self, later) {
            (earlier, Self::Unsaid) => earlier,
            (Self::AgentPerPerson { mut agents, .. }, Self::AgentPerPerson { template, agents: named }) => {
                agents.extend(named.clone());
                Self::AgentPerPerson { template: template.clone(), agents }
            }
            _ => later.clone(),
        }
    }
}

/// Whose memory it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Scope {
    pub team_id: String,
    pub agent_id: String,
    pub user_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            team_id: DEFAULT_ID.into(),
            agent_id: DEFAULT_ID.into(),
            user_id: DEFAULT_ID.into(),
            task_id: None,
        }
    }
}

impl Scope {
    /// The same without its task, under which a read sees the rows of every task.
    pub fn of_all_tasks(&self) -> Self {
        Self { task_id: None, ..self.clone() }
    }

    /// Spells out what a write would assume for a blank id, since a read would take a blank team for all teams.
    pub fn normalized(&self) -> Self {
        let given = |id: &str| Some(id.trim().to_owned()).filter(|id| !id.is_empty());
        let or_default = |id: &str| given(id).unwrap_or_else(|| DEFAULT_ID.into());
        Self {
            team_id: or_default(&self.team_id),
            agent_id: or_default(&self.agent_id),
            user_id: or_default(&self.user_id),
            task_id: self.task_id.as_deref().and_then(given),
        }
    }
}
