//! Finds the sessions that cannot be left to the Gateway's idle timer.
//!
//! An extraction that the timer starts cannot be paced. It keeps its cursor only if no other ends just then, so all
//! timers are set in one wave, the last. Where that fails, the sessions that need their cursors are nudged instead.

use itertools::Itertools;

use super::batching::Effect;
use super::history::{self, Nudging, Standing};
use super::rules::IDLE_TIMER_MS;
use crate::checkpoint::{Entry, Ledger};
use crate::scope::Destination;
use crate::stores::policy::BatchQueue;
use crate::time::Millis;

/// Timers that are further apart than this start extractions that do not meet.
const LONGEST_EXTRACTION_MS: Millis = 120_000;

/// If the timers do not fit in one wave, returns entries that stall each session which needs its cursor.
pub(super) fn stall_if_crowded(queues: &[BatchQueue], wave_size: usize) -> Vec<Entry> {
    let timers = || queues.iter().flatten().filter(|batch| Effect::of(batch).sets_timer);
    if timers().count() <= wave_size {
        return Vec::new();
    }
    let at_risk = timers().filter(|batch| Effect::of(batch).needs_cursor);
    at_risk.filter_map(|batch| batch.entry(history::stalled())).collect()
}

/// A task that has written all its messages.
pub(super) struct EndedTask {
    pub started_at: Millis,
    pub now: Millis,
    pub has_written: bool,
    pub was_paced: bool,
}

/// Looks at every timer that is set. Returns entries that stall the sessions whose timer may meet another extraction,
/// because a retry or another task set it apart from the rest, or it fired during this task; and how many sessions of
/// this task stay on their timers.
pub(super) fn review(ledger: &Ledger, destination: &Destination, task: &EndedTask) -> (Vec<Entry>, u64) {
    let sessions = ledger.sessions_at(destination).map(|(place, id, log)| (place, id, Standing::of(log)));
    let is_on_timer =
        |standing: &Standing| standing.backlog.is_on_timer() && standing.nudging != Nudging::Owed;
    let timers: Vec<_> = sessions.filter(|(.., standing)| is_on_timer(standing)).collect();
    let times: Vec<_> = timers.iter().map(|(.., standing)| standing.written_at).sorted().dedup().collect();
    let before = |limit: Millis| times.partition_point(|&time| time < limit);
    let may_meet = |set: Millis| {
        (task.started_at..task.now).contains(&(set + IDLE_TIMER_MS)) && task.has_written
            || before(set + LONGEST_EXTRACTION_MS) - before(set - LONGEST_EXTRACTION_MS) > 1
    };
    let (mut stalled, mut staying) = (Vec::new(), 0);
    for (place, id, standing) in timers {
        if task.was_paced && standing.last_batch_needs_cursor && may_meet(standing.written_at) {
            stalled.push(Entry::Session { place, id: id.to_owned(), change: history::stalled() });
        } else if standing.written_at >= task.started_at {
            staying += 1;
        }
    }
    (stalled, staying)
}
