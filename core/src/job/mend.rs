//! What [`Job::mend`](super::Job::mend) asks and tells.

use crate::sync::{Deletion, Replacement, Report, Verification};

/// What a mending is about to do.
pub struct Mending<'a> {
    pub found: &'a Verification,
    /// What a replacement would delete.
    pub deletion: Deletion,
    /// For the file to which those rows are saved first.
    pub file_name: String,
}

pub struct Mended {
    /// Of the store as it is at the end.
    pub verification: Verification,
    pub replacement: Option<Replacement>,
    /// `None` if nothing was amiss.
    pub repair: Option<Report>,
}
