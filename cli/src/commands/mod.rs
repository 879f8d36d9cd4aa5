//! One module for each command, and the steps that they share.

pub mod import;
mod job;
pub mod memories;
pub mod preview;
pub mod serve;
mod summary;
pub mod tasks;
mod traces;
pub mod undo;
pub mod verify;
mod workplace;
