use std::path::PathBuf;

use memferry_core::net::Patience;
use memferry_core::ports::Host;
use memferry_core::store::{Connection, Destination, MemoryCore, Scope};
use memferry_core::{Result, error, origin_of};

use super::given;
use crate::environment::{DEFAULT_MEMORY_URL, key, key_for, variable};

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

    /// Memory Core's task, if any
    #[arg(long, env = "MEMORY_CORE_TASK_ID", hide_env_values = true, value_name = "ID")]
    task_id: Option<String>,
}

#[derive(clap::Args)]
pub struct StateArgs {
    /// The checkpoint and task list. It holds no keys and no message text
    #[arg(
        long,
        value_name = "FILE",
        default_value = ".opik-memory-import-state.json",
        help_heading = "Checkpoint"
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

    /// The Gateway would file a write with a missing id under `default`, without a word.
    pub fn require_ids(&self, user_too: bool) -> Result<()> {
        self.store.require_ids()?;
        require_id("agent", &self.store.agent_id)?;
        if user_too { require_id("user", &self.user_id) } else { Ok(()) }
    }
}

fn require_id(name: &str, id: &Option<String>) -> Result<()> {
    let variable = name.to_uppercase();
    given(id).map(drop).ok_or_else(|| {
        error!(
            Usage,
            "The {name} id is missing; give --{name}-id or set MEMORY_CORE_{variable}_ID.",
            "缺少 {name} ID；请指定 --{name}-id 或设置 MEMORY_CORE_{variable}_ID。"
        )
    })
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

    pub fn require_ids(&self) -> Result<()> {
        require_id("service", &self.service_id).and_then(|()| require_id("team", &self.team_id))
    }

    pub fn connect(&self, host: &Host, patience: Patience) -> Result<MemoryCore> {
        let usual = Destination { address: DEFAULT_MEMORY_URL.to_owned(), service_id: "default".to_owned() };
        self.connect_or(usual, host, patience)
    }

    /// Takes from `otherwise` what was not given.
    pub fn connect_or(&self, otherwise: Destination, host: &Host, patience: Patience) -> Result<MemoryCore> {
        let url = match given(&self.memory_url) {
            Some(url) => url,
            None if is_usual(&otherwise.address) => otherwise.address,
            // A state file is not the user's word on where a key may go.
            None => {
                let address = otherwise.address.escape_debug();
                return Err(error!(
                    Usage,
                    "The task wrote to {address}; if MEMORY_CORE_API_KEY is that Gateway's key, add --memory-url {address}.",
                    "该任务写入的是 {address}；如果 MEMORY_CORE_API_KEY 正是该网关的密钥，请加上 --memory-url {address}。"
                ));
            }
        };
        let key = key_for(&url, "MEMORY_CORE_API_KEY", "MEMORY_CORE_URL", origin_of)?;
        let service_id = given(&self.service_id).unwrap_or(otherwise.service_id);
        MemoryCore::new(host.clone(), &Connection { url, service_id, key }, patience)
    }

    /// What takes back a task that wrote to this store.
    pub fn undo_command(&self, task: &str) -> String {
        match given(&self.memory_url).filter(|url| variable("MEMORY_CORE_URL").is_none() && !is_usual(url)) {
            Some(url) => format!("memferry undo {task} --memory-url {url}"),
            None => format!("memferry undo {task}"),
        }
    }
}

fn is_usual(url: &str) -> bool {
    origin_of(url) == origin_of(DEFAULT_MEMORY_URL)
}

pub fn require_memory_key() -> Result<()> {
    key("MEMORY_CORE_API_KEY").map(drop).ok_or_else(|| {
        error!(
            Usage,
            "MEMORY_CORE_API_KEY is not set; set it to the Gateway's key, or to any text if the Gateway has none.",
            "未设置 MEMORY_CORE_API_KEY；请将它设为网关的密钥，网关未设密钥时可填任意文本。"
        )
    })
}
