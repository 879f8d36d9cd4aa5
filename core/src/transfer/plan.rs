//! Turns the messages that a session lacks into batches that the pipeline will read.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::edges::Shape;
use super::naming::Suffix;
use super::routing::whole_turns;
use super::rows::Stored;
use super::survey::Item;
use super::{Options, nudge};
use crate::Result;
use crate::conversation::{Conversation, Message};
use crate::store::{Backlog, NewRow, never_extracts_session};
use crate::task::SessionLog;
use crate::time::Millis;

/// A batch of a conversation, as it would be written to a store that holds none of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub session_id: String,
    /// The position of its first message.
    pub start: usize,
    pub messages: usize,
    /// An estimate.
    pub model_calls: usize,
}

/// `extracts` is that of the store's [`Traits`](crate::store::Traits).
pub fn outline(conversation: &Conversation, options: &Options, extracts: bool) -> Result<Vec<Outline>> {
    let messages = &conversation.messages;
    let positions: Vec<_> = (messages.len() - options.wanted(conversation)?.len()..messages.len()).collect();
    let (mut rest, mut outlines) = (positions.as_slice(), Vec::new());
    let mut suffix = Suffix { generation: 1 + u32::from(options.new_sessions), ..Suffix::NONE };
    while !rest.is_empty() {
        let (session, later) = rest.split_at(whole_turns(messages, rest, options.session_capacity(), true));
        let cut =
            Cut::new(session.iter().map(|position| &messages[*position]), extracts.then(Backlog::default));
        outlines.extend(cut.batches.into_iter().map(|(batch, runs)| Outline {
            session_id: suffix.after(&conversation.session_id),
            start: session[batch.start],
            messages: batch.len(),
            model_calls: runs,
        }));
        (rest, suffix.part) = (later, suffix.part + 1);
    }
    Ok(outlines)
}

/// Messages cut into batches.
pub(super) struct Cut {
    /// Each with the most runs that it may start.
    pub batches: Vec<(Range<usize>, usize)>,
    /// No batching is sure to get every row read, so the session is to be nudged.
    pub stalls: bool,
    /// The last batch may have too few user messages to start its run.
    pub ends_on_timer: bool,
}

impl Cut {
    /// With no backlog, there is no pipeline.
    fn new<'a>(messages: impl Iterator<Item = &'a Message>, backlog: Option<Backlog>) -> Self {
        let shape = Shape::new(messages.map(|message| (message.role, &*message.content)));
        let Some(mut backlog) = backlog else {
            return Self {
                batches: shape.fullest_batches().into_iter().map(|batch| (batch, 0)).collect(),
                stalls: false,
                ends_on_timer: false,
            };
        };
        let batches = shape.extractable_batches(backlog);
        let stalls = batches.is_none();
        if stalls {
            backlog.add(0, nudge::ROWS);
        }
        let play = |batch: Range<usize>| {
            let runs = backlog.add(batch.len(), shape.users(&batch));
            (batch, runs)
        };
        let batches = batches.unwrap_or_else(|| shape.tens()).into_iter().map(play).collect();
        Self { batches, stalls, ends_on_timer: !stalls && backlog.is_on_timer() }
    }
}

/// A row on its way.
pub(super) struct Outgoing {
    pub position: usize,
    pub row: NewRow,
}

pub(super) struct SessionPlan {
    pub rows: Vec<Outgoing>,
    pub cut: Cut,
    /// The newest time that its cursor may have reached.
    pub floor: Option<Millis>,
}

/// One session of a conversation, as it was just read.
pub(super) struct Session<'a> {
    pub id: &'a Rc<str>,
    pub item: &'a Item<'a>,
    pub rows: &'a [Stored],
    pub log: &'a SessionLog,
}

impl Session<'_> {
    pub fn plan(&self, missing: &[usize], extracts: bool, now: Millis) -> SessionPlan {
        let is_read = extracts && !never_extracts_session(self.id);
        let backlog = is_read.then(|| self.log.backlog_with(self.rows.len(), now));
        let cut = Cut::new(missing.iter().map(|position| &self.item.messages[*position]), backlog);
        let floor = self
            .newest()
            .max(self.log.newest)
            .filter(|_| extracts)
            .max(cut.stalls.then_some(nudge::LAST_TIME));
        SessionPlan { rows: self.timed(missing, floor, now), cut, floor }
    }

    pub fn newest(&self) -> Option<Millis> {
        self.rows.iter().map(|row| row.recorded_at).max()
    }

    /// A row keeps the time when it was said, unless that is in the future. It is recorded at the same time, unless
    /// the cursor may be past that.
    fn timed(&self, positions: &[usize], floor: Option<Millis>, now: Millis) -> Vec<Outgoing> {
        let retimed = self.log.retimed.iter().rev();
        let brought_forward: HashMap<_, _> = retimed
            .filter(|(mark, said)| mark.recorded_at < *said)
            .map(|(mark, said)| (*said, mark.recorded_at))
            .collect();
        let mut previous = floor.unwrap_or(Millis::MIN);
        let outgoing = |(index, &position): (usize, &usize)| {
            let Message { role, ref content, timestamp: said, .. } = self.item.messages[position];
            let latest = now - (positions.len() - 1 - index) as Millis;
            let recorded_at = said.min(latest).max(previous + 1);
            previous = recorded_at;
            let timestamp = brought_forward.get(&said).copied().unwrap_or(said.min(recorded_at));
            Outgoing { position, row: NewRow { role, content: content.clone(), timestamp, recorded_at } }
        };
        positions.iter().enumerate().map(outgoing).collect()
    }
}
