//! The task list, and the record of what each task wrote: a journal of entries that is only ever added to.

mod entry;
mod journal;
mod ledger;
mod session_log;
mod task;
mod unfinished;

pub use entry::{Assignment, Change, Entry, Mark, Part, PlaceId};
pub use journal::Checkpoint;
pub(crate) use ledger::Ledger;
pub use session_log::{Owner, SessionEvent, SessionLog};
pub use task::{Failure, Outcomes, Task, TaskKind, TaskState};
