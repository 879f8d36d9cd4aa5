//! One module for each command. It makes a job of its flags, runs it and shows what comes back.

pub mod copy;
pub mod export;
pub mod forget;
pub mod import;
mod import_result;
pub mod preview;
mod problems;
pub mod restore;
pub mod search;
pub mod serve;
pub mod snapshot;
pub mod tasks;
pub mod undo;
pub mod verify;
mod watch;
