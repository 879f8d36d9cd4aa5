//! The conversations that a store should hold, grouped by scope, beside the rows that it does hold.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::engine::Engine;
use super::naming;
use super::packs::PackSizes;
use super::rows::{RowsBySession, StoredRow};
use crate::checkpoint::{PlaceId, SessionLog};
use crate::conversation::{Conversation, Message, Role, session_id};
use crate::stores::{Scope, SessionState};
use crate::{Result, digest};

/// A conversation and whose it is. One with no trace ids is taken as it stands: a message is there only if its
/// time is the same too.
pub(crate) struct Assigned<'a> {
    pub conversation: &'a Conversation,
    pub scope: Scope,
    /// Even its times do not count.
    pub by_text_alone: bool,
}

/// The conversations of one scope.
pub(super) struct Group<'a> {
    pub scope: Scope,
    pub place: PlaceId,
    /// The same user and agent under any task id, which is what is read: a turn is there once, whatever its task.
    pub whole_scope: Scope,
    /// False if this job found the scope empty, so that saved sessions need be looked for only under their own ids.
    pub may_hold_others: bool,
    pub wanted: Vec<Wanted<'a>>,
    pub stored: RowsBySession,
    pub packs: PackSizes,
    /// How many rows the whole scope had when it was last read.
    pub scope_rows: usize,
}

impl Group<'_> {
    pub fn rows_in(&self, id: &str) -> &[StoredRow] {
        self.stored.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn is_of_other_task(&self, id: &str) -> bool {
        self.rows_in(id).iter().any(|row| row.is_of_other_task)
    }

    /// One of its sessions, as a write policy sees it.
    pub fn session<'s>(&'s self, id: &'s Rc<str>, log: &'s SessionLog) -> SessionState<'s> {
        let rows = self.rows_in(id);
        let counted = || (rows.len(), rows.iter().map(|row| row.recorded_at).max());
        let (rows, newest) = self.packs.get(id).copied().unwrap_or_else(counted);
        SessionState { place: self.place, scope: &self.scope, id, rows, newest, log, has_late_write: false }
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
    /// Rows in other sessions, each with the position of the message that it is. Nothing is written there.
    pub elsewhere: Vec<(usize, StoredRow)>,
}

impl Wanted<'_> {
    /// It did not come from traces, so its session id and times are all that it can be known by.
    pub fn is_verbatim(&self) -> bool {
        self.conversation.trace_ids.is_empty()
    }

    /// It is a saved session that a bot had written itself.
    pub fn is_live(&self) -> bool {
        self.is_verbatim() && !naming::is_imported(&self.conversation.session_id)
    }

    /// It is a saved session that several conversations shared.
    pub fn is_pack(&self) -> bool {
        naming::is_pack(&self.conversation.session_id)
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

    /// Whether this session may be one of the same project. Nothing says which project a bot's own session is of.
    pub fn may_be_in(&self, session: &str) -> bool {
        let origins = naming::origin(session).zip(naming::origin(&self.conversation.session_id));
        origins.is_none_or(|((theirs, (namespace, _)), (ours, (own_namespace, _)))| {
            namespace == own_namespace && naming::may_be_one_project(theirs, ours)
        })
    }

    /// It has no thread, and this session is known to be that of one.
    pub fn lacks_the_thread_of(&self, session: &str) -> bool {
        naming::is_threadless(&self.conversation.session_id) && !naming::is_threadless(session)
    }

    /// Whether this session is named after its thread: by the bot, or by an import of any form.
    pub fn is_named_in(&self, session: &str) -> bool {
        let Conversation { session_id: own, thread, .. } = self.conversation;
        match (naming::origin(session), naming::origin(own)) {
            (Some((_, theirs)), Some((_, ours))) => theirs == ours && self.may_be_in(session),
            (Some((_, (_, name))), None) => session_id("", "", own).ends_with(name),
            (None, Some((_, (_, name)))) => {
                thread.as_deref() == Some(session)
                    || self.is_verbatim() && session_id("", "", session).ends_with(name)
            }
            (None, None) => false,
        }
    }

    /// The digest of its first message, of its first two, and so on.
    pub fn digests(&self) -> impl Iterator<Item = u64> {
        self.keys.iter().scan(0, |sequence, key| {
            *sequence = digest::then(*sequence, *key);
            Some(*sequence)
        })
    }

    /// How many messages of a threadless conversation came before the question of its first trace. If a reply is
    /// among them, it continues traces that are not here.
    pub fn history_length(&self) -> usize {
        let first_trace =
            self.messages.chunk_by(|one, next| one.trace == next.trace).next().unwrap_or_default();
        let question = first_trace.iter().rposition(|message| message.role == Role::User).unwrap_or(0);
        let has_reply = first_trace[..question].iter().any(|message| message.role == Role::Assistant);
        if self.is_threadless() && has_reply { question } else { 0 }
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
            groups.push(Group {
                scope: scope.clone(),
                place: engine.place(scope),
                whole_scope: scope.of_all_tasks(),
                may_hold_others: true,
                wanted: Vec::new(),
                stored: RowsBySession::new(),
                packs: PackSizes::new(),
                scope_rows: 0,
            });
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
            elsewhere: Vec::new(),
        });
    }
    Ok(groups)
}
