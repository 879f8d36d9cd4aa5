//! How an import is to be done.

use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, Message};
use crate::net::Patience;
use crate::{Result, error};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "WritingOptions"))]
#[serde(default, deny_unknown_fields)]
pub struct WriteOptions {
    /// Plans everything and writes nothing, to the store or to the checkpoint.
    pub dry_run: bool,
    /// Keeps a dry run from asking the store at all, as when there is no key for it.
    pub offline: bool,
    /// Lets a dry run that cannot ask the store go by the checkpoint. A real run always asks.
    pub resume: bool,
    /// Writes under suffixed session ids, for when the checkpoint that knew of an undo or another scope is gone.
    pub new_sessions: bool,
    /// Also writes what an undo of chosen conversations or people took back, which otherwise stays out.
    pub include_undone: bool,
    /// Lets a conversation with no thread id carry on a stored session that its history continues.
    pub stitch: bool,
    /// Lets one person's short conversations share sessions, which takes far fewer model calls.
    pub pack: bool,
    /// The most writes between two waits for the pipeline. 0 never waits.
    pub wait_every: usize,
    pub final_wait: bool,
    /// Then that wait ends before the store has summed up its new memories, since the lock would be held too long.
    /// And memories that are still to come are no cause for a warning, since a later cycle looks for them.
    #[serde(skip)]
    pub is_cycle_of_watch: bool,
    /// Stops before the conversation that could take the store's model past so many calls.
    pub max_model_calls: Option<u64>,
    /// The longest gap between two polls.
    pub poll_ms: u64,
    /// 0 is no limit.
    pub max_session_messages: usize,
    pub large_session: LargeSession,
    pub patience: Patience,
}

/// What to do with a conversation of more than [`WriteOptions::max_session_messages`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum LargeSession {
    /// Goes on in a further session.
    #[default]
    Continue,
    /// Keeps only its newest messages.
    Tail,
    Error,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            dry_run: false,
            offline: false,
            resume: true,
            new_sessions: false,
            include_undone: false,
            stitch: true,
            pack: false,
            wait_every: 20,
            final_wait: true,
            is_cycle_of_watch: false,
            max_model_calls: None,
            poll_ms: 1000,
            max_session_messages: 40_000,
            large_session: LargeSession::default(),
            patience: Patience::default(),
        }
    }
}

impl WriteOptions {
    pub(crate) fn session_capacity(&self) -> usize {
        if self.max_session_messages == 0 { usize::MAX } else { self.max_session_messages }
    }

    /// The most messages of a conversation that are kept.
    pub(crate) fn session_tail(&self) -> usize {
        if self.large_session == LargeSession::Tail { self.session_capacity() } else { usize::MAX }
    }

    /// The messages that are to be in the store.
    pub(crate) fn wanted<'a>(&self, conversation: &'a Conversation) -> Result<&'a [Message]> {
        let (messages, most) = (&conversation.messages, self.session_capacity());
        let (session, count) = (conversation.session_id.escape_debug(), messages.len());
        match self.large_session {
            LargeSession::Tail => Ok(&messages[count.saturating_sub(most)..]),
            LargeSession::Error if count > most => Err(error!(
                TooLarge,
                "Session {session} has {count} messages, over the limit of {most}; raise {MaxSessionMessages}, or leave out {LargeSession} to continue it in a further session.",
                "会话 {session} 有 {count} 条消息，超过上限 {most}；请调大 {MaxSessionMessages:#}，或去掉 {LargeSession:#} 以续写到新的会话。"
            )),
            _ => Ok(messages),
        }
    }
}
