//! What the calls give to JavaScript.

use memferry_core::Text;
use memferry_core::conversation::{Conversation, Doubt, Message, Reason, Summary};
use memferry_core::source::Problems;
use memferry_core::sources::Loaded;
use memferry_core::sync::{Report, Verification};
use serde::Serialize;

/// A conversation exactly as an import writes it.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "Conversation"))]
pub struct PreviewedConversation {
    /// Opik's `thread_id`, if the traces have one.
    thread: Option<String>,
    session_id: String,
    project_id: String,
    /// Oldest first.
    trace_ids: Vec<String>,
    /// The end users who speak in it: none if the traces do not say, several in a group chat.
    people: Vec<String>,
    /// It took place in a group, so it is no one person's even if only one has spoken.
    group_chat: bool,
    tags: Vec<String>,
    /// Why it needs a look, if it does.
    doubts: Vec<Doubt>,
    messages: Vec<Message>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Imported {
    pub report: Report,
    #[serde(flatten)]
    pub overview: Overview,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ImportedMemories {
    pub report: Report,
    /// Which files were missing or passed over, and what the store makes of a memory.
    pub warnings: Vec<Text>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Verified {
    /// How the store stands now, so after any repair.
    #[serde(flatten)]
    pub verification: Verification,
    /// What a repair wrote, if one was asked for and there was something to mend.
    pub repair: Option<Report>,
    /// Traces that could not be read, and so were not looked for.
    pub problems: Problems,
}

/// All that is known of the input beside its conversations.
#[derive(Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Overview {
    summary: Summary,
    /// The traces that gave no message.
    skipped: Vec<Skipped>,
    /// What could not be read. The rest was.
    problems: Problems,
    /// What a lossy export lacks, and which files were passed over.
    warnings: Vec<Text>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
struct Skipped {
    trace_id: String,
    reason: Reason,
}

impl From<Conversation> for PreviewedConversation {
    fn from(whole: Conversation) -> Self {
        let Conversation {
            thread,
            session_id,
            project_id,
            trace_ids,
            people,
            group_chat,
            tags,
            doubts,
            messages,
            ..
        } = whole;
        Self { thread, session_id, project_id, trace_ids, people, group_chat, tags, doubts, messages }
    }
}

impl From<&Loaded> for Overview {
    fn from(Loaded { preview, problems, warnings, .. }: &Loaded) -> Self {
        let notes = preview.traces.iter();
        let skipped =
            notes.filter_map(|note| note.skipped.map(|reason| Skipped { trace_id: note.id.clone(), reason }));
        Self {
            summary: preview.summary(),
            skipped: skipped.collect(),
            problems: problems.clone(),
            warnings: warnings.clone(),
        }
    }
}
