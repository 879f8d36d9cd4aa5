//! Messages that follow each other, beside rows of another session that do so too, though at other times: one of the
//! two came as a trace's history. Whether they are the same conversation is told by how they begin and go on.

use std::borrow::Borrow;
use std::ops::Range;

use itertools::Itertools;

use super::clues::{DISTINCTIVE_BYTES, Dating, LIVE_DELAY_MS};
use super::naming;
use super::rows::StoredRow;
use super::sought::Sought;
use crate::conversation::Role;
use crate::time::Millis;

/// How many of the following messages a row is compared with.
const FURTHEST_LOOK: usize = 1000;
/// How far to look past repeats of a turn for what else was said.
const FURTHEST_NEIGHBOUR: usize = 32;
/// With nothing else to go by, the same turn within this time is taken for the same thread's.
const AT_ONCE_MS: Millis = 10 * 1000;

pub(super) struct Stretch<'a, R> {
    sought: &'a Sought<'a>,
    /// The whole session.
    rows: &'a [R],
    pub messages: Range<usize>,
    pub first_row: usize,
}

impl<'a, R: Borrow<StoredRow>> Stretch<'a, R> {
    /// As far as it goes, up to `reach`, on both sides of this message and this row, if those may be the same.
    pub fn around(
        sought: &'a Sought<'a>,
        at: usize,
        rows: &'a [R],
        row: usize,
        reach: usize,
    ) -> Option<Self> {
        let fits = |(at, row): &(usize, usize)| fits(sought, *at, rows[*row].borrow());
        let after = (at..sought.messages.len()).zip(row..rows.len()).take(reach).take_while(fits).count();
        let before = (0..at).rev().zip((0..row).rev()).take(reach).take_while(fits).count();
        (after > 0).then_some(Self {
            sought,
            rows,
            messages: at - before..at + after,
            first_row: row - before,
        })
    }

    /// The turn of this message, beside the rows around one that has its text at about its time.
    pub fn of_turn(sought: &'a Sought<'a>, at: usize, rows: &'a [R], row: usize) -> Self {
        let before = usize::from(sought.messages[at].role != Role::User);
        Self { sought, rows, messages: at - before..at - before + 2, first_row: row - before }
    }

    /// For one turn. A short question may be asked in two threads at once, so in a session of another name, what is
    /// said around it must be the same too, or at least not differ.
    pub fn may_be_one_thread(&self) -> bool {
        let (Self { sought, messages, first_row, .. }, session) = (self, &self.row(0).session);
        if sought.item.is_named_in(session) || sought.is_distinctive(messages.start) {
            return true;
        }
        let reply = self.rows.get(first_row + 1).map(R::borrow);
        let is_at_once =
            reply.is_some_and(|row| (row.said_at - sought.time(messages.start + 1)).abs() <= AT_ONCE_MS);
        let earlier = self.agreement((0..messages.start).rev().zip((0..*first_row).rev()));
        let later =
            self.agreement((messages.start + 1..sought.keys.len()).zip(first_row + 1..self.rows.len()));
        match (earlier, later) {
            (Some(true), _) | (_, Some(true)) => true,
            // The neighbours in a pack may be other conversations.
            _ if naming::is_pack(session) || sought.item.is_pack() => is_at_once,
            (None, None) => is_at_once || sought.item.is_threadless() || naming::is_threadless(session),
            _ => false,
        }
    }

    /// Whether these messages and rows, which lead away from a turn, are the same. `None` if they only repeat it.
    fn agreement(&self, pairs: impl Iterator<Item = (usize, usize)>) -> Option<bool> {
        let (keys, mut shared) = (self.sought.keys, 0);
        for (at, row) in pairs.take(FURTHEST_NEIGHBOUR) {
            if self.row(row).key != keys[at] {
                // One message may be a stock reply, so it takes a whole turn to outweigh a difference.
                return Some(shared >= 2);
            }
            shared += usize::from(!keys[self.messages.clone()].contains(&keys[at]));
        }
        (shared > 0).then_some(true)
    }

    /// `is_held` tells whether a message has been found elsewhere, and `is_rare` whether only one row has its text.
    pub fn is_same_conversation(
        &self,
        is_held: impl Fn(usize) -> bool,
        is_rare: impl Fn(usize) -> bool,
    ) -> bool {
        let is_telling = match self.messages.len() {
            // A pack's name ties it to no thread, and nothing shows where its conversations open.
            2 if naming::is_pack(&self.row(0).session) => {
                let start = self.messages.start;
                self.sought.is_distinctive(start)
                    || (start == 0 || is_held(start - 1)) && self.messages.clone().any(is_rare)
            }
            _ => self.is_telling(is_held, is_rare),
        };
        is_telling && !self.is_contradicted()
    }

    /// A short turn may recur, so even in its own thread it is not the same where its neighbours differ.
    pub fn is_short_and_out_of_place(&self) -> bool {
        self.messages.len() <= 2 && self.bytes() < DISTINCTIVE_BYTES && self.is_contradicted()
    }

    /// Repeats tell no more than the first saying.
    fn bytes(&self) -> usize {
        let distinct = self.messages.clone().unique_by(|at| self.sought.keys[*at]);
        distinct.map(|at| self.sought.messages[at].content.len()).sum()
    }

    fn is_greeting(&self) -> bool {
        self.messages.start == 0 && self.messages.end <= 2 && !self.sought.is_distinctive(0)
    }

    fn is_contradicted(&self) -> bool {
        self.begins_otherwise() || self.goes_on_otherwise()
    }

    fn row(&self, at: usize) -> &StoredRow {
        self.rows[at].borrow()
    }

    fn is_telling(&self, is_held: impl Fn(usize) -> bool, is_rare: impl Fn(usize) -> bool) -> bool {
        let (Range { start, end }, item) = (self.messages.clone(), self.sought.item);
        let bytes = self.bytes();
        let (opens_conversation, opens_session) = (start == 0, self.first_row == 0);
        if self.is_greeting() && opens_session {
            // Many chats open with the same greeting, and get the same long answer. It is one chat's only if it came
            // as history, and either has no thread.
            let (session, is_history) = (&self.row(0).session, self.sought.earliest[0].is_some());
            let is_threadless = if item.is_threadless() {
                !item.lacks_the_thread_of(session)
            } else {
                naming::is_threadless(session) && bytes >= DISTINCTIVE_BYTES
            };
            is_threadless
                && (end > 1 || bytes >= DISTINCTIVE_BYTES)
                && (is_history || self.row(0).clue.dating == Dating::Late || self.row(0).clue.ends_history)
        } else if item.is_threadless() && end - start >= 2 {
            // Stock turns follow each other in many chats. They count only where a history begins with them, and
            // then a session that opens so is a chat of its own, unless what came before is accounted for.
            let is_rare = self.messages.clone().any(is_rare);
            bytes >= DISTINCTIVE_BYTES
                || end - start > 2 && (is_rare || opens_conversation)
                || !item.lacks_the_thread_of(&self.row(0).session)
                    && (opens_conversation || if opens_session { is_held(start - 1) } else { is_rare })
        } else {
            bytes >= DISTINCTIVE_BYTES
        }
    }

    fn begins_otherwise(&self) -> bool {
        let start = self.messages.start;
        let is_opening = !self.sought.item.is_verbatim() && self.sought.earliest[0].is_none();
        self.row_follows_on(self.first_row)
            && if start == 0 { is_opening } else { self.message_follows_on(start) }
    }

    fn goes_on_otherwise(&self) -> bool {
        let (next, next_row) = (self.messages.end, self.first_row + self.messages.len());
        let Some(row) = self.rows.get(next_row).map(R::borrow).filter(|_| next < self.sought.messages.len())
        else {
            return false;
        };
        // Whatever the conversation said up to then would be among its messages.
        let until = if self.sought.item.is_verbatim() { self.sought.time(next) } else { self.sought.end() };
        let is_written_live = |at: usize| {
            let is_near = (row.said_at - self.sought.time(at)).abs() <= LIVE_DELAY_MS;
            row.key == self.sought.keys[at] && is_near && !naming::is_imported(&row.session)
        };
        let mut later = (next..self.sought.messages.len()).take(FURTHEST_LOOK);
        let mut is_stranger = || !later.any(|at| fits(self.sought, at, row) || is_written_live(at));
        (self.message_follows_on(next) || self.is_greeting() && !self.sought.item.is_named_in(&row.session))
            && (self.row_follows_on(next_row)
                || row.said_at < until
                    && row.clue.dating == Dating::Own
                    && !naming::is_pack(&row.session)
                    && is_stranger())
    }

    /// Whether nothing was said between it and the one before. A saved session may have gaps.
    fn message_follows_on(&self, at: usize) -> bool {
        !self.sought.item.is_verbatim() || self.sought.spans[at] == self.sought.spans[at - 1]
    }

    /// Likewise: both came in one history.
    fn row_follows_on(&self, at: usize) -> bool {
        at.checked_sub(1).is_some_and(|before| {
            !self.row(before).is_displaced && self.row(at).said_at - self.row(before).said_at == 1
        })
    }
}

fn fits(sought: &Sought<'_>, at: usize, row: &StoredRow) -> bool {
    let (first, last) = sought.spans[at];
    // A reply goes by its question, since not every export says when it came.
    let is_reply_in_time = || {
        row.role == Role::Assistant
            && at > 0
            && (sought.spans[at - 1].0..=sought.time(at - 1) + 1).contains(&row.said_at)
    };
    let is_at_same_time = (first..=last).contains(&row.said_at)
        || sought.is_while_asking(at, row.said_at)
        || row.clue.dating == Dating::Unsure && is_reply_in_time();
    row.key == sought.keys[at] && !sought.differs_from(at, row) && (is_at_same_time || sought.may_be(at, row))
}
