//! Lets the page's requests in between the steps of work that may never have to wait for anything.

use std::cell::Cell;

use memferry_core::ports::Clock;
use memferry_core::time::Millis;

use crate::Timers;

/// Short enough that scrolling keeps up, and long enough that the timer's 4 ms cost little.
const TURN_MS: Millis = 80;

thread_local! {
    static TURN_BEGAN: Cell<Millis> = const { Cell::new(0) };
}

pub async fn give_way() {
    if !(0..TURN_MS).contains(&(Timers.now() - TURN_BEGAN.get())) {
        Timers.sleep(0).await;
        TURN_BEGAN.set(Timers.now());
    }
}
