use std::time::Duration;

use async_trait::async_trait;
use memferry_core::ports::Clock;
use memferry_core::time::Millis;

pub struct SystemClock;

#[async_trait(?Send)]
impl Clock for SystemClock {
    fn now(&self) -> Millis {
        jiff::Timestamp::now().as_millisecond()
    }

    async fn sleep(&self, millis: u64) {
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }

    fn random(&self) -> u64 {
        fastrand::u64(..)
    }
}
