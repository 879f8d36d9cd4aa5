//! Chooses the session for each missing message.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use super::align::REPAIR_MS;
use super::naming::{self, Suffix};
use super::rows::StoredRow;
use super::wanted::{Group, Wanted};
use crate::checkpoint::{Ledger, PlaceId, SessionLog};
use crate::conversation::{Message, Role};
use crate::stores::{WriteOptions, WritePolicy};

pub(super) struct Router<'a> {
    pub ledger: &'a Ledger,
    pub options: &'a WriteOptions,
    pub policy: &'a dyn WritePolicy,
    /// The sessions that have been given to a conversation, with their place where that keeps two of one id apart.
    pub taken: HashSet<(Option<PlaceId>, Rc<str>)>,
}

impl Router<'_> {
    /// The positions of the missing messages, by session. `held` has the row of each message that is not missing.
    /// Some are `packed` already.
    pub fn route(
        &mut self,
        group: &Group<'_>,
        item: &Wanted<'_>,
        held: &[Option<&StoredRow>],
        packed: Vec<(Rc<str>, Vec<usize>)>,
    ) -> Vec<(Rc<str>, Vec<usize>)> {
        let capacity = self.options.session_capacity();
        let is_packed: HashSet<_> = packed.iter().flat_map(|(_, positions)| positions).copied().collect();
        let mut routes: BTreeMap<Rc<str>, Vec<usize>> = packed.into_iter().collect();
        let room = |routes: &BTreeMap<_, Vec<_>>, id: &Rc<str>| {
            capacity
                .saturating_sub(group.stored.get(id).map_or(0, Vec::len) + routes.get(id).map_or(0, Vec::len))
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
            for position in gap.filter(|at| run[0].is_none() && !is_packed.contains(at)) {
                let mut homes = [before, after].into_iter().flatten().map(|row| &row.session);
                match homes.find(|id| {
                    usable.contains(id)
                        && room(&routes, id) > 0
                        && !self.would_lose_date(group, item, id, position)
                }) {
                    Some(id) => routes.entry(id.clone()).or_default().push(position),
                    None => rest.push(position),
                }
            }
        }

        let stem = home_stem(item, held);
        let least = Suffix { generation: 1 + u32::from(self.options.new_sessions), ..Suffix::NONE };
        let mut suffix = item.sessions.iter().filter_map(|id| Suffix::of(id, stem)).fold(least, Suffix::max);
        let mut rest = rest.as_slice();
        while !rest.is_empty() {
            let id: Rc<str> = suffix.after(stem).into();
            if !self.is_usable(group, &id) || self.would_lose_date(group, item, &id, rest[0]) {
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

        for id in routes.keys() {
            self.taken.insert(self.claim(group, id));
        }
        let mut routes: Vec<_> = routes.into_iter().collect();
        routes.iter_mut().for_each(|(_, positions)| positions.sort());
        routes.sort_by_key(|(_, positions)| positions[0]);
        routes
    }

    fn claim(&self, group: &Group<'_>, id: &Rc<str>) -> (Option<PlaceId>, Rc<str>) {
        (self.policy.allows_shared_session_ids().then_some(group.place), id.clone())
    }

    /// A memory is known by its date, which it would lose behind newer rows. And it needs no neighbours.
    fn would_lose_date(&self, group: &Group<'_>, item: &Wanted<'_>, id: &str, position: usize) -> bool {
        let newest = || {
            let remembered = self.ledger.session(group.place, id).and_then(|log| log.newest);
            group.rows_in(id).iter().map(|row| row.recorded_at).max().max(remembered)
        };
        item.by_text_alone && newest() > Some(item.messages[position].timestamp + REPAIR_MS / 2)
    }

    pub fn is_usable(&self, group: &Group<'_>, id: &Rc<str>) -> bool {
        let unknown = SessionLog::default();
        let log = self.ledger.session(group.place, id).unwrap_or(&unknown);
        !naming::is_part(id)
            && !group.is_of_other_task(id)
            && !self.taken.contains(&self.claim(group, id))
            && self.policy.can_write_to(&group.session(id, log))
    }
}

/// The session id, less any suffix, under which a conversation goes on.
pub(super) fn home_stem<'a>(item: &'a Wanted<'_>, held: &[Option<&'a StoredRow>]) -> &'a str {
    let newest = held.iter().flatten().map(|row| &row.session).rfind(|id| item.sessions.contains(*id));
    newest
        .or(item.sessions.first().filter(|_| item.is_threadless()))
        .filter(|_| !item.is_verbatim())
        .map_or(&*item.conversation.session_id, |id| naming::stem(id))
}

/// How many of `positions` to put in a session with this much room, so that the next session opens with a question.
fn whole_turns(messages: &[Message], positions: &[usize], room: usize, is_empty: bool) -> usize {
    if positions.len() <= room {
        return positions.len();
    }
    let opens_turn = |position: &usize| messages[*position].role == Role::User;
    positions[..=room].iter().rposition(opens_turn).filter(|count| *count > 0 || !is_empty).unwrap_or(room)
}
