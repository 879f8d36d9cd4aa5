//! What a preview gives to JavaScript.

use memferry_core::Text;
use memferry_core::conversation::{self, Doubt, Reason, Role, Summary};
use memferry_core::preview::Loaded;
use memferry_core::source::Problems;
use memferry_core::time::Millis;
use serde::Serialize;

/// A page of conversations ends once it holds this much text.
const PAGE_BYTES: usize = 256 * 1024;

/// All that is known of the input beside its conversations.
#[derive(Serialize)]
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

/// A conversation exactly as an import writes it.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Conversation {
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
struct Message {
    role: Role,
    // It crosses as its length in UTF-16 units, and is then cut from the page's text.
    /// Cleaned, masked and split: at most 8,192 UTF-16 units.
    #[cfg_attr(feature = "typescript", ts(type = "string"))]
    content: usize,
    /// UTC milliseconds, strictly increasing within a conversation.
    timestamp: Millis,
    /// The trace that first held it, as an index into `trace_ids`.
    trace: u32,
}

/// Takes some conversations, and gives them with all their text in one string. That is decoded once and
/// sliced, where text inside JSON would be escaped, decoded and parsed.
pub(crate) fn page(
    rest: &mut impl Iterator<Item = conversation::Conversation>,
) -> (Vec<Conversation>, String) {
    let (mut page, mut text) = (Vec::new(), String::with_capacity(2 * PAGE_BYTES));
    while text.len() < PAGE_BYTES
        && let Some(whole) = rest.next()
    {
        let messages = whole.messages.iter().map(|message| {
            text.push_str(&message.content);
            let content = utf16_length(&message.content);
            Message { role: message.role, content, timestamp: message.timestamp, trace: message.trace }
        });
        page.push(Conversation {
            messages: messages.collect(),
            thread: whole.thread,
            session_id: whole.session_id,
            project_id: whole.project_id,
            trace_ids: whole.trace_ids,
            people: whole.people,
            group_chat: whole.group_chat,
            tags: whole.tags,
            doubts: whole.doubts,
        });
    }
    (page, text)
}

/// Several times quicker than `encode_utf16().count()`. Only a character of four bytes takes two units.
fn utf16_length(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    text.chars().count() + text.bytes().filter(|&byte| byte >= 0xf0).count()
}
