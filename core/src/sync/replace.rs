//! Removes the rows that another session holds too. It also removes whole sessions that repeat themselves, and rows
//! that show a secret, so that an import can write those afresh. Memories that repeat such a secret go too.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::masks;
use super::verify::SessionCheck;
use crate::checkpoint::{Change, Entry};
use crate::monitor::Stage;
use crate::ports::Output;
use crate::stores::{Context, Row, Rows, Scope};
use crate::{Result, digest};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Replacement {
    /// Where the old rows were saved, in the form of a backup's conversations.
    pub path: String,
    pub removed: u64,
    /// Those that repeated a secret of the removed rows. They are not saved.
    pub removed_memories: u64,
}

/// What a replacement would delete.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deletion {
    /// Doubles that go by themselves.
    pub copies: u64,
    /// Rows that show a secret, and go by themselves.
    pub unmasked: u64,
    /// Sessions that are emptied.
    pub sessions: u64,
    /// The rows in those that the source does not have.
    pub not_ours: u64,
}

impl Deletion {
    pub fn of(sessions: &[SessionCheck]) -> Self {
        let mut sum = Self::default();
        for checks in by_session(sessions) {
            match rows_alone(&checks) {
                Some(rows) => {
                    let unmasked = checks.iter().map(|check| check.unmasked.len() as u64).sum::<u64>();
                    sum.copies += rows.len() as u64 - unmasked;
                    sum.unmasked += unmasked;
                }
                None => {
                    sum.sessions += 1;
                    sum.not_ours += checks.iter().map(|check| check.counts.not_ours).sum::<u64>();
                }
            }
        }
        sum
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// Several conversations may have rows in one session.
fn by_session(checks: &[SessionCheck]) -> impl Iterator<Item = Vec<&SessionCheck>> {
    let sessions = checks.iter().into_group_map_by(|check| (&check.scope, &check.session_id));
    sessions.into_iter().sorted_by_key(|(key, _)| *key).map(|(_, checks)| checks)
}

/// The rows that are to go from one session, unless all of it is.
fn rows_alone<'c>(checks: &[&'c SessionCheck]) -> Option<HashSet<&'c String>> {
    let are_all_copies = checks.iter().all(|check| check.counts.doubled == check.copies.len() as u64);
    are_all_copies
        .then(|| checks.iter().flat_map(|check| check.copies.iter().chain(&check.unmasked)).collect())
}

/// Saves the rows that are to go to `backup` and, once that file is whole, deletes the rows that are in it.
pub(crate) async fn replace(
    engine: &Engine,
    sessions: &[SessionCheck],
    mut backup: Box<dyn Output>,
) -> Result<Replacement> {
    let Context { checkpoint, monitor, options, .. } = &engine.context;
    let _sole_writer = engine.sole_writer().await?;
    let (mut saved, mut secrets) = (Vec::new(), BTreeMap::<Scope, Secrets>::new());
    for checks in by_session(sessions) {
        let SessionCheck { scope, session_id, .. } = checks[0];
        let whole_scope = scope.of_all_tasks();
        let rows = Rows::of_session(engine.store(), &whole_scope, session_id).read(None, |row| row);
        let mut rows = monitor.unless_cancelled(rows).await?;
        if let Some(ids) = rows_alone(&checks) {
            rows.retain(|row| ids.contains(&row.id));
        }
        backup
            .write(rows.iter().map(|row| row.saved(&whole_scope).to_line() + "\n").collect::<String>().into())
            .await?;
        secrets.entry(whole_scope).or_default().add(&checks, &rows);
        saved.push((checks[0], rows.into_iter().map(|row| row.id).collect::<Vec<_>>()));
    }
    let path = backup.finish().await?;

    // Before the rows, since nothing leads to these memories once the rows are masked.
    let mut removed_memories = 0;
    for (scope, secrets) in
        secrets.iter().filter(|(_, secrets)| !secrets.texts.is_empty() && !options.dry_run)
    {
        removed_memories += secrets.remove_memories(engine, scope).await?;
    }
    let (total, mut removed) = (saved.iter().map(|(_, ids)| ids.len() as u64).sum(), 0);
    for (session, ids) in saved.iter().filter(|(_, ids)| !ids.is_empty() && !options.dry_run) {
        monitor.proceed().await?;
        let (place, id) = (engine.place(&session.scope), session.session_id.clone());
        checkpoint.record(vec![Entry::Session { place, id, change: Change::Retired }]).await?;
        engine.store().delete(&session.scope.of_all_tasks(), ids).await?;
        removed += ids.len() as u64;
        monitor.progress(Stage::Removing, removed, Some(total));
    }
    Ok(Replacement { path, removed, removed_memories })
}

/// What the rows of one scope show that should be masked.
#[derive(Default)]
struct Secrets {
    rows: HashSet<u64>,
    texts: HashSet<String>,
}

impl Secrets {
    fn add(&mut self, checks: &[&SessionCheck], rows: &[Row]) {
        let masked: HashMap<_, _> =
            checks.iter().flat_map(|check| check.unmasked.iter().zip(&check.masked)).collect();
        for (row, said) in rows.iter().filter_map(|row| Some((row, masked.get(&row.id)?))) {
            self.rows.insert(digest::of_id(&row.id));
            self.texts.extend(masks::secrets(&row.content, said).into_iter().map(str::to_owned));
        }
    }

    /// The other memories of those rows stay, since the messages beside them are not extracted again.
    async fn remove_memories(&self, engine: &Engine, scope: &Scope) -> Result<u64> {
        let made = engine.store().derived(scope, &self.rows, (1, engine.context.clock.now())).await?;
        let repeating =
            made.into_iter().filter(|memory| self.texts.iter().any(|secret| memory.content.contains(secret)));
        let ids: Vec<_> = repeating.map(|memory| memory.id).collect();
        engine.store().delete_derived(scope, &ids).await?;
        Ok(ids.len() as u64)
    }
}
