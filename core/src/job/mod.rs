//! The one job that every host runs. A host turns its arguments into a [`JobSpec`], supplies [`Ports`], and shows
//! what comes back. Whatever one host can do, the others can, since it is the same call.
//!
//! | To | Call |
//! |---|---|
//! | Import, save or export in one go | [`Job::run`] |
//! | Keep a store in step with its source | [`Job::watch`] |
//! | Look first | [`Job::read`], then [`Job::plan`], [`Job::task`] and [`Job::import`] |
//! | Check, and mend | [`Job::mend`]; or [`Job::verify`], then [`Job::replace`] and [`Job::repair`] |
//! | See what was remembered | [`memories_of_task`], [`search`]; and [`Job::redo`] for what was not |
//! | Take a task back | [`Undo`] |
//! | Erase a person, and keep them out | [`Forget`]; [`forgotten`] and [`lift`] |

mod checks;
mod choice;
mod contents;
mod cursor;
mod estimate;
mod export;
mod files;
mod forget;
mod gated;
mod mend;
mod patterns;
mod plan;
mod ports;
mod queue;
mod reading;
mod recall;
mod resources;
mod save;
mod saved;
mod spec;
mod steps;
mod task;
mod undo;
mod watch;

pub use contents::{Contents, Kind, Records, Traces, read_traces};
pub use estimate::Estimate;
pub use forget::{Forget, ForgetSpec, forgotten, lift};
pub use mend::{Mended, Mending};
pub use plan::Plan;
pub use ports::{Access, OpenCheckpoint, Ports};
pub use queue::{Queue, Turn};
pub use recall::{SearchSpec, memories_of_task, search};
pub use save::nothing_to_save;
pub use saved::{SavedDestination, SavedJob, SavedNetwork, SavedSource};
pub use spec::{FileSpec, JobSpec, LangfuseSpec, MemorySettings, OpikSpec, SourceSpec, StoreSpec, Target};
pub use steps::Job;
pub use undo::{Undo, UndoSpec};
pub use watch::Cycle;
