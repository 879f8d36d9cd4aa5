//! Chooses where a session's batches end, so that the pipeline reads every row.
//!
//! With alternating turns the answer is the remainder first, then tens. Otherwise it is searched for, by playing
//! each choice against every way that the session may stand: see [`Backlog`].

use std::ops::Range;

use crate::conversation::Role;
use crate::store::{Backlog, RUN_ROWS};

const MOST_ROWS: usize = 100;
/// Under the Gateway's 1 MiB, with room for the ids.
const MOST_BYTES: usize = 1_000_000;
const BYTES_AROUND_TEXT: usize = 120;
/// The ways of reaching one position that the search keeps.
const BEAM: usize = 8;

// What the search avoids, worst first. A batch itself costs 1.
const COST_OF_LOST_ROW: u64 = 1 << 32;
const COST_OF_TIMER: u64 = 1 << 20;
const COST_OF_LEAVING_ROWS: u64 = 64;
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

    pub fn extractable_batches(&self, backlogs: &[Backlog]) -> Vec<Range<usize>> {
        let ends = (1..=self.len()).filter(|end| (self.len() - end).is_multiple_of(RUN_ROWS));
        let tens: Vec<_> = ends.map(|end| end.saturating_sub(RUN_ROWS)..end).collect();
        let is_flawless = |mut backlog: Backlog| {
            tens.iter()
                .all(|batch| backlog.add(batch.len(), self.users(batch)) == 1 && backlog.waiting() == 0)
        };
        if backlogs.iter().copied().all(is_flawless) { tens } else { self.search(backlogs) }
    }

    fn search(&self, backlogs: &[Backlog]) -> Vec<Range<usize>> {
        let mut ways: Vec<Vec<Way>> = (0..=self.len()).map(|_| Vec::new()).collect();
        ways[0].push(Way { backlogs: backlogs.to_vec(), cost: 0, from: (0, 0) });
        let mut after = Vec::new();
        for start in 0..self.len() {
            let furthest = self.furthest_end(start);
            for index in 0..ways[start].len() {
                let before = std::mem::take(&mut ways[start][index].backlogs);
                let waiting = before.iter().map(|backlog| backlog.waiting()).min().unwrap_or(0);
                let is_worth_trying = |end: &usize| {
                    let rows = end - start;
                    rows <= RUN_ROWS || (waiting + rows).is_multiple_of(RUN_ROWS) || *end == self.len()
                };
                for end in (start + 1..=furthest).filter(is_worth_trying) {
                    after.clone_from(&before);
                    let cost = ways[start][index].cost + self.play(&mut after, &(start..end));
                    offer(&mut ways[end], &after, cost, (start, index));
                }
            }
        }
        let (mut batches, mut end) = (Vec::new(), self.len());
        let mut way = ways[end].iter().min_by_key(|way| (way.cost, way.from));
        while let Some(&Way { from: (start, index), .. }) = way.filter(|_| end > 0) {
            batches.push(start..end);
            (way, end) = (ways[start].get(index), start);
        }
        batches.reverse();
        batches
    }

    fn play(&self, backlogs: &mut [Backlog], batch: &Range<usize>) -> u64 {
        let runs = |waiting: usize| (waiting / RUN_ROWS).max(1) as u64;
        let mut cost = 1;
        for backlog in backlogs {
            cost += (runs(backlog.waiting() + batch.len()) - runs(backlog.waiting())) * COST_OF_CHAINED_RUN;
            backlog.add(batch.len(), self.users(batch));
            if batch.end == self.len() {
                cost += backlog.after_timer().waiting() as u64 * backlog.weight() * COST_OF_LOST_ROW;
                cost += u64::from(backlog.waiting() > 0) * COST_OF_TIMER;
            } else if !backlog.waiting().is_multiple_of(RUN_ROWS) {
                cost += COST_OF_LEAVING_ROWS;
            }
        }
        cost
    }
}

/// A way of sending the rows up to some position.
struct Way {
    backlogs: Vec<Backlog>,
    cost: u64,
    /// Where its last batch starts, and which way of getting there it extends.
    from: (usize, usize),
}

fn offer(ways: &mut Vec<Way>, backlogs: &[Backlog], cost: u64, from: (usize, usize)) {
    let same = ways.iter().position(|way| way.backlogs == backlogs);
    let dearest = || (0..ways.len()).max_by_key(|index| ways[*index].cost).filter(|_| ways.len() == BEAM);
    let way = || Way { backlogs: backlogs.to_vec(), cost, from };
    match same.or_else(dearest) {
        None => ways.push(way()),
        Some(rival) if cost < ways[rival].cost => ways[rival] = way(),
        Some(_) => {}
    }
}
