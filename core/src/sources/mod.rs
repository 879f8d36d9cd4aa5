//! Where conversations come from: a [`Source`] yields into an [`Intake`], and [`load`] gives the result.

mod caller;
mod files;
pub(crate) mod growing;
mod intake;
pub mod langfuse;
mod last_line;
mod load;
pub mod opik;
#[cfg(not(target_family = "wasm"))]
mod pool;
pub mod records;
mod source;
mod transcripts;

pub use files::Files;
pub use intake::{Early, Intake};
pub use load::{Loaded, load, raw_record};
pub use source::{Cursor, Source};
pub use transcripts::Transcripts;
