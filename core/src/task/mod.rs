//! What all transfers share: one progress report, and one way to pause and stop.

mod monitor;
mod queue;

pub use monitor::{Event, Monitor, Progress, Stage};
pub use queue::{Claim, Queue, Turn};
