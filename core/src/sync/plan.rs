//! Turns the messages that a session lacks into batches of rows, cut where the store's policy says.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::align::REPAIR_MS;
use super::clues::Dating;
use super::rows::StoredRow;
use super::sought::Sought;
use super::wanted::Wanted;
use crate::conversation::Message;
use crate::monitor::BatchReport;
use crate::stores::{Batch, BatchNote, Delivery, NewRow, PlannedBatch, SessionState};
use crate::time::Millis;

/// A message that is to be written.
pub(super) struct Missing<'a> {
    pub wanted: &'a Wanted<'a>,
    /// In its conversation.
    pub position: usize,
    /// When it is taken to have been said.
    pub said_at: Millis,
}

impl<'a> Missing<'a> {
    pub fn message(&self) -> &'a Message {
        &self.wanted.messages[self.position]
    }
}

/// The messages at `positions`, as they would go to this session.
pub(super) fn dated<'a>(
    wanted: &'a Wanted<'a>,
    session: &str,
    positions: &[usize],
    held: &[Option<&StoredRow>],
    now: Millis,
) -> Vec<Missing<'a>> {
    let times = times(wanted, session, positions, held, now);
    positions.iter().zip(times).map(|(&position, said_at)| Missing { wanted, position, said_at }).collect()
}

/// The rows that are to go to one session.
pub(super) struct NewRows<'a> {
    session: &'a SessionState<'a>,
    missing: &'a [Missing<'a>],
    rows: Vec<NewRow>,
}

impl<'a> NewRows<'a> {
    /// A row keeps the time when it was said, unless that is in the future. It is recorded at the same time, unless
    /// the store needs it to be `after` something later.
    pub fn new(
        session: &'a SessionState<'a>,
        missing: &'a [Missing<'a>],
        after: Option<Millis>,
        now: Millis,
    ) -> Self {
        let retimed = session.log.retimed.iter().rev();
        let brought_forward: HashMap<_, _> = retimed
            .filter(|(mark, said)| mark.recorded_at < *said)
            .map(|(mark, said)| (*said, mark.recorded_at))
            .collect();
        let mut previous = after.unwrap_or(Millis::MIN);
        let row = |(index, one): (usize, &Missing<'_>)| {
            let (Message { role, content, .. }, said) = (one.message(), one.said_at);
            let latest = now - (missing.len() - 1 - index) as Millis;
            let recorded_at = said.min(latest).max(previous + 1);
            previous = recorded_at;
            let timestamp = brought_forward.get(&said).copied().unwrap_or(said.min(recorded_at));
            NewRow { role: *role, content: content.clone(), timestamp, recorded_at }
        };
        let rows = missing.iter().enumerate().map(row).collect();
        Self { session, missing, rows }
    }

    pub fn batch(&self, (range, note): (Range<usize>, BatchNote), dry_run: bool) -> PlannedBatch {
        let (rows, missing) = (&self.rows[range.clone()], &self.missing[range]);
        let (conversation, session) = (missing[0].wanted.conversation, self.session);
        let (mut marks, mut retimed, mut previous) = (Vec::new(), Vec::new(), 0);
        for (index, (row, &Missing { wanted, position, said_at })) in rows.iter().zip(missing).enumerate() {
            marks.push((row.recorded_at - previous, wanted.keys[position] as u32));
            previous = row.recorded_at;
            retimed.extend((row.recorded_at != said_at).then_some((index, said_at)));
        }
        let report = BatchReport {
            dry_run,
            project_id: conversation.project_id.clone(),
            trace_id: conversation.trace_ids.get(missing[0].message().trace as usize).cloned(),
            session_id: session.id.to_string(),
            user_id: session.scope.user_id.clone(),
            // Known once all of the conversation's sessions are planned.
            number: 0,
            of: 0,
            messages: rows.len(),
        };
        PlannedBatch {
            batch: Batch {
                scope: session.scope.clone(),
                session_id: session.id.to_string(),
                rows: rows.to_vec(),
            },
            delivery: Some(Delivery { place: session.place, marks, retimed, report }),
            note,
        }
    }
}

/// A history has the time of whichever trace brought it. If the store has its continuation from another trace, it goes
/// just ahead of that instead, which keeps the order, and lets a later import see that it is history.
fn times(
    wanted: &Wanted<'_>,
    session: &str,
    positions: &[usize],
    held: &[Option<&StoredRow>],
    now: Millis,
) -> Vec<Millis> {
    let mut times: Vec<_> = positions.iter().map(|position| wanted.messages[*position].timestamp).collect();
    if positions.is_empty() || positions.len() == held.len() || wanted.by_text_alone {
        return times;
    }
    // The history of a question's trace may be stored without it, and the question must follow that.
    let taken: BTreeSet<_> =
        held.iter().flatten().filter(|row| *row.session == *session).map(|row| row.said_at).collect();
    for (time, position) in times.iter_mut().zip(positions) {
        let next =
            wanted.messages.get(position + 1).filter(|next| next.trace == wanted.messages[*position].trace);
        let during = next.filter(|next| next.timestamp > *time + 1).map(|next| *time..next.timestamp - 1);
        *time = during.and_then(|during| taken.range(during).next_back()).map_or(*time, |last| last + 1);
    }
    let (sought, mut rest) = (Sought::new(wanted, now), &mut times[..]);
    for gap in positions.chunk_by(|before, after| after - before == 1) {
        let times = rest.split_off_mut(..gap.len()).expect("there is a time for each position");
        let (first, end) = (gap[0], gap[gap.len() - 1] + 1);
        let before = first.checked_sub(1).and_then(|at| held[at]);
        let is_history =
            sought.earliest[first].is_some() && sought.spans.get(end) == Some(&sought.spans[first]);
        let Some(next) = held.get(end).copied().flatten().filter(|_| is_history) else { continue };
        let start = next.said_at - gap.len() as Millis;
        let fits = match start < times[0] {
            true => sought.earliest[first] <= Some(start) && before.is_none_or(|row| row.said_at < start),
            // With no thread, the checkpoint is about to give the continuation its own time instead.
            false => {
                *next.session == *session
                    && next.clue.dating == Dating::Late
                    && !(wanted.is_threadless() && next.said_at > sought.end() + REPAIR_MS)
            }
        };
        if fits {
            times.iter_mut().zip(start..).for_each(|(time, new)| *time = new);
        }
    }
    times
}
