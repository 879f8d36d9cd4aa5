//! The conversations that a store should hold, grouped by scope, beside the rows that it does hold.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::engine::Engine;
use super::rows::StoredRow;
use crate::checkpoint::{PlaceId, SessionLog};
use crate::conversation::{Conversation, Message, session_id};
use crate::stores::{Scope, SessionState};
use crate::{Result, digest};

/// A conversation and whose it is. One with no trace ids is taken as it stands: it is looked for under its own
/// session id only, and a message is there only if its time is the same too.
pub(crate) struct Assigned<'a> {
    pub conversation: &'a Conversation,
    pub scope: Scope,
    /// Even its times do not count.
    pub by_text_alone: bool,
}

/// Each session's rows, in the order in which they were said.
pub(super) type RowsBySession = BTreeMap<Rc<str>, Vec<StoredRow>>;

/// The conversations of one scope.
pub(super) struct Group<'a> {
    pub scope: Scope,
    pub place: PlaceId,
    pub wanted: Vec<Wanted<'a>>,
    pub stored: RowsBySession,
    /// How many rows the whole scope had when it was last read.
    pub scope_rows: usize,
}

impl Group<'_> {
    pub fn rows_in(&self, id: &str) -> &[StoredRow] {
        self.stored.get(id).map_or(&[], Vec::as_slice)
    }

    /// One of its sessions, as a write policy sees it.
    pub fn session<'s>(&'s self, id: &'s Rc<str>, log: &'s SessionLog) -> SessionState<'s> {
        let rows = self.rows_in(id);
        let newest = rows.iter().map(|row| row.recorded_at).max();
        SessionState {
            place: self.place,
            scope: &self.scope,
            id,
            rows: rows.len(),
            newest,
            log,
            has_late_write: false,
        }
    }
}

/// One conversation, as it is to be stored.
pub(super) struct Wanted<'a> {
    pub conversation: &'a Conversation,
    pub messages: &'a [Message],
    pub by_text_alone: bool,
    /// The digest of each message.
    pub keys: Vec<u64>,
    /// Every session in which its rows have been found, or to which they were sent.
    pub sessions: BTreeSet<Rc<str>>,
}

impl Wanted<'_> {
    /// It did not come from traces, so its session id and times are all that it can be known by.
    pub fn is_verbatim(&self) -> bool {
        self.conversation.trace_ids.is_empty()
    }

    pub fn is_threadless(&self) -> bool {
        self.conversation.thread.is_none() && !self.is_verbatim()
    }

    /// The session ids that it could have been given, less any suffix: with no thread, that of any of its traces.
    pub fn stems(&self) -> Vec<String> {
        let Conversation { project_id, trace_ids, session_id: own, .. } = self.conversation;
        let others = trace_ids.iter().skip(1).filter(|_| self.is_threadless());
        let others = others.map(|trace| session_id(self.conversation.namespace(), project_id, trace));
        [own.clone()].into_iter().chain(others).collect()
    }

    /// The digest of its first message, of its first two, and so on.
    pub fn digests(&self) -> impl Iterator<Item = u64> {
        self.keys.iter().scan(0, |sequence, key| {
            *sequence = digest::then(*sequence, *key);
            Some(*sequence)
        })
    }

    /// Its sessions' rows, in the order in which they were said.
    pub fn rows<'s>(&self, stored: &'s RowsBySession) -> Vec<&'s StoredRow> {
        let mut rows: Vec<_> = self.sessions.iter().filter_map(|id| stored.get(id)).flatten().collect();
        rows.sort_by_key(|row| row.said_at);
        rows
    }

    /// Rows that a proxy captured live are too unlike the clean text to be compared, so any at all count.
    pub fn was_captured_live(&self, stored: &RowsBySession) -> bool {
        self.sessions.is_empty()
            && self.conversation.live_session_id.as_deref().is_some_and(|id| stored.contains_key(id))
    }
}

pub(super) fn group<'a>(engine: &Engine, assigned: &[Assigned<'a>]) -> Result<Vec<Group<'a>>> {
    let (mut groups, mut indices) = (Vec::new(), HashMap::new());
    for &Assigned { conversation, ref scope, by_text_alone } in assigned {
        let messages = engine.context.options.wanted(conversation)?;
        if messages.is_empty() {
            continue;
        }
        let index = *indices.entry(scope.normalized()).or_insert_with_key(|scope| {
            let (place, stored) = (engine.place(scope), RowsBySession::new());
            groups.push(Group { scope: scope.clone(), place, wanted: Vec::new(), stored, scope_rows: 0 });
            groups.len() - 1
        });
        let keys =
            messages.iter().map(|message| digest::of_message(message.role, &message.content)).collect();
        groups[index].wanted.push(Wanted {
            conversation,
            messages,
            by_text_alone,
            keys,
            sessions: BTreeSet::new(),
        });
    }
    Ok(groups)
}
