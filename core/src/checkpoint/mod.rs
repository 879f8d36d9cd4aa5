//! The task list, and the record of what each task wrote: a journal of entries that is added to, and now and then compacted.

mod compaction;
mod entry;
mod extractions;
mod forgotten;
mod journal;
mod ledger;
mod remembered;
mod session_log;
mod task;
mod unfinished;

pub use entry::{Assignment, Change, Entry, Mark, Part, PlaceId};
pub(crate) use extractions::row_tag;
pub use extractions::{CopiedRows, Doubt, ExtractionChange, Extractions, RowTag, SeenExtraction};
pub(crate) use forgotten::Alias;
pub use forgotten::Forgotten;
pub use journal::Checkpoint;
pub(crate) use ledger::{Ledger, SentPerson};
pub use remembered::Remembered;
pub use session_log::{Owner, SessionEvent, SessionLog};
pub use task::{Failure, Outcomes, Task, TaskKind, TaskState};
