//! An agent's profile, put together again from the records of a backup.

use super::origin::Origin;
use super::record::Record;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SavedProfile {
    pub text: String,
    /// That of its first record.
    pub line: u64,
    /// How many records it came in so far, and how many the export cut it into.
    pub records: usize,
    parts: usize,
}

impl SavedProfile {
    /// A first part starts it anew, and one that is out of order is passed over.
    pub(crate) fn add(&mut self, record: &Record<'_>, line: u64) {
        let [part, parts] = Origin::part_of(record);
        if part == 1 {
            *self = Self { line, parts, ..Self::default() };
        }
        if (part, parts) == (self.records + 1, self.parts) {
            self.text.push_str(&record.content);
            self.records += 1;
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.records > 0 && self.records == self.parts
    }
}
