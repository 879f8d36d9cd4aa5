//! Gathers a stream of records into sessions, within a fixed amount of memory.
//!
//! The same records in the same order always give the same sessions, which is what lets an import resume.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use crate::backup::SavedMessage;
use crate::conversation::{Conversation, Message, Role, split};
use crate::scope::Scope;
use crate::time::Millis;

/// Enough that the records of thousands of interleaved users still fill their sessions.
const MOST_PENDING_BYTES: usize = 24 << 20;
/// Messages that share a time are moved by less than this.
const CROWDED_MS: Millis = 1000;
const BYTES_A_MESSAGE: usize = 64;
const BYTES_A_GROUP: usize = 512;

pub struct PackedSession {
    pub scope: Scope,
    pub conversation: Conversation,
    /// How many lines of the source it stands for.
    pub records: u64,
    /// Its times may differ from one run to the next, so its rows are known by their text.
    pub by_text_alone: bool,
}

impl PackedSession {
    pub(super) fn new(scope: Scope, session_id: String, mut messages: Vec<Message>) -> Self {
        put_in_order(messages.iter_mut().map(|message| (&mut message.timestamp, message.role)));
        let records = messages.len() as u64;
        let conversation = Conversation { session_id, messages, ..Conversation::default() };
        Self { scope, conversation, records, by_text_alone: false }
    }
}

/// Makes the times of a session's messages increase strictly. Moving them back, not on, keeps them out of the future,
/// and puts a row that was once repaired, and so recorded late, beside its neighbours again.
pub(super) fn put_in_order<'a>(messages: impl DoubleEndedIterator<Item = (&'a mut Millis, Role)>) {
    let (mut next, mut next_role) = (Millis::MAX, Role::User);
    for (time, role) in messages.rev() {
        // Turns that are 1 ms apart are taken for one history, but there may have been others between these.
        let is_far_moved = time.saturating_sub(next) > CROWDED_MS;
        let step = if is_far_moved && (role, next_role) == (Role::Assistant, Role::User) { 2 } else { 1 };
        (next, next_role) = ((*time).min(next - step), role);
        *time = next;
    }
}

/// Holds messages by scope and by a group of the caller's choosing.
pub(super) struct Packer<G> {
    groups: BTreeMap<(Scope, G), Vec<Message>>,
    bytes: usize,
    /// The saved session that may go on in the next line.
    open_session: Option<(Scope, G)>,
}

impl<G: Clone + Ord> Packer<G> {
    pub fn new() -> Self {
        Self { groups: BTreeMap::new(), bytes: 0, open_session: None }
    }

    pub fn push(&mut self, key: (Scope, G), role: Role, content: &str, timestamp: Millis, trace: u32) {
        let pending = self.groups.entry(key).or_default();
        self.bytes += if pending.is_empty() { BYTES_A_GROUP } else { 0 };
        for piece in split(&without_nuls(content)) {
            self.bytes += piece.len() + BYTES_A_MESSAGE;
            pending.push(Message { role, content: Arc::from(piece), timestamp, trace });
        }
    }

    pub fn push_saved(&mut self, session: (Scope, G), message: &SavedMessage<'_>) {
        self.open_session = Some(session.clone());
        self.push(session, message.role, &message.content, message.timestamp, 0);
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= MOST_PENDING_BYTES
    }

    /// At the end, every group. Before that, and only if it is full, those of at least average size.
    pub fn take(&mut self, is_end: bool) -> Vec<((Scope, G), Vec<Message>)> {
        if !is_end && !self.is_full() {
            return Vec::new();
        }
        let open =
            self.open_session.as_ref().filter(|_| !is_end).and_then(|key| self.groups.remove_entry(key));
        let average = self.groups.values().map(Vec::len).sum::<usize>() / self.groups.len().max(1);
        let taken: Vec<_> =
            self.groups.extract_if(.., |_, pending| is_end || pending.len() >= average).collect();
        self.groups.extend(open);
        for (_, messages) in &taken {
            let text: usize = messages.iter().map(|message| message.content.len()).sum();
            self.bytes -= BYTES_A_GROUP + text + messages.len() * BYTES_A_MESSAGE;
        }
        taken
    }
}

/// A message has none, since a store may cut its text at the first.
pub(super) fn without_nuls(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { Cow::Owned(text.replace('\0', "")) } else { Cow::Borrowed(text) }
}
