//! A planned batch, with what the checkpoint and the host are told about it.

use std::ops::Range;

use super::BatchReport;
use super::plan::{Session, SessionPlan};
use super::survey::{Group, Item};
use crate::conversation::Role;
use crate::store::Batch;
use crate::task::{Change, Entry, Ledger, PlaceId};

pub(super) struct Step {
    pub place: PlaceId,
    pub batch: Batch,
    pub sending: Change,
    /// Rows of ours that it writes again.
    pub replaces: Vec<String>,
    /// The most runs that it may start, one after another.
    pub runs: usize,
    /// It is not the session's first, so its run must find the cursor.
    pub needs_cursor: bool,
    pub report: BatchReport,
}

impl Step {
    pub fn entry(&self, change: Change) -> Entry {
        Entry::Session { place: self.place, id: self.batch.session_id.clone(), change }
    }
}

pub(super) struct Sender<'a> {
    pub task_id: &'a str,
    pub ledger: &'a Ledger,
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
        let (mut marks, mut retimed, mut lent, mut replaces) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut previous = 0;
        for (index, each) in outgoing.iter().enumerate() {
            let (said_at, recorded_at) = (messages[each.position].timestamp, each.row.recorded_at);
            marks.push((recorded_at - previous, keys[each.position] as u32));
            previous = recorded_at;
            retimed.extend((recorded_at != said_at).then_some((index, said_at)));
            if let Some((id, owner)) = &each.replaces {
                lent.push((index, self.ledger.task_id(*owner).to_owned()));
                replaces.push(id.clone());
            }
        }
        let rows: Vec<_> = outgoing.iter().map(|each| each.row.clone()).collect();
        let users = rows.iter().filter(|row| row.role == Role::User).count();
        Step {
            place: group.place,
            batch: Batch { scope: group.scope.clone(), session_id: session.id.to_owned(), rows },
            sending: Change::Sending { task: self.task_id.to_owned(), rows: marks, users, retimed, lent },
            replaces,
            runs: *runs,
            needs_cursor: range.start > 0 || plan.floor.is_some(),
            report: BatchReport {
                dry_run: self.dry_run,
                project_id: conversation.project_id.clone(),
                trace_id: conversation.trace_ids.get(messages[outgoing[0].position].trace as usize).cloned(),
                session_id: session.id.to_owned(),
                user_id: group.scope.user_id.clone(),
                // Known once all of the conversation's sessions are planned.
                number: 0,
                of: 0,
                messages: outgoing.len(),
            },
        }
    }
}
