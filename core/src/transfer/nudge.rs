//! Starts the pipeline for a session whose own messages are not sure to.
//!
//! The Gateway has no call for that, but it counts a session's user messages under any user id. So a nudge is an `add`
//! of enough of them to reach the threshold. They go under a user id of their own, are dated behind every cursor, read
//! as commands, which the model is never shown, and are deleted again. A run that finds nothing calls no model.
//!
//! Two nudges empty any backlog: the first one's runs leave fewer than ten rows. A stalled session also gets one before
//! its batches, so that the store itself tells what is owed if the process and its checkpoint are both lost.

use std::collections::BTreeMap;

use super::pace::Layers;
use super::round::Round;
use super::settle::LATE_WRITE_MS;
use super::step::Step;
use super::write::Lane;
use super::{Run, Transfer};
use crate::conversation::Role;
use crate::order::Gather;
use crate::store::{Batch, FULL_THRESHOLD, IDLE_TIMER_MS, NewRow, Query, Row, Scope};
use crate::task::{Change, Entry, Nudging, PlaceId, SessionLog};
use crate::time::Millis;
use crate::{Result, Text, text};

pub(super) const ROWS: usize = FULL_THRESHOLD;
/// The Gateway takes 0 for no time at all.
pub(super) const TIME: Millis = 1;
const USER_ID: &str = "memferry-nudge";
const TEXT: &str = "/memferry is starting this session's extraction, and will delete this row";
/// Timers that are further apart than this start runs that do not meet.
const LONGEST_RUN_MS: Millis = 120_000;

/// Where the nudges for a scope's sessions go. The threshold is counted for each team and agent.
fn scope_for(scope: &Scope) -> Scope {
    Scope { user_id: USER_ID.into(), task_id: None, ..scope.clone() }
}

pub(super) fn step(scope: &Scope, session_id: &str) -> Step {
    let row = NewRow { role: Role::User, content: TEXT.into(), timestamp: TIME, recorded_at: TIME };
    let batch = Batch { scope: scope_for(scope), session_id: session_id.to_owned(), rows: vec![row; ROWS] };
    Step { batch, runs: 1, continues: true, sets_timer: false, delivery: None }
}

fn notice() -> Text {
    text!(
        "Memory Core would not extract all of some sessions by itself, so memferry starts it with temporary rows under the user id {USER_ID}. They never reach the model, and are deleted before the import ends.",
        "有些会话 Memory Core 不会自行提取完整，因此 memferry 会在用户 ID {USER_ID} 下写入临时记录来触发提取。这些记录不会交给模型，并会在导入结束前删除。"
    )
}

impl Run<'_> {
    /// Nudges every session of the store that is owed it, whichever run stalled it.
    pub(super) async fn nudge_stalled(&mut self) -> Result<()> {
        let transfer = self.transfer;
        let _sole_writer = transfer.sole_writer().await?;
        self.stall_timers_that_may_meet().await?;
        for (scope, recorded) in transfer.nudge_scopes() {
            let left_behind = transfer.nudges_in(&scope).await?.into_iter().map(|row| row.session_id);
            let ids = left_behind.chain(recorded.iter().map(|(_, id)| id.clone())).distinct();
            if ids.is_empty() {
                continue;
            }
            if ids.len() > recorded.len() {
                // Whoever left them may have had more on the way.
                self.late_writes_until = self.late_writes_until.max(self.started_at + LATE_WRITE_MS);
            }
            ids.iter().for_each(|id| self.note_nudged(id));
            let twice = |id: &String| Lane::new([step(&scope, id), step(&scope, id)].into());
            self.write(ids.iter().map(twice).collect()).await?;
            if self.pacer.enabled {
                // While they are there, they make the session long enough for a run that lost its cursor to go on.
                self.pacer.drain(transfer, Layers::First).await?;
            }
            transfer.delete_nudges(&scope).await?;
            let done = |(place, id)| Entry::Session { place, id, change: Change::Nudged };
            transfer.checkpoint.record(recorded.into_iter().map(done).collect()).await?;
        }
        Ok(())
    }

    pub(super) fn note_nudged(&mut self, session_id: &str) {
        if self.nudged.is_empty() {
            self.transfer.monitor.warn(notice());
        }
        self.nudged.insert(session_id.into());
        self.report.sessions_nudged = self.nudged.len() as u64;
    }

    /// A run that the timer starts cannot be paced. It keeps its cursor only if no other run ends just then, so all
    /// timers are set in one wave, the last. This is for when they do not fit in one.
    pub(super) fn stall_crowded_timers(&self, round: &mut Round) {
        let timers = round.lanes.iter().flat_map(|lane| &lane.steps).filter(|step| step.sets_timer).count();
        if !self.pacer.enabled || timers <= self.wave_size() {
            return;
        }
        for Lane { steps, .. } in round.lanes.iter_mut().filter(|lane| lane.steps[0].delivery.is_some()) {
            if let Some(last) = steps.iter().find(|step| step.sets_timer && step.needs_cursor()) {
                round.entries.extend(last.entry(Change::Stalled));
                round.nudged.push(last.batch.session_id.as_str().into());
                steps.push_front(step(&last.batch.scope, &last.batch.session_id));
            }
        }
    }

    /// And this is for timers that a retry, another chunk or another run has set apart, or that fired during this import.
    async fn stall_timers_that_may_meet(&mut self) -> Result<()> {
        let (transfer, now) = (self.transfer, self.transfer.clock.now());
        let stalled = {
            let (ledger, destination) = (transfer.checkpoint.ledger(), transfer.store.destination());
            let is_on_timer = |log: &SessionLog| log.backlog.is_on_timer() && log.nudging != Nudging::Owed;
            let timers: Vec<_> =
                ledger.sessions_at(&destination).filter(|(.., log)| is_on_timer(log)).collect();
            let times = timers.iter().map(|(.., log)| log.written_at).distinct();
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

impl Transfer {
    /// Removes the nudges that an interrupted import left, and starts no extraction.
    pub(super) async fn withdraw_nudges(&self) -> Result<()> {
        for scope in self.nudge_scopes().keys() {
            self.delete_nudges(scope).await?;
        }
        Ok(())
    }

    /// Each scope to which nudges may have gone, with the sessions that are still owed theirs.
    fn nudge_scopes(&self) -> BTreeMap<Scope, Vec<(PlaceId, String)>> {
        let (ledger, destination) = (self.checkpoint.ledger(), self.store.destination());
        let mut scopes: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (place, id, log) in ledger.sessions_at(&destination) {
            if let Some(scope) = ledger.scope(place).filter(|_| log.nudging != Nudging::Never) {
                let owed = (log.nudging == Nudging::Owed).then(|| (place, id.to_owned()));
                scopes.entry(scope_for(scope)).or_default().extend(owed);
            }
        }
        scopes
    }

    async fn nudges_in(&self, scope: &Scope) -> Result<Vec<Row>> {
        let query = Query { window: Some((TIME, TIME)), ..Query::default() };
        let mut rows = self.read_surely(scope, &query, |row| row).await?;
        rows.retain(|row| row.content == TEXT);
        Ok(rows)
    }

    async fn delete_nudges(&self, scope: &Scope) -> Result<()> {
        let find = async || Ok(self.nudges_in(scope).await?.into_iter().map(|row| row.id).collect());
        self.delete_until_gone(scope, find).await.map(drop)
    }
}
