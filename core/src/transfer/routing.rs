//! Chooses the session for each missing message.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::Options;
use super::naming::{self, Suffix};
use super::rows::Stored;
use super::survey::{Group, Item};
use crate::conversation::{Message, Role};
use crate::store::Destination;
use crate::task::{Ledger, PlaceId};
use crate::time::Millis;

/// A session with a row dated further ahead than this has a cursor that no honest time can pass.
const CLOCK_SKEW_MS: Millis = 5000;

pub(super) struct Router<'a> {
    pub ledger: &'a Ledger,
    pub options: &'a Options,
    pub destination: Destination,
    pub extracts: bool,
    pub now: Millis,
    /// The sessions that this round has given to a conversation. With a pipeline, the place makes no difference.
    pub taken: HashSet<(Option<PlaceId>, Rc<str>)>,
}

impl Router<'_> {
    /// The positions of the missing messages, by session. `held` has the row of each message that is not missing.
    pub fn route(
        &mut self,
        group: &Group<'_>,
        item: &Item<'_>,
        held: &[Option<&Stored>],
    ) -> Vec<(Rc<str>, Vec<usize>)> {
        let capacity = self.options.session_capacity();
        let mut routes: BTreeMap<Rc<str>, Vec<usize>> = BTreeMap::new();
        let room = |routes: &BTreeMap<_, Vec<_>>, id: &Rc<str>| {
            capacity
                .saturating_sub(group.shelf.get(id).map_or(0, Vec::len) + routes.get(id).map_or(0, Vec::len))
        };
        let usable: HashSet<_> = item.sessions.iter().filter(|id| self.is_usable(group, id)).collect();

        // A gap is filled where its neighbours are.
        let mut rest = Vec::new();
        let mut start = 0_usize;
        for run in held.chunk_by(|before, after| before.is_some() == after.is_some()) {
            let gap = start..start + run.len();
            start = gap.end;
            let after = held.get(gap.end).copied().flatten();
            let before = gap.start.checked_sub(1).and_then(|index| held[index]).filter(|_| after.is_some());
            for position in gap.filter(|_| run[0].is_none()) {
                let mut homes = [before, after].into_iter().flatten().map(|row| &row.session);
                match homes.find(|id| usable.contains(id) && room(&routes, id) > 0) {
                    Some(id) => routes.entry(id.clone()).or_default().push(position),
                    None => rest.push(position),
                }
            }
        }

        let newest = held.iter().flatten().next_back().map(|row| &row.session).or(item.sessions.first());
        let stem = newest
            .filter(|_| item.is_threadless())
            .map_or(&*item.conversation.session_id, |id| naming::stem(id));
        let least = Suffix { generation: 1 + u32::from(self.options.new_sessions), ..Suffix::NONE };
        let mut suffix = item.sessions.iter().filter_map(|id| Suffix::of(id, stem)).fold(least, Suffix::max);
        let mut rest = rest.as_slice();
        while !rest.is_empty() {
            let id: Rc<str> = suffix.after(stem).into();
            if !self.is_usable(group, &id) {
                suffix = Suffix { generation: suffix.generation + 1, ..Suffix::NONE };
                continue;
            }
            let room = room(&routes, &id);
            let (fitting, later) = rest.split_at(whole_turns(item.messages, rest, room, room == capacity));
            if !fitting.is_empty() {
                routes.entry(id).or_default().extend(fitting);
            }
            rest = later;
            suffix.part += 1;
        }

        self.taken.extend(routes.keys().map(|id| ((!self.extracts).then_some(group.place), id.clone())));
        let mut routes: Vec<_> = routes.into_iter().collect();
        routes.iter_mut().for_each(|(_, positions)| positions.sort());
        routes.sort_by_key(|(_, positions)| positions[0]);
        routes
    }

    /// Whether the pipeline would read what is written to this session now.
    fn is_usable(&self, group: &Group<'_>, id: &Rc<str>) -> bool {
        if self.taken.contains(&((!self.extracts).then_some(group.place), id.clone())) {
            return false;
        }
        let log = self.ledger.session(group.place, id);
        let newest = group.shelf.get(id).into_iter().flatten().map(|row| row.recorded_at).max();
        let spoilt = log.is_some_and(|log| log.retired)
            || newest.max(log.and_then(|log| log.newest)) > Some(self.now + CLOCK_SKEW_MS)
            || newest.is_none() && self.ledger.is_used_elsewhere(group.place, &self.destination, id);
        !(self.extracts && spoilt)
    }
}

/// How many of `positions` to put in a session with this much room, so that the next session opens with a question.
pub(super) fn whole_turns(messages: &[Message], positions: &[usize], room: usize, is_empty: bool) -> usize {
    if positions.len() <= room {
        return positions.len();
    }
    let opens_turn = |position: &usize| messages[*position].role == Role::User;
    positions[..=room].iter().rposition(opens_turn).filter(|count| *count > 0 || !is_empty).unwrap_or(room)
}
