//! Drops the entries that later ones have made pointless. Every other line stays as it is and where it is, so an entry
//! that this module has never heard of is safe.

use std::collections::HashMap;

use super::entry::{self, Entry};
use crate::Result;
use crate::ports::Journal;

/// Below this, rewriting the journal saves nothing worth the write.
const LEAST_WASTE_BYTES: usize = 64 * 1024;

/// Follows a journal's entries, and tells which of them no longer count.
#[derive(Default)]
pub(super) struct Waste {
    /// For each subject, the number and length of the entry that the next one would replace.
    replaceable: HashMap<String, Option<(usize, usize)>>,
    entries: usize,
    bytes: usize,
    wasted_bytes: usize,
}

impl Waste {
    /// Returns the number of the earlier entry that this one replaces, counted from 0.
    pub fn add(&mut self, entry: &Entry, line: &str) -> Option<usize> {
        let this = (self.entries, line.len());
        self.entries += 1;
        self.bytes += line.len();
        let (subject, keeps_first) = match entry {
            Entry::Task(task) => (format!("task {}", task.id), false),
            Entry::TaskDeleted(id) => (format!("task {id}"), false),
            Entry::Cursor { place, source, .. } => (format!("cursor {place} {source}"), false),
            // Tasks rank by their first mention, and the last choice wins, so only the repeats between those go.
            Entry::Assignment { .. } | Entry::People { .. } => (line.to_owned(), true),
            _ => return None,
        };
        let is_kept = keeps_first && !self.replaceable.contains_key(&subject);
        let (number, bytes) = self.replaceable.insert(subject, (!is_kept).then_some(this))??;
        self.wasted_bytes += bytes;
        Some(number)
    }

    /// Waiting for a share of the whole keeps the cost of all rewrites in line with what was appended.
    pub fn is_worth_removing(&self) -> bool {
        self.wasted_bytes >= LEAST_WASTE_BYTES.max(self.bytes / 4)
    }

    /// Starts counting anew, whether or not the waste could be removed.
    pub fn write_off(&mut self) {
        self.bytes -= std::mem::take(&mut self.wasted_bytes);
    }
}

pub(super) async fn compact(journal: &dyn Journal) -> Result<()> {
    let (mut lines, mut line_of_entry, mut waste) = (Vec::<String>::new(), Vec::new(), Waste::default());
    let mut each = |line: &str| {
        if let Some(entry) = entry::only_entry(line) {
            line_of_entry.push(lines.len());
            if let Some(replaced) = waste.add(&entry, line) {
                lines[line_of_entry[replaced]] = String::new();
            }
        }
        lines.push(line.to_owned());
        Ok(())
    };
    journal.read(&mut each).await?;
    lines.retain(|line| !line.is_empty());
    journal.replace(&lines).await
}
