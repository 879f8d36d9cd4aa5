//! Gathers records into conversations for [`crate::transfer`], within a fixed amount of memory.
//!
//! The same records in the same order always give the same sessions, which is what lets an import resume.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::conversation::{Conversation, Message, Role, split};
use crate::digest;
use crate::memory::Record;
use crate::memory::carrier::Carrier;
use crate::memory::message::SavedMessage;
use crate::store::Scope;
use crate::time::Millis;
use crate::transfer::Parcel;

/// Enough that the records of thousands of interleaved users still fill their sessions.
const MOST_PENDING_BYTES: usize = 24 << 20;
const MESSAGES_A_SLICE: usize = 4_000;
const BYTES_A_MESSAGE: usize = 64;
const BYTES_A_GROUP: usize = 512;

/// One run of the pipeline reads ten messages, so such sessions are distilled side by side with no pacing.
const SHORT_SESSION: usize = 10;
/// For an import so large that the checkpoint of short sessions would fill the memory.
const LONG_SESSION: usize = 100;
const MOST_IN_SHORT_SESSIONS: u64 = 100_000;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    /// Of one strategy type.
    Memories(String),
    /// One memory that is too long for a message, with a number that keeps it apart.
    Pieces(String, u64),
    Session(String),
}

pub(super) struct Packed {
    scope: Scope,
    pub conversation: Conversation,
    /// How many lines of the source it stands for.
    pub records: u64,
}

impl Packed {
    pub fn parcel(&self) -> Parcel<'_> {
        Parcel { conversation: &self.conversation, scope: self.scope.clone() }
    }
}

/// As much as the engine should plan and read back at a time.
pub(super) fn slices(packed: &[Packed]) -> impl Iterator<Item = &[Packed]> {
    let mut messages = 0;
    packed.split_inclusive(move |one| {
        messages += one.conversation.messages.len();
        let is_full = messages >= MESSAGES_A_SLICE;
        messages = if is_full { 0 } else { messages };
        is_full
    })
}

pub(super) struct Parcels {
    mark: String,
    began_at: Millis,
    session_length: usize,
    groups: BTreeMap<(Scope, Group), Vec<Message>>,
    bytes: usize,
    /// How many sessions have been named, which keeps two of the same text apart.
    named: u64,
    /// The saved session that may go on in the next line.
    open_session: Option<(Scope, Group)>,
}

impl Parcels {
    pub fn new(mark: &str, began_at: Millis, memories: u64) -> Self {
        Self {
            mark: mark.to_owned(),
            began_at,
            session_length: if memories > MOST_IN_SHORT_SESSIONS { LONG_SESSION } else { SHORT_SESSION },
            groups: BTreeMap::new(),
            bytes: 0,
            named: 0,
            open_session: None,
        }
    }

    pub fn push_memory(&mut self, scope: Scope, record: &Record<'_>) {
        let content = without_nuls(&record.content);
        let strategy_type = record.strategy_type.to_string();
        let group = match split(&content).nth(1) {
            Some(_) => Group::Pieces(strategy_type, self.next_number()),
            None => Group::Memories(strategy_type),
        };
        let time = record.created_at.filter(|time| (LONG_SESSION as Millis..self.began_at).contains(time));
        self.push((scope, group), Role::User, &content, time.unwrap_or(self.began_at));
    }

    pub fn push_message(&mut self, scope: Scope, message: &SavedMessage<'_>) {
        let key = (scope, Group::Session(message.session_id.to_string()));
        self.open_session = Some(key.clone());
        self.push(key, message.role, &without_nuls(&message.content), message.timestamp);
    }

    fn push(&mut self, key: (Scope, Group), role: Role, content: &str, timestamp: Millis) {
        let pending = self.groups.entry(key).or_default();
        self.bytes += if pending.is_empty() { BYTES_A_GROUP } else { 0 };
        for piece in split(content) {
            self.bytes += piece.len() + BYTES_A_MESSAGE;
            pending.push(Message { role, content: Arc::from(piece), timestamp, trace: 0 });
        }
    }

    /// Once too much is pending, gives up the groups that are at least of average size.
    pub fn overflow(&mut self) -> Vec<Packed> {
        if self.bytes < MOST_PENDING_BYTES {
            return Vec::new();
        }
        let open = self.open_session.as_ref().and_then(|key| self.groups.remove_entry(key));
        let messages: usize = self.groups.values().map(|pending| pending.len()).sum();
        let taken = self.take(messages / self.groups.len().max(1));
        self.groups.extend(open);
        taken
    }

    pub fn rest(&mut self) -> Vec<Packed> {
        self.take(0)
    }

    fn take(&mut self, least_messages: usize) -> Vec<Packed> {
        let taken: Vec<_> =
            self.groups.extract_if(.., |_, pending| pending.len() >= least_messages).collect();
        let mut parcels = Vec::new();
        for ((scope, group), mut messages) in taken {
            self.bytes -=
                BYTES_A_GROUP + messages.iter().map(|one| one.content.len() + BYTES_A_MESSAGE).sum::<usize>();
            let mut add = |session_id, records: usize, messages| {
                parcels.push(Packed {
                    scope: scope.clone(),
                    conversation: conversation(session_id, messages),
                    records: records as u64,
                });
            };
            match group {
                Group::Session(session_id) => add(session_id, messages.len(), messages),
                Group::Pieces(strategy_type, _) => {
                    add(self.carrier(&strategy_type, true, &messages), 1, messages)
                }
                Group::Memories(strategy_type) => {
                    for some in messages.chunks_mut(self.session_length) {
                        let session_id = self.carrier(&strategy_type, false, some);
                        some.sort_by_key(|message| message.timestamp);
                        add(session_id, some.len(), some.to_vec());
                    }
                }
            }
        }
        parcels
    }

    fn next_number(&mut self) -> u64 {
        self.named += 1;
        self.named
    }

    fn carrier(&mut self, strategy_type: &str, in_pieces: bool, messages: &[Message]) -> String {
        let texts = messages.iter().map(|message| digest::of_id(&message.content));
        let group = format!("{:016x}", texts.chain([self.next_number()]).fold(0, digest::then));
        Carrier { import: &self.mark, strategy_type: strategy_type.into(), in_pieces, group: &group }
            .to_string()
    }
}

/// Times must increase strictly. Moving them back, not on, keeps them out of the future, and puts a row that
/// was once repaired, and so recorded late, beside its neighbours again.
fn conversation(session_id: String, mut messages: Vec<Message>) -> Conversation {
    let mut next = Millis::MAX;
    for message in messages.iter_mut().rev() {
        next = message.timestamp.min(next - 1);
        message.timestamp = next;
    }
    Conversation { session_id, messages, ..Conversation::default() }
}

/// Memory Core would cut the text at the first.
pub(super) fn without_nuls(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { Cow::Owned(text.replace('\0', "")) } else { Cow::Borrowed(text) }
}
