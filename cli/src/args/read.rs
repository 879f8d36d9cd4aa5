//! The flags that `preview`, `import` and `verify` share: what to read, and which of it to take.

use std::path::{Path, PathBuf};

use memferry_core::Result;
use memferry_core::conversation::{Filter, Options};
use memferry_core::job::{JobSpec, SourceSpec};

use super::filter::FilterArgs;
use super::memories::MemoryArgs;
use super::patience::PatienceArgs;
use super::reading::ReadingArgs;
use super::source::SourceArgs;
use crate::ports::{PortSettings, keep_apart, keep_off_backups};

#[derive(clap::Args)]
pub struct ReadArgs {
    #[command(flatten)]
    pub source: SourceArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
    #[command(flatten)]
    pub filters: FilterArgs,
    #[command(flatten)]
    pub memories: MemoryArgs,
    #[command(flatten)]
    pub network: PatienceArgs,
}

impl ReadArgs {
    /// A job that only looks at `source`.
    pub fn spec(&self, source: SourceSpec) -> JobSpec {
        // Opik applies the limit itself, and only a store has no place of its own for the projects.
        let max_traces = if let SourceSpec::Opik(_) = source { 0 } else { self.source.max_traces };
        let projects = if let SourceSpec::Store(_) = source { self.source.projects() } else { Vec::new() };
        JobSpec {
            source,
            reading: Options { max_traces, ..self.reading.options() },
            filter: Filter { projects, ..self.filters.filter() },
            memories: self.memories.settings(),
            ..JobSpec::default()
        }
    }

    pub fn port_settings(&self, others: PortSettings) -> PortSettings {
        let (paths, bucket) = (self.source.paths.clone(), self.source.bucket.settings());
        PortSettings { paths, bucket, patience: self.network.patience(), ..others }
    }

    /// Keeps `--failures` and the command's own `output` off the input, off `others` and off each other.
    pub fn keep_files_apart<'a>(&'a self, output: Option<&'a Path>, mut others: Vec<&'a Path>) -> Result<()> {
        others.extend(self.source.paths.iter().map(PathBuf::as_path));
        for output in output.into_iter().chain(self.memories.failures.as_deref()) {
            keep_apart(output, others.iter().copied())?;
            keep_off_backups(output, &self.source.paths)?;
            others.push(output);
        }
        Ok(())
    }
}
