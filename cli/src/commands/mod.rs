//! One module for each command, and the steps that they share.

pub mod preview;
pub mod serve;
mod summary;
mod traces;
