//! The records that were skipped.

use serde::{Deserialize, Serialize};

use super::entry::Entry;
use crate::checkpoint::Failure;
use crate::{Text, text};

const MOST_SHOWN: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Failures {
    pub count: u64,
    /// The first hundred.
    pub first: Vec<Failure>,
}

impl Failures {
    pub(crate) fn add(&mut self, entry: &Entry<'_>, reason: &Text) {
        self.count += 1;
        if self.first.len() < MOST_SHOWN {
            let Text { en, zh } = reason;
            let reason =
                entry.file.map_or_else(|| reason.clone(), |file| text!("{en} ({file})", "{zh}（{file}）"));
            self.first.push(Failure { line: entry.line, reason });
        }
    }
}
