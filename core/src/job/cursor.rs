//! Remembers how far a source has been imported, for as long as the store still holds what was imported.

use futures::future::try_join_all;
use serde_json::{Value, json};

use super::spec::JobSpec;
use crate::checkpoint::{Entry, PlaceId};
use crate::conversation::Filter;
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
    /// There is none for a source that can only be read whole, or for a filtered part of one.
    pub fn of(source: &dyn Source, spec: &JobSpec, engine: &Engine) -> Option<Self> {
        let key = source.cursor_key().filter(|_| spec.filter == Filter::default())?;
        // With any of these changed, old conversations may have somewhere new to go.
        let settings =
            [json!(spec.people), json!(spec.writing.new_sessions), json!(spec.writing.large_session)];
        let agents = spec.agent_per_person().map(|profile| json!(profile));
        let key: Value = key.into_iter().map(Value::from).chain(settings).chain(agents).collect();
        let key = format!("{:016x}", digest::of_id(&key.to_string()));
        Some(Self { destination: engine.destination(), scope: spec.scope.normalized(), key })
    }

    /// What was last saved, unless there has been an undo or the store has lost rows since.
    pub async fn load(&self, engine: &Engine) -> Result<Option<Cursor>> {
        let slot = (engine.place(&self.scope), self.key.clone());
        let Some((value, rows_then)) = engine.context.checkpoint.ledger().cursors.get(&slot).cloned() else {
            return Ok(None);
        };
        let rows_now = count_rows(engine, rows_then.iter().map(|(place, _)| *place).collect()).await?;
        Ok(rows_then.iter().zip(rows_now).all(|(then, now)| then.1 <= now.1).then_some(Cursor(value)))
    }

    /// Call it only once the store holds all that the source held up to this cursor.
    pub async fn save(self, Cursor(value): Cursor, engine: &Engine) -> Result<()> {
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
