use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use memferry_core::Result;
use memferry_core::stores::Profile;
use memferry_core::sync::{IdMap, IdTable, People};

use super::reading::ReadingArgs;
use super::values::given;
use crate::ports::open_file;

#[derive(clap::Args)]
#[command(next_help_heading = "Whose it is")]
pub struct PeopleArgs {
    /// Write everyone's words under --user-id, even if several people said them
    #[arg(long, conflicts_with = "user_from")]
    one_user: bool,

    /// With --user-from: a CSV of the id in the traces, the id in Memory Core and, if a header names it, the agent
    #[arg(long, value_name = "CSV", requires = "user_from")]
    pub user_map: Option<PathBuf>,

    /// Let the id map give several people one id
    #[arg(long, conflicts_with = "one_user")]
    pub merge_people: bool,

    /// Give each person an agent of their own, so that no profile is shared [default template: {agent}-{user}]
    #[arg(long, value_name = "TEMPLATE", require_equals = true, conflicts_with_all = ["one_user", "shared_profile"])]
    agent_per_person: Option<Option<String>>,

    /// Put several people in one agent, whose profile (L2 and L3) each of them is then given
    #[arg(long)]
    shared_profile: bool,
}

impl PeopleArgs {
    pub fn profile(&self) -> Profile {
        match &self.agent_per_person {
            Some(template) => Profile::AgentPerPerson { template: given(template), agents: BTreeMap::new() },
            None if self.shared_profile => Profile::Shared,
            None => Profile::Unsaid,
        }
    }

    /// Empty if no file was named.
    pub async fn id_table(&self) -> Result<IdTable> {
        match &self.user_map {
            Some(path) => IdTable::read(&*open_file(path)?).await,
            None => Ok(IdTable::default()),
        }
    }

    pub fn people(&self, reading: &ReadingArgs, ids: IdMap) -> People {
        match reading.user_from() {
            _ if self.user_map.is_some() => People::EachTheirOwn { ids: Some(ids) },
            Some(_) => People::EachTheirOwn { ids: None },
            None if self.one_user => People::OneUser,
            None => People::Unsaid,
        }
    }
}

/// Joins `--agent-per-person` to a template that follows it. Only its braces tell a template from a path.
pub fn attach_template(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut joined: Vec<OsString> = Vec::new();
    for argument in arguments {
        let is_template = argument.to_str().is_some_and(|text| text.contains('{') && !text.starts_with("--"));
        match joined.last_mut() {
            Some(flag) if is_template && flag == "--agent-per-person" => {
                flag.push("=");
                flag.push(argument);
            }
            _ => joined.push(argument),
        }
    }
    joined
}
