//! The task list, and the record of what each task wrote: a journal of entries that is only ever added to.

mod entry;
mod journal;
mod ledger;
mod session_log;
mod task;
mod unfinished;

pub use entry::{Change, Entry, Mark, PlaceId};
pub use journal::Checkpoint;
pub(crate) use ledger::Ledger;
pub use session_log::{Owner, SessionEvent, SessionLog};
pub use task::{Failure, Task, TaskKind, TaskState};
