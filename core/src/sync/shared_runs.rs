//! A memory is made from a run of rows, which in a pack may be of several conversations. Undoing one of those removes
//! the run's memories, and has its other rows extracted again.

use std::collections::HashSet;

use itertools::Itertools;

use super::engine::Engine;
use super::made::{still_there, tags};
use super::remembered::extract_missed;
use crate::Result;
use crate::checkpoint::{Change, Entry, ExtractionChange, PlaceId, RowTag, SeenExtraction};

/// The hashes of the ids of the memories that came from any of these rows, in the packs among these sessions.
pub(super) fn memories_of(
    engine: &Engine,
    place: PlaceId,
    sessions: &[String],
    rows: &HashSet<u64>,
) -> HashSet<u64> {
    let (ledger, rows) = (engine.context.checkpoint.ledger(), tags(rows));
    let packs =
        sessions.iter().filter_map(|id| ledger.session(place, id)).filter(|log| !log.parts.is_empty());
    packs.flat_map(|log| log.made.of_rows(&rows)).flat_map(|run| &run.memories).copied().collect()
}

/// For the runs of a task's packs that have lost some of their rows to an undo, and all of their memories. It goes by
/// the checkpoint and the store, so it also finishes an undo that was interrupted.
pub(super) async fn extract_the_rest(engine: &Engine, task_id: &str) -> Result<()> {
    let mut entries = Vec::new();
    for (place, id, runs) in partly_undone(engine, task_id) {
        let left = still_there(engine, place, runs.iter()).await?;
        let emptied =
            runs.into_iter().filter(|run| !run.memories.iter().any(|memory| left.contains_key(memory)));
        let memories: Vec<_> = emptied.flat_map(|run| run.memories).collect();
        if !memories.is_empty() {
            let changes = [ExtractionChange::Missed, ExtractionChange::Removed(memories)];
            entries.extend(changes.map(|change| Entry::Session {
                place,
                id: id.clone(),
                change: Change::Extraction(change),
            }));
        }
    }
    if entries.is_empty() {
        return Ok(());
    }
    engine.context.checkpoint.record(entries).await?;
    extract_missed(engine).await
}

fn partly_undone(engine: &Engine, task_id: &str) -> Vec<(PlaceId, String, Vec<SeenExtraction>)> {
    let ledger = engine.context.checkpoint.ledger();
    let runs_of = |(place, id): (PlaceId, &str)| {
        let log = ledger.session(place, id)?;
        // A part lists rows of its own only once they are undone.
        let undone =
            log.parts.iter().filter_map(|part| ledger.session(place, &part.id)).flat_map(|part| &part.owned);
        let undone: HashSet<_> = undone.map(|(row, _)| *row as RowTag).collect();
        let is_mixed = |run: &&SeenExtraction| !run.rows.iter().map(|row| undone.contains(row)).all_equal();
        let runs: Vec<_> = log.made.seen.iter().filter(is_mixed).cloned().collect();
        (!runs.is_empty()).then(|| (place, id.to_owned(), runs))
    };
    ledger.sessions_of(task_id).filter_map(runs_of).collect()
}
