//! Finds out what became of a write that got no clear reply.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};

use super::Transfer;
use super::rows::{Stored, recognise};
use crate::Result;
use crate::store::Query;
use crate::task::{Change, Entry, PlaceId};
use crate::time::Millis;

/// How long the count must stand still before the write is taken to be over: after an error, and after
/// no reply at all, whether the wait for one timed out or its process ended.
pub(super) const QUIET_AFTER_ERROR_MS: u64 = 1000;
pub(super) const QUIET_AFTER_SILENCE_MS: u64 = 5000;
/// A write that got no reply and never showed gets this long to land before the read-back, which then removes it.
pub(super) const LATE_WRITE_MS: Millis = 15_000;
const FIRST_LOOK_MS: u64 = 100;
const SESSIONS_AT_ONCE: usize = 64;

impl Transfer {
    /// For a caller that reads the store itself to find what is missing.
    pub(crate) async fn settle_earlier_writes(&self) -> Result<()> {
        let turn = async { Ok(self.checkpoint.sole_writer(self.store.destination()).await) };
        let _sole_writer = self.monitor.unless_cancelled(turn).await?;
        self.settle_leftovers().await.map(drop)
    }

    /// Settles the writes that an earlier run left in flight, and tells whether any may land yet. Only the store's
    /// sole writer may call it.
    pub(super) async fn settle_leftovers(&self) -> Result<bool> {
        let sessions = self.checkpoint.ledger().in_flight(&self.store.destination());
        let settle = async |(place, id): (PlaceId, String)| -> Result<Entry> {
            let change = self.settle(place, &id, None, QUIET_AFTER_SILENCE_MS).await?;
            Ok(Entry::Session { place, id, change })
        };
        let entries: Vec<_> =
            stream::iter(sessions).map(settle).buffered(SESSIONS_AT_ONCE).try_collect().await?;
        let is_short = |entry: &Entry| matches!(entry, Entry::Session { change: Change::Settled(_), .. });
        let may_land_yet = self.store.traits().extracts && entries.iter().any(is_short);
        self.checkpoint.record(entries).await.map(|()| may_land_yet)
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
