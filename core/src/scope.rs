//! Which store, and whose memory in it.

use std::fmt;

use serde::{Deserialize, Serialize};

const LOCAL_ADDRESS: &str = "this browser";
const DEFAULT_ID: &str = "default";

/// A store's identity. It holds no key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { address, service_id } = self;
        if service_id.is_empty() { f.write_str(address) } else { write!(f, "{address} ({service_id})") }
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
