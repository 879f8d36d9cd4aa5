//! Chooses where a session's batches end, so that the pipeline reads every row.
//!
//! With alternating turns the answer is simple: 26 messages go as 6, 10 and 10. The short batch is first, while the
//! threshold is still 1, and each ten holds the 5 user messages that start an extraction. For any other order of
//! speakers the batches are searched for, by playing each choice against the session's [`Backlog`].

use std::ops::Range;

use super::rules::{Backlog, EXTRACTION_ROWS};
use crate::conversation::{Message, Role};
use crate::stores::limits::Sizes;
use crate::stores::policy::PlannedBatch;

// What the search avoids. A batch itself costs 1.
const COST_OF_TIMER: u64 = 1 << 32;
/// An extraction that is started by another cannot be paced.
const COST_OF_CHAINED_EXTRACTION: u64 = 16;

/// What sending a batch does in the pipeline.
#[derive(Clone, Copy, Default)]
pub(super) struct Effect {
    /// The most extractions that it may start, one after another.
    pub extractions: usize,
    /// Its session has a cursor already, so it waits for the pipeline to be idle.
    pub needs_idle: bool,
    /// Its extraction may be left to the idle timer.
    pub sets_timer: bool,
    /// Its session will be nudged, so it need start no extraction.
    pub is_stalled: bool,
    /// See [`needs_its_cursor`](super::rules::needs_its_cursor).
    pub needs_cursor: bool,
}

impl Effect {
    pub fn of(batch: &PlannedBatch) -> Self {
        batch.note.downcast_ref().copied().unwrap_or_default()
    }
}

/// Messages cut into batches.
pub(super) struct Cut {
    /// Each with the most extractions that it may start.
    pub batches: Vec<(Range<usize>, usize)>,
    /// No batching is sure to get every row read, so the session is to be nudged.
    pub stalls: bool,
    /// The last batch may have too few user messages to start its extraction.
    pub ends_on_timer: bool,
}

impl Cut {
    pub fn new(messages: &[&Message], mut backlog: Backlog) -> Self {
        let shape = Shape::of(messages);
        let batches = shape.extractable_batches(backlog);
        let stalls = batches.is_none();
        let play = |batch: Range<usize>| {
            let extractions = backlog.add(batch.len(), shape.users(&batch));
            (batch, extractions)
        };
        let batches = batches.unwrap_or_else(|| shape.tens()).into_iter().map(play).collect();
        Self { batches, stalls, ends_on_timer: !stalls && backlog.is_on_timer() }
    }
}

/// How many of these messages go in each request, if their session is new.
pub fn batch_sizes(messages: &[Message]) -> Vec<usize> {
    let messages: Vec<_> = messages.iter().collect();
    Cut::new(&messages, Backlog::default()).batches.iter().map(|(batch, _)| batch.len()).collect()
}

/// The rows to be sent to one session.
struct Shape {
    /// The number of user messages before each position.
    users: Vec<usize>,
    sizes: Sizes,
}

impl Shape {
    fn of(messages: &[&Message]) -> Self {
        let mut users = vec![0];
        for (before, message) in messages.iter().enumerate() {
            users.push(users[before] + usize::from(message.role == Role::User));
        }
        Self { users, sizes: Sizes::of(messages) }
    }

    fn users(&self, batch: &Range<usize>) -> usize {
        self.users[batch.end] - self.users[batch.start]
    }

    fn len(&self) -> usize {
        self.users.len() - 1
    }

    /// Batches of ten, after a shorter one for what does not divide by ten.
    fn tens(&self) -> Vec<Range<usize>> {
        let ends = (1..=self.len()).filter(|end| (self.len() - end).is_multiple_of(EXTRACTION_ROWS));
        ends.map(|end| end.saturating_sub(EXTRACTION_ROWS)..end).collect()
    }

    /// Batches after each of which no row is left unread, if there are any.
    fn extractable_batches(&self, backlog: Backlog) -> Option<Vec<Range<usize>>> {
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
            let furthest = self.sizes.furthest_end(start);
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
        // The Gateway can accept a row and not store it. If that were the session's only row, the next try would take
        // the session for new, with a threshold of 1, although the first write has raised it.
        if *batch == (0..1) && self.len() > 1 {
            return None;
        }
        let mut backlog = if batch.start == 0 { at_first } else { Backlog::up_to(0) };
        let chained = backlog.add(batch.len(), self.users(batch)).saturating_sub(1) as u64;
        let cost = 1 + chained * COST_OF_CHAINED_EXTRACTION;
        if backlog.is_empty() {
            return Some(cost);
        }
        (batch.end == self.len() && !backlog.may_leave_unread()).then_some(cost + COST_OF_TIMER)
    }
}
