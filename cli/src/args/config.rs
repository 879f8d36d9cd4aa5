//! `--config`: a saved job, which ranks below the flags and above the environment.
//!
//! Where to read and write becomes the default of each such flag, so every command takes it as it takes a variable.
//! The rest of the job is laid under the flags by [`under_flags`](super::overlay::under_flags).

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::Resettable;
use clap::{Arg, Command, value_parser};
use memferry_core::job::{SavedDestination, SavedJob, SavedNetwork, SavedSource};
use memferry_core::sync::{IdTable, People};
use memferry_core::{Result, bucket};

use super::destination::DEFAULT_STATE_FILE;
use crate::ports::open_file;

/// The others take only its store, its state file and its network settings.
const RUN_THE_JOB: [&str; 3] = ["preview", "import", "verify"];
/// Any of these, typed, replaces the job's source.
const SOURCES: [&str; 4] = ["paths", "opik_url", "langfuse_url", "source_url"];

pub struct Config {
    /// Set for the commands that run the job.
    pub job: Option<SavedJob>,
    /// The files that it was read from, which no output may replace.
    pub files: Vec<PathBuf>,
    pub state_file: PathBuf,
    command: String,
    /// By the id of the flag.
    defaults: Vec<(&'static str, Vec<OsString>)>,
}

/// Adds the flag to each command that reads a source, a store or the state file.
pub fn offer(command: Command) -> Command {
    let help = match command.get_name() {
        name if RUN_THE_JOB.contains(&name) => {
            "Run this saved job. Flags override it, and it overrides the environment"
        }
        "serve" | "snapshot" | "completions" => return command,
        _ => "Use the store and the state file of this saved job, and none of its filters or exclusions",
    };
    let flag = Arg::new("config").long("config").value_name("FILE").value_parser(value_parser!(PathBuf));
    command.arg(flag.help(help).help_heading(None))
}

impl Config {
    /// Faults in the other arguments are left for the parse that follows, since the job may supply what they lack.
    pub async fn named_in(grammar: &Command, arguments: &[OsString]) -> Result<Option<Self>> {
        let matches = grammar.clone().ignore_errors(true).try_get_matches_from(arguments).unwrap_or_default();
        let Some((command, matches)) = matches.subcommand() else { return Ok(None) };
        let Ok(Some(path)) = matches.try_get_one::<PathBuf>("config") else { return Ok(None) };
        let is_typed = |id: &str| {
            matches.ids().any(|given| given == id)
                && matches.value_source(id) == Some(clap::parser::ValueSource::CommandLine)
        };
        let (mut job, folder) = (SavedJob::read(&*open_file(path)?).await?, &folder_of(path));
        let state_file = folder.join(job.state_file.as_deref().unwrap_or(DEFAULT_STATE_FILE));
        let (mut defaults, mut files) = (store_defaults(&job, &state_file), vec![path.clone()]);
        let runs_it = RUN_THE_JOB.contains(&command);
        if runs_it {
            let replaced = SOURCES.into_iter().find(|id| is_typed(id));
            defaults.extend(source_defaults(&job.source, folder, replaced));
            if let Some(map) = job.id_map_file().map(|map| folder.join(map)).filter(|_| !is_typed("user_map"))
            {
                job = job.with_id_table(IdTable::read(&*open_file(&map)?).await?);
                files.push(map);
            }
        }
        defaults.retain(|(_, values)| !values.is_empty());
        Ok(Some(Self {
            job: runs_it.then_some(job),
            files,
            state_file,
            command: command.to_owned(),
            defaults,
        }))
    }

    /// Whether the job does what `--user-from` does.
    pub fn separates_people(&self) -> bool {
        self.job.as_ref().is_some_and(|job| matches!(job.spec().people, People::EachTheirOwn { .. }))
    }

    pub fn set_defaults(&self, grammar: Command) -> Command {
        let with_default = |flag: Arg| {
            let has_what_it_needs = match flag.get_id().as_str() {
                "user_map" => self.separates_people(),
                "one_agent" => self.defaults.iter().any(|(id, _)| *id == "agent_id"),
                _ => false,
            };
            if has_what_it_needs {
                return flag.requires(Resettable::Reset);
            }
            // Without a variable, these two narrow a command instead of saying where to write.
            let narrows = matches!(flag.get_id().as_str(), "user_id" | "task_id") && flag.get_env().is_none();
            match self.defaults.iter().find(|(id, _)| flag.get_id() == id && !narrows) {
                // clap keeps its defaults for as long as the process runs.
                Some((_, values)) => {
                    flag.env(None).default_values(values.iter().map(|value| &*value.clone().leak()))
                }
                None => flag,
            }
        };
        grammar.mut_subcommand(&self.command, |command| command.mut_args(with_default))
    }
}

/// In its one spelling, since a task and a cursor are known by their paths, from whichever folder the job is run.
fn folder_of(file: &Path) -> PathBuf {
    let folder = Path::new(".").join(file.with_file_name(""));
    folder.canonicalize().unwrap_or(folder)
}

fn store_defaults(job: &SavedJob, state_file: &Path) -> Vec<(&'static str, Vec<OsString>)> {
    let SavedDestination { memory_url, service_id, team_id, agent_id, user_id, task_id } = &job.destination;
    let SavedNetwork { timeout_ms, retries, max_wait_ms } = &job.network;
    vec![
        ("state_file", vec![state_file.into()]),
        ("memory_url", values(memory_url)),
        ("service_id", values(service_id)),
        ("team_id", values(team_id)),
        ("agent_id", values(agent_id)),
        ("user_id", values(user_id)),
        ("task_id", values(task_id)),
        ("timeout_ms", values(timeout_ms)),
        ("retries", values(retries)),
        ("max_wait_ms", values(max_wait_ms)),
    ]
}

/// `replaced` is the flag that names another source, if one does.
fn source_defaults(
    source: &SavedSource,
    folder: &Path,
    replaced: Option<&str>,
) -> Vec<(&'static str, Vec<OsString>)> {
    let place = |path: &String| match bucket::is_url(path) || path == "-" {
        true => path.into(),
        false => PathBuf::from_iter(folder.join(path).components()).into(),
    };
    let paths = source.paths.iter().filter(|_| replaced.is_none()).map(place);
    vec![
        ("paths", paths.collect()),
        ("opik_url", values(source.opik_url.iter().filter(|_| replaced.is_none()))),
        ("langfuse_url", values(source.langfuse_url.iter().filter(|_| replaced.is_none()))),
        ("workspace", values(&source.workspace)),
        ("project", values(&source.projects)),
        ("page_size", values(source.page_size)),
        ("max_traces", values([source.max_traces])),
        ("region", values(&source.region)),
        ("endpoint", values(&source.endpoint)),
    ]
}

fn values<T: ToString>(given: impl IntoIterator<Item = T>) -> Vec<OsString> {
    given.into_iter().map(|value| value.to_string().into()).collect()
}
