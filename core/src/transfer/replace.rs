//! Empties sessions that something else filled with repeats, so that an import can write them afresh. It is the
//! one place where memferry deletes rows that it did not write.

use serde::{Deserialize, Serialize};

use super::{SessionCheck, Transfer};
use crate::conversation::Role;
use crate::ports::Output;
use crate::store::Scope;
use crate::task::{Change, Entry, Stage};
use crate::{Result, time};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    /// Where the old rows were saved.
    pub path: String,
    pub removed: u64,
}

/// A line of a backup of conversations, which `import` can restore.
#[derive(Serialize)]
struct SavedRow<'a> {
    id: &'a str,
    session_id: &'a str,
    #[serde(flatten)]
    scope: &'a Scope,
    role: Role,
    content: &'a str,
    timestamp: String,
}

impl Transfer {
    /// Saves every row of these sessions to `backup` and, once that file is whole, deletes the rows that are in it.
    /// Call it when the user has confirmed, and import the conversations again afterwards.
    pub async fn replace(
        &self,
        sessions: &[SessionCheck],
        mut backup: Box<dyn Output>,
    ) -> Result<Replacement> {
        let destination = self.store.destination();
        let _sole_writer = self.checkpoint.sole_writer(destination.clone()).await;
        let mut doomed = Vec::new();
        for session @ SessionCheck { session_id, scope, .. } in sessions {
            let rows = self.read_session(scope, session_id, |row| row).await?;
            let mut lines = Vec::new();
            for row in &rows {
                let timestamp = time::format(row.recorded_at);
                let saved = SavedRow {
                    id: &row.id,
                    session_id,
                    scope,
                    role: row.role,
                    content: &row.content,
                    timestamp,
                };
                serde_json::to_writer(&mut lines, &saved).expect("a row has only text keys");
                lines.push(b'\n');
            }
            backup.write(lines.into()).await?;
            doomed.push((session, rows.into_iter().map(|row| row.id).collect::<Vec<_>>()));
        }
        let path = backup.finish().await?;

        let total = doomed.iter().map(|(_, ids)| ids.len() as u64).sum();
        let mut removed = 0;
        for (session, ids) in doomed.iter().filter(|(_, ids)| !ids.is_empty() && !self.options.dry_run) {
            self.monitor.proceed().await?;
            let (place, id) =
                (self.checkpoint.place(&destination, &session.scope), session.session_id.clone());
            self.checkpoint.record(vec![Entry::Session { place, id, change: Change::Retired }]).await?;
            self.store.delete(&session.scope, ids).await?;
            removed += ids.len() as u64;
            self.monitor.progress(Stage::Removing, removed, Some(total));
        }
        Ok(Replacement { path, removed })
    }
}
