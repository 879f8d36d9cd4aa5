use std::path::PathBuf;

use memferry_core::stores::{Destination, Scope};

use super::values::given;
use crate::environment::DEFAULT_MEMORY_URL;
use crate::ports::PortSettings;

pub const DEFAULT_STATE_FILE: &str = ".opik-memory-import-state.json";

#[derive(clap::Args)]
#[command(next_help_heading = "Memory Core")]
pub struct StoreArgs {
    /// The Gateway's address [default: http://127.0.0.1:8420]
    #[arg(long, env = "MEMORY_CORE_URL", hide_env_values = true, value_name = "URL")]
    memory_url: Option<String>,

    /// The store. The Gateway takes any id, so a typo makes a new, empty one
    #[arg(long, env = "MEMORY_CORE_SERVICE_ID", hide_env_values = true, value_name = "ID")]
    service_id: Option<String>,

    /// The team that the memory belongs to
    #[arg(long, env = "MEMORY_CORE_TEAM_ID", hide_env_values = true, value_name = "ID")]
    team_id: Option<String>,

    /// The agent that will remember
    #[arg(long, env = "MEMORY_CORE_AGENT_ID", hide_env_values = true, value_name = "ID")]
    agent_id: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Memory Core")]
pub struct DestinationArgs {
    #[command(flatten)]
    pub store: StoreArgs,

    /// The user whose memory it is. The vendor's web panel shows only that of the agent's owner
    #[arg(long, env = "MEMORY_CORE_USER_ID", hide_env_values = true, value_name = "ID")]
    user_id: Option<String>,

    /// Memory Core's optional task_id label, which has nothing to do with `memferry tasks`
    #[arg(long, env = "MEMORY_CORE_TASK_ID", hide_env_values = true, value_name = "ID")]
    task_id: Option<String>,
}

#[derive(clap::Args)]
pub struct StateArgs {
    /// The checkpoint and task list. It holds no keys and no message text
    #[arg(
        long,
        value_name = "FILE",
        default_value = DEFAULT_STATE_FILE,
        help_heading = "State file"
    )]
    pub state_file: PathBuf,
}

impl DestinationArgs {
    /// Ids that were not given are empty.
    pub fn scope(&self) -> Scope {
        Scope {
            user_id: given(&self.user_id).unwrap_or_default(),
            task_id: given(&self.task_id),
            ..self.store.scope()
        }
    }
}

impl StoreArgs {
    /// Ids that were not given are empty, and so is the user.
    pub fn scope(&self) -> Scope {
        Scope {
            team_id: given(&self.team_id).unwrap_or_default(),
            agent_id: given(&self.agent_id).unwrap_or_default(),
            user_id: String::new(),
            task_id: None,
        }
    }

    /// A service id that was not given is empty.
    pub fn destination(&self) -> Destination {
        Destination {
            address: given(&self.memory_url).unwrap_or_else(|| DEFAULT_MEMORY_URL.to_owned()),
            service_id: given(&self.service_id).unwrap_or_default(),
        }
    }

    pub fn port_settings(&self, state: &StateArgs) -> PortSettings {
        PortSettings {
            memory_url: given(&self.memory_url),
            service_id: given(&self.service_id),
            state_file: state.state_file.clone(),
            ..PortSettings::default()
        }
    }
}
