//! Finds the memories that the checkpoint saw a store make, without the store's own log of them.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::engine::Engine;
use crate::checkpoint::{Doubt, PlaceId, RowTag, SeenExtraction, SessionLog, row_tag};
use crate::conversation::Role;
use crate::stores::{Derived, Recalled, Row, Rows, Scope};
use crate::time::{self, Millis};
use crate::{Result, digest};

/// A memory is dated a little after its extraction, when it has been compared with older ones.
const DATING_MS: Millis = 10 * 60 * 1000;
const MOST_MESSAGES_SHOWN: usize = 200;

/// Some of a task's sessions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MemoriesOfTask {
    /// Of all its sessions.
    pub total: usize,
    pub sessions: Vec<SessionMemories>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SessionMemories {
    pub scope: Scope,
    pub session_id: String,
    /// The first of those that the task wrote and the store still holds, oldest first.
    pub messages: Vec<(Role, String)>,
    /// Those that are still there.
    pub memories: Vec<Recalled>,
    /// The store may yet extract some of its messages.
    pub is_pending: bool,
    /// An outage kept some of its messages from the model.
    pub is_missed: bool,
}

/// Each session that a task wrote to beside the memories that came from its rows, from `offset` on.
pub(crate) async fn memories_of_task(
    engine: &Engine,
    task_id: &str,
    offset: usize,
    limit: usize,
) -> Result<MemoriesOfTask> {
    super::remembered::catch_up(engine).await?;
    let checkpoint = &engine.context.checkpoint;
    let (total, owner) =
        (checkpoint.ledger().sessions_of(task_id).count(), checkpoint.ledger().owner(task_id));
    let chosen: Vec<(PlaceId, String, SessionLog)> = {
        let ledger = checkpoint.ledger();
        let with_log =
            |(place, id): (PlaceId, &str)| Some((place, id.to_owned(), ledger.session(place, id)?.clone()));
        ledger.sessions_of(task_id).skip(offset).take(limit).filter_map(with_log).collect()
    };
    let (mut sessions, mut memories) = (Vec::new(), HashMap::new());
    for place in chosen.iter().map(|(place, ..)| *place).collect::<HashSet<_>>() {
        let logs = chosen.iter().filter(|(other, ..)| *other == place).map(|(.., log)| log);
        memories.extend(still_there(engine, place, logs.flat_map(|log| &log.made.seen)).await?);
    }
    for (place, session_id, log) in chosen {
        let (scope, own) = (engine.scope_of(place), log.owned.iter().filter(|row| Some(row.1) == owner));
        let own: HashSet<_> = own.map(|(id, _)| *id as RowTag).collect();
        let rows = Rows::of_session(engine.store(), &scope, &session_id).read(None, |row| row).await?;
        let rows = rows.into_iter().filter(|row| own.contains(&row_tag(&row.id))).take(MOST_MESSAGES_SHOWN);
        let seen = log.made.of_rows(&own);
        sessions.push(SessionMemories {
            messages: rows.map(|Row { role, content, .. }| (role, content)).collect(),
            memories: seen.flat_map(|seen| &seen.memories).filter_map(|id| memories.remove(id)).collect(),
            is_pending: log.made.doubt == Doubt::Unchecked,
            is_missed: log.made.doubt == Doubt::Missed,
            scope,
            session_id,
        });
    }
    Ok(MemoriesOfTask { total, sessions })
}

/// When the store was last seen to make a memory of any of these rows.
pub(super) fn last_extraction(
    engine: &Engine,
    place: PlaceId,
    sessions: &[String],
    rows: &HashSet<u64>,
) -> Option<Millis> {
    let (ledger, rows) = (engine.context.checkpoint.ledger(), tags(rows));
    let logs = sessions.iter().filter_map(|id| ledger.session(place, id));
    logs.flat_map(|log| log.made.of_rows(&rows)).map(|seen| seen.at).max()
}

pub(super) fn tags(rows: &HashSet<u64>) -> HashSet<RowTag> {
    rows.iter().map(|row| *row as RowTag).collect()
}

/// Adds to what the store says it made of these rows the memories that came from copies of them, which it cannot trace
/// back.
pub(super) async fn add_from_copies(
    engine: &Engine,
    place: PlaceId,
    sessions: &[String],
    rows: &HashSet<u64>,
    derived: &mut Vec<Derived>,
) -> Result<()> {
    let rows = tags(rows);
    let seen: Vec<SeenExtraction> = {
        let ledger = engine.context.checkpoint.ledger();
        let logs = sessions.iter().filter_map(|id| ledger.session(place, id));
        logs.flat_map(|log| log.made.of_rows(&rows)).filter(|seen| seen.is_of_copies).cloned().collect()
    };
    let mut memories = still_there(engine, place, seen.iter()).await?;
    derived.retain(|memory| !memories.contains_key(&digest::of_id(&memory.id)));
    for seen in &seen {
        let has_other_sources = !seen.rows.iter().all(|row| rows.contains(row));
        let found = seen.memories.iter().filter_map(|id| memories.remove(id));
        derived.extend(found.map(|Recalled { id, content, .. }| Derived { id, content, has_other_sources }));
    }
    Ok(())
}

/// By the hashes of their ids.
pub(super) async fn still_there(
    engine: &Engine,
    place: PlaceId,
    seen: impl Iterator<Item = &SeenExtraction> + Clone,
) -> Result<HashMap<u64, Recalled>> {
    let wanted: HashSet<_> = seen.clone().flat_map(|seen| &seen.memories).collect();
    let (scope, mut found) = (engine.scope_of(place), HashMap::new());
    for span in time::merge_spans(seen.map(|seen| (seen.at, seen.at + DATING_MS)).collect()) {
        let made = engine.store().memories_made(&scope, span).await?.into_iter();
        found.extend(
            made.map(|memory| (digest::of_id(&memory.id), memory)).filter(|(id, _)| wanted.contains(id)),
        );
    }
    Ok(found)
}
