//! Turns records into the sessions that carry them.

use async_trait::async_trait;

use super::carrier::Carrier;
use super::dates;
use crate::backup::{Record, SavedMessage};
use crate::conversation::{Message, Role, split};
use crate::scope::Scope;
use crate::stores::memories::{Flushed, RecordWriter};
use crate::stores::packer::{PackedSession, Packer, without_nuls};
use crate::time::Millis;
use crate::{Result, digest};

/// One extraction reads ten messages, so such sessions are extracted side by side with no pacing.
const SHORT_SESSION: usize = 10;
/// For an import so large that the checkpoint of short sessions would fill the memory.
pub(super) const LONG_SESSION: usize = 100;
const MOST_IN_SHORT_SESSIONS: u64 = 100_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Memories(Kind),
    /// One memory that is too long for a message, with a number that keeps it apart.
    Pieces(Kind, u64),
    SavedSession(String),
}

/// What all the memories of a carrier have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Kind {
    strategy_type: String,
    /// Their `updated_at` equals their `created_at`.
    is_updated: bool,
}

pub(super) struct Writer {
    packer: Packer<Group>,
    mark: String,
    began_at: Millis,
    session_length: usize,
    /// How many long memories it has been given.
    long_memories: u64,
}

impl Writer {
    pub fn new(mark: &str, began_at: Millis, memories: u64) -> Self {
        let session_length = if memories > MOST_IN_SHORT_SESSIONS { LONG_SESSION } else { SHORT_SESSION };
        Self { packer: Packer::new(), mark: mark.to_owned(), began_at, session_length, long_memories: 0 }
    }

    /// It is named after its records, so that two machines which write the same ones write the same session.
    fn carrier(&self, scope: &Scope, kind: &Kind, in_pieces: bool, messages: &[Message]) -> PackedSession {
        let records =
            messages.iter().flat_map(|message| [digest::of_id(&message.content), message.trace.into()]);
        let hash = records.fold(0, digest::then);
        let mut messages = messages.to_vec();
        messages.sort_by_key(|message| message.timestamp);
        let given: Vec<_> = messages.iter().map(|message| message.timestamp).collect();
        let mut session = PackedSession::new(scope.clone(), String::new(), messages);

        // A long session would need too long an id. A long memory has the time of its last piece, which never moves.
        let keeps_dates = !in_pieces && self.session_length == SHORT_SESSION;
        let rows = session.conversation.messages.iter().map(|message| message.timestamp).zip(given);
        let dated = rows.filter(|(_, date)| keeps_dates && *date != self.began_at);
        let group = format!("{hash:016x}{}", dates::note(dated, kind.is_updated));
        let strategy_type = kind.strategy_type.as_str().into();
        let id = Carrier { import: &self.mark, strategy_type, in_pieces, group: &group };
        session.conversation.session_id = id.to_string();
        PackedSession { by_text_alone: true, ..session }
    }
}

#[async_trait(?Send)]
impl RecordWriter for Writer {
    fn push_memory(&mut self, scope: Option<Scope>, record: &Record<'_>, copy: u32) {
        let scope = scope.expect("a store that does not keep records whole is given their scopes");
        let kind = Kind {
            strategy_type: record.strategy_type.to_string(),
            is_updated: record.was_updated_when_created(),
        };
        let group = match split(&without_nuls(&record.content)).nth(1) {
            Some(_) => {
                self.long_memories += 1;
                Group::Pieces(kind, self.long_memories)
            }
            None => Group::Memories(kind),
        };
        let time = record.created_at.filter(|time| (LONG_SESSION as Millis..self.began_at).contains(time));
        let timestamp = time.unwrap_or(self.began_at);
        // With no trace to point at, that field tells this record from others of the same text.
        let trace = digest::then(time.unwrap_or(0) as u64, copy.into()) as u32;
        self.packer.push((scope, group), Role::User, &record.content, timestamp, trace);
    }

    fn push_message(&mut self, scope: Scope, message: &SavedMessage<'_>) {
        self.packer.push_saved((scope, Group::SavedSession(message.session_id.to_string())), message);
    }

    fn is_full(&self) -> bool {
        self.packer.is_full()
    }

    async fn flush(&mut self, is_end: bool) -> Result<Flushed> {
        let mut sessions = Vec::new();
        for ((scope, group), messages) in self.packer.take(is_end) {
            match group {
                Group::SavedSession(id) => sessions.push(PackedSession::new(scope, id, messages)),
                Group::Pieces(kind, _) => sessions
                    .push(PackedSession { records: 1, ..self.carrier(&scope, &kind, true, &messages) }),
                Group::Memories(kind) => {
                    for some in messages.chunks(self.session_length) {
                        sessions.push(self.carrier(&scope, &kind, false, some));
                    }
                }
            }
        }
        Ok(Flushed { stored: 0, sessions })
    }
}
