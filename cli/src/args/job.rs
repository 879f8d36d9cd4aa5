//! The flags that `import` and `verify` share.

use std::path::Path;

use memferry_core::Result;
use memferry_core::job::{JobSpec, SourceSpec, Target};
use memferry_core::stores::WriteOptions;
use memferry_core::sync::IdTable;

use super::destination::{DestinationArgs, StateArgs};
use super::flags::Flags;
use super::memories::MoveArgs;
use super::people::PeopleArgs;
use super::read::ReadArgs;
use super::writing::WritingArgs;
use crate::environment::memory_key;
use crate::ports::{PortSettings, SystemPorts};

#[derive(clap::Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    #[command(flatten)]
    pub destination: DestinationArgs,
    #[command(flatten)]
    people: PeopleArgs,
    #[command(flatten)]
    moving: MoveArgs,
    #[command(flatten)]
    pub writing: WritingArgs,
    #[command(flatten)]
    state: StateArgs,
}

impl JobArgs {
    /// A job that writes to Memory Core.
    pub async fn spec(&self, flags: &Flags) -> Result<JobSpec> {
        let (mut store, scope) = (self.destination.store.destination(), self.destination.scope());
        if self.writing.dry_run && store.service_id.is_empty() {
            store.service_id = "default".to_owned();
        }
        let spec = self.read.spec(match self.moving.source(&store, &scope, flags) {
            Some(source) => SourceSpec::Store(source),
            None => self.read.source.spec()?,
        });
        let (offline, patience) = (memory_key().is_none(), self.read.network.patience());
        let IdTable { ids, agents } = self.people.id_table().await?;
        Ok(flags.over_saved_job(JobSpec {
            memories: self.moving.settings(spec.memories.clone()),
            target: Some(Target::Store(store)),
            scope,
            people: self.people.people(&self.read.reading, ids),
            mapped_agents: agents,
            merge_people: self.people.merge_people,
            profile: self.people.profile(),
            writing: WriteOptions { offline, patience, ..self.writing.options() },
            ..spec
        }))
    }

    pub fn ports(&self, key_is_optional: bool) -> SystemPorts {
        let settings = self.read.port_settings(self.destination.store.port_settings(&self.state));
        SystemPorts::new(PortSettings { key_is_optional, ..settings })
    }

    pub fn keep_files_apart(&self, output: Option<&Path>, flags: &Flags) -> Result<()> {
        let needed = [Some(self.state.state_file.as_path()), self.people.user_map.as_deref()];
        self.read.keep_files_apart(output, needed.into_iter().flatten().chain(flags.job_files()).collect())
    }
}
