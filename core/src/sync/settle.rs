//! Finds out what became of a write that got no clear reply.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};

use super::engine::Engine;
use super::rows::{StoredRow, recognise};
use super::wanted::Group;
use crate::Result;
use crate::checkpoint::{Change, Entry, PlaceId};
use crate::stores::{Context, Leftovers, Rows, WritePolicy};
use crate::time::Millis;

/// How long a store must stand still when all that hints at a write is rows that the checkpoint does not know, and
/// the longest to wait for that, since a store in use never stands still.
const QUIET_AMONG_UNKNOWN_ROWS_MS: u64 = 5000;
const LONGEST_AMONG_UNKNOWN_ROWS_MS: u64 = 15_000;
const SHORTEST_GAP_MS: u64 = 100;
const LONGEST_GAP_MS: u64 = 1000;
const SESSIONS_AT_ONCE: usize = 64;

/// Settles the writes that an earlier run left in flight. Only the store's sole writer may call it.
pub(super) async fn settle_leftovers(engine: &Engine, policy: &dyn WritePolicy) -> Result<()> {
    let Context { checkpoint, clock, .. } = &engine.context;
    let (quiet_ms, unfinished) = (policy.late_writes().after_silence_ms, checkpoint.unfinished_work());
    let Leftovers { mut entries, may_be_writing } = policy.leftovers();
    let in_flight: Vec<_> = (checkpoint.ledger().sessions_at(&engine.destination()))
        .filter(|(.., log)| log.in_flight > 0)
        .map(|(place, id, _)| (place, id.to_owned()))
        .collect();
    // A write that the checkpoint lacks cannot be looked for, only waited for. It is one of the policy's own, or one
    // whose checkpoint was lost.
    let has_unrecorded_write = match unfinished.was_left_by_another_process() {
        Some(was_left) => was_left && (may_be_writing || in_flight.is_empty()),
        None => may_be_writing,
    };
    let quiet_at = clock.now() + if has_unrecorded_write { quiet_ms as Millis } else { 0 };

    let settle_one = async |(place, id): (PlaceId, String)| -> Result<Entry> {
        let change = settle(engine, place, &id, None, quiet_ms).await?;
        Ok(Entry::Session { place, id, change })
    };
    entries.extend(
        stream::iter(in_flight).map(settle_one).buffered(SESSIONS_AT_ONCE).try_collect::<Vec<_>>().await?,
    );
    engine.context.sleep_until(quiet_at).await?;
    checkpoint.record(entries).await?;
    unfinished.set_temporary_rows(has_unrecorded_write || unfinished.may_have_temporary_rows());
    Ok(())
}

/// For writes of which nothing is known: waits until these scopes have stopped growing. Returns whether any has
/// changed since it was read.
pub(super) async fn let_writes_land(engine: &Engine, groups: &[Group<'_>]) -> Result<bool> {
    let Context { clock, monitor, .. } = &engine.context;
    let (started, mut changed_at) = (clock.now(), None);
    let mut before: Vec<_> = groups.iter().map(|group| group.scope_rows).collect();
    loop {
        let count =
            async |group: &Group<'_>| Rows::of_scope(engine.store(), &group.whole_scope).count().await;
        let counts = stream::iter(groups).map(count).buffered(SESSIONS_AT_ONCE).try_collect();
        let (counts, now): (Vec<_>, _) = (monitor.unless_cancelled(counts).await?, clock.now());
        if counts != before {
            (before, changed_at) = (counts, Some(now));
        }
        if now.abs_diff(changed_at.unwrap_or(started)) >= QUIET_AMONG_UNKNOWN_ROWS_MS
            || now.abs_diff(started) >= LONGEST_AMONG_UNKNOWN_ROWS_MS
        {
            return Ok(changed_at.is_some());
        }
        engine.context.sleep(LONGEST_GAP_MS).await?;
    }
}

/// Reads until the session's batch in flight is all there, or has not grown for `quiet_ms`.
pub(super) async fn settle(
    engine: &Engine,
    place: PlaceId,
    id: &str,
    window: Option<(Millis, Millis)>,
    quiet_ms: u64,
) -> Result<Change> {
    let scope = engine.scope_of(place);
    let (mut count, mut still_ms) = (0, 0);
    loop {
        let rows = Rows::of_session(engine.store(), &scope, id).read(window, StoredRow::new);
        let found = rows_in_flight(engine, place, id, engine.context.monitor.unless_cancelled(rows).await?);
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
        let gap = still_ms.clamp(SHORTEST_GAP_MS, LONGEST_GAP_MS).min(quiet_ms - still_ms);
        engine.context.sleep(gap).await?;
        still_ms += gap;
    }
}

/// For each row of the batch in flight, its id if it is among these.
fn rows_in_flight(
    engine: &Engine,
    place: PlaceId,
    id: &str,
    mut rows: Vec<StoredRow>,
) -> Vec<Option<String>> {
    let ledger = engine.context.checkpoint.ledger();
    let Some(log) = ledger.session(place, id) else { return Vec::new() };
    recognise(&mut rows, log);
    let mut ids: HashMap<_, _> =
        rows.into_iter().filter(|row| row.unanswered).map(|row| (row.mark(), row.id)).collect();
    log.unanswered[log.unanswered.len() - log.in_flight..].iter().map(|(mark, _)| ids.remove(mark)).collect()
}
