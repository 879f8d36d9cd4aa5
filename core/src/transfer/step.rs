//! A planned batch, with what the checkpoint and the host are told about it.

use std::ops::Range;

use super::BatchReport;
use super::plan::{Session, SessionPlan};
use super::survey::{Group, Item};
use crate::conversation::Role;
use crate::store::{Batch, needs_its_cursor};
use crate::task::{Change, Entry, PlaceId};
use crate::time::Millis;

pub(super) struct Step {
    pub batch: Batch,
    /// The most runs that it may start, one after another.
    pub runs: usize,
    /// It is not the session's first, so it waits for the pipeline to be idle.
    pub continues: bool,
    /// Its run may be left to the idle timer.
    pub sets_timer: bool,
    /// `None` for a nudge, which neither the checkpoint nor the host is told about.
    pub delivery: Option<Delivery>,
}

/// What makes a batch part of a task.
pub(super) struct Delivery {
    pub place: PlaceId,
    task: String,
    marks: Vec<(Millis, u32)>,
    retimed: Vec<(usize, Millis)>,
    /// If its run loses the cursor, rows stay unread.
    needs_cursor: bool,
    pub report: BatchReport,
}

impl Step {
    pub fn needs_cursor(&self) -> bool {
        self.delivery.as_ref().is_some_and(|delivery| delivery.needs_cursor)
    }

    pub fn entry(&self, change: Change) -> Option<Entry> {
        Some(Entry::Session {
            place: self.delivery.as_ref()?.place,
            id: self.batch.session_id.clone(),
            change,
        })
    }

    pub fn sending(&self, at: Millis) -> Option<Entry> {
        let Delivery { task, marks, retimed, .. } = self.delivery.as_ref()?;
        let users = self.batch.rows.iter().filter(|row| row.role == Role::User).count();
        self.entry(Change::Sending {
            task: task.clone(),
            at,
            rows: marks.clone(),
            users,
            retimed: retimed.clone(),
        })
    }
}

pub(super) struct Sender<'a> {
    pub task_id: &'a str,
    pub dry_run: bool,
}

impl Sender<'_> {
    pub fn step(
        &self,
        group: &Group<'_>,
        session: &Session<'_>,
        plan: &SessionPlan,
        (range, runs): &(Range<usize>, usize),
    ) -> Step {
        let Item { conversation, messages, keys, .. } = session.item;
        let outgoing = &plan.rows[range.clone()];
        let (mut marks, mut retimed, mut previous) = (Vec::new(), Vec::new(), 0);
        for (index, each) in outgoing.iter().enumerate() {
            let (said_at, recorded_at) = (messages[each.position].timestamp, each.row.recorded_at);
            marks.push((recorded_at - previous, keys[each.position] as u32));
            previous = recorded_at;
            retimed.extend((recorded_at != said_at).then_some((index, said_at)));
        }
        let report = BatchReport {
            dry_run: self.dry_run,
            project_id: conversation.project_id.clone(),
            trace_id: conversation.trace_ids.get(messages[outgoing[0].position].trace as usize).cloned(),
            session_id: session.id.to_string(),
            user_id: group.scope.user_id.clone(),
            // Known once all of the conversation's sessions are planned.
            number: 0,
            of: 0,
            messages: outgoing.len(),
        };
        let needs_cursor = *runs > 0 && needs_its_cursor(session.rows.len() + range.start, range.len());
        let rows = outgoing.iter().map(|each| each.row.clone()).collect();
        let task = self.task_id.to_owned();
        Step {
            batch: Batch { scope: group.scope.clone(), session_id: session.id.to_string(), rows },
            runs: *runs,
            continues: range.start > 0 || plan.floor.is_some(),
            sets_timer: plan.cut.ends_on_timer && range.end == plan.rows.len(),
            delivery: Some(Delivery { place: group.place, task, marks, retimed, needs_cursor, report }),
        }
    }
}
