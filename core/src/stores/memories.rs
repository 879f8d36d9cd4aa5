//! What a store of memories must do. It works in records, however it keeps them.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use async_trait::async_trait;
use foldhash::quality::FixedState;

use super::context::Context;
use super::packer::PackedSession;
use super::store::Store;
use crate::backup::{NotHeld, Record, SavedMessage};
use crate::checkpoint::Task;
use crate::monitor::Monitor;
use crate::scope::Scope;
use crate::time::Millis;
use crate::{Result, Text, digest};

/// Both halves of one store.
#[derive(Clone)]
pub struct Stores {
    pub conversations: Rc<dyn Store>,
    pub memories: Rc<dyn MemoryStore>,
}

/// A store that keeps records whole takes no scope with a memory. Any other always gets one.
#[async_trait(?Send)]
pub trait MemoryStore {
    /// Whether it keeps each record as it came, ids and all, instead of filing its text under a scope.
    fn keeps_records_whole(&self) -> bool;

    /// What to tell someone who is about to import memories into it.
    fn import_note(&self) -> Option<Text> {
        None
    }

    /// What to tell someone whose conversations are about to be written with no memories made of them.
    fn history_note(&self) -> Option<Text> {
        None
    }

    /// Looks for the users of a team.
    async fn survey(&self, request: &SurveyRequest<'_>) -> Result<Survey>;

    /// Gives `sink` all that it holds, as the lines of a backup.
    async fn read(&self, request: &ReadRequest<'_>, sink: &mut dyn LineSink) -> Result<Listing>;

    /// What the store keeps with a task's records, to tell them from others.
    fn mark<'t>(&self, task: &'t Task) -> &'t str;

    /// The same for records that the store cannot tell apart but by [`Held::dates`] or, with `by_text`, that give one owner the same text.
    /// It is never stored.
    fn key(&self, record: &Record<'_>, scope: Option<&Scope>, by_text: bool) -> u64;

    /// Gives `each` every memory. One that the store made itself has the key that `by_text` gives.
    async fn each_held(
        &self,
        scope: Option<&Scope>,
        by_text: bool,
        each: &mut dyn FnMut(Held<'_>),
    ) -> Result<()>;

    /// For a task that has at most so many memories to write.
    fn writer(&self, task: &Task, memories: u64, dry_run: bool) -> Box<dyn RecordWriter>;

    /// The hash of the profile of a scope's agent, which is that of the empty text if it has none. `None` if the store keeps
    /// no profiles.
    async fn profile(&self, _scope: &Scope) -> Result<Option<u64>> {
        Ok(None)
    }

    /// What [`Self::profile`] gives once this text has been written. Checkpoints hold it.
    fn profile_hash(&self, text: &str) -> u64 {
        digest::of_id(text)
    }

    async fn write_profile(&self, _scope: &Scope, _text: &str) -> Result<()> {
        Ok(())
    }

    /// How many of these it holds for a scope. Memories that it keeps as rows are not among them.
    async fn count_of(&self, scope: &Scope, layer: Layer) -> Result<u64>;

    /// Removes what [`Self::count_of`] counts, whoever wrote it.
    async fn erase(&self, scope: &Scope, layer: Layer) -> Result<()>;

    /// Waits a while for it to finish making memories and summaries, and says whether it was seen to.
    async fn until_idle(&self, _context: &Context) -> Result<bool> {
        Ok(true)
    }

    /// Where it keeps a person's words or ids that nothing here can remove.
    fn out_of_reach(&self) -> Vec<Text> {
        Vec::new()
    }

    /// How many records it keeps whole: of one task, or in all.
    async fn count(&self, _task_id: Option<&str>) -> Result<u64> {
        Ok(0)
    }

    /// Removes the records that [`Self::count`] counts for a task.
    async fn remove(&self, _task_id: &str) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layer {
    /// Those of a scope's user with its agent.
    Memories,
    /// What was drawn from all the users of a scope's agent: scenario files and the profile.
    Summaries,
}

pub struct SurveyRequest<'a> {
    pub team_id: &'a str,
    /// The team's scopes that are known already.
    pub known: &'a [Scope],
    /// Further ids to try.
    pub users: &'a [&'a str],
    pub agents: &'a [&'a str],
    pub now: Millis,
    pub monitor: &'a Monitor,
}

#[derive(Default)]
pub struct Survey {
    /// Those of the team that hold something, or once did.
    pub scopes: Vec<Scope>,
    /// Those of other teams that it came across.
    pub elsewhere: Vec<Scope>,
    pub not_held: NotHeld,
    /// Who cannot be found.
    pub limits: Vec<Text>,
    /// Why still others may have been missed.
    pub warnings: Vec<Text>,
}

pub struct ReadRequest<'a> {
    pub scopes: &'a [Scope],
    /// The store may then give the conversations too, if it comes across them.
    pub with_conversations: bool,
    /// The agents of which known users are not among the scopes. What those users share is left out.
    pub partly_read_agents: &'a [&'a str],
    /// Records are chosen by session, so it is an error if the store cannot say which they came from.
    pub needs_session_ids: bool,
    pub monitor: &'a Monitor,
}

#[async_trait(?Send)]
pub trait LineSink {
    async fn take(&mut self, lines: Vec<String>) -> Result<()>;
}

/// What reading a store's memories found, besides them.
#[derive(Default)]
pub struct Listing {
    /// What the lines do and do not cover.
    pub notes: Vec<Text>,
    pub warnings: Vec<Text>,
    /// For each scope, the sessions of conversation that it has not given, if it came across them all on the way.
    pub sessions: Option<Vec<BTreeSet<String>>>,
    /// The scopes in which it found nothing.
    pub empty: BTreeSet<Scope>,
}

/// A memory that a store holds.
pub struct Held<'a> {
    pub key: u64,
    /// That of the task which wrote it, or `None` if the store made it itself.
    pub mark: Option<&'a str>,
    /// The session that holds it, if the store keeps it as a row.
    pub session_id: Option<&'a str>,
    /// The first and last moment at which the record that it came from may have been created.
    pub dates: (Millis, Millis),
}

impl Held<'_> {
    pub const ANY_DATE: (Millis, Millis) = (Millis::MIN, Millis::MAX);
}

/// Gathers the records of one task, within a fixed amount of memory.
#[async_trait(?Send)]
pub trait RecordWriter {
    /// `copy` counts the equal records that came before it in the task's input.
    fn push_memory(&mut self, scope: Option<Scope>, record: &Record<'_>, copy: u32);

    fn push_message(&mut self, scope: Scope, message: &SavedMessage<'_>);

    fn is_full(&self) -> bool;

    /// Makes room, or at the end gives up all that it has.
    async fn flush(&mut self, is_end: bool) -> Result<Flushed>;
}

#[derive(Default)]
pub struct Flushed {
    /// Records that it has stored by itself.
    pub stored: u64,
    /// Records that are to be written as rows, like any conversation.
    pub sessions: Vec<PackedSession>,
}

pub(super) fn key_of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}
