//! Reads traces and spans from export files and from Opik, and hands them on in one shape.

mod record;

pub use record::{Place, Record, RecordKind};
