//! Reading a source, and looking at what it holds.

use memferry_core::Text;
use memferry_core::backup::{self, Record};
use memferry_core::bucket::Settings;
use memferry_core::checkpoint::Failure;
use memferry_core::conversation::{
    Doubt, ExcludedBy, Exclusions, Filter, Message, Options, PathMatches, Project, Summary, Tally,
};
use memferry_core::job::{JobSpec, OpikSpec};
use memferry_core::time::Millis;
use serde::{Deserialize, Serialize};

use crate::window::{Span, Window};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListProjects(pub OpikSpec);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Projects {
    pub projects: Vec<ProjectRow>,
    /// The id of the one that the link points at.
    pub linked: Option<String>,
    /// Why there may be more.
    pub note: Option<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProjectRow {
    pub id: String,
    pub name: String,
    pub traces: Option<u64>,
}

/// Reads a source. Everything starts ticked but what the job excludes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Load {
    /// Its files are one bucket URL, or else the name or path of each `Blob` that comes with the request.
    pub spec: JobSpec,
    pub bucket: Settings,
    /// Reads only what has changed since the same job last ran. That takes its target, scope and people.
    pub only_new: bool,
    pub earlier: Earlier,
}

/// What a [`Load`] does with the preview that is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Earlier {
    /// It goes at once, which leaves room for glimpses of the new one.
    #[default]
    Dropped,
    /// It stays unless the new source can be read.
    Replaced,
    /// The same, and only the paths of the files are new, which include its own. Its settings and ticks are kept.
    Extended,
}

/// Reads the same source in another way. Ticks are kept, and the old preview stays until the new one is ready.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Reload {
    pub traces: Options,
    pub memories: backup::Filter,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unload;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Overview {
    Traces(Box<TracesOverview>),
    Memories(Box<MemoriesOverview>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TracesOverview {
    /// Such as the file's name.
    pub source: String,
    /// Whether conversations that have not changed since the last import were left out.
    pub only_new: bool,
    /// Of everything that was read. Its list of people stops at the first 1,000.
    pub summary: Summary,
    pub people: usize,
    pub path_matches: PathMatches,
    /// What there is to filter by.
    pub projects: Vec<Project>,
    pub tags: Vec<String>,
    pub environments: Vec<String>,
    /// The names of feedback scores.
    pub scores: Vec<String>,
    /// The first 100 things that could not be read.
    pub problems: Window<Text>,
    pub warnings: Vec<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoriesOverview {
    pub source: String,
    /// Valid, and chosen by the filter.
    pub records: u64,
    pub filtered_out: u64,
    /// Conversation messages that come with them.
    pub messages: u64,
    pub strategies: Vec<(String, u64)>,
    /// The first 1,000.
    pub people: Window<(String, u64)>,
    pub sample: Vec<Record<'static>>,
    /// The first 100.
    pub failures: Window<Failure>,
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListConversations {
    #[serde(default)]
    pub filter: Filter,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConversationRow {
    /// Holds until the next load or glimpse.
    pub key: usize,
    /// The start of its first question or, in a list that is searched, the piece that was found.
    pub title: String,
    pub session_id: String,
    pub messages: usize,
    pub started: Millis,
    pub people: Vec<String>,
    pub needs_a_look: bool,
    /// Some of it is to be written.
    pub ticked: bool,
    /// How many of its messages are not.
    pub excluded: usize,
    /// A rule keeps all of it out, so it cannot be ticked.
    pub rule: Option<ExcludedBy>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tick {
    pub which: Which,
    pub ticked: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Which {
    One(usize),
    Matching(Filter),
    /// All that do not match.
    Others(Filter),
    /// The turn that holds the message at this position.
    Turn {
        conversation: usize,
        message: usize,
    },
}

/// Replaces the rules by tag, person, environment and score. The ticks stay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exclude(pub Exclusions);

/// Counts the messages that ticks and rules keep out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CountExcluded;

/// Reads the `Blob` that comes with it as a saved job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadJob {
    pub name: String,
}

/// Counts the conversations that are ticked and pass the filter. An import takes all that are ticked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summarize(pub Filter);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadConversation {
    pub key: usize,
    pub span: Span,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConversationView {
    pub row: ConversationRow,
    pub project: String,
    pub thread: Option<String>,
    pub tags: Vec<String>,
    pub doubts: Vec<Doubt>,
    pub traces: usize,
    /// What was left out of all its traces.
    pub removed: Tally,
    /// Unticked ones too.
    pub messages: Window<Message>,
}

/// All that a tick changes in an open conversation, so that its messages need not be drawn again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadTurns(pub ReadConversation);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turns {
    /// Of each turn that begins in the span: its number, and the position of its first message.
    pub starts: Vec<(usize, usize)>,
    /// The messages of the span that stay out, by position.
    pub excluded: Vec<(usize, ExcludedBy)>,
    /// Of each request to Memory Core, in order: the position of its first message, and how many it holds.
    pub batches: Vec<(usize, usize)>,
}

/// What was left out of each trace of a conversation or, with no key, the traces that were skipped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ListTraces {
    pub conversation: Option<usize>,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadRawTrace {
    pub of: RawOf,
    /// With none, the lines around the highlighted one.
    pub offset: Option<usize>,
    pub limit: usize,
    /// For pointing at fields: shows the JSON in a string as fields too.
    #[serde(default)]
    pub unfolds: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RawOf {
    Message {
        conversation: usize,
        index: usize,
    },
    /// By id.
    Trace(String),
}

/// A trace or span as indented JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawTrace {
    pub trace_id: String,
    /// What was left out of the trace.
    pub removed: Tally,
    /// The dotted path of the message's text, and the first line that shows it.
    pub path: Option<String>,
    pub highlight: Option<usize>,
    /// The number of the first of `lines`, from 0.
    pub offset: usize,
    pub lines: Window<RawLine>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RawLine {
    pub depth: usize,
    /// The field's name, unless this is an array's item or a closing bracket.
    pub name: Option<String>,
    /// A bracket, or a value as JSON. A very long string is cut, and ends in `…`.
    pub value: String,
    /// As a mapping should spell it, to find the same in other traces. Empty on a closing bracket.
    pub path: String,
    pub highlighted: bool,
}
