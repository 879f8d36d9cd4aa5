//! The options of each call, and the job that they ask for.

use std::collections::BTreeMap;

use memferry_core::Secret;
use memferry_core::conversation::{Filter, Options};
use memferry_core::job::{
    FileSpec, ForgetSpec, JobSpec, LangfuseSpec, MemorySettings, OpikSpec, SearchSpec, SourceSpec, StoreSpec,
    Target,
};
use memferry_core::sources::langfuse;
use memferry_core::sources::opik::{Query, Settings};
use memferry_core::stores::{Destination, Profile, Scope, WriteOptions};
use memferry_core::sync::{ForgetSelection, People, UndoMemories, UndoSelection};
use memferry_js::ports::InputFile;
use serde::Deserialize;

/// Unlike the core's `Connection`, it has no default address that a key could go to by mistake.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    pub url: String,
    pub service_id: String,
    pub key: Secret,
    pub user_key: Secret,
}

/// Unlike in a `Scope`, an id that is left out is blank, so that the job can tell that it is missing.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Ids {
    team_id: String,
    agent_id: String,
    user_id: String,
    task_id: Option<String>,
}

/// A running service to read traces from.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Service {
    Opik { settings: Settings, query: Query },
    Langfuse { settings: langfuse::Settings, page_size: Option<u32> },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ImportOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    pub service: Option<Service>,
    scope: Ids,
    people: People,
    merge_people: bool,
    profile: Profile,
    dry_run: bool,
    reading: Options,
    filter: Filter,
    memories: MemorySettings,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExportOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    scope: ExportIds,
    filter: Filter,
    memories: MemorySettings,
    with_conversations: bool,
    name: Option<String>,
}

/// Users are chosen by the filter. A `user_id` or `task_id` here would not narrow an export, so both are refused.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ExportIds {
    team_id: String,
    agent_id: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanUndoOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    pub task: Option<String>,
    pub only: UndoSelection,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UndoOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    pub memories: UndoMemories,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanForgetOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    person: String,
    only: ExportIds,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ForgetOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    pub erase_shared: bool,
}

#[derive(Deserialize)]
pub struct VerifySteps {
    pub repair: bool,
    pub redo: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    scope: Ids,
    words: String,
    limit: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TaskMemoriesOptions {
    pub memory: Memory,
    pub writing: WriteOptions,
    pub task: String,
    pub offset: usize,
    pub limit: usize,
}

impl SearchOptions {
    pub fn into_spec(self) -> SearchSpec {
        let Self { memory, scope: Ids { team_id, agent_id, user_id, task_id }, words, limit, .. } = self;
        SearchSpec {
            store: memory.destination(),
            scope: Scope { team_id, agent_id, user_id, task_id },
            words,
            limit,
        }
    }
}

impl PlanForgetOptions {
    pub fn into_spec(self) -> ForgetSpec {
        let Self { memory, writing, person, only: ExportIds { team_id, agent_id } } = self;
        let (only_team, only_agent) = (!team_id.is_empty(), !agent_id.is_empty());
        ForgetSpec {
            store: memory.destination(),
            selection: ForgetSelection { person, team_id, agent_id, only_team, only_agent },
            writing: WriteOptions { dry_run: true, ..writing },
        }
    }
}

impl ForgetOptions {
    pub fn into_spec(self, person: String) -> ForgetSpec {
        let selection = ForgetSelection { person, ..ForgetSelection::default() };
        ForgetSpec { store: self.memory.destination(), selection, writing: self.writing }
    }
}

impl Memory {
    fn destination(self) -> Destination {
        Destination { address: self.url, service_id: self.service_id }
    }
}

impl ImportOptions {
    pub fn into_spec(self, files: &[InputFile]) -> JobSpec {
        let source = match self.service {
            Some(Service::Opik { settings: Settings { url, workspace, auth_scheme, .. }, query }) => {
                SourceSpec::Opik(OpikSpec { url, workspace, auth_scheme, query })
            }
            Some(Service::Langfuse { settings, page_size }) => {
                SourceSpec::Langfuse(LangfuseSpec { url: settings.url, page_size })
            }
            None => SourceSpec::Files(FileSpec {
                paths: files.iter().map(InputFile::name).collect(),
                projects: Vec::new(),
                are_traces: files.iter().any(|file| file.blob().is_undefined()),
            }),
        };
        let Ids { team_id, agent_id, user_id, task_id } = self.scope;
        JobSpec {
            source,
            reading: self.reading,
            filter: self.filter,
            memories: self.memories,
            target: Some(Target::Store(self.memory.destination())),
            scope: Scope { team_id, agent_id, user_id, task_id },
            allow_blank_ids: false,
            people: self.people,
            merge_people: self.merge_people,
            profile: self.profile,
            mapped_agents: BTreeMap::new(),
            writing: WriteOptions { dry_run: self.dry_run || self.writing.dry_run, ..self.writing },
        }
    }
}

impl ExportOptions {
    pub fn into_spec(self) -> JobSpec {
        let Self { memory, writing, scope, filter, memories, with_conversations, name } = self;
        let ExportIds { team_id, agent_id } = scope;
        let scope = Scope { team_id, agent_id, user_id: String::new(), task_id: None };
        JobSpec {
            source: SourceSpec::Store(StoreSpec { store: memory.destination(), scope, with_conversations }),
            target: Some(Target::Backup { folder: String::new(), name }),
            filter,
            memories,
            writing,
            ..JobSpec::default()
        }
    }
}
