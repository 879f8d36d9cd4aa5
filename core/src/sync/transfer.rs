//! Takes conversations or records through the gate and the comparison, and then writes or verifies them. An import
//! and a verification differ only in that last step, so they cannot disagree about what should be in the store.

use std::cell::Cell;
use std::collections::HashSet;
use std::rc::Rc;

use async_trait::async_trait;

use super::compare::Evidence;
use super::engine::Engine;
use super::gate::{Admitted, Gate};
use super::held_memories::{HeldMemories, Repeats, Standing};
use super::profiles::Profiles;
use super::remembered::{Tally, catch_up, extract_again};
use super::report::{MessageCounts, RecordCounts, Report};
use super::verify::{Counts, Verification};
use super::wanted::Assigned;
use super::writer::Writer;
use crate::backup::{Entry, EntrySink, Filter, Record, SavedMessage};
use crate::checkpoint::{Outcomes, Task};
use crate::conversation::Options;
use crate::extract::{Dialect, clean};
use crate::monitor::{Event, HeldBack, Progress, Stage};
use crate::sources::records::{Distilled, RecordPreview, RecordSource};
use crate::stores::{PackedSession, RecordWriter, Scope};
use crate::{Result, text};

/// As much as is planned and read back at a time.
const MESSAGES_A_CHUNK: usize = 4_000;
const MOST_SAVED_SESSIONS_SHOWN: usize = 100;

pub(crate) enum Payload<'a> {
    Conversations {
        assigned: &'a [Assigned<'a>],
        held_back: &'a [HeldBack],
    },
    /// They are read again as they are needed, since they may not fit in memory.
    Records {
        source: &'a RecordSource,
        filter: &'a Filter,
        preview: &'a RecordPreview,
        repeats: Repeats,
        /// For saved messages that are not from a backup of ours.
        cleaning: &'a Options,
        replace_profile: Option<bool>,
        extract_history: Option<bool>,
    },
}

pub(crate) struct Transfer<'a> {
    pub engine: &'a Engine,
    pub gate: &'a Gate<'a>,
    pub payload: Payload<'a>,
    pub task: &'a Task,
}

/// The last step.
enum Action<'a, 'w> {
    Write(&'a mut Writer<'w>),
    Verify(&'a Engine, &'a mut Verification, &'a mut Tally),
}

impl Transfer<'_> {
    /// Writes what the store lacks, and reads it back. `report` tells how far it came, also after a failure.
    pub async fn import(&self, report: &mut Report) -> Result<()> {
        if !report.dry_run {
            self.engine.context.checkpoint.record(Vec::from_iter(self.gate.entry(&self.task.id))).await?;
        }
        let rows_offset = Rc::default();
        let engine = self.engine_for_rows(&rows_offset);
        let mut writer = Writer::new(&engine, report);
        let mut profiles = None;
        let result = async {
            if let Payload::Records { preview, replace_profile, .. } = self.payload {
                let profiles = profiles.insert(Profiles::compare(self.engine, self.gate, preview).await?);
                if replace_profile != Some(true) {
                    profiles.keep_different_ones(replace_profile.is_none());
                }
                profiles.write(&self.task.id).await?;
            }
            self.walk(Action::Write(&mut writer), rows_offset).await?;
            self.add_earlier_imports(&mut writer.tally);
            writer.finish().await?;
            match &mut profiles {
                Some(profiles) => profiles.write(&self.task.id).await,
                None => Ok(()),
            }
        };
        let result = result.await;
        if let Some((profiles, counts)) = profiles.zip(report.records.as_mut()) {
            profiles.recount(counts, &self.task.id);
        }
        report.count_outcomes(match self.payload {
            Payload::Conversations { assigned, held_back } => {
                let assigned = assigned.iter().map(|one| one.conversation.messages.len());
                assigned.chain(held_back.iter().map(|held| held.messages)).sum::<usize>() as u64
            }
            Payload::Records { preview, .. } => preview.records(),
        });
        let Outcomes { written, already_there, pending, .. } = &mut report.outcomes;
        if result.is_err() && *written + *already_there + report.messages.planned_messages == 0 {
            // It never got to ask the store, so the checkpoint is all that knows of the earlier runs.
            *written = self.engine.context.checkpoint.rows_of(&self.task.id).min(*pending);
            *pending -= *written;
        }
        result
    }

    /// Writes nothing.
    pub async fn verify(&self) -> Result<Verification> {
        let (mut verification, _) = self.compare_all().await?;
        if let Payload::Records { preview, .. } = self.payload {
            Profiles::compare(self.engine, self.gate, preview).await?.verify(&mut verification);
        }
        Ok(verification)
    }

    /// Has the store extract again the rows that this checkpoint sent for extraction, and never saw give a memory.
    pub async fn redo(&self) -> Result<()> {
        let _sole_writer = self.engine.sole_writer().await?;
        let (_, tally) = self.compare_all().await?;
        let sessions = tally.unproven_sessions(&self.engine.context.checkpoint.ledger());
        extract_again(self.engine, sessions).await
    }

    async fn compare_all(&self) -> Result<(Verification, Tally)> {
        let (mut verification, mut tally, rows_offset) =
            (Verification::default(), Tally::default(), Rc::default());
        self.walk(
            Action::Verify(&self.engine_for_rows(&rows_offset), &mut verification, &mut tally),
            rows_offset,
        )
        .await?;
        self.add_earlier_imports(&mut tally);
        let can_observe = catch_up(self.engine).await?;
        let count = |can_observe| tally.count(&self.engine.context.checkpoint.ledger(), can_observe);
        verification.remembered = can_observe.map(count);
        Ok((verification, tally))
    }

    /// Of the same records.
    fn add_earlier_imports(&self, tally: &mut Tally) {
        if let Payload::Records { .. } = self.payload {
            let ledger = self.engine.context.checkpoint.ledger();
            let tasks = ledger.tasks.iter().filter(|task| task.has_same_records(self.task) && !task.undone);
            tally.add_sessions_of(&ledger, &tasks.map(|task| task.id.clone()).collect::<Vec<_>>());
        }
    }

    async fn walk(&self, mut action: Action<'_, '_>, rows_offset: Rc<Cell<i64>>) -> Result<()> {
        let (source, filter, preview, repeats, cleaning, extract_history) = match self.payload {
            Payload::Records { source, filter, preview, repeats, cleaning, extract_history, .. } => {
                (source, filter, preview, repeats, cleaning, extract_history)
            }
            Payload::Conversations { assigned, held_back } => {
                match &mut action {
                    Action::Write(writer) => {
                        for held in held_back {
                            writer.report.messages.left_out +=
                                if held.reason.is_final() { held.messages as u64 } else { 0 };
                            writer.hold_back(held.clone());
                        }
                    }
                    Action::Verify(_, verification, _) => verification.held_back = held_back.to_vec(),
                }
                return action.apply(assigned).await;
            }
        };
        let Engine { stores, context } = self.engine;
        let mut asks_store = true;
        if let Action::Write(writer) = &mut action {
            let _sole_writer = self.engine.sole_writer().await?;
            asks_store = writer.start(&self.task.scope).await? == Evidence::Store;
        }
        let mut pass = RecordPass {
            transfer: self,
            held: HeldMemories::new(self.engine, self.task, repeats),
            asks_store,
            cleaning,
            extract_history,
            distilled: &preview.distilled,
            unextracted: HashSet::new(),
            action,
            writer: stores.memories.writer(self.task, preview.memories, context.options.dry_run),
            counts: RecordCounts::default(),
            total: preview.records(),
            rows_offset,
        };
        pass.show_progress();
        let result = async {
            source.read(filter, &context.monitor, &mut pass).await?;
            pass.flush(true).await
        };
        let result = result.await;
        pass.conclude();
        result
    }

    /// Records reach the rows a chunk at a time, so progress there is put in terms of the whole task, by an offset.
    fn engine_for_rows(&self, offset: &Rc<Cell<i64>>) -> Engine {
        let mut engine = self.engine.clone();
        if let Payload::Records { preview, .. } = self.payload {
            let (outer, offset, total) = (engine.context.monitor.clone(), offset.clone(), preview.records());
            engine.context.monitor = engine.context.monitor.reporting_to(move |event| match event {
                Event::Progress(Progress {
                    stage: stage @ (Stage::Writing | Stage::Extracting),
                    done,
                    ..
                }) => {
                    outer.progress(stage, done.saturating_add_signed(offset.get()).min(total), Some(total));
                }
                Event::Progress(_) => {}
                other => outer.report(other),
            });
        }
        engine
    }
}

impl Action<'_, '_> {
    async fn apply(&mut self, assigned: &[Assigned<'_>]) -> Result<()> {
        match self {
            Self::Write(writer) => writer.write(assigned).await,
            Self::Verify(engine, verification, tally) => verification.check(engine, assigned, tally).await,
        }
    }

    fn counts(&self) -> MessageCounts {
        if let Self::Write(writer) = self { writer.report.messages } else { MessageCounts::default() }
    }
}

/// One reading of a source of records.
struct RecordPass<'a, 'w> {
    transfer: &'a Transfer<'a>,
    action: Action<'a, 'w>,
    held: HeldMemories<'a>,
    asks_store: bool,
    cleaning: &'a Options,
    extract_history: Option<bool>,
    distilled: &'a Distilled,
    /// The scopes of whose saved conversations the store is to make no memories.
    unextracted: HashSet<Scope>,
    writer: Box<dyn RecordWriter>,
    /// A verification counts as written what it has looked for.
    counts: RecordCounts,
    total: u64,
    rows_offset: Rc<Cell<i64>>,
}

impl RecordPass<'_, '_> {
    async fn take_one(&mut self, entry: &Entry<'_>) -> Result<()> {
        let admitted = self.transfer.gate.admit(entry);
        if let Ok(Admitted::Message(scope, message)) = &admitted {
            let comes_with_memories =
                || message.is_ours && self.distilled.includes(message.actor_id.as_deref());
            if !self.unextracted.contains(scope)
                && !self.extract_history.unwrap_or_else(|| !comes_with_memories())
            {
                self.unextracted.insert(scope.clone());
            }
        }
        match admitted {
            Ok(Admitted::Memory(scope, record)) => self.take_memory(entry, scope, record).await?,
            Ok(Admitted::Message(scope, message)) if message.is_ours => {
                self.writer.push_message(scope, message)
            }
            Ok(Admitted::Message(scope, message)) => {
                match clean(&message.content, message.role, Dialect::Plain, self.cleaning).text {
                    content if content.is_empty() => self.counts.left_out += 1,
                    content => self.writer.push_message(scope, &SavedMessage { content, ..message.clone() }),
                }
            }
            Ok(Admitted::Shared) => self.counts.shared += 1,
            Ok(Admitted::Forgotten) => self.counts.left_out += 1,
            Err(reason) => self.counts.failures.add(entry, &reason),
        }
        Ok(())
    }

    async fn take_memory(
        &mut self,
        entry: &Entry<'_>,
        scope: Option<Scope>,
        record: &Record<'_>,
    ) -> Result<()> {
        match (self.held.claim(record, &scope, self.asks_store).await?, &mut self.action) {
            (Standing::Written, _) => {
                self.counts.already_there += 1;
                self.counts.written_earlier += 1;
            }
            (Standing::AlreadyThere, _) => self.counts.already_there += 1,
            (Standing::TakenBack, _) => self.counts.left_out += 1,
            (Standing::Existing, _) => self.counts.skipped_existing += 1,
            (Standing::Missing(copy), Action::Write(_)) => self.writer.push_memory(scope, record, copy),
            (Standing::Missing(_), Action::Verify(_, verification, _)) => {
                verification
                    .missing
                    .add(entry, &text!("The store does not hold this memory.", "存储中没有这条记忆。"));
                self.counts.written += 1;
            }
        }
        Ok(())
    }

    async fn flush(&mut self, is_end: bool) -> Result<()> {
        let flushed = self.writer.flush(is_end).await?;
        self.counts.written += flushed.stored;
        // History goes first, while the store is not yet busy with the memories.
        let is_history =
            |session: &PackedSession| !session.by_text_alone && self.unextracted.contains(&session.scope);
        let (history, others): (Vec<_>, Vec<_>) = flushed.sessions.into_iter().partition(is_history);
        for (sessions, is_extracted) in [(history, false), (others, true)] {
            let mut messages = 0;
            let chunks = sessions.split_inclusive(|session| {
                messages += session.conversation.messages.len();
                let is_full = messages >= MESSAGES_A_CHUNK;
                messages = if is_full { 0 } else { messages };
                is_full
            });
            for chunk in chunks {
                self.apply(chunk, is_extracted).await?;
            }
        }
        self.show_progress();
        Ok(())
    }

    async fn apply(&mut self, chunk: &[PackedSession], is_extracted: bool) -> Result<()> {
        let before = self.action.counts();
        self.rows_offset.set(self.counts.total() as i64 - before.written() as i64);
        let assigned = chunk.iter().map(|PackedSession { conversation, scope, by_text_alone, .. }| {
            Assigned { conversation, scope: scope.clone(), by_text_alone: *by_text_alone }
        });
        let assigned: Vec<_> = assigned.collect();
        let result = match &mut self.action {
            Action::Write(writer) if !is_extracted => writer.write_unextracted(&assigned).await,
            action => action.apply(&assigned).await,
        };
        if let Action::Verify(_, verification, _) = &mut self.action {
            verification.sessions.retain(|session| !session.counts.is_exact());
            verification.sessions.truncate(MOST_SAVED_SESSIONS_SHOWN);
        }

        // Rows are counted in messages, and a long memory is two of them.
        let (after, records) = (self.action.counts(), chunk.iter().map(|one| one.records).sum::<u64>());
        let messages = chunk.iter().map(|one| one.conversation.messages.len() as u64).sum::<u64>();
        let in_records = |count: u64| count * records / messages.max(1);
        let already_there = in_records(after.already_there - before.already_there);
        let left_out = in_records(after.left_out - before.left_out);
        self.counts.already_there += already_there;
        self.counts.written_earlier += in_records(after.written_earlier - before.written_earlier);
        self.counts.left_out += left_out;
        self.counts.written += match result {
            Ok(()) => records
                .saturating_sub(already_there + left_out + in_records(after.deferred - before.deferred)),
            Err(_) => in_records(after.imported_messages.saturating_sub(before.imported_messages)),
        };
        self.rows_offset.set(self.counts.total() as i64 - after.written() as i64);
        result
    }

    fn show_progress(&self) {
        let stage = if let Action::Write(_) = self.action { Stage::Writing } else { Stage::Verifying };
        self.transfer.engine.context.monitor.progress(
            stage,
            self.counts.total().min(self.total),
            Some(self.total),
        );
    }

    fn conclude(self) {
        match self.action {
            Action::Write(writer) => writer.report.records = Some(self.counts),
            Action::Verify(_, verification, _) => {
                let (doubled, not_ours) = self.held.doubled_and_surplus();
                let (same, missing) =
                    (self.counts.already_there + self.counts.skipped_existing, verification.missing.count);
                verification.counts.add(Counts { same, missing, doubled, not_ours });
                verification.failed = self.counts.failures.count;
            }
        }
    }
}

#[async_trait(?Send)]
impl EntrySink for RecordPass<'_, '_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        for entry in entries {
            self.take_one(entry).await?;
            if self.writer.is_full() {
                self.flush(false).await?;
            }
        }
        self.show_progress();
        Ok(())
    }

    fn reports_progress(&self) -> bool {
        true
    }
}
