//! Turns the messages that a session lacks into batches of rows, cut where the store's policy says.

use std::collections::HashMap;
use std::ops::Range;

use super::wanted::Wanted;
use crate::conversation::Message;
use crate::monitor::BatchReport;
use crate::stores::{Batch, BatchNote, Delivery, NewRow, PlannedBatch, SessionState};
use crate::time::Millis;

/// The rows that are to go to one session.
pub(super) struct NewRows<'a> {
    wanted: &'a Wanted<'a>,
    session: &'a SessionState<'a>,
    /// Of their messages in the conversation.
    positions: &'a [usize],
    rows: Vec<NewRow>,
}

impl<'a> NewRows<'a> {
    /// A row keeps the time when it was said, unless that is in the future. It is recorded at the same time, unless
    /// the store needs it to be `after` something later.
    pub fn new(
        wanted: &'a Wanted<'a>,
        session: &'a SessionState<'a>,
        positions: &'a [usize],
        after: Option<Millis>,
        now: Millis,
    ) -> Self {
        let retimed = session.log.retimed.iter().rev();
        let brought_forward: HashMap<_, _> = retimed
            .filter(|(mark, said)| mark.recorded_at < *said)
            .map(|(mark, said)| (*said, mark.recorded_at))
            .collect();
        let mut previous = after.unwrap_or(Millis::MIN);
        let row = |(index, &position): (usize, &usize)| {
            let Message { role, ref content, timestamp: said, .. } = wanted.messages[position];
            let latest = now - (positions.len() - 1 - index) as Millis;
            let recorded_at = said.min(latest).max(previous + 1);
            previous = recorded_at;
            let timestamp = brought_forward.get(&said).copied().unwrap_or(said.min(recorded_at));
            NewRow { role, content: content.clone(), timestamp, recorded_at }
        };
        Self { wanted, session, positions, rows: positions.iter().enumerate().map(row).collect() }
    }

    pub fn batch(&self, (range, note): (Range<usize>, BatchNote), dry_run: bool) -> PlannedBatch {
        let (Wanted { conversation, messages, keys, .. }, session) = (self.wanted, self.session);
        let (rows, positions) = (&self.rows[range.clone()], &self.positions[range]);
        let (mut marks, mut retimed, mut previous) = (Vec::new(), Vec::new(), 0);
        for (index, (row, &position)) in rows.iter().zip(positions).enumerate() {
            let said_at = messages[position].timestamp;
            marks.push((row.recorded_at - previous, keys[position] as u32));
            previous = row.recorded_at;
            retimed.extend((row.recorded_at != said_at).then_some((index, said_at)));
        }
        let report = BatchReport {
            dry_run,
            project_id: conversation.project_id.clone(),
            trace_id: conversation.trace_ids.get(messages[positions[0]].trace as usize).cloned(),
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
