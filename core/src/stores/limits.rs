//! How much one batch may hold.

use std::ops::Range;

use crate::conversation::Message;

const MOST_ROWS: usize = 100;
/// Under 1 MiB, with room for the ids.
const MOST_BYTES: usize = 1_000_000;
const BYTES_AROUND_TEXT: usize = 120;

/// The sizes of some messages as JSON, as running totals.
pub(crate) struct Sizes(Vec<usize>);

impl Sizes {
    pub fn of(messages: &[&Message]) -> Self {
        let mut totals = vec![0];
        for (before, Message { content, .. }) in messages.iter().enumerate() {
            let escapes = content
                .bytes()
                .map(|byte| if byte < b' ' { 5 } else { usize::from(b"\"\\".contains(&byte)) });
            totals.push(totals[before] + content.len() + escapes.sum::<usize>() + BYTES_AROUND_TEXT);
        }
        Self(totals)
    }

    /// Where a batch that starts here must end at the latest.
    pub fn furthest_end(&self, start: usize) -> usize {
        let fitting = self.0.partition_point(|bytes| *bytes <= self.0[start] + MOST_BYTES) - 1;
        fitting.clamp(start + 1, start + MOST_ROWS)
    }

    /// As few batches as the limits allow.
    pub fn fullest_batches(&self) -> Vec<Range<usize>> {
        let next = |start| (start + 1 < self.0.len()).then(|| start..self.furthest_end(start));
        std::iter::successors(next(0), |batch| next(batch.end)).collect()
    }
}
