//! Writes conversations and memories exactly once, verifies them and takes them back. It knows no vendor: whatever a
//! store needs beyond that is in its [`WritePolicy`](crate::stores::WritePolicy).
//!
//! Everything passes the ownership `gate` first. After that the store is the truth. An import goes round until
//! comparing finds nothing missing, so a first run, a resumed run, a repair and the final read-back are the same code:
//!
//! ```text
//! gate ──► lookup ──► compare ──► send ──┐
//!            ▲        (align, route)     │
//!            └───────────────────────────┘
//! ```
//!
//! The checkpoint adds what a store cannot tell, above all which rows are ours.

mod aliases;
mod align;
mod clues;
mod compare;
mod copies;
mod defer;
mod doubles;
mod elsewhere;
mod engine;
mod forget;
mod gate;
mod held_memories;
mod id_map;
mod lookup;
mod made;
mod masks;
mod naming;
mod owners;
mod packing;
mod packs;
mod people;
mod plan;
mod profiles;
mod raw_rows;
mod redated;
mod remembered;
mod replace;
mod report;
mod routing;
mod rows;
mod send;
mod sessions;
mod settle;
mod shared_runs;
mod sought;
mod spare_rows;
mod stitching;
mod stretch;
mod taken_back;
mod task_rows;
mod transfer;
mod undo;
mod verify;
mod wanted;
mod whereabouts;
mod writer;

pub(crate) use engine::Engine;
pub use forget::Erased;
pub(crate) use forget::forget;
pub(crate) use gate::{Gate, Ownership};
pub(crate) use held_memories::Repeats;
pub use id_map::{IdMap, IdTable};
pub(crate) use made::memories_of_task;
pub use made::{MemoriesOfTask, SessionMemories};
pub use packing::packed_sessions;
pub use people::People;
pub(crate) use profiles::Profiles;
pub(crate) use replace::replace;
pub use replace::{Deletion, Replacement};
pub use report::{MessageCounts, RecordCounts, Report};
pub use task_rows::UndoSelection;
pub(crate) use transfer::{Payload, Transfer};
pub use undo::{UndoMemories, UndoMemory, UndoPlan, UndoSession, Undone};
pub(crate) use undo::{plan_undo, undo};
pub use verify::{Counts, Finding, SessionCheck, Verdict, Verification};
pub(crate) use wanted::Assigned;
pub(crate) use whereabouts::plan_forgetting;
pub use whereabouts::{ForgetPlan, ForgetSelection, PersonScope};
