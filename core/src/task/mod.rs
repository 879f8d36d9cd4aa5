//! What all transfers share: one record, one checkpoint, one progress report, and one way to pause and stop.

mod checkpoint;
mod entry;
mod ledger;
mod monitor;
mod queue;
mod record;
mod session_log;

pub use checkpoint::Checkpoint;
pub(crate) use entry::{Change, Entry, Mark, PlaceId};
pub(crate) use ledger::Ledger;
pub use monitor::{Event, Monitor, Progress, Stage};
pub use queue::{Claim, Queue, Turn};
pub use record::{Failure, Task, TaskKind, TaskState};
pub(crate) use session_log::{Nudging, Owner, SessionLog};
