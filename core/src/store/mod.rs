//! Destinations: what a store must do, and the Memory Core client.

mod backlog;
#[cfg(feature = "conformance")]
pub mod conformance;
mod memory_core;
mod model;

use async_trait::async_trait;

pub(crate) use backlog::{
    Backlog, FULL_THRESHOLD, IDLE_TIMER_MS, RUN_ROWS, needs_its_cursor, never_extracts_session,
    never_extracts_text,
};
pub use memory_core::{Connection, Generation, MemoryCore, Reference};
pub use model::{
    Batch, Derived, Destination, Layer, NewRow, Outcome, Page, Pipeline, Query, Row, Scope, Traits,
};

use crate::Result;

/// Somewhere that holds conversations. It need be neither idempotent nor atomic: [`crate::transfer`] makes up
/// for both by reading back.
#[async_trait(?Send)]
pub trait Store {
    /// What tells this store from others in a checkpoint.
    fn destination(&self) -> Destination;

    fn traits(&self) -> Traits;

    /// Tries the connection once. The error's code tells a wrong key from a wrong address from a blocked call.
    async fn check(&self, scope: &Scope) -> Result<()>;

    /// Writes the batches, in any order or all at once, and gives one outcome for each. No two are for the same
    /// session. It never retries.
    async fn add(&self, batches: &[Batch]) -> Vec<Outcome>;

    /// Rows of one scope, newest [`NewRow::timestamp`] first. A scope with no task sees every task.
    async fn query(&self, scope: &Scope, query: &Query) -> Result<Page>;

    /// Removes those of these rows that are in the scope, however many they are, and no others.
    async fn delete(&self, scope: &Scope, ids: &[String]) -> Result<()>;

    /// `None` if there is no pipeline, or no way to ask about it.
    async fn pipeline(&self) -> Result<Option<Pipeline>> {
        Ok(None)
    }

    /// The memories that the store itself distilled from the scope's rows.
    async fn derived(&self, _scope: &Scope) -> Result<Vec<Derived>> {
        Ok(Vec::new())
    }

    /// Removes memories that [`Store::derived`] listed.
    async fn delete_derived(&self, _scope: &Scope, _ids: &[String]) -> Result<()> {
        Ok(())
    }
}
