//! What work on a store needs, besides the store.

use std::rc::Rc;

use futures::FutureExt;

use super::options::WriteOptions;
use crate::Result;
use crate::checkpoint::Checkpoint;
use crate::monitor::Monitor;
use crate::ports::Clock;
use crate::time::Millis;

#[derive(Clone)]
pub struct Context {
    pub checkpoint: Checkpoint,
    pub clock: Rc<dyn Clock>,
    pub monitor: Monitor,
    pub options: WriteOptions,
}

impl Context {
    /// Fails as soon as the task is cancelled.
    pub(crate) async fn sleep(&self, millis: u64) -> Result<()> {
        self.monitor.unless_cancelled(self.clock.sleep(millis).map(Ok)).await
    }

    pub(crate) async fn sleep_until(&self, time: Millis) -> Result<()> {
        match u64::try_from(time - self.clock.now()) {
            Ok(millis @ 1..) => self.sleep(millis).await,
            _ => Ok(()),
        }
    }
}
