//! Tells how long the writing will still take, from how it has gone so far.

use super::driver::Driver;
use crate::monitor::Event;
use crate::stores::policy::BatchQueue;
use crate::time::Millis;

#[derive(Default)]
pub(super) struct Outlook {
    since: Option<Millis>,
    batches_stored: u64,
    batches_left: u64,
    sessions_left: usize,
}

impl Outlook {
    pub fn plan(&mut self, queues: &[BatchQueue], now: Millis) {
        self.since.get_or_insert(now);
        self.batches_left = queues.iter().map(|queue| queue.len() as u64).sum();
        self.sessions_left = queues.len();
    }

    pub fn opened(&mut self) {
        self.sessions_left = self.sessions_left.saturating_sub(1);
    }

    pub fn stored(&mut self) {
        (self.batches_stored, self.batches_left) =
            (self.batches_stored + 1, self.batches_left.saturating_sub(1));
    }

    /// By the pace so far, or by the room for new sessions if that is slower.
    pub fn report(&self, driver: &Driver) {
        let elapsed_ms = self.since.map_or(0, |since| driver.context.clock.now().abs_diff(since));
        let Some(by_pace) = (elapsed_ms * self.batches_left).checked_div(self.batches_stored) else { return };
        let by_room = driver.speed().map_or(0, |speed| driver.room.time_for_ms(self.sessions_left, speed));
        driver.context.monitor.report(Event::TimeLeft { seconds: by_pace.max(by_room).div_ceil(1000) });
    }
}
