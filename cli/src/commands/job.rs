//! The arguments that `import` and `verify` share.

use std::path::Path;

use memferry_core::Result;
use memferry_core::ports::Host;
use memferry_core::monitor::Monitor;
use memferry_core::transfer::Options;

use super::memories::MoveArgs;
use super::traces::ReadArgs;
use super::workplace::Workplace;
use crate::args::{DestinationArgs, PeopleArgs, StateArgs, WritingArgs, require_memory_key};
use crate::ports::keep_apart;

#[derive(clap::Args)]
pub struct JobArgs {
    #[command(flatten)]
    pub read: ReadArgs,
    #[command(flatten)]
    pub destination: DestinationArgs,
    #[command(flatten)]
    pub people: PeopleArgs,
    #[command(flatten)]
    pub moving: MoveArgs,
    #[command(flatten)]
    pub writing: WritingArgs,
    #[command(flatten)]
    pub state: StateArgs,
}

impl JobArgs {
    /// Keeps `--failures` and the command's own `output` off the files that the job reads, and off each other.
    pub fn protect_from(&self, output: Option<&Path>) -> Result<()> {
        let mut needed = vec![self.state.state_file.as_path()];
        needed.extend(self.people.user_map.as_deref());
        for output in output.into_iter().chain(self.read.memories.failures.as_deref()) {
            self.read.source.protect_from(output)?;
            keep_apart(output, needed.iter().copied())?;
            needed.push(output);
        }
        Ok(())
    }

    /// What a run on traces needs before it may touch the store.
    pub fn require_destination(&self) -> Result<()> {
        self.destination.require_ids(self.read.reading.user_from().is_none())?;
        require_memory_key()
    }

    pub async fn workplace(&self, read_only: bool, host: &Host, monitor: &Monitor) -> Result<Workplace> {
        let (patience, stitch) = (self.read.network.patience(), !self.read.reading.no_stitch);
        let options = Options {
            patience,
            stitch,
            offline: require_memory_key().is_err(),
            dry_run: read_only || self.writing.dry_run,
            ..self.writing.options()
        };
        Workplace::open(
            self.destination.store.connect(host, patience)?,
            &self.state.state_file,
            options,
            host,
            monitor,
        )
        .await
    }
}
