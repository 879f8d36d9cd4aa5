//! A store, and all that is needed to work on it.

use futures::FutureExt;
use futures::lock::OwnedMutexGuard;

use crate::Result;
use crate::checkpoint::PlaceId;
use crate::stores::{Context, Destination, Scope, Store, Stores, WritePolicy};

#[derive(Clone)]
pub(crate) struct Engine {
    pub stores: Stores,
    pub context: Context,
}

impl Engine {
    pub fn store(&self) -> &dyn Store {
        &*self.stores.conversations
    }

    pub fn destination(&self) -> Destination {
        self.store().destination()
    }

    pub fn requests_at_once(&self) -> usize {
        self.store().traits().requests_at_once
    }

    pub fn new_policy(&self) -> Box<dyn WritePolicy> {
        self.store().write_policy(&self.context)
    }

    /// The checkpoint's number for a scope of this store.
    pub fn place(&self, scope: &Scope) -> PlaceId {
        self.context.checkpoint.place(&self.destination(), scope)
    }

    pub fn scope_of(&self, place: PlaceId) -> Scope {
        self.context.checkpoint.ledger().scope(place).cloned().unwrap_or_default()
    }

    /// Waits until no other task of this process is changing the store.
    pub async fn sole_writer(&self) -> Result<OwnedMutexGuard<()>> {
        let turn = self.context.checkpoint.sole_writer(self.destination());
        self.context.monitor.unless_cancelled(turn.map(Ok)).await
    }
}
