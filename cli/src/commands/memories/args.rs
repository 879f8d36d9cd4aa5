//! The flags that only memories have.

use std::path::PathBuf;

use memferry_core::memory::{Filter, Site, Source};
use memferry_core::net::Patience;
use memferry_core::ports::Host;
use memferry_core::stores::{Connection, Destination, MemoryCore, Scope, Store};
use memferry_core::task::Checkpoint;
use memferry_core::{Result, error};

use crate::args::{given, listed};
use crate::commands::traces::ReadArgs;
use crate::environment::key;

#[derive(clap::Args)]
#[command(next_help_heading = "Memories")]
pub struct MemoryArgs {
    /// Only memories of this type: summary, semantic, user_preference, episodic or procedural; repeated or comma-separated
    #[arg(long, value_name = "TYPE", value_delimiter = ',')]
    strategy_type: Vec<String>,

    /// Only memories from this session; repeated or comma-separated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    session_id: Vec<String>,

    /// Save every record that is skipped, to mend and import again
    #[arg(long, value_name = "FILE")]
    pub failures: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Memories")]
pub struct MoveArgs {
    /// Leave out a memory if the same user and agent have its text already
    #[arg(long)]
    pub skip_existing: bool,

    /// Give every memory to --agent-id, whatever its assistant_id
    #[arg(long, requires = "agent_id")]
    pub one_agent: bool,

    /// Read another Memory Core instead of files; --person names its users. Its key is MEMORY_CORE_SOURCE_API_KEY
    #[arg(long, value_name = "URL", conflicts_with = "paths")]
    source_url: Option<String>,

    /// Its store [default: --service-id]
    #[arg(long, value_name = "ID", requires = "source_url")]
    source_service_id: Option<String>,

    /// Its team [default: --team-id]
    #[arg(long, value_name = "ID", requires = "source_url")]
    source_team_id: Option<String>,

    /// Its agent [default: --agent-id]
    #[arg(long, value_name = "ID", requires = "source_url")]
    source_agent_id: Option<String>,

    /// Copy its conversations too
    #[arg(long, requires = "source_url")]
    with_conversations: bool,
}

pub fn filter(read: &ReadArgs) -> Result<Filter> {
    let chosen = read.filters.filter();
    if read.reading.user_from().is_some_and(|field| field != "actor_id" && field != "auto") {
        return Err(error!(
            Usage,
            "A memory's user is its actor_id; write --user-from actor_id, or leave it out.",
            "记忆的用户由 actor_id 决定；请写成 --user-from actor_id，或去掉该参数。"
        ));
    }
    Ok(Filter {
        user_ids: chosen.people,
        session_ids: listed(&read.memories.session_id),
        from: chosen.from,
        until: chosen.until,
        strategy_types: listed(&read.memories.strategy_type),
    })
}

impl MoveArgs {
    pub fn reads_a_store(&self) -> bool {
        self.source_url.is_some()
    }

    pub fn connect_source(&self, there: &Destination, host: &Host, patience: Patience) -> Result<MemoryCore> {
        let mut connection = Connection {
            url: self.source_url.clone().unwrap_or_default(),
            service_id: given(&self.source_service_id).unwrap_or_else(|| there.service_id.clone()),
            ..Connection::default()
        };
        // One Gateway's key is never sent to another.
        let is_same_gateway =
            MemoryCore::new(host.clone(), &connection, patience)?.destination().address == there.address;
        let shared_key = || key("MEMORY_CORE_API_KEY").filter(|_| is_same_gateway);
        connection.key = key("MEMORY_CORE_SOURCE_API_KEY").or_else(shared_key).ok_or_else(|| {
            error!(
                Usage,
                "MEMORY_CORE_SOURCE_API_KEY is not set; set it to the key of the Gateway at --source-url.",
                "未设置 MEMORY_CORE_SOURCE_API_KEY；请将它设为 --source-url 所指网关的密钥。"
            )
        })?;
        MemoryCore::new(host.clone(), &connection, patience)
    }

    /// The ids that were not given are the destination's.
    pub fn source(&self, client: MemoryCore, theirs: Scope, checkpoint: &Checkpoint) -> Source {
        let scope = Scope {
            team_id: given(&self.source_team_id).unwrap_or(theirs.team_id),
            agent_id: given(&self.source_agent_id).unwrap_or(theirs.agent_id),
            ..theirs
        };
        let site = Site::memory_core(client, scope, checkpoint);
        Source::Store { site, with_conversations: self.with_conversations }
    }
}
