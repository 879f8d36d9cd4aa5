//! Verifying what an import wrote, mending it, and taking it back.

mod last_shown;
mod remembered;
mod undo;
mod verify;

pub use last_shown::LastShown;
pub use remembered::remembered;
pub use undo::{plan_undo, undo};
pub use verify::{bring_back, redo, repair, replace, save_verification, verify};
