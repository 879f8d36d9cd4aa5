//! The line between running work and whoever watches it: events go out, and pause and cancel come in.

mod control;
mod events;
mod held_back;

pub use control::Monitor;
pub use events::{BatchReport, Event, Layer, Pipeline, Progress, Stage};
pub use held_back::{HeldBack, HoldReason};
