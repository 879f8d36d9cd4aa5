//! Imports, exports and the list of them.

use std::collections::BTreeMap;

use memferry_core::checkpoint::{Outcomes, Remembered, Task};
use memferry_core::conversation::Excluded;
use memferry_core::job::{Estimate, JobSpec, SavedJob};
use memferry_core::monitor::{HoldReason, Pipeline, Progress};
use memferry_core::stores::{Cost, Destination, Profile, Scope};
use memferry_core::sync::{People, Undone};
use memferry_core::{Error, Text, backup};
use serde::{Deserialize, Serialize};

use crate::places::{BucketAddress, Service};
use crate::window::{Span, Window};

/// Reads the CSV `Blob` that comes with the request, for [`People::EachTheirOwn`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadPeopleMap {
    pub name: String,
}

/// Starts a task that imports what is loaded, and gives its id. A wrong key or address, or mixed people, fail the
/// call before there is a task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Import {
    #[serde(default = "Destination::local")]
    pub store: Destination,
    pub scope: Scope,
    pub people: People,
    /// Lets the id map give several people one id.
    pub merge_people: bool,
    pub profile: Profile,
    /// Also writes what an undo of chosen conversations took back.
    pub include_undone: bool,
    /// Of traces, writes under new session ids, for a Gateway that has seen them in another scope.
    pub new_sessions: bool,
    /// Of traces, lets one person's short conversations share sessions.
    pub pack: bool,
    /// Stops between conversations before more are spent. Resuming the task goes on with as many again.
    pub max_model_calls: Option<u64>,
    /// Of memories, leaves out those that the store has.
    pub skip_existing: bool,
    /// Of memories, writes also those that an earlier import has written.
    pub again: bool,
    /// Of memories, gives all to the scope's agent, whichever they name.
    pub one_agent: bool,
    /// Whether a backup's profile replaces a different one. If unsaid, it does not.
    pub replace_profile: Option<bool>,
    /// Whether memories are made of saved conversations. If unsaid, only of those that come without theirs.
    pub extract_history: Option<bool>,
}

/// Says what that import would do. The destination is asked only about the profiles that a backup holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanImport(pub Import);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportPlan {
    /// Without those held back. Of memories, `messages` counts the records.
    pub estimate: Estimate,
    /// The first 100 pairs of a person and a scope that they go to. What names nobody has an empty name.
    pub scopes: Window<(String, Scope)>,
    /// As they were asked for, or else as earlier imports chose.
    pub people: People,
    pub merges_people: bool,
    pub profile: Profile,
    /// Why the import would be refused.
    pub refusal: Option<Error>,
    /// The first 100.
    pub held_back: Window<HeldBackRow>,
    /// Some are held back only because they would share an id, which [`Import::merge_people`] allows.
    pub would_merge: bool,
    pub notes: Vec<Text>,
    /// The memories name other users than the scope's, and [`People::OneUser`] would give them all to that one.
    pub passes_over_user: bool,
    /// The first 100 of the agents that the memories name.
    pub named_agents: Window<String>,
    /// The first 100 of the agents that have another profile than the backup's.
    pub other_profiles: Window<String>,
    /// Saved conversations are among the records.
    pub has_history: bool,
}

/// Asks the destination what it lacks, and says what writing that would cost. [`Import::pack`] and the limit are ignored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PriceImport(pub Import);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    /// The messages or records that the destination holds already.
    pub already_there: u64,
    pub plain: Cost,
    /// With [`Import::pack`], if that takes fewer calls.
    pub packed: Option<Cost>,
}

/// A conversation that is not written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeldBackRow {
    /// The start of its first question. Empty if that was taken back.
    pub title: String,
    pub session_id: String,
    pub people: Vec<String>,
    pub messages: usize,
    pub reason: HoldReason,
    /// The reason in words, which only the worker can put in the page's terms.
    pub why: Text,
}

/// Starts a task that exports memories, and gives its id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Export {
    #[serde(default = "Destination::local")]
    pub store: Destination,
    pub scope: Scope,
    pub filter: backup::Filter,
    pub with_conversations: bool,
    /// The strategy types to write under another name.
    pub type_map: BTreeMap<String, String>,
    /// Only the scope's agent, and each person's own that was made of it.
    pub only_agent: bool,
    /// With none, the files are downloaded.
    pub bucket: Option<BucketAddress>,
}

/// Gives the names of the files that this export may replace.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanExport(pub Export);

/// Downloads a file made from what is loaded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Save {
    /// What is ticked, one conversation a line.
    Conversations,
    /// That import with its ticks, as a saved job. `opened` is the job that it began as.
    Job { import: Box<Import>, opened: Option<Box<SavedJob>> },
    /// The valid memories.
    Memories,
    /// Every memory that failed, to mend and import again.
    Failures,
    /// The same, of the file that this task read.
    TaskFailures(String),
    /// The conversations that this task held back, one a line.
    TaskHeldBack(String),
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListTasks;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskView {
    pub task: Task,
    /// Those that running it again calls, and so may need keys for.
    pub services: Vec<Service>,
    /// Whether each person has a user id of their own, in place of the scope's.
    pub each_person: bool,
    /// Whether its source can be asked for only what is new.
    pub can_read_new: bool,
    /// While it runs.
    pub progress: Option<Progress>,
    /// Of the current stage's units.
    pub per_second: Option<f64>,
    pub seconds_left: Option<u64>,
    pub pipeline: Option<Pipeline>,
    /// While it runs, of what this run writes.
    pub cost: Option<Cost>,
    /// While it runs, a failure that it is trying to get past.
    pub setback: Option<Text>,
    /// As its last run saw it, or a verification since.
    pub remembered: Option<Remembered>,
    /// Why a task that has not ended is standing still.
    pub hold: Option<Hold>,
    /// What became of its input, over all of its runs.
    pub outcomes: Outcomes,
    /// Those lack its last run, which was cut off.
    pub is_uncounted: bool,
    /// As in [`ImportPlan::scopes`].
    pub scopes: Window<(String, Scope)>,
    /// The first 100 conversations that it held back, and the first 100 that it left out.
    pub held_back: Window<HeldBackRow>,
    pub left_out: Window<HeldBackRow>,
    /// The messages that ticks and rules kept out.
    pub excluded: Excluded,
    pub last_undo: Option<UndoReport>,
    /// Whether a task of memories took conversation messages too, which its counts then include.
    pub with_messages: bool,
    pub notes: Vec<Text>,
    /// Of an export: who it covers, and what it does not hold.
    pub coverage: Vec<Text>,
    /// The names that [`Download`] takes.
    pub downloads: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoReport {
    pub undone: Undone,
    /// What it could not remove.
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Hold {
    Paused,
    /// Behind other tasks.
    Queued,
    /// Another tab is running tasks, maybe this one. This tab takes over when that one ends or is closed.
    OtherTab,
    /// Keys are not stored: send [`SetKey`](crate::SetKey) for each of these, then [`ResumeTask`].
    Keys(Vec<Service>),
}

/// Reads some of a task's sessions from the store, each with the memories that came from it. Long texts are cut.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListRemembered {
    pub task: String,
    pub span: Span,
}

/// Gives what a task was asked to do, for a [`Load`](crate::Load) of what is new.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DescribeJob(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobDescription {
    pub spec: JobSpec,
    /// Its source and its target, where they take a key.
    pub services: Vec<Service>,
    /// Those of them that had a key then, and have been given none since the page was opened.
    pub missing_keys: Vec<Service>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PauseTask(pub String);

/// Carries on a task that is paused, lacks a key, has failed or stopped at its limit of model calls.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResumeTask(pub String);

/// Ends a task where it stands, so that it keeps no other waiting. It can still be resumed or undone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CancelTask(pub String);

/// Stops it if it runs. What it imported or exported stays.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeleteTask(pub String);

/// Hands over one of a task's files again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Download {
    pub task: String,
    pub name: String,
}
