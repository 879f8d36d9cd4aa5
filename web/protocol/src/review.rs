//! Checking what an import wrote, and taking it back.

use memferry_core::Text;
use memferry_core::checkpoint::Remembered;
use memferry_core::sync::{Counts, UndoMemories};
use serde::{Deserialize, Serialize};

use crate::tasks::{HeldBackRow, Import};
use crate::window::Window;

/// Reads back, and writes nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Verify {
    Task(String),
    /// What is loaded, against where this would put it.
    Loaded(Box<Import>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VerificationView {
    pub counts: Counts,
    /// Rows that show a secret which an import would mask now.
    pub unmasked: u64,
    /// `None` for a store that makes no memories.
    pub remembered: Option<Remembered>,
    /// The first 500, those with something wrong first.
    pub sessions: Window<SessionCounts>,
    /// How many sessions [`Replace`] would rewrite.
    pub replaceable: usize,
    /// The first 100 conversations that are not looked for, since an import would hold them back or leave them out.
    pub passed_over: Window<HeldBackRow>,
    /// How many of those were undone by choice.
    pub taken_back: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionCounts {
    pub session_id: String,
    pub user_id: String,
    /// The start of its first question. Empty for a session that conversations share.
    pub title: String,
    pub counts: Counts,
}

/// Has the store extract again those rows of the last [`Verify`] that were never seen to give a memory, and verifies again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Redo;

/// Starts a task that writes what the last [`Verify`] found missing, and gives its id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repair;

/// As [`Repair`], but also writes what was undone by choice.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BringBack;

/// Starts a task that rewrites sessions in which the last [`Verify`] found repeats, and gives its id. Their old
/// rows are first downloaded, and kept with the task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replace {
    /// With none, all of them.
    pub sessions: Option<Vec<String>>,
}

/// Downloads the whole report of the last [`Verify`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SaveVerification;

/// Finds what an undo would remove.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlanUndo {
    pub task: String,
    /// With none, all of them.
    pub sessions: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoView {
    /// Messages or records.
    pub rows: u64,
    /// The first 1,000.
    pub sessions: Window<UndoChoice>,
    /// The first 100 of the memories that came only from those rows.
    pub memories: Window<String>,
    /// The first 100 of those that also came from other messages, and stay by default.
    pub shared_memories: Window<String>,
    /// How many restored profiles go.
    pub profiles: usize,
    /// The first 1,000 sessions that an earlier undo emptied, and whose memories may remain.
    pub emptied: Vec<String>,
    /// What cannot be removed.
    pub notes: Vec<Text>,
}

/// A conversation that can be undone alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UndoChoice {
    pub id: String,
    /// The start of its first question.
    pub title: String,
    pub user_id: String,
    pub rows: u64,
}

/// Removes what the last [`PlanUndo`] showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Undo {
    pub task: String,
    #[serde(default)]
    pub memories: UndoMemories,
}
