//! Chooses where a session's batches end, so that the pipeline reads every row.
//!
//! With alternating turns the answer is the remainder first, then tens. Otherwise it is searched for, by playing
//! each choice against the session's [`Backlog`].

use std::ops::Range;

use crate::conversation::Role;
use crate::store::{Backlog, RUN_ROWS};

const MOST_ROWS: usize = 100;
/// Under the Gateway's 1 MiB, with room for the ids.
const MOST_BYTES: usize = 1_000_000;
const BYTES_AROUND_TEXT: usize = 120;

// What the search avoids. A batch itself costs 1.
const COST_OF_TIMER: u64 = 1 << 32;
/// A run that starts itself cannot be paced.
const COST_OF_CHAINED_RUN: u64 = 16;

/// The rows to be sent to one session, as running totals.
pub(super) struct Shape {
    users: Vec<usize>,
    bytes: Vec<usize>,
}

impl Shape {
    pub fn new<'a>(rows: impl IntoIterator<Item = (Role, &'a str)>) -> Self {
        let mut shape = Self { users: vec![0], bytes: vec![0] };
        for (before, (role, text)) in rows.into_iter().enumerate() {
            let escapes =
                text.bytes().map(|byte| if byte < b' ' { 5 } else { usize::from(b"\"\\".contains(&byte)) });
            shape.users.push(shape.users[before] + usize::from(role == Role::User));
            shape.bytes.push(shape.bytes[before] + text.len() + escapes.sum::<usize>() + BYTES_AROUND_TEXT);
        }
        shape
    }

    pub fn users(&self, batch: &Range<usize>) -> usize {
        self.users[batch.end] - self.users[batch.start]
    }

    fn len(&self) -> usize {
        self.users.len() - 1
    }

    fn furthest_end(&self, start: usize) -> usize {
        let fitting = self.bytes.partition_point(|bytes| *bytes <= self.bytes[start] + MOST_BYTES) - 1;
        fitting.clamp(start + 1, start + MOST_ROWS)
    }

    /// As few batches as the limits allow, for a store with no pipeline.
    pub fn fullest_batches(&self) -> Vec<Range<usize>> {
        let next = |start| (start < self.len()).then(|| start..self.furthest_end(start));
        std::iter::successors(next(0), |batch| next(batch.end)).collect()
    }

    /// The remainder, then tens.
    pub fn tens(&self) -> Vec<Range<usize>> {
        let ends = (1..=self.len()).filter(|end| (self.len() - end).is_multiple_of(RUN_ROWS));
        ends.map(|end| end.saturating_sub(RUN_ROWS)..end).collect()
    }

    /// Batches after each of which no row is left unread, if there are any.
    pub fn extractable_batches(&self, backlog: Backlog) -> Option<Vec<Range<usize>>> {
        let tens = self.tens();
        let is_flawless = tens.iter().all(|batch| self.cost(backlog, batch) == Some(1));
        if is_flawless { Some(tens) } else { self.search(backlog) }
    }

    fn search(&self, backlog: Backlog) -> Option<Vec<Range<usize>>> {
        // For each position, the least cost of getting there and where that way's last batch starts.
        let mut ways = vec![None; self.len() + 1];
        ways[0] = Some((0, 0));
        for start in 0..self.len() {
            let Some((so_far, _)) = ways[start] else { continue };
            let furthest = self.furthest_end(start);
            for (end, way) in ways.iter_mut().enumerate().take(furthest + 1).skip(start + 1) {
                let cost = self.cost(backlog, &(start..end)).map(|cost| so_far + cost);
                if let Some(cost) = cost.filter(|cost| way.is_none_or(|(least, _)| *cost < least)) {
                    *way = Some((cost, start));
                }
            }
        }
        let (mut batches, mut end) = (Vec::new(), self.len());
        while end > 0 {
            let (_, start) = ways[end]?;
            batches.push(start..end);
            end = start;
        }
        batches.reverse();
        Some(batches)
    }

    /// `None` if the batch may leave rows unread. `at_first` is how the session stands before the first batch.
    fn cost(&self, at_first: Backlog, batch: &Range<usize>) -> Option<u64> {
        // Were its only row dropped, the session would still look new, though its threshold had risen.
        if *batch == (0..1) && self.len() > 1 {
            return None;
        }
        let mut backlog = if batch.start == 0 { at_first } else { Backlog::up_to(0) };
        let chained = backlog.add(batch.len(), self.users(batch)).saturating_sub(1) as u64;
        let cost = 1 + chained * COST_OF_CHAINED_RUN;
        if backlog.is_empty() {
            return Some(cost);
        }
        (batch.end == self.len() && !backlog.may_strand()).then_some(cost + COST_OF_TIMER)
    }
}
