//! Starts an extraction for a session whose own messages are not sure to.
//!
//! The Gateway has no call for that, but it counts a session's user messages under any user id. So a nudge is a write
//! of enough of them to reach the threshold. They go under a user id of their own, are dated behind every cursor, look
//! like commands, which the model is never shown, and are deleted after each wave. An extraction that finds nothing
//! calls no model.
//!
//! Two nudges empty any backlog, since the first one's extractions leave fewer than ten rows. They also make the session
//! so long that an extraction which has lost its cursor reads only them, and then starts another.

use std::collections::{BTreeSet, HashSet};

use super::driver::Driver;
use super::evidence::Session;
use super::history::{self, Nudging, Standing};
use super::notices;
use super::pacing::Wait;
use super::rules::EXTRACTION_ROWS;
use super::temporary::{OnDoubt, TemporaryRows, filler, nudge_scope};
use crate::Result;
use crate::checkpoint::{Change, Entry};
use crate::scope::{Destination, Scope};
use crate::stores::context::Context;
use crate::stores::memory_core::health::Health;
use crate::stores::model::Batch;
use crate::time::Millis;

/// A nudge's rows are dated 1, 2, 3 and so on up to this, at most. The Gateway takes 0 for no time, and it reads rows
/// of equal time in one extraction, however many they are, after which it would not start another.
pub(super) const LAST_TIME: Millis = 100;
/// Sessions that are nudged together, and whose rows are deleted before the next.
pub(super) const WAVE: usize = 20;
/// After these, the nudges are left to a later run.
const MOST_RESTARTS: usize = 3;

pub(super) struct Nudger {
    /// Those of this task.
    pub sessions: HashSet<String>,
    /// How many user messages start an extraction. It is a setting that no route tells.
    pub threshold: usize,
}

impl Nudger {
    pub fn new() -> Self {
        Self { sessions: HashSet::new(), threshold: EXTRACTION_ROWS }
    }

    /// Call it as soon as it is known that a session will be nudged.
    pub fn announce(&mut self, session_id: &str, context: &Context) {
        if self.sessions.is_empty() {
            context.monitor.warn(notices::nudging());
        }
        // If the process and its checkpoint are both lost, this tells the next one that nudges are owed.
        let unfinished = context.checkpoint.unfinished_work();
        if !context.options.dry_run && !unfinished.may_have_temporary_rows() {
            unfinished.set_temporary_rows(true);
        }
        self.sessions.insert(session_id.to_owned());
    }

    /// Every session of the store that is owed a nudge, whichever task stalled it.
    pub async fn nudge_owed(&mut self, driver: &mut Driver) -> Result<()> {
        let (context, destination) = (driver.context.clone(), driver.store.destination());
        let owed: Vec<_> = (context.checkpoint.ledger().sessions_at(&destination))
            .filter(|(.., log)| Standing::of(log).nudging == Nudging::Owed)
            .map(|(place, id, _)| (place, id.to_owned()))
            .collect();
        owed.iter().for_each(|(_, id)| self.announce(id, &context));
        for wave in owed.chunks(WAVE) {
            self.nudge(driver, wave).await?;
        }
        Ok(())
    }

    /// Returns whether their extractions were started, and are over.
    pub async fn nudge(&mut self, driver: &mut Driver, sessions: &[Session]) -> Result<bool> {
        if sessions.is_empty() || driver.temporary.are_refused {
            return Ok(sessions.is_empty());
        }
        let scopes: Vec<_> = sessions.iter().map(|session| nudge_scope(&driver.scope_of(session))).collect();
        driver.openings(sessions.len()).await?;
        scopes.iter().for_each(|scope| driver.room.take(scope, driver.context.clock.now()));
        let note = |change: fn() -> Change| {
            let entry =
                |(place, id): &Session| Entry::Session { place: *place, id: id.clone(), change: change() };
            sessions.iter().map(entry).collect()
        };
        // The next run then finishes this, and waits for a nudge that may still be on its way.
        driver.context.checkpoint.record(note(history::stalled)).await?;
        let result = self.send_until_started(driver, sessions, &scopes).await;
        let removed = remove(&driver.temporary, scopes.into_iter().collect()).await;
        let Some(wait) = result.and_then(|wait| removed.map(|()| wait))? else { return Ok(false) };
        driver.context.checkpoint.record(note(history::nudged)).await?;
        Ok(wait != Wait::GaveUp)
    }

    /// `None` if the nudges were refused, or started nothing.
    async fn send_until_started(
        &mut self,
        driver: &mut Driver,
        sessions: &[Session],
        scopes: &[Scope],
    ) -> Result<Option<Wait>> {
        let tasks = async |driver: &Driver| Some(Health::of(&driver.client).await.workers()?.tasks_consumed);
        // Whatever is still running must have ended, or the nudges could make it lose its cursor.
        wait(driver, false).await?;
        let mut restarts = 0;
        loop {
            let rows: Vec<_> = (1..=self.threshold as Millis).map(filler).collect();
            let batch = |((_, id), scope): (&Session, &Scope)| Batch {
                scope: scope.clone(),
                session_id: id.clone(),
                rows: rows.clone(),
            };
            let batches: Vec<_> = sessions.iter().zip(scopes).map(batch).collect();
            let (before, sent_at, mut waited) = (tasks(driver).await, driver.context.clock.now(), Wait::Idle);
            let unclear_before = driver.temporary.unclear_rounds;
            for pass in 0..4 {
                // Rows of a nudge that was sent again may be there twice, and take extractions of their own.
                if pass >= 2 + driver.temporary.unclear_rounds - unclear_before {
                    break;
                }
                if driver.temporary.add(&batches, OnDoubt::SendAgain).await?.contains(&false) {
                    return Ok(None);
                }
                for session in sessions.iter().filter(|_| pass == 0) {
                    driver.watch.restarted(session);
                    if driver.watch.follows(session) {
                        driver.pacer.status.follow(&session.1, sent_at);
                    }
                }
                // A session with no cursor yet reads the nudge first, in extractions that are too short to be seen.
                driver.pacer.started(1 + self.threshold / EXTRACTION_ROWS);
                waited = wait(driver, true).await?;
            }
            let counts = tasks(driver).await.zip(before);
            // The count begins anew with a restart, which also loses the extractions that were under way.
            if counts.is_some_and(|(now, before)| now < before) {
                restarts += 1;
                if restarts == MOST_RESTARTS {
                    return Ok(None);
                }
                continue;
            }
            let started = counts.map(|(now, before)| now - before);
            let is_seen = driver.pacer.enabled && waited == Wait::Idle;
            if !is_seen || started.is_none_or(|started| started >= 2 * sessions.len() as u64) {
                return Ok(Some(waited));
            }
            if std::mem::replace(&mut self.threshold, LAST_TIME as usize) == LAST_TIME as usize {
                driver.context.monitor.warn(notices::never_started(sessions.len()));
                return Ok(None);
            }
        }
    }
}

/// Removes the nudges that an interrupted import left, and starts no extraction.
pub(super) async fn withdraw(
    temporary: &TemporaryRows,
    destination: &Destination,
    context: &Context,
) -> Result<()> {
    let scopes = {
        let ledger = context.checkpoint.ledger();
        let mut scopes = BTreeSet::new();
        if context.checkpoint.unfinished_work().may_have_temporary_rows() {
            scopes.extend(ledger.scopes_at(destination).map(nudge_scope));
        }
        let sessions = ledger.sessions_at(destination);
        let nudged = sessions.filter(|(.., log)| Standing::of(log).nudging != Nudging::Never);
        scopes.extend(nudged.filter_map(|(place, ..)| ledger.scope(place)).map(nudge_scope));
        scopes
    };
    remove(temporary, scopes).await
}

async fn remove(temporary: &TemporaryRows, scopes: BTreeSet<Scope>) -> Result<()> {
    for scope in &scopes {
        temporary.delete(scope, None).await?;
    }
    Ok(())
}

async fn wait(driver: &mut Driver, has_nudged: bool) -> Result<Wait> {
    if !driver.pacer.enabled {
        return Ok(Wait::NoStatus);
    }
    // A nudge meets a backlog of any length, whose extractions start each other.
    driver.pacer.started(2);
    driver.wait_for_extractions(has_nudged).await
}
