//! The checkpoint's format: one JSON object a line. It holds no key and no message text.

use serde::{Deserialize, Serialize};

use super::extractions::ExtractionChange;
use super::forgotten::Forgotten;
use super::task::Task;
use crate::conversation::{Patterns, Role};
use crate::ports::Journal;
use crate::scope::{Destination, Profile, Scope};
use crate::time::Millis;
use crate::{Result, error};

const VERSION: u32 = 1;
/// Starts every entry. Inside a JSON string its quotes would be escaped, so it also finds an entry that was
/// appended to a line that a crash had cut short.
const MARK: &str = "{\"memferry\":";

/// Stands for a destination and a scope.
pub type PlaceId = u32;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Task(Box<Task>),
    TaskDeleted(String),
    /// How far a source has been imported.
    #[serde(rename = "watermark")]
    Cursor {
        place: PlaceId,
        source: String,
        value: String,
        /// How many rows some of the places that it wrote to held then.
        rows: Vec<(PlaceId, usize)>,
    },
    Place {
        place: PlaceId,
        destination: Destination,
        scope: Scope,
    },
    /// These end users' words are about to go to this place.
    People {
        place: PlaceId,
        task: String,
        people: Vec<String>,
    },
    /// This task, which was given the place's ids, gives each person their own.
    Assignment {
        place: PlaceId,
        task: String,
        how: Assignment,
    },
    /// This task is about to write the profile of the place's agent, whose text has this hash.
    Profile {
        place: PlaceId,
        task: String,
        text: u64,
    },
    /// Whatever names one of these hashed ids stays out from now on.
    Forgotten {
        person: Forgotten,
        hashes: Vec<u64>,
    },
    /// The forgotten person with this [`Forgotten::id`] may come in again.
    Lifted(String),
    /// Examples and templates that a run found in an app's prompts.
    Patterns(Patterns),
    Session {
        place: PlaceId,
        id: String,
        change: Change,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Assignment {
    /// The people came from traces, not from records that carry their store's ids.
    pub is_of_traces: bool,
    /// Their ids came from a map.
    pub is_mapped: bool,
    /// The field that named them, unless it was found by itself.
    pub field: Option<String>,
    pub merges_people: bool,
    pub profile: Profile,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// Written before a batch is sent, so that its rows can be recognised even if no reply comes.
    Sending {
        task: String,
        #[serde(default)]
        at: Millis,
        /// For each row, the time since the last one's `recorded_at`, and its [`Mark::text`].
        rows: Vec<(Millis, u32)>,
        /// How many of the rows are user messages.
        users: usize,
        /// Rows whose `recorded_at` is not the time when they were said, by position.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        retimed: Vec<(usize, Millis)>,
        /// The store is not meant to make memories of them.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        spared: bool,
    },
    /// The ids of all its rows, in order.
    Accepted(Vec<String>),
    Refused,
    /// Its reply was lost, and this many of its rows had been stored when the count stopped changing.
    Settled(usize),
    /// What reading the session showed.
    Seen {
        #[serde(default)]
        rows: usize,
        newest: Option<Millis>,
        /// The length and digest of the conversation that it was found to complete.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        completes: Option<(usize, u64)>,
    },
    /// Traces that went to this session although it is not named after them.
    Traces(Vec<String>),
    /// Written before an undo or a replacement deletes rows.
    Retired,
    /// The hashes of the ids of rows that this task got no reply for, before an undo deletes them. Their memories may
    /// be removed later.
    Found {
        task: String,
        ids: Vec<u64>,
    },
    /// Someone chose to take back these rows, each given as the time when it was said, the digest of its role and
    /// text, and its role. With none, they have asked for them again.
    TakenBack(Vec<(Millis, u64, Role)>),
    /// When rows were said that are stored under a later time, each given as that time and its [`Mark::text`].
    Dated(Vec<(Millis, u32, Millis)>),
    /// This task lets several conversations share the session, in this order.
    Packed {
        task: String,
        parts: Vec<Part>,
    },
    Extraction(ExtractionChange),
    /// A word that only the store's write policy understands.
    #[serde(untagged)]
    Note(String),
}

/// The span of time that one conversation has in a session which it shares.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// It starts with the conversation's session id, and has entries of its own.
    pub id: String,
    pub from: Millis,
    pub until: Millis,
}

/// What recognises a row without its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mark {
    pub recorded_at: Millis,
    /// A hash of its role and text.
    pub text: u32,
}

#[derive(Serialize, Deserialize)]
struct Versioned<E> {
    memferry: u32,
    entry: E,
}

/// The state file of the original importer. Its hashes are of other batches than ours, so it is only tolerated.
#[derive(Deserialize)]
struct OriginalState {
    version: u32,
}

impl Entry {
    pub fn to_line(&self) -> String {
        serde_json::to_string(&Versioned { memferry: VERSION, entry: self })
            .expect("entries have only text keys")
    }
}

/// The entry of a line that is one whole entry and nothing else.
pub(super) fn only_entry(line: &str) -> Option<Entry> {
    parse(line).filter(|(_, text)| text.len() == line.len()).map(|(entry, _)| entry)
}

/// The entry that this starts with, and its text.
fn parse(text: &str) -> Option<(Entry, &str)> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let Versioned { entry, .. } = values.next()?.ok()?;
    Some((entry, &text[..values.byte_offset()]))
}

/// Gives each whole entry and its text to `apply`, and passes over what a crash cut short. Returns whether the last is whole.
pub(super) async fn read(journal: &dyn Journal, mut apply: impl FnMut(Entry, &str)) -> Result<bool> {
    let (mut preamble, mut any_entry, mut ends_whole) = (String::new(), false, true);
    let mut each = |line: &str| {
        ends_whole &= !any_entry || line.trim().is_empty();
        for (start, _) in line.match_indices(MARK) {
            any_entry = true;
            let version =
                line[start + MARK.len()..].split_once(',').and_then(|(digits, _)| digits.parse().ok());
            refuse_newer(version.unwrap_or(VERSION))?;
            ends_whole = parse(&line[start..]).map(|(entry, text)| apply(entry, text)).is_some();
        }
        if !any_entry {
            preamble.push_str(line);
        }
        Ok(())
    };
    journal.read(&mut each).await?;
    // A file that is something else must not be appended to.
    match serde_json::from_str::<OriginalState>(preamble.trim_matches(['\u{feff}', '\0'])) {
        Ok(state) => refuse_newer(state.version).map(|()| ends_whole),
        Err(problem) if any_entry || problem.is_eof() => Ok(ends_whole),
        Err(_) => Err(error!(
            BadInput,
            "The state file is not one that memferry or the original importer wrote; name another with {CheckpointFile}, or move it away.",
            "状态文件不是 memferry 或原导入脚本写出的；请用 {CheckpointFile:#} 另选一个，或把它移走。"
        )),
    }
}

fn refuse_newer(version: u32) -> Result<()> {
    if version <= VERSION {
        return Ok(());
    }
    Err(error!(
        BadInput,
        "The checkpoint is in format {version}, which is newer than this memferry reads; upgrade memferry.",
        "检查点的格式版本为 {version}，当前的 memferry 无法读取；请升级 memferry。"
    ))
}
