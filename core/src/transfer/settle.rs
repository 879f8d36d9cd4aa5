//! Finds out what became of a write that got no clear reply.

use std::collections::HashMap;

use futures::lock::OwnedMutexGuard;
use futures::{StreamExt, TryStreamExt, stream};

use super::Transfer;
use super::rows::{Stored, recognise};
use super::survey::Group;
use crate::Result;
use crate::store::{Query, needs_its_cursor};
use crate::task::{Change, Entry, Nudging, PlaceId};
use crate::time::Millis;

/// How long the count must stand still before the write is taken to be over: after an error, and after
/// no reply at all, whether the wait for one timed out or its process ended.
pub(super) const QUIET_AFTER_ERROR_MS: u64 = 1000;
pub(super) const QUIET_AFTER_SILENCE_MS: u64 = 10_000;
/// And when all that hints at a write is rows that the checkpoint does not know. A store in use never stands still.
const QUIET_AMONG_UNKNOWN_ROWS_MS: u64 = 5000;
const LONGEST_AMONG_UNKNOWN_ROWS_MS: u64 = 15_000;
const FIRST_LOOK_MS: u64 = 100;
const SESSIONS_AT_ONCE: usize = 64;

impl Transfer {
    /// For a caller that reads the store itself to find what is missing.
    pub(crate) async fn settle_earlier_writes(&self) -> Result<()> {
        let _sole_writer = self.sole_writer().await?;
        self.settle_leftovers().await
    }

    pub(super) async fn sole_writer(&self) -> Result<OwnedMutexGuard<()>> {
        let turn = async { Ok(self.checkpoint.sole_writer(self.store.destination()).await) };
        self.monitor.unless_cancelled(turn).await
    }

    /// Settles the writes that an earlier run left in flight. Only the store's sole writer may call it.
    pub(super) async fn settle_leftovers(&self) -> Result<()> {
        let (extracts, mut sessions, mut entries) = (self.store.traits().extracts, Vec::new(), Vec::new());
        let mut was_nudging = false;
        for (place, id, log) in self.checkpoint.ledger().sessions_at(&self.store.destination()) {
            was_nudging |= log.nudging == Nudging::Owed;
            if log.in_flight > 0 {
                sessions.push((place, id.to_owned()));
                // Nobody saw how long the write took, and a late run is an unpaced one.
                if extracts && needs_its_cursor(log.rows, log.in_flight) {
                    entries.push(Entry::Session { place, id: id.to_owned(), change: Change::Stalled });
                }
            }
        }
        let settle = async |(place, id): (PlaceId, String)| -> Result<Entry> {
            let change = self.settle(place, &id, None, QUIET_AFTER_SILENCE_MS).await?;
            Ok(Entry::Session { place, id, change })
        };
        // A nudge is in no checkpoint, and nor is a write whose checkpoint was lost.
        let witnessed = self.checkpoint.is_witnessed();
        let is_unrecorded = if was_nudging {
            witnessed != Some(false)
        } else {
            witnessed == Some(true) && sessions.is_empty()
        };
        let quiet_at = self.clock.now() + if is_unrecorded { QUIET_AFTER_SILENCE_MS as Millis } else { 0 };
        entries.extend(
            stream::iter(sessions).map(settle).buffered(SESSIONS_AT_ONCE).try_collect::<Vec<_>>().await?,
        );
        self.pause_until(quiet_at).await?;
        self.checkpoint.record(entries).await?;
        self.checkpoint.set_may_have_nudges(is_unrecorded || self.checkpoint.may_have_nudges());
        Ok(())
    }

    /// For writes of which nothing is known: waits until these scopes have stopped growing.
    pub(super) async fn let_writes_land(&self, groups: &[Group<'_>]) -> Result<()> {
        let (started, mut held) = (self.clock.now(), None);
        let mut changed = started;
        loop {
            let counts =
                stream::iter(groups).map(|group| self.count(&group.scope)).buffered(SESSIONS_AT_ONCE);
            let rows: Vec<_> = self.monitor.unless_cancelled(counts.try_collect()).await?;
            let now = self.clock.now();
            if held.replace(rows.clone()).is_some_and(|before| before != rows) {
                changed = now;
            }
            if now.abs_diff(changed) >= QUIET_AMONG_UNKNOWN_ROWS_MS
                || now.abs_diff(started) >= LONGEST_AMONG_UNKNOWN_ROWS_MS
            {
                return Ok(());
            }
            self.pause(QUIET_AFTER_ERROR_MS).await?;
        }
    }

    /// Reads until the session's batch in flight is all there, or has stopped growing.
    pub(super) async fn settle(
        &self,
        place: PlaceId,
        id: &str,
        window: Option<(Millis, Millis)>,
        quiet_ms: u64,
    ) -> Result<Change> {
        let scope = self.checkpoint.ledger().scope(place).cloned().unwrap_or_default();
        let query = Query { session_id: Some(id.to_owned()), window, ..Query::default() };
        // Only a server can still be at work on a request that its caller has left.
        let quiet_ms = if self.store.traits().extracts { quiet_ms } else { 0 };
        let (mut count, mut still_ms) = (0, 0);
        loop {
            let found = self.rows_in_flight(place, id, self.read(&scope, &query, Stored::new).await?);
            if found.iter().all(Option::is_some) {
                return Ok(Change::Accepted(found.into_iter().flatten().collect()));
            }
            let stored = found.iter().flatten().count();
            if stored != count {
                (count, still_ms) = (stored, 0);
            }
            if still_ms >= quiet_ms {
                return Ok(Change::Settled(count));
            }
            let gap = still_ms.clamp(FIRST_LOOK_MS, QUIET_AFTER_ERROR_MS).min(quiet_ms - still_ms);
            self.pause(gap).await?;
            still_ms += gap;
        }
    }

    /// For each row of the batch in flight, its id if it is among these.
    fn rows_in_flight(&self, place: PlaceId, id: &str, mut rows: Vec<Stored>) -> Vec<Option<String>> {
        let ledger = self.checkpoint.ledger();
        let Some(log) = ledger.session(place, id) else { return Vec::new() };
        recognise(&mut rows, log);
        let mut ids: HashMap<_, _> =
            rows.into_iter().filter(|row| row.unanswered).map(|row| (row.mark(), row.id)).collect();
        log.unanswered[log.unanswered.len() - log.in_flight..]
            .iter()
            .map(|(mark, _)| ids.remove(mark))
            .collect()
    }
}
