//! Remembers how far a source has been imported, for as long as the store still holds what was imported.

use futures::future::try_join_all;

use super::Transfer;
use crate::Result;
use crate::store::Scope;
use crate::task::{Entry, PlaceId};

/// Enough people's scopes to notice a store that was wiped or restored, without a request for every person.
const SCOPES_COUNTED: usize = 16;

impl Transfer {
    /// What [`Self::set_watermark`] last saved, unless there has been an undo or the store has lost rows since.
    pub async fn watermark(&self, scope: &Scope, source: &str) -> Result<Option<String>> {
        let place = self.checkpoint.place(&self.store.destination(), &scope.normalized());
        let saved = self.checkpoint.ledger().watermarks.get(&(place, source.to_owned())).cloned();
        let Some((value, rows_then)) = saved.filter(|_| !self.options.dry_run) else { return Ok(None) };
        let rows_now = self.rows_in(rows_then.iter().map(|(place, _)| *place)).await?;
        Ok(rows_then.iter().zip(rows_now).all(|(then, now)| then.1 <= now.1).then_some(value))
    }

    /// Call it only after an import of all that `source` held up to `value`: one with no filter, whose report
    /// [is complete](super::Report::is_complete).
    pub async fn set_watermark(&self, scope: &Scope, source: &str, value: &str) -> Result<()> {
        let place = self.checkpoint.place(&self.store.destination(), &scope.normalized());
        let counted: Vec<_> = self.checkpoint.ledger().siblings(place).take(SCOPES_COUNTED).collect();
        let rows = self.rows_in(counted.into_iter()).await?;
        self.checkpoint
            .record(vec![Entry::Watermark { place, source: source.into(), value: value.into(), rows }])
            .await
    }

    async fn rows_in(&self, places: impl Iterator<Item = PlaceId>) -> Result<Vec<(PlaceId, usize)>> {
        try_join_all(places.map(async |place| {
            let scope = self.checkpoint.ledger().scope(place).cloned().unwrap_or_default();
            Ok((place, self.count(&scope).await?))
        }))
        .await
    }
}
