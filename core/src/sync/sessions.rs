//! Tells which stored sessions belong to which conversation.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap};
use std::ops::Bound;
use std::rc::Rc;

use super::naming::{self, Suffix};
use super::rows::{RowsBySession, StoredRow};
use super::stitching::LooseEnds;
use super::wanted::{Group, Wanted};
use crate::checkpoint::{Ledger, PlaceId};
use crate::conversation::is_stand_in_project;

/// Stems by what follows their project, each with that project.
struct StemsByName<'s>(HashMap<(&'s str, &'s str), Vec<(&'s str, &'s str)>>);

impl<'s> StemsByName<'s> {
    /// Leaves out what no conversation of the group could be stored under, which is usually everything.
    fn new(ids: impl Iterator<Item = &'s str>, items: &[Wanted<'_>]) -> Self {
        let lacks_project = items.iter().any(|item| is_stand_in_project(&item.conversation.project_id));
        let mut stems: HashMap<_, Vec<_>> = HashMap::new();
        for stem in ids.map(naming::stem) {
            if let Some((project, name)) = naming::project_and_name(stem)
                && (lacks_project || is_stand_in_project(project))
            {
                stems.entry(name).or_default().push((project, stem));
            }
        }
        Self(stems)
    }

    /// The stems that the same thread or trace got from a file which did not name its project, or the other way round.
    fn others(&self, stem: &str) -> Vec<&'s str> {
        let Some((own, name)) = naming::project_and_name(stem).filter(|_| !self.0.is_empty()) else {
            return Vec::new();
        };
        let stems = self.0.get(&name).into_iter().flatten();
        let others = stems.filter(|(project, _)| *project != own && naming::may_be_one_project(project, own));
        others.map(|(_, stem)| *stem).collect()
    }
}

/// The sessions that are worth asking for by name.
pub(super) fn expected_sessions(group: &Group<'_>, ledger: &Ledger) -> BTreeSet<Rc<str>> {
    let mut ids = BTreeSet::new();
    let namespace =
        group.wanted.iter().find(|item| !item.is_verbatim()).map(|item| item.conversation.namespace());
    let known = namespace.map(|namespace| ledger.sessions_from(group.place, namespace)).unwrap_or_default();
    let by_name = StemsByName::new(known.into_iter(), &group.wanted);
    for item in &group.wanted {
        let conversation = item.conversation;
        let continued = item.digests().take(item.history_length());
        let continued = continued.filter_map(|digest| ledger.session_completing(group.place, digest));
        let own = conversation.session_id.as_str();
        let stems = remembered(item, ledger, group.place).into_iter().chain(continued.map(naming::stem));
        for stem in stems.chain(by_name.others(own)).chain([own]) {
            let suffixed = ledger.sessions_from(group.place, &format!("{stem}:"));
            ids.extend(
                suffixed
                    .into_iter()
                    .filter(|id| Suffix::of(id, stem).is_some() || naming::is_part(id))
                    .chain([stem])
                    .map(Rc::from),
            );
        }
        ids.extend(conversation.live_session_id.iter().chain(&conversation.thread).map(|id| Rc::from(&**id)));
    }
    ids
}

/// Whether a conversation continues traces that are not here, and the checkpoint does not say where they went.
pub(super) fn lacks_a_beginning(group: &Group<'_>, ledger: &Ledger) -> bool {
    group.wanted.iter().any(|item| {
        let history = item.history_length();
        let mut continued = item.digests().take(history);
        history > 0
            && remembered(item, ledger, group.place).is_empty()
            && !continued.any(|digest| ledger.session_completing(group.place, digest).is_some())
    })
}

pub(super) fn find_sessions(group: &mut Group<'_>, ledger: &Ledger, stitch: bool) {
    let Group { wanted: items, stored, place, .. } = group;
    if stored.is_empty() {
        return;
    }
    let by_name = StemsByName::new(stored.keys().map(|id| &**id), items);
    for item in items.iter_mut() {
        let (stems, remembered) = (item.stems(), remembered(item, ledger, *place));
        let others = stems.iter().filter(|_| !item.is_verbatim()).flat_map(|stem| by_name.others(stem));
        let stems = stems.iter().map(String::as_str).chain(remembered).chain(others);
        item.sessions = stems.flat_map(|stem| sessions_of(stem, item, stored)).collect();
    }
    let is_unplaced = |item: &Wanted<'_>| stitch && item.sessions.is_empty() && item.is_threadless();
    if !items.iter().any(is_unplaced) {
        return;
    }
    let mut loose_ends = LooseEnds::new(stored, items);
    // The longest choose first: a mere greeting fits the history of any chat that opens with it.
    let unplaced = items.iter().enumerate().filter(|(_, item)| is_unplaced(item));
    for (_, at) in
        BinaryHeap::from_iter(unplaced.map(|(at, item)| (Reverse(item.keys.len()), at))).into_sorted_vec()
    {
        let item = &mut items[at];
        let continuation = loose_ends.take_continuation(item);
        let ids = loose_ends.take_beginning(item, continuation).into_iter().chain(continuation);
        item.sessions = ids.flat_map(|id| sessions_of(id, item, stored)).collect();
    }
}

/// The stems under which the checkpoint says that its traces went.
fn remembered<'l>(item: &Wanted<'_>, ledger: &'l Ledger, place: PlaceId) -> BTreeSet<&'l str> {
    let traces = item.conversation.trace_ids.iter().filter(|_| item.is_threadless());
    traces.filter_map(|trace| ledger.session_of_trace(place, trace)).map(naming::stem).collect()
}

fn sessions_of(stem: &str, item: &Wanted<'_>, stored: &RowsBySession) -> Vec<Rc<str>> {
    let prefix = format!("{stem}:");
    let suffixed = stored.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
    let suffixed = suffixed.take_while(|(id, _)| id.starts_with(&prefix)).filter(|(id, rows)| {
        // `chat:2` may be a suffix of ours, or another session that was always called that.
        let is_message = |row: &StoredRow| {
            let position = item.messages.binary_search_by_key(&row.said_at, |message| message.timestamp);
            position.is_ok_and(|position| item.keys[position] == row.key)
        };
        !item.is_verbatim() || Suffix::of(id, stem).is_some() && rows.iter().any(is_message)
    });
    stored.get_key_value(stem).into_iter().chain(suffixed).map(|(id, _)| id.clone()).collect()
}
