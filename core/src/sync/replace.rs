//! Empties sessions that something else filled with repeats, so that an import can write them afresh. It is the
//! one place where memferry deletes rows that it did not write.

use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::verify::SessionCheck;
use crate::Result;
use crate::checkpoint::{Change, Entry};
use crate::monitor::Stage;
use crate::ports::Output;
use crate::stores::{Context, Rows};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    /// Where the old rows were saved, in the form of a backup's conversations.
    pub path: String,
    pub removed: u64,
}

/// Saves every row of these sessions to `backup` and, once that file is whole, deletes the rows that are in it.
pub(crate) async fn replace(
    engine: &Engine,
    sessions: &[SessionCheck],
    mut backup: Box<dyn Output>,
) -> Result<Replacement> {
    let Context { checkpoint, monitor, options, .. } = &engine.context;
    let _sole_writer = engine.sole_writer().await?;
    let mut saved = Vec::new();
    for session @ SessionCheck { session_id, scope, .. } in sessions {
        let rows = Rows::of_session(engine.store(), scope, session_id).read(None, |row| row);
        let rows = monitor.unless_cancelled(rows).await?;
        backup
            .write(rows.iter().map(|row| row.saved(scope).to_line() + "\n").collect::<String>().into())
            .await?;
        saved.push((session, rows.into_iter().map(|row| row.id).collect::<Vec<_>>()));
    }
    let path = backup.finish().await?;

    let (total, mut removed) = (saved.iter().map(|(_, ids)| ids.len() as u64).sum(), 0);
    for (session, ids) in saved.iter().filter(|(_, ids)| !ids.is_empty() && !options.dry_run) {
        monitor.proceed().await?;
        let (place, id) = (engine.place(&session.scope), session.session_id.clone());
        checkpoint.record(vec![Entry::Session { place, id, change: Change::Retired }]).await?;
        engine.store().delete(&session.scope, ids).await?;
        removed += ids.len() as u64;
        monitor.progress(Stage::Removing, removed, Some(total));
    }
    Ok(Replacement { path, removed })
}
