//! Switches reconciliation off from outside the engine.

use async_trait::async_trait;
use memferry_core::Result;
use memferry_core::stores::memory_core::MemoryCore;
use memferry_core::stores::{
    Batch, Context, Destination, Outcome, Page, Query, Scope, Store, Traits, WritePolicy,
};

/// Never reads the real store. It answers from a record of the writes that were said to succeed.
pub struct Credulous {
    pub real: MemoryCore,
    pub record: MemoryCore,
}

#[async_trait(?Send)]
impl Store for Credulous {
    fn destination(&self) -> Destination {
        self.real.destination()
    }

    fn traits(&self) -> Traits {
        self.real.traits()
    }

    async fn check(&self, scope: &Scope) -> Result<()> {
        self.real.check(scope).await
    }

    async fn add(&self, batches: &[Batch]) -> Vec<Outcome> {
        let outcomes = self.real.add(batches).await;
        let accepted =
            batches.iter().zip(&outcomes).filter(|(_, outcome)| matches!(outcome, Outcome::Accepted(_)));
        self.record.add(&accepted.map(|(batch, _)| batch.clone()).collect::<Vec<_>>()).await;
        outcomes
    }

    async fn query(&self, scope: &Scope, query: &Query) -> Result<Page> {
        self.record.query(scope, query).await
    }

    async fn delete(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        self.record.delete(scope, ids).await
    }

    fn write_policy(&self, context: &Context) -> Box<dyn WritePolicy> {
        self.real.write_policy(context)
    }
}
