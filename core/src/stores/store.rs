//! What a store of conversations must do.

use std::collections::HashSet;

use async_trait::async_trait;

use super::context::Context;
use super::model::{Batch, Derived, Outcome, Page, Query, Recalled, Traits};
use super::policy::{PlainPolicy, WritePolicy};
use crate::Result;
use crate::scope::{Destination, Scope};
use crate::time::Millis;

/// Somewhere that holds conversations. It need be neither idempotent nor atomic: [`crate::sync`] makes up
/// for both by reading back.
#[async_trait(?Send)]
pub trait Store {
    /// What tells this store from others in a checkpoint.
    fn destination(&self) -> Destination;

    fn traits(&self) -> Traits;

    /// Tries the connection once. The error's code tells a wrong key from a wrong address from a blocked call.
    async fn check(&self, scope: &Scope) -> Result<()>;

    /// Fails if it is of a version that could not keep an import's promises.
    async fn expect_writable(&self, _scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// Writes the batches, in any order or all at once, and gives one outcome for each. No two are for the same
    /// session. It never retries.
    async fn add(&self, batches: &[Batch]) -> Vec<Outcome>;

    /// Rows of one scope, newest `timestamp` first. A scope with no task sees every task.
    async fn query(&self, scope: &Scope, query: &Query) -> Result<Page>;

    /// Removes those of these rows that are in the scope, however many they are, and no others.
    async fn delete(&self, scope: &Scope, ids: &[String]) -> Result<()>;

    /// How one task is to write to it. Each task asks for its own.
    fn write_policy(&self, _context: &Context) -> Box<dyn WritePolicy> {
        Box::new(PlainPolicy)
    }

    /// How to write conversations whose memories are restored with them, so that it makes none of its own.
    fn history_policy(&self, context: &Context) -> Box<dyn WritePolicy> {
        self.write_policy(context)
    }

    /// Whether it sums up all the users of an agent in one profile, which any of them can read.
    fn shares_profile(&self) -> bool {
        false
    }

    /// Fails for ids under which it would lose or mix up what it is given. It asks nothing.
    fn check_ids(&self, _scope: &Scope) -> Result<()> {
        Ok(())
    }

    /// Every scope that holds rows, or `None` if the store cannot list them.
    fn scopes(&self) -> Option<Vec<Scope>> {
        None
    }

    /// The memories that the store itself made from these rows, which are given by the digests of their ids and were
    /// written between these two times.
    async fn derived(
        &self,
        _scope: &Scope,
        _rows: &HashSet<u64>,
        _written: (Millis, Millis),
    ) -> Result<Vec<Derived>> {
        Ok(Vec::new())
    }

    /// The memories that the store itself last wrote within this window.
    async fn memories_made(&self, _scope: &Scope, _window: (Millis, Millis)) -> Result<Vec<Recalled>> {
        Ok(Vec::new())
    }

    /// What an agent would be given for these words, the best first. `None` if the store has no search of its own.
    async fn recall(&self, _scope: &Scope, _words: &str, _limit: usize) -> Result<Option<Vec<Recalled>>> {
        Ok(None)
    }

    /// Removes memories that [`Store::derived`] listed.
    async fn delete_derived(&self, _scope: &Scope, _ids: &[String]) -> Result<()> {
        Ok(())
    }
}
