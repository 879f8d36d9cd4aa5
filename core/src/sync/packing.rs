//! Lets one person's short conversations share sessions, since a store may spend more on a session than on its
//! messages.
//!
//! Conversations that overlap in time never share one. So each is whole in its pack, and every row keeps its own
//! time, by which it is known even when the checkpoint is gone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::rc::Rc;

use itertools::Itertools;

use super::align::REPAIR_MS;
use super::naming;
use super::packs::part_at;
use super::plan::{Missing, dated};
use super::routing::{Router, home_stem};
use super::rows::StoredRow;
use super::spare_rows::FIRST_TRUE_TIME;
use super::wanted::{Group, Wanted};
use crate::checkpoint::Part;
use crate::conversation::Conversation;
use crate::digest;
use crate::time::Millis;

/// A session's messages are extracted one run after another. With a model that takes five seconds, this many are done
/// before the session is first summed up, so that it is summed up only once.
const PACK_MESSAGES: usize = 140;
/// More new messages than this get a session of their own.
const SHORT_MESSAGES: usize = 60;
/// Half of what a model call reads, which leaves calls for summing the session up.
const MESSAGES_A_CALL: u64 = 5;

/// The sessions that these conversations would get in an empty store if they were packed, each with its conversations
/// in time order. Only those with the same owner share one.
pub fn packed_sessions<'c, Owner: Ord>(
    conversations: impl IntoIterator<Item = (Owner, &'c Conversation)>,
) -> Vec<Vec<&'c Conversation>> {
    let (mut sessions, mut shelves) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (owner, conversation) in conversations {
        let times = conversation.messages.iter().map(|message| message.timestamp);
        match Span::of(times).zip(naming::project_prefix(&conversation.session_id)) {
            Some((span, project)) if !conversation.trace_ids.is_empty() => {
                shelves.entry((owner, project)).or_default().push((span, conversation));
            }
            _ => sessions.push(vec![conversation]),
        }
    }
    let packs = shelves.into_values().flat_map(|shelf| arrange(shelf, PACK_MESSAGES));
    sessions.extend(packs.map(|pack| pack.into_iter().map(|(_, conversation)| conversation).collect()));
    sessions
}

#[derive(Clone, Copy)]
struct Span {
    from: Millis,
    until: Millis,
    messages: usize,
}

impl Span {
    /// `None` for messages that are not to be packed: too many, or with no true times to be known by.
    fn of(times: impl ExactSizeIterator<Item = Millis>) -> Option<Self> {
        let messages = Some(times.len()).filter(|count| *count <= SHORT_MESSAGES)?;
        let (from, until) = times.minmax().into_option()?;
        (from >= FIRST_TRUE_TIME).then_some(Self { from, until, messages })
    }
}

/// Each goes to the emptiest pack that has ended by then. That makes them alike in size, and they are extracted side
/// by side.
fn arrange<T>(mut members: Vec<(Span, T)>, capacity: usize) -> Vec<Vec<(Span, T)>> {
    members.sort_by_key(|(span, _)| span.from);
    let (mut packs, mut ended) = (Vec::<Vec<_>>::new(), BTreeSet::new());
    let mut going_on = BinaryHeap::<Reverse<(Millis, usize, usize)>>::new();
    for (span, member) in members {
        while let Some(&Reverse((until, size, pack))) = going_on.peek()
            && until + REPAIR_MS < span.from
        {
            going_on.pop();
            ended.insert((size, pack));
        }
        let has_room = ended.first().is_some_and(|(size, _)| size + span.messages <= capacity);
        let (size, pack) = has_room.then(|| ended.pop_first()).flatten().unwrap_or((0, packs.len()));
        packs.resize_with(packs.len().max(pack + 1), Vec::new);
        packs[pack].push((span, member));
        going_on.push(Reverse((span.until, size + span.messages, pack)));
    }
    packs
}

/// What is to be written to one pack.
#[derive(Default)]
pub(super) struct Pack<'a> {
    /// Empty unless it is new.
    pub parts: Vec<Part>,
    pub missing: Vec<Missing<'a>>,
}

/// Which of a scope's missing messages go to packs.
#[derive(Default)]
pub(super) struct Packing<'a> {
    /// Also those that hold some of the conversations, and lack nothing.
    pub packs: BTreeMap<Rc<str>, Pack<'a>>,
    /// For each conversation, the positions of those messages, by part.
    pub routes: Vec<Vec<(Rc<str>, Vec<usize>)>>,
}

impl<'a> Packing<'a> {
    /// Each conversation comes with the row of every message that is not missing.
    pub fn plan(
        group: &Group<'_>,
        items: impl Iterator<Item = (&'a Wanted<'a>, &'a [Option<&'a StoredRow>])>,
        router: &Router<'_>,
        now: Millis,
    ) -> Self {
        let (mut packing, mut shelves) = (Self::default(), BTreeMap::<_, Vec<_>>::new());
        for (index, (item, held)) in items.enumerate() {
            packing.routes.push(Vec::new());
            for pack in item.sessions.iter().filter_map(|id| naming::pack_of(id)) {
                packing.packs.entry(pack.into()).or_default();
            }
            if item.is_verbatim() || !held.iter().any(Option::is_none) {
                continue;
            }
            let mut positions: Vec<_> = held.iter().positions(Option::is_none).collect();
            let stem = home_stem(item, held);
            for part in router.ledger.sessions_from(group.place, &naming::part_prefix(stem)) {
                let missing = refill(group, part, dated(item, part, &positions, held, now), router);
                positions.retain(|at| missing.iter().all(|one| one.position != *at));
                packing.add(index, part, missing);
            }
            // A conversation that has a session of its own goes on there.
            if router.options.pack && item.sessions.iter().all(|id| naming::is_part(id)) {
                let missing = dated(item, "", &positions, held, now);
                let span = Span::of(missing.iter().map(|one| one.said_at)).filter(|span| span.until <= now);
                if let Some((span, project)) = span.zip(naming::project_prefix(stem)) {
                    shelves.entry(project).or_default().push((span, (index, stem, missing)));
                }
            }
        }
        // A pack is written whole or left for the next run, so it must fit in one.
        let affordable =
            router.options.max_model_calls.map_or(u64::MAX, |calls| calls.saturating_mul(MESSAGES_A_CALL));
        let capacity = (affordable.min(PACK_MESSAGES as u64) as usize).min(router.options.session_capacity());
        for (project, shelf) in shelves {
            for members in arrange(shelf, capacity).into_iter().filter(|members| members.len() > 1) {
                let names = members.iter().map(|(span, (_, stem, _))| format!("{stem} {}", span.from));
                let pack = new_id(group, project, names, router);
                for (Span { from, until, .. }, (index, stem, missing)) in members {
                    let id = naming::part(stem, &pack);
                    packing.add(index, &id, missing);
                    packing.packs.entry(pack.clone()).or_default().parts.push(Part { id, from, until });
                }
            }
        }
        packing.packs.values_mut().for_each(|pack| pack.missing.sort_by_key(|one| one.said_at));
        packing
    }

    fn add(&mut self, index: usize, part: &str, missing: Vec<Missing<'a>>) {
        let Some(pack) = naming::pack_of(part).filter(|_| !missing.is_empty()) else { return };
        self.routes[index].push((part.into(), missing.iter().map(|one| one.position).collect()));
        self.packs.entry(pack.into()).or_default().missing.extend(missing);
    }
}

/// Those that an earlier plan put in this part, which a run that was stopped or a store that lost rows has left short.
fn refill<'a>(
    group: &Group<'_>,
    part: &str,
    mut missing: Vec<Missing<'a>>,
    router: &Router<'_>,
) -> Vec<Missing<'a>> {
    let pack: Rc<str> = naming::pack_of(part).unwrap_or_default().into();
    let Some(log) = router.ledger.session(group.place, &pack) else { return Vec::new() };
    let (session, is_begun) = (group.session(&pack, log), !group.rows_in(part).is_empty());
    let is_open = router.is_usable(group, &pack) && (router.options.pack || session.rows > 0);
    // Behind newer rows a whole conversation would lose its times, and have no neighbours to be known by.
    let keeps_its_time = |one: &Missing<'_>| session.newest.max(log.newest) < Some(one.said_at);
    missing.retain(|one| {
        is_open
            && (is_begun || keeps_its_time(one))
            && part_at(&log.parts, one.said_at).is_some_and(|found| found.id == part)
    });
    missing
}

/// The same for the same conversations, so that two machines which import them at once meet in one session.
fn new_id(
    group: &Group<'_>,
    project: &str,
    names: impl Iterator<Item = String>,
    router: &Router<'_>,
) -> Rc<str> {
    let owner = serde_json::to_string(&group.scope).expect("a scope has only text keys");
    let hash = names.chain([owner]).map(|name| digest::of_id(&name)).fold(0, digest::then);
    let id = |number| naming::pack(project, digest::then(hash, number)).into();
    let is_unused = |id: &Rc<str>| {
        router.ledger.session(group.place, id).is_none()
            && group.rows_in(id).is_empty()
            && router.is_usable(group, id)
    };
    (u64::from(router.options.new_sessions)..).map(id).find(is_unused).expect("there is no end to the ids")
}
