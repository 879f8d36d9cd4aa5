//! Turns the messages that a session lacks into batches that the pipeline will read.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::edges::Shape;
use super::naming::Suffix;
use super::routing::whole_turns;
use super::rows::Stored;
use super::survey::Item;
use super::{Options, history};
use crate::Result;
use crate::conversation::{Conversation, Message, Role};
use crate::order::Order;
use crate::store::{Backlog, NewRow, RUN_ROWS};
use crate::task::{Leaving, Owner, SessionLog};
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
        let backlogs = if extracts { Backlog::of_new_session() } else { Vec::new() };
        let cut = Cut::new(session.iter().map(|position| &messages[*position]), backlogs);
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
    /// How the session may stand afterwards.
    pub backlogs: Vec<Backlog>,
}

impl Cut {
    /// With no backlogs, there is no pipeline.
    fn new<'a>(messages: impl Iterator<Item = &'a Message>, mut backlogs: Vec<Backlog>) -> Self {
        let shape = Shape::new(messages.map(|message| (message.role, &*message.content)));
        let batches =
            if backlogs.is_empty() { shape.fullest_batches() } else { shape.extractable_batches(&backlogs) };
        let play = |batch: Range<usize>| {
            let runs = backlogs.iter_mut().map(|backlog| backlog.add(batch.len(), shape.users(&batch))).max();
            (batch, runs.unwrap_or(0))
        };
        Self { batches: batches.into_iter().map(play).collect(), backlogs }
    }

    /// The rows that stay unread, weighed over every way that the session may stand.
    fn loss(&self) -> u64 {
        self.backlogs.iter().map(|backlog| backlog.after_timer().waiting() as u64 * backlog.weight()).sum()
    }
}

/// A row on its way.
pub(super) struct Outgoing {
    pub position: usize,
    pub row: NewRow,
    /// The row that it takes the place of, and whose that is.
    pub replaces: Option<(String, Owner)>,
}

pub(super) struct SessionPlan {
    pub rows: Vec<Outgoing>,
    pub cut: Cut,
    /// How the session may stand now, and the unread rows that the first batch takes out.
    pub before: Vec<Backlog>,
    pub leaving: Vec<Leaving>,
    /// The newest time that its cursor may have reached.
    pub floor: Option<Millis>,
}

/// One session of a conversation, as it was just read.
pub(super) struct Session<'a> {
    pub id: &'a str,
    pub item: &'a Item<'a>,
    pub held: &'a [Option<&'a Stored>],
    pub rows: &'a [Stored],
    pub log: Option<&'a SessionLog>,
}

impl Session<'_> {
    pub fn plan(&self, missing: &[usize], extracts: bool, now: Millis) -> SessionPlan {
        let messages = self.item.messages;
        let is_all_to_come = self.held[missing[0]..].iter().all(Option::is_none);
        let to_come: Vec<_> =
            missing.iter().filter(|_| is_all_to_come).map(|at| messages[*at].role).collect();
        let backlogs =
            if extracts { history::backlogs(self.rows, self.log, &to_come, now) } else { Vec::new() };

        // A reply that comes alone, as a repair or from a trace that finished late, would start no run. So the
        // questions before it, if we wrote them, are taken out and written again with it.
        let attempt = |carriers: &[usize]| {
            let mut positions = [missing, carriers].concat();
            positions.order();
            let unread = self.unread_among(carriers, &backlogs);
            let mut before = backlogs.clone();
            for (_, (_, newer_rows)) in &unread {
                before.iter_mut().for_each(|backlog| backlog.remove(*newer_rows));
            }
            let cut = Cut::new(positions.iter().map(|position| &messages[*position]), before);
            // A row is taken out only when its own batch is sent, and an earlier batch's run would meet it.
            let first_batch = &positions[cut.batches[0].0.clone()];
            let is_sound = unread.iter().all(|(position, _)| first_batch.contains(position));
            (if is_sound { cut.loss() } else { u64::MAX }, positions, unread, cut)
        };
        let mut best = attempt(&[]);
        let carriers =
            if best.0 > 0 { self.movable_questions(missing[missing.len() - 1]) } else { Vec::new() };
        for count in 1..=carriers.len() {
            if best.0 > 0 {
                best = std::cmp::min_by_key(best, attempt(&carriers[..count]), |attempt| attempt.0);
            }
        }
        let (_, positions, unread, cut) = best;
        let leaving = unread.into_iter().map(|(_, row)| row).collect();

        let newest = self.rows.iter().map(|row| row.recorded_at).max();
        let floor = newest.max(self.log.and_then(|log| log.newest)).filter(|_| extracts);
        SessionPlan { rows: self.timed(&positions, floor, now), cut, before: backlogs, leaving, floor }
    }

    /// Those of these held messages that may still wait in the pipeline. Oldest first, so that taking one out
    /// changes no later one's count of newer rows.
    fn unread_among(&self, positions: &[usize], backlogs: &[Backlog]) -> Vec<(usize, Leaving)> {
        let most_waiting = backlogs.iter().map(|backlog| backlog.waiting()).max().unwrap_or(0);
        let if_unread = |&position: &usize| {
            let recorded_at = self.held[position]?.recorded_at;
            let newer_rows = self.rows.iter().filter(|row| row.recorded_at > recorded_at).count();
            (newer_rows < most_waiting).then_some((position, (recorded_at, newer_rows)))
        };
        let mut unread: Vec<_> = positions.iter().filter_map(if_unread).collect();
        unread.order_by_key(|(_, (recorded_at, _))| *recorded_at);
        unread
    }

    /// The nearest first, and those before `position` ahead of those after it.
    fn movable_questions(&self, position: usize) -> Vec<usize> {
        let is_movable =
            |row: &Stored| row.role == Role::User && row.owner.is_some() && *row.session == *self.id;
        let nearest = (0..position).rev().chain(position..self.held.len());
        nearest.filter(|position| self.held[*position].is_some_and(is_movable)).take(RUN_ROWS).collect()
    }

    /// A row keeps the time when it was said, unless that is in the future. It is recorded at the same time, unless
    /// the cursor may be past that.
    fn timed(&self, positions: &[usize], floor: Option<Millis>, now: Millis) -> Vec<Outgoing> {
        let retimed = self.log.iter().flat_map(|log| log.retimed.iter().rev());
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
            let replaces = self.held[position].and_then(|row| Some((row.id.clone(), row.owner?)));
            Outgoing {
                position,
                row: NewRow { role, content: content.clone(), timestamp, recorded_at },
                replaces,
            }
        };
        positions.iter().enumerate().map(outgoing).collect()
    }
}
