//! Where conversations and memories are kept: what a store must do, and the two that there are.
//!
//! | Part | Job |
//! |---|---|
//! | [`Store`] | Holds conversations as rows |
//! | [`WritePolicy`] | Says how a store wants those written |
//! | [`MemoryStore`] | Holds memories as records |
//! | [`memory_core`], [`local`] | Memory Core's Gateway; and a store that the host keeps, such as "this browser" |

#[cfg(feature = "conformance")]
pub mod conformance;
mod context;
mod extraction;
mod limits;
pub mod local;
mod memories;
pub mod memory_core;
mod model;
mod options;
mod packer;
mod pager;
mod policy;
mod rows;
mod store;

pub use context::Context;
pub use extraction::{Cost, Extraction, SessionLoad, Unextracted, UnextractedCause};
pub use memories::{
    Flushed, Held, Layer, LineSink, Listing, MemoryStore, ReadRequest, RecordWriter, Stores, Survey,
    SurveyRequest,
};
pub use model::{Batch, Derived, NewRow, Outcome, Page, Query, Recalled, Row, Traits};
pub use options::{LargeSession, WriteOptions};
pub use packer::PackedSession;
pub use policy::{
    BatchNote, BatchQueue, Delivery, LateWrites, Leftovers, Placement, PlannedBatch, SessionPlan,
    SessionState, WritePolicy,
};
pub use rows::visit_rows;
pub(crate) use rows::{Rows, delete_until_gone, save_session};
pub use store::Store;

pub use crate::scope::{Destination, Profile, Scope};
