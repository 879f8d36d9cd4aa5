//! The flags that only memories have.

use std::path::PathBuf;

use clap::Arg;
use memferry_core::job::{MemorySettings, StoreSpec};
use memferry_core::stores::{Destination, Scope};

use super::flags::Flags;
use super::values::{given, listed};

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
    /// Write memories although an earlier import has put the same records in the store, as AgentArts does
    #[arg(long)]
    again: bool,

    /// Leave out a memory if the same user and agent have its text already
    #[arg(long)]
    skip_existing: bool,

    /// Give every memory to --agent-id, whatever its assistant_id
    #[arg(long, requires = "agent_id")]
    one_agent: bool,

    /// Replace an agent's profile with the backup's where they differ, without asking
    #[arg(long, conflicts_with = "keep_profile")]
    replace_profile: bool,

    /// Keep an agent's profile where it differs from the backup's, without asking
    #[arg(long)]
    keep_profile: bool,

    /// Have memories made of saved conversations, although they come with their memories
    #[arg(long, conflicts_with = "no_extract_history")]
    extract_history: bool,

    /// Have no memories made of saved conversations, although they come without theirs
    #[arg(long)]
    no_extract_history: bool,

    /// Read another Memory Core instead of files. Its key is MEMORY_CORE_SOURCE_API_KEY
    #[arg(long, value_name = "URL", conflicts_with = "paths")]
    source_url: Option<String>,

    /// Its store [default: --service-id]
    #[arg(long, value_name = "ID", requires = "source_url")]
    source_service_id: Option<String>,

    /// Its team [default: --team-id]
    #[arg(long, value_name = "ID", requires = "source_url")]
    source_team_id: Option<String>,

    /// Only this agent of it [default: --agent-id if that is typed, or else all]
    #[arg(long, value_name = "ID", requires = "source_url")]
    source_agent_id: Option<String>,

    /// Copy its conversations too
    #[arg(long, requires = "source_url")]
    with_conversations: bool,
}

/// Hides a flag of `import` from the help of `restore` and `copy`, unless those usually need it.
pub fn for_records(argument: Arg) -> Arg {
    let is_usual = matches!(
        argument.get_id().as_str(),
        "memory_url"
            | "service_id"
            | "team_id"
            | "agent_id"
            | "user_id"
            | "person"
            | "from"
            | "until"
            | "strategy_type"
            | "session_id"
            | "one_user"
            | "one_agent"
            | "skip_existing"
            | "replace_profile"
            | "keep_profile"
            | "extract_history"
            | "yes"
            | "dry_run"
            | "state_file"
    );
    argument.hide(!is_usual)
}

impl MemoryArgs {
    pub fn settings(&self) -> MemorySettings {
        MemorySettings {
            session_ids: listed(&self.session_id),
            strategy_types: listed(&self.strategy_type),
            ..MemorySettings::default()
        }
    }
}

impl MoveArgs {
    pub fn settings(&self, others: MemorySettings) -> MemorySettings {
        let Self { again, skip_existing, one_agent, .. } = *self;
        let said = |yes: bool, no: bool| (yes || no).then_some(yes);
        let replace_profile = said(self.replace_profile, self.keep_profile);
        let extract_history = said(self.extract_history, self.no_extract_history);
        MemorySettings { again, skip_existing, one_agent, replace_profile, extract_history, ..others }
    }

    /// The store to copy from, if one was named. The ids that were not given are the destination's, but a variable
    /// narrows the copy to one agent only where all would go to that agent.
    pub fn source(&self, destination: &Destination, scope: &Scope, flags: &Flags) -> Option<StoreSpec> {
        let agent = if self.one_agent || flags.has("agent-id") { &scope.agent_id } else { &String::new() };
        let or = |id, otherwise: &String| given(id).unwrap_or_else(|| otherwise.clone());
        Some(StoreSpec {
            store: Destination {
                address: self.source_url.clone()?,
                service_id: or(&self.source_service_id, &destination.service_id),
            },
            scope: Scope {
                team_id: or(&self.source_team_id, &scope.team_id),
                agent_id: or(&self.source_agent_id, agent),
                ..scope.clone()
            },
            with_conversations: self.with_conversations,
        })
    }
}
