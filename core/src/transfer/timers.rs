//! Finds the sessions that cannot be left to the Gateway's idle timer.
//!
//! A run that the timer starts cannot be paced. It keeps its cursor only if no other run ends just then, so all timers
//! are set in one wave, the last. Where that fails, the sessions that need their cursors are nudged instead.

use itertools::Itertools;

use super::round::Round;
use super::write::Lane;
use super::{Run, nudge};
use crate::Result;
use crate::store::IDLE_TIMER_MS;
use crate::task::{Change, Entry, Nudging, SessionLog};
use crate::time::Millis;

/// Timers that are further apart than this start runs that do not meet.
const LONGEST_RUN_MS: Millis = 120_000;

impl Run<'_> {
    /// For timers that do not fit in one wave.
    pub(super) fn stall_crowded_timers(&self, round: &mut Round) {
        let timers = round.lanes.iter().flat_map(|lane| &lane.steps).filter(|step| step.sets_timer).count();
        if !self.pacer.enabled || timers <= self.wave_size() {
            return;
        }
        for Lane { steps, .. } in round.lanes.iter_mut().filter(|lane| lane.steps[0].delivery.is_some()) {
            if let Some(last) = steps.iter().find(|step| step.sets_timer && step.needs_cursor()) {
                round.entries.extend(last.entry(Change::Stalled));
                round.nudged.push(last.batch.session_id.as_str().into());
                steps.push_front(nudge::step(&last.batch.scope, &last.batch.session_id));
            }
        }
    }

    /// For timers that a retry, another chunk or another run has set apart, or that fired during this import.
    pub(super) async fn stall_timers_that_may_meet(&mut self) -> Result<()> {
        let (transfer, now) = (self.transfer, self.transfer.clock.now());
        let stalled = {
            let (ledger, destination) = (transfer.checkpoint.ledger(), transfer.store.destination());
            let is_on_timer = |log: &SessionLog| log.backlog.is_on_timer() && log.nudging != Nudging::Owed;
            let timers: Vec<_> =
                ledger.sessions_at(&destination).filter(|(.., log)| is_on_timer(log)).collect();
            let times = timers.iter().map(|(.., log)| log.written_at).sorted().dedup().collect::<Vec<_>>();
            let before = |limit: Millis| times.partition_point(|&time| time < limit);
            let may_meet = |set: Millis| {
                (self.started_at..now).contains(&(set + IDLE_TIMER_MS)) && self.report.writes > 0
                    || before(set + LONGEST_RUN_MS) - before(set - LONGEST_RUN_MS) > 1
            };
            let mut stalled = Vec::new();
            for (place, id, log) in timers {
                if self.pacer.enabled && log.last_run_needs_cursor && may_meet(log.written_at) {
                    stalled.push(Entry::Session { place, id: id.to_owned(), change: Change::Stalled });
                } else if log.written_at >= self.started_at {
                    self.report.sessions_on_timer += 1;
                }
            }
            stalled
        };
        transfer.checkpoint.record(stalled).await
    }
}
