//! What a destination holds, read back from it.

mod lists;
mod recent;

pub use lists::{memories, scopes, session, sessions};
pub use recent::RecentLists;
