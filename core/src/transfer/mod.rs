//! Writes conversations exactly once, verifies them and takes them back.
//!
//! The store is the truth. An import goes round until the first two steps find nothing missing, so a first run, a
//! resumed run, a repair and the final read-back are all the same code:
//!
//! ```text
//! survey ──► align ──► plan ──► write ──┐
//!   ▲                                   │
//!   └───────────────────────────────────┘
//! ```
//!
//! Batches are cut and paced so that the pipeline reads every row. Where that is not certain, the session is nudged.
//!
//! The checkpoint adds what a store cannot tell: which rows are ours, and how a session stands in the pipeline.

mod align;
mod bookmark;
mod doubles;
mod edges;
mod id_map;
mod import;
mod kinship;
mod naming;
mod nudge;
mod options;
mod pace;
mod people;
mod plan;
mod reading;
mod replace;
mod report;
mod round;
mod routing;
mod rows;
mod run;
mod settle;
mod step;
mod survey;
mod timers;
mod undo;
mod variants;
mod verify;
mod watermark;
mod write;

use std::rc::Rc;

pub use bookmark::Bookmark;
pub use id_map::IdMap;
pub(crate) use naming::NAMED_BY_CONTENT;
pub use options::{LargeSession, Options};
pub use people::{Addressed, HeldBack, HoldReason, Parcel, People, address};
pub use plan::{Outline, outline};
pub use replace::Replacement;
pub use report::{BatchReport, Report, Unextracted, UnextractedCause};
pub use run::Run;
pub use undo::{UndoMemory, UndoPlan, UndoSelection, UndoSession, Undone};
pub use verify::{Counts, Finding, SessionCheck, Verdict, Verification};

use crate::ports::Clock;
use crate::store::Store;
use crate::task::{Checkpoint, Monitor};

/// A store, and all that is needed to write to it.
#[derive(Clone)]
pub struct Transfer {
    pub store: Rc<dyn Store>,
    pub checkpoint: Checkpoint,
    pub clock: Rc<dyn Clock>,
    pub monitor: Monitor,
    pub options: Options,
}
