//! Remembers how far a source has been imported, for as long as the store still holds what was imported.

use futures::future::try_join_all;
use serde_json::{Value, json};

use super::spec::JobSpec;
use crate::checkpoint::{Entry, PlaceId};
use crate::sources::{Cursor, Source};
use crate::stores::{Destination, Rows, Scope};
use crate::sync::Engine;
use crate::{Result, digest};

/// Enough people's scopes to notice a store that was wiped or restored, without a request for every person.
const SCOPES_COUNTED: usize = 16;

/// Where the checkpoint keeps the cursor of one source, for one way of importing it.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct CursorSlot {
    destination: Destination,
    scope: Scope,
    key: String,
}

impl CursorSlot {
    /// There is none for a source that can only be read whole.
    pub fn of(source: &dyn Source, spec: &JobSpec, engine: &Engine) -> Option<Self> {
        Some(Self::keyed(&json!(source.cursor_key()?), spec, engine))
    }

    /// A cursor moves past what is filtered out or held back. So every setting that decides those is part of the key,
    /// and a job with other settings starts from the beginning.
    pub fn keyed(source: &Value, spec: &JobSpec, engine: &Engine) -> Self {
        let JobSpec { filter, people, merge_people, mapped_agents, writing, .. } = spec;
        let owners = json!([people, merge_people, spec.agent_per_person(), mapped_agents]);
        let sessions = json!([writing.new_sessions, writing.large_session, writing.max_session_messages]);
        let key = format!("{:016x}", digest::of_id(&json!([source, filter, owners, sessions]).to_string()));
        Self { destination: engine.destination(), scope: spec.scope.normalized(), key }
    }

    /// What was last saved, unless there has been an undo or the store has lost rows since.
    pub async fn load(&self, engine: &Engine) -> Result<Option<Cursor>> {
        Ok(self.saved(engine).await?.flatten())
    }

    /// The same, but telling a start from the beginning that was saved from nothing at all.
    pub async fn saved(&self, engine: &Engine) -> Result<Option<Option<Cursor>>> {
        let slot = (engine.place(&self.scope), self.key.clone());
        let Some((value, rows_then)) = engine.context.checkpoint.ledger().cursors.get(&slot).cloned() else {
            return Ok(None);
        };
        let rows_now = count_rows(engine, rows_then.iter().map(|(place, _)| *place).collect()).await?;
        let has_rows = rows_then.iter().zip(rows_now).all(|(then, now)| then.1 <= now.1);
        Ok(has_rows.then(|| (!value.is_empty()).then_some(Cursor(value))))
    }

    /// Call it only once the store holds all that the job takes of the source up to this cursor.
    pub async fn save(self, cursor: Option<Cursor>, engine: &Engine) -> Result<()> {
        let value = cursor.map(|cursor| cursor.0).unwrap_or_default();
        let (checkpoint, place) = (&engine.context.checkpoint, engine.place(&self.scope));
        let counted = checkpoint.ledger().siblings(place).into_iter().take(SCOPES_COUNTED).collect();
        let rows = count_rows(engine, counted).await?;
        checkpoint.record(vec![Entry::Cursor { place, source: self.key, value, rows }]).await
    }
}

async fn count_rows(engine: &Engine, places: Vec<PlaceId>) -> Result<Vec<(PlaceId, usize)>> {
    let count =
        async |place| Ok((place, Rows::of_scope(engine.store(), &engine.scope_of(place)).count().await?));
    engine.context.monitor.unless_cancelled(try_join_all(places.into_iter().map(count))).await
}
