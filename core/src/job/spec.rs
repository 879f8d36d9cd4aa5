//! What a job is asked to do. It holds no key, so it can be stored and shown.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::backup;
use crate::conversation::{Filter, Options};
use crate::sources::opik::Query;
use crate::stores::{Destination, Profile, Scope, WriteOptions};
use crate::sync::People;

/// A path with one of these endings names a file, and any other a folder.
const FILE_ENDINGS: [&str; 4] = [".jsonl", ".ndjson", ".json", ".gz"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JobSpec {
    pub source: SourceSpec,
    /// How traces are read.
    pub reading: Options,
    /// Which conversations to take. Its people and dates choose among memories too.
    pub filter: Filter,
    pub memories: MemorySettings,
    /// `None` for a job that only looks at its source.
    pub target: Option<Target>,
    /// Whose memory it becomes. An id that was not given is blank. A store that is read is searched under these ids too.
    pub scope: Scope,
    /// The user has been shown that a blank team, agent or user stands for `default`, so it is no oversight.
    pub allow_blank_ids: bool,
    pub people: People,
    /// Lets the id map give several people one id.
    pub merge_people: bool,
    pub profile: Profile,
    /// The id map's agents, by user id. They count where each person gets an agent, as said now or earlier.
    pub mapped_agents: BTreeMap<String, String>,
    pub writing: WriteOptions,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SourceSpec {
    /// A small invented project.
    #[default]
    Sample,
    Files(FileSpec),
    Opik(OpikSpec),
    Langfuse(LangfuseSpec),
    Store(StoreSpec),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileSpec {
    /// In whatever form the host opens: files, folders or bucket URLs.
    pub paths: Vec<String>,
    /// Only these projects, by name or id. One alone is also the id for traces that name no project.
    pub projects: Vec<String>,
    /// They are known to hold traces, so nothing looks into them first. A stream can be read only once.
    pub are_traces: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OpikSpec {
    /// Any link to a page or to the API.
    pub url: String,
    /// Overrides the link's.
    pub workspace: Option<String>,
    pub auth_scheme: Option<String>,
    pub query: Query,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LangfuseSpec {
    /// Any link to a page or to the API. One to a trace, session or user reads only that.
    pub url: String,
    /// Rows a request. By default, the most that Langfuse gives.
    pub page_size: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreSpec {
    pub store: Destination,
    /// With a blank agent or user, all that can be found.
    pub scope: Scope,
    pub with_conversations: bool,
}

/// What applies to memories alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// Only these. An empty list means all.
    pub session_ids: Vec<String>,
    pub strategy_types: Vec<String>,
    /// Writes records although an earlier import has put the same ones in the store, as AgentArts does.
    pub again: bool,
    /// Leaves out a memory if the same user and agent have its text already.
    pub skip_existing: bool,
    /// Gives everything to the scope's agent, whatever its `assistant_id`.
    pub one_agent: bool,
    /// Whether a backup's profile replaces a different one. If unsaid, it does not, and there is a warning.
    pub replace_profile: Option<bool>,
    /// Whether the store makes memories of saved conversations. If unsaid, only of those that come without theirs.
    pub extract_history: Option<bool>,
    /// For an export: the strategy types to write under another name.
    pub type_map: BTreeMap<String, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Store(Destination),
    /// One JSONL file, of conversations or of cleaned memories.
    File {
        folder: String,
        name: String,
    },
    /// A store's memories, with a manifest. With no name, `memories_<task id>.jsonl`.
    Backup {
        folder: String,
        name: Option<String>,
    },
}

impl Target {
    /// One JSONL file at a path or URL.
    pub fn file_at(path: &str) -> Self {
        let (folder, name) = split_name(path);
        Self::File { folder, name }
    }

    /// A backup at a path or URL, which its ending shows to be a file or a folder.
    pub fn backup_at(path: &str) -> Self {
        if !FILE_ENDINGS.iter().any(|ending| path.to_lowercase().ends_with(ending)) {
            return Self::Backup { folder: path.to_owned(), name: None };
        }
        let (folder, name) = split_name(path);
        Self::Backup { folder, name: Some(name) }
    }
}

/// The folder and the file's name. A bucket's own name is no file's.
fn split_name(path: &str) -> (String, String) {
    let name_at = path.rfind(std::path::is_separator).map_or(0, |at| at + 1);
    let (folder, name) = path.split_at(if path[..name_at].ends_with("://") { path.len() } else { name_at });
    (folder.to_owned(), name.to_owned())
}

impl JobSpec {
    /// The store that it writes to, if it writes to one.
    pub fn destination(&self) -> Option<&Destination> {
        if let Some(Target::Store(destination)) = &self.target { Some(destination) } else { None }
    }

    /// The choice about the profile, if it changes where things go.
    pub(super) fn agent_per_person(&self) -> Option<&Profile> {
        Some(&self.profile).filter(|profile| matches!(profile, Profile::AgentPerPerson { .. }))
    }

    pub fn record_filter(&self) -> backup::Filter {
        let MemorySettings { session_ids, strategy_types, .. } = self.memories.clone();
        let Filter { from, until, .. } = self.filter;
        backup::Filter { user_ids: self.filter.people.clone(), session_ids, from, until, strategy_types }
    }

    /// The reverse of [`Self::record_filter`].
    pub fn with_record_filter(self, filter: backup::Filter) -> Self {
        let backup::Filter { user_ids: people, session_ids, from, until, strategy_types } = filter;
        let memories = MemorySettings { session_ids, strategy_types, ..self.memories };
        Self { filter: Filter { people, from, until, ..self.filter }, memories, ..self }
    }
}
