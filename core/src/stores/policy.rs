//! How a store wants to be written to: where batches are cut, what happens around a wave of them, and how long a
//! late write may take. The engine asks, and knows nothing of the reasons.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use async_trait::async_trait;

use super::extraction::{Cost, Extraction, SessionLoad};
use super::limits::Sizes;
use super::model::{Batch, Outcome};
use crate::checkpoint::{Change, Entry, PlaceId, SessionLog};
use crate::conversation::Message;
use crate::monitor::BatchReport;
use crate::scope::Scope;
use crate::time::Millis;
use crate::{Error, ErrorCode, Result, Text};

/// A session as it was just read.
pub struct SessionState<'a> {
    pub place: PlaceId,
    pub scope: &'a Scope,
    pub id: &'a Rc<str>,
    pub rows: usize,
    /// The newest `recorded_at` of those rows.
    pub newest: Option<Millis>,
    pub log: &'a SessionLog,
    /// A write of ours landed in it after it had been given up for lost.
    pub has_late_write: bool,
}

/// Whatever a policy wants to remember about a batch. The engine only hands it back.
pub type BatchNote = Box<dyn Any>;

#[derive(Default)]
pub struct SessionPlan {
    /// A batch of the policy's own, to go before the messages.
    pub first: Option<PlannedBatch>,
    /// The messages of each batch, by position.
    pub batches: Vec<(Range<usize>, BatchNote)>,
    /// The new rows must be recorded later than this.
    pub after: Option<Millis>,
    /// For the checkpoint, before anything is sent.
    pub note: Option<Change>,
}

pub struct PlannedBatch {
    pub batch: Batch,
    /// `None` for a batch of the policy's own, which is part of no task and does no harm if it is sent twice.
    pub delivery: Option<Delivery>,
    pub note: BatchNote,
}

/// What the checkpoint and the host are told about a batch of messages.
pub struct Delivery {
    pub place: PlaceId,
    /// As in [`Change::Sending`].
    pub marks: Vec<(Millis, u32)>,
    pub retimed: Vec<(usize, Millis)>,
    pub report: BatchReport,
}

impl PlannedBatch {
    /// The entry for a change to its session. A policy's own batches have none.
    pub fn entry(&self, change: Change) -> Option<Entry> {
        Some(Entry::Session {
            place: self.delivery.as_ref()?.place,
            id: self.batch.session_id.clone(),
            change,
        })
    }
}

/// Batches that go one after another, such as those of one conversation. A wave takes the first of several queues.
pub type BatchQueue = VecDeque<PlannedBatch>;

/// Which wave a batch may go in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Any,
    Alone,
    /// With others like it, once nothing else is left.
    Last,
}

/// How long a store must stand still before a write that got no clear reply is taken to be over.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LateWrites {
    pub after_error_ms: u64,
    /// With no reply at all, because the wait for one timed out or its process ended.
    pub after_silence_ms: u64,
}

impl LateWrites {
    pub fn after(self, error: &Error) -> u64 {
        if error.code == ErrorCode::Timeout { self.after_silence_ms } else { self.after_error_ms }
    }
}

/// What a policy makes of the checkpoint that an earlier run left.
#[derive(Default)]
pub struct Leftovers {
    pub entries: Vec<Entry>,
    /// One of its own batches, which are in no checkpoint, may have been on its way.
    pub may_be_writing: bool,
}

/// The defaults suit a store that only keeps what it is given, and is done with a write when its caller is.
#[async_trait(?Send)]
pub trait WritePolicy {
    fn late_writes(&self) -> LateWrites {
        LateWrites::default()
    }

    fn leftovers(&self) -> Leftovers {
        Leftovers::default()
    }

    /// Finds out what the store made of the rows that earlier runs left in doubt. Unless this is a dry run, it also has
    /// those extracted that were missed.
    async fn start(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether one session id may be used in several scopes.
    fn allows_shared_session_ids(&self) -> bool {
        true
    }

    /// Whether new rows may go to this session. If not, they go to one with a suffix.
    fn can_write_to(&self, _session: &SessionState<'_>) -> bool {
        true
    }

    /// Is asked about every session of a conversation, even if no message is missing from it.
    fn plan_session(&self, _session: &SessionState<'_>, missing: &[&Message]) -> SessionPlan {
        let batches = Sizes::of(missing).fullest_batches().into_iter();
        SessionPlan {
            batches: batches.map(|batch| (batch, Box::new(()) as _)).collect(),
            ..Default::default()
        }
    }

    /// Whether this run may still cost what these batches will. If so, they are counted.
    fn affords(&mut self, _queue: &BatchQueue) -> bool {
        true
    }

    /// Whether the store is meant to make memories of the rows.
    fn is_for_extraction(&self) -> bool {
        false
    }

    /// How many queues may be begun with the next wave. With `must_wait` nothing else is ready, so it waits for one.
    async fn openings(&mut self, _must_wait: bool) -> Result<usize> {
        Ok(usize::MAX)
    }

    fn on_opened(&mut self, _first: &PlannedBatch) {}

    /// Sees all that is about to be sent, or in a dry run would be, and may add to it. Returns checkpoint entries.
    fn adopt_plan(&mut self, _queues: &mut [BatchQueue], _is_repair: bool) -> Vec<Entry> {
        Vec::new()
    }

    /// The most batches in a wave, if the policy cares.
    fn wave_size(&self) -> Option<usize> {
        None
    }

    fn placement(&self, _batch: &PlannedBatch) -> Placement {
        Placement::Any
    }

    /// Waits until the wave may go. Returns whether all of it must go at the same moment.
    async fn before_wave(&mut self, _wave: &[&PlannedBatch]) -> Result<bool> {
        Ok(false)
    }

    /// Returns checkpoint entries.
    async fn after_wave(
        &mut self,
        _wave: &[&PlannedBatch],
        _outcomes: &[Outcome],
        _sent_at: Millis,
    ) -> Result<Vec<Entry>> {
        Ok(Vec::new())
    }

    /// Some or all of a batch has been stored. `ids` are those of its rows, if they are all known.
    fn on_stored(&mut self, _batch: &PlannedBatch, _ids: &[String]) {}

    /// One of its own batches was refused for good. The task goes on without it.
    fn on_own_batch_refused(&self, _batch: &Batch, _error: Error) {}

    /// Is called once every message has been read back, while this task is still the store's only writer.
    async fn close(&mut self) -> Result<()> {
        Ok(())
    }

    /// Waits for whatever the store goes on doing with what it was given.
    async fn final_wait(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether [`Self::final_wait`] has anything to wait for.
    fn has_final_wait(&self) -> bool {
        false
    }

    fn extraction(&self) -> Extraction {
        Extraction::default()
    }

    /// False once it has turned out that what the store makes of its rows cannot be seen.
    fn can_observe(&self) -> bool {
        true
    }

    /// What the store's model would be given for these sessions, if it holds nothing of them yet.
    fn cost(&self, _sessions: &mut dyn Iterator<Item = SessionLoad<'_>>) -> Cost {
        Cost::default()
    }

    /// Waits, not for long, until the store has made all that it will of its rows.
    async fn before_undo(&self) -> Result<()> {
        Ok(())
    }

    async fn after_undo(&self) -> Result<()> {
        Ok(())
    }

    /// What an undo leaves in the store, given how many memories also came from other rows.
    fn left_by_undo(&self, _shared_memories: usize) -> Vec<Text> {
        Vec::new()
    }
}

pub struct PlainPolicy;

impl WritePolicy for PlainPolicy {}
