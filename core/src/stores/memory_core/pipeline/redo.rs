//! Has rows extracted that were stored and never seen to give a memory.
//!
//! A nudge comes first, in case they still lie past the session's cursor. No route moves a cursor back, so what is left
//! then is copied to new sessions, ten rows to each, which are deleted once the model has read them. The Gateway
//! compares memories within one session only, so a row that was extracted before would give twins. Hence only rows that
//! this checkpoint sent are copied, and only while the log accounts for all of their user's memories since then.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::budget::Fit;
use super::canary::Model;
use super::driver::Driver;
use super::earlier::{self, SKEW_MS};
use super::evidence::{self, Session};
use super::notices;
use super::nudge::{self, Nudger};
use super::pacing::Wait;
use super::rules::{EXTRACTION_ROWS, may_give_memory, never_extracts_session};
use super::temporary::{OnDoubt, copy_session, filler, is_temporary_session};
use super::watch::doubt_of;
use crate::checkpoint::{CopiedRows, Doubt, ExtractionChange, PlaceId, RowTag, row_tag};
use crate::stores::memory_core::atoms::Atoms;
use crate::stores::memory_core::generations::Depth;
use crate::stores::model::{Batch, NewRow, Row};
use crate::stores::pager::Pager;
use crate::stores::rows::{Rows, visit_rows};
use crate::time::Millis;
use crate::{Result, digest};

/// Of sessions that may just be dull, so many are tried. The others follow only if one of those gives a memory.
const SAMPLE: usize = 3;

struct Copied {
    original: Session,
    batch: Batch,
    /// The rows that it copies.
    rows: Vec<RowTag>,
}

/// The rows of a session that are ours and in no entry.
#[derive(Default)]
struct Unproven {
    copies: Vec<Copied>,
    /// The session's cursor is known to be past them all.
    is_read_to_end: bool,
}

pub(super) struct Redo<'a> {
    pub driver: &'a mut Driver,
    pub nudger: &'a mut Nudger,
    /// The sessions that were copied from.
    pub redone: &'a mut HashSet<Session>,
}

impl Redo<'_> {
    /// Every session that the checkpoint has as missed, and these others.
    pub async fn missed_and(&mut self, mut sessions: Vec<Session>) -> Result<()> {
        let (checkpoint, destination) =
            (self.driver.context.checkpoint.clone(), self.driver.store.destination());
        sessions.extend(
            earlier::in_doubt(&checkpoint.ledger(), &destination)
                .filter(|(_, log)| log.made.doubt == Doubt::Missed)
                .map(|(session, _)| session),
        );
        sessions.sort();
        sessions.dedup();
        if !sessions.is_empty() && self.driver.evidence.is_readable {
            self.driver.context.monitor.warn(notices::extracting_again(sessions.len()));
            self.extract(&sessions).await?;
        }
        Ok(())
    }

    pub async fn if_a_sample_gives_memories(&mut self, mut suspects: Vec<Session>) -> Result<()> {
        suspects.retain(|session| self.doubt_of(session) == Doubt::Unchecked);
        let (mut sample, mut empty) = (Vec::new(), Vec::new());
        while sample.len() < SAMPLE && !suspects.is_empty() {
            let session = suspects.swap_remove(suspects.len() * (sample.len() + 1) / (SAMPLE + 1));
            if self.unproven(&session).await?.copies.is_empty() { &mut empty } else { &mut sample }
                .push(session);
        }
        self.finish(empty).await?;
        let before = self.extractions_of(&sample);
        self.extract(&sample).await?;
        if self.extractions_of(&sample) > before {
            self.driver.mark_missed(suspects).await?;
            return self.missed_and(Vec::new()).await;
        }
        if sample.iter().all(|session| self.doubt_of(session) == Doubt::None) {
            suspects.retain(|session| !self.driver.watch.is_pending(session));
            self.finish(suspects).await?;
        }
        Ok(())
    }

    async fn extract(&mut self, sessions: &[Session]) -> Result<()> {
        let (unaccounted, mut not_copied) = (self.places_with_unknown_memories(sessions).await?, 0);
        for wave in sessions.chunks(nudge::WAVE) {
            let (mut handled, mut to_nudge) = (Vec::new(), Vec::new());
            for session in wave {
                let Unproven { copies, is_read_to_end } = self.unproven(session).await?;
                let batches: Vec<_> = copies.iter().map(|copy| &copy.batch).collect();
                if self.driver.budget.spend(&batches) == Fit::Fits {
                    to_nudge.extend((!copies.is_empty() && !is_read_to_end).then(|| session.clone()));
                    handled.push((session, !copies.is_empty(), self.driver.watch.is_suspect(session)));
                }
            }
            // While an extraction of the rows themselves may yet come, copies would give twins.
            if !self.nudger.nudge(self.driver, &to_nudge).await? {
                handled.retain(|(session, ..)| !to_nudge.contains(session));
            }
            // A Gateway in trouble can answer with an empty list, so the log is read twice.
            self.driver.read_log(Depth::Newest).await?;
            self.driver.check(false).await?;

            let mut copies = Vec::new();
            for &(session, has_rows, was_suspect) in &handled {
                // The nudge was seen to take its rows to the model.
                let is_dull = was_suspect && !self.driver.watch.is_suspect(session);
                if has_rows && (!is_dull || self.doubt_of(session) == Doubt::Missed) {
                    let own = self.unproven(session).await?.copies;
                    match unaccounted.contains(&session.0) {
                        true => not_copied += usize::from(!own.is_empty()),
                        false => copies.extend(own),
                    }
                }
            }
            for copies in copies.chunks(nudge::WAVE) {
                let unsure = self.show_to_model(copies).await?;
                handled.retain(|(session, ..)| !unsure.contains(session));
            }
            self.finish(handled.into_iter().map(|(session, ..)| session.clone()).collect()).await?;
        }
        if not_copied > 0 {
            self.driver.context.monitor.warn(notices::log_is_incomplete(not_copied));
        }
        Ok(())
    }

    /// Returns the sessions whose copies the model is not known to have read.
    async fn show_to_model<'c>(&mut self, copies: &'c [Copied]) -> Result<Vec<&'c Session>> {
        let originals = || copies.iter().map(|copy| &copy.original);
        if self.driver.temporary.are_refused {
            return Ok(originals().collect());
        }
        let result = self.send(copies).await;
        let mut removed = Ok(());
        for Copied { batch, .. } in copies {
            if removed.is_ok() {
                removed = self.driver.temporary.delete(&batch.scope, Some(&batch.session_id)).await;
            }
        }
        let (stored, has_success) = result.and_then(|sent| removed.map(|()| sent))?;
        let is_trusted =
            self.driver.watch.has_seen_success && originals().all(|one| self.doubt_of(one) != Doubt::Missed);
        if !has_success && !is_trusted && stored.contains(&true) {
            let model = self.driver.expect_working_model().await;
            if !matches!(model, Ok(Model::Works)) {
                self.driver.mark_missed(originals().cloned().collect()).await?;
                return model.map(|_| originals().collect());
            }
        }
        Ok(originals()
            .zip(stored)
            .filter_map(|(session, is_stored)| (!is_stored).then_some(session))
            .collect())
    }

    /// Says of each whether its extraction has come and gone, and whether the model has succeeded meanwhile.
    async fn send(&mut self, copies: &[Copied]) -> Result<(Vec<bool>, bool)> {
        let (driver, mut entries) = (&mut *self.driver, Vec::new());
        driver.openings(copies.len()).await?;
        for Copied { original, batch, rows } in copies {
            driver.room.take(&batch.scope, driver.context.clock.now());
            driver.evidence.expect_copy(&batch.session_id, original, rows);
            let copied = CopiedRows { session_id: batch.session_id.clone(), rows: rows.clone() };
            entries.push(evidence::entry(original, ExtractionChange::Copying(copied)));
            self.redone.insert(original.clone());
        }
        driver.evidence.record(entries).await?;

        // One short of a nudge, since with twenty rows waiting a second extraction would follow.
        let with_fillers = |Copied { batch, .. }: &Copied| {
            let mut batch = batch.clone();
            let time = batch.rows.last().map_or(0, |row| row.recorded_at) + 1;
            let fillers = (self.nudger.threshold - 1).min(nudge::LAST_TIME as usize - batch.rows.len());
            batch.rows.extend(vec![filler(time); fillers]);
            batch
        };
        let batches: Vec<_> = copies.iter().map(with_fillers).collect();
        let stored = driver.temporary.add(&batches, OnDoubt::Leave).await?;
        // The Gateway can accept a row and not store it, and the model then does not read that one.
        for Copied { original, batch, rows } in copies {
            let held = Rows::of_session(&*driver.store, &batch.scope, &batch.session_id);
            let times = held.read(None, |row| row.recorded_at).await?;
            let read = batch.rows.iter().zip(rows).filter(|(copy, _)| times.contains(&copy.recorded_at));
            driver.evidence.expect_copy(
                &batch.session_id,
                original,
                &read.map(|(_, row)| *row).collect::<Vec<_>>(),
            );
        }
        let is_over = driver.wait_for_extractions(true).await? != Wait::GaveUp;
        let has_success = driver.read_log(Depth::Newest).await?.has_success;
        driver.check(false).await?;
        let is_seen = is_over && driver.evidence.is_readable;
        Ok((stored.into_iter().map(|is_stored| is_stored && is_seen).collect(), has_success))
    }

    async fn finish(&mut self, sessions: Vec<Session>) -> Result<()> {
        sessions.iter().for_each(|session| self.driver.watch.forget(session));
        self.driver.mark(sessions, |doubt| doubt != Doubt::None, ExtractionChange::Checked).await
    }

    async fn unproven(&self, session: &Session) -> Result<Unproven> {
        let (scope, context) = (self.driver.scope_of(session), &self.driver.context);
        let rows = Rows::of_session(&*self.driver.store, &scope, &session.1).read(None, |row| row);
        let rows = context.monitor.unless_cancelled(rows).await?;
        let ledger = context.checkpoint.ledger();
        let Some(log) = ledger.session(session.0, &session.1).filter(|_| !never_extracts_session(&session.1))
        else {
            return Ok(Unproven::default());
        };
        let is_extracted = |row: &Row| log.made.has_extracted(row_tag(&row.id));
        let newest = rows.iter().max_by_key(|row| row.recorded_at);
        let is_read_to_end = newest.is_some_and(is_extracted) && log.made.copies.is_empty();

        let owned: HashSet<_> = log.owned.iter().map(|(id, _)| *id).collect();
        let is_sent = |row: &Row| {
            Some(row.recorded_at) > log.made.spared_until
                && (owned.contains(&digest::of_id(&row.id))
                    || log.unanswered.iter().any(|sent| sent.0 == row.mark()))
        };
        let unproven: Vec<_> = rows.iter().filter(|row| is_sent(row) && !is_extracted(row)).collect();
        let copy = |rows: &[&Row]| {
            let mut time = 0;
            let new_row = |row: &&Row| {
                time = row.recorded_at.max(time + 1);
                NewRow {
                    role: row.role,
                    content: row.content.as_str().into(),
                    timestamp: time,
                    recorded_at: time,
                }
            };
            let session_id = copy_session(&session.1, context.clock.random());
            Copied {
                original: session.clone(),
                batch: Batch { scope: scope.clone(), session_id, rows: rows.iter().map(new_row).collect() },
                rows: rows.iter().map(|row| row_tag(&row.id)).collect(),
            }
        };
        let is_worth_it = |rows: &&[&Row]| rows.iter().any(|row| may_give_memory(row.role, &row.content));
        Ok(Unproven {
            copies: unproven.chunks(EXTRACTION_ROWS).filter(is_worth_it).map(copy).collect(),
            is_read_to_end,
        })
    }

    /// Reads the whole log since these sessions were first sent, which also finds what later turns got extracted.
    /// Logs expire, and a Gateway that works for several service ids at once files some entries under the wrong one.
    async fn places_with_unknown_memories(&mut self, sessions: &[Session]) -> Result<HashSet<PlaceId>> {
        let (context, mut since) = (self.driver.context.clone(), BTreeMap::<PlaceId, Millis>::new());
        for (place, id) in sessions {
            let sent = context.checkpoint.ledger().session(*place, id).and_then(|log| log.made.sent);
            if let Some((first, _)) = sent {
                since.entry(*place).and_modify(|time| *time = first.min(*time)).or_insert(first);
            }
        }
        let Some(earliest) = since.values().min().copied() else { return Ok(HashSet::new()) };
        let (latest, mut memories) = (context.clock.now() + SKEW_MS, Vec::new());
        for (place, since) in since {
            let scope = context.checkpoint.ledger().scope(place).cloned().unwrap_or_default();
            let atoms =
                Pager::new(Atoms { client: &self.driver.client, scope: &scope }, Some((since, latest)));
            let ids = context.monitor.unless_cancelled(atoms.collect(|atom| digest::of_id(&atom.id))).await?;
            memories.extend(ids.into_iter().map(|id| (place, id)));
        }
        let news = self.driver.evidence.read((earliest - SKEW_MS, latest), Depth::All).await?;
        let ledger = context.checkpoint.ledger();
        self.driver.watch.strike_off(&news, &ledger);
        let destination = self.driver.store.destination();
        let ours = ledger.sessions_at(&destination).flat_map(|(.., log)| &log.made.seen);
        let known: HashSet<_> =
            ours.flat_map(|seen| &seen.memories).chain(&self.driver.evidence.memories).collect();
        Ok(memories.into_iter().filter(|(_, id)| !known.contains(id)).map(|(place, _)| place).collect())
    }

    fn extractions_of(&self, sessions: &[Session]) -> usize {
        let ledger = self.driver.context.checkpoint.ledger();
        sessions
            .iter()
            .filter_map(|(place, id)| ledger.session(*place, id))
            .map(|log| log.made.seen.len())
            .sum()
    }

    fn doubt_of(&self, session: &Session) -> Doubt {
        doubt_of(&self.driver.context.checkpoint.ledger(), session)
    }
}

/// Deletes the copies that an interrupted run left.
pub(super) async fn remove_copies(driver: &Driver) -> Result<()> {
    let left: Vec<_> = earlier::in_doubt(&driver.context.checkpoint.ledger(), &driver.store.destination())
        .flat_map(|(session, log)| {
            log.made.copies.iter().map(move |copy| (session.clone(), copy.session_id.clone()))
        })
        .collect();
    for (session, copy_id) in left {
        driver.temporary.delete(&driver.scope_of(&session), Some(&copy_id)).await?;
    }
    Ok(())
}

/// The same for a run whose checkpoint is gone, which takes reading every row.
pub(super) async fn remove_unknown_copies(driver: &Driver) -> Result<()> {
    for scope in driver.context.checkpoint.scopes(&driver.store.destination()) {
        let mut copies = BTreeSet::new();
        let note = |row: Row| copies.extend(is_temporary_session(&row.session_id).then_some(row.session_id));
        visit_rows(&*driver.store, &scope, note).await?;
        for copy_id in copies {
            driver.temporary.delete(&scope, Some(&copy_id)).await?;
        }
    }
    Ok(())
}
