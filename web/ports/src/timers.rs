//! The clock, on `Date` and `setTimeout`.

use async_trait::async_trait;
use gloo_timers::future::TimeoutFuture;
use js_sys::{Date, Math};
use memferry_core::ports::Clock;
use memferry_core::time::Millis;

/// `setTimeout` fires at once for anything longer.
const LONGEST_SLEEP_MS: u64 = i32::MAX as u64;

pub struct Timers;

#[async_trait(?Send)]
impl Clock for Timers {
    fn now(&self) -> Millis {
        Date::now() as Millis
    }

    async fn sleep(&self, millis: u64) {
        // Dropping it clears the timer, so an abandoned time-out does not keep Node from exiting.
        TimeoutFuture::new(millis.min(LONGEST_SLEEP_MS) as u32).await;
    }

    fn random(&self) -> u64 {
        let half = || (Math::random() * 4_294_967_296.0) as u64;
        half() << 32 | half()
    }
}
