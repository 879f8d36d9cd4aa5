//! Verifying what an import wrote, mending it, and taking it back.

mod last_shown;
mod undo;
mod verify;

pub use last_shown::LastShown;
pub use undo::{plan_undo, undo};
pub use verify::{bring_back, repair, replace, save_verification, verify};
