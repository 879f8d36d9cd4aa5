//! What a store was seen to make of one session's rows.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::digest;
use crate::time::Millis;

/// Tells a row from the others of its session.
pub type RowTag = u32;

pub(crate) fn row_tag(row_id: &str) -> RowTag {
    digest::of_id(row_id) as RowTag
}

/// One pass of the store's model that found something to keep.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenExtraction {
    /// By the store's clock.
    pub at: Millis,
    pub rows: Vec<RowTag>,
    /// The hashes of their ids.
    pub memories: Vec<u64>,
    /// The model was shown copies of the rows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_copies: bool,
}

/// A temporary session that holds copies of these rows, for the model to read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CopiedRows {
    pub session_id: String,
    pub rows: Vec<RowTag>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExtractionChange {
    Seen(SeenExtraction),
    /// The store has finished with the session, and what gave no memory is taken to hold none.
    Checked,
    /// The rows that gave no memory are to be extracted again.
    Missed,
    /// Written before the copies are sent.
    Copying(CopiedRows),
    /// These memories were deleted, so the rows that they came from count as never extracted.
    Removed(Vec<u64>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    #[default]
    None,
    /// Rows were sent, and nobody has seen what came of them.
    Unchecked,
    Missed,
}

#[derive(Clone, Debug, Default)]
pub struct Extractions {
    pub seen: Vec<SeenExtraction>,
    /// The rows of those, sorted.
    extracted: Vec<RowTag>,
    /// The log still has their extractions.
    removed: Vec<u64>,
    /// Since it was last checked.
    pub copies: Vec<CopiedRows>,
    pub doubt: Doubt,
    /// When the first and the last batch were sent for extraction.
    pub sent: Option<(Millis, Millis)>,
    /// When the oldest batch in doubt was sent.
    pub in_doubt_since: Millis,
    /// Rows that were recorded up to this time were kept from the model on purpose.
    pub spared_until: Option<Millis>,
}

impl Extractions {
    pub fn has_extracted(&self, row: RowTag) -> bool {
        self.extracted.binary_search(&row).is_ok()
    }

    /// Those that read any of these rows.
    pub fn of_rows<'a>(&'a self, rows: &'a HashSet<RowTag>) -> impl Iterator<Item = &'a SeenExtraction> {
        self.seen.iter().filter(|seen| seen.rows.iter().any(|row| rows.contains(row)))
    }

    pub fn knows(&self, extraction: &SeenExtraction) -> bool {
        extraction.rows.first().is_some_and(|row| self.has_extracted(*row)) && self.seen.contains(extraction)
            || self.removed.iter().any(|memory| extraction.memories.contains(memory))
    }

    pub(super) fn on_sending(&mut self, at: Millis) {
        self.sent = Some((self.sent.map_or(at, |(first, _)| first), at));
        if self.doubt == Doubt::None {
            (self.doubt, self.in_doubt_since) = (Doubt::Unchecked, at);
        }
    }

    /// `rows` is how many the session holds or may hold.
    pub(super) fn apply(&mut self, change: ExtractionChange, rows: usize) {
        match change {
            ExtractionChange::Seen(seen) => {
                self.extracted.extend(&seen.rows);
                self.extracted.sort();
                self.extracted.dedup();
                self.seen.push(seen);
                if self.doubt == Doubt::Unchecked && self.copies.is_empty() && self.extracted.len() == rows {
                    self.doubt = Doubt::None;
                }
            }
            ExtractionChange::Checked => (self.doubt, self.copies) = (Doubt::None, Vec::new()),
            ExtractionChange::Missed => {
                if let Some((first, _)) = self.sent {
                    (self.doubt, self.in_doubt_since) = (Doubt::Missed, first);
                }
            }
            ExtractionChange::Copying(copied) => self.copies.push(copied),
            ExtractionChange::Removed(memories) => {
                self.seen.retain(|seen| !seen.memories.iter().any(|memory| memories.contains(memory)));
                self.removed.extend(memories);
                self.extracted = self.seen.iter().flat_map(|seen| seen.rows.clone()).collect();
                self.extracted.sort();
                self.extracted.dedup();
            }
        }
    }
}
