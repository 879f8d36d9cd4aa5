//! What all transfers share: one progress report, and one way to pause and stop.

mod monitor;

pub use monitor::{Event, Monitor, Progress, Stage};
