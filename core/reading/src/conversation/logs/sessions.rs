//! Gathers each session's entries from all files, puts them in order, and marks those that do not count.

use std::sync::Arc;

use foldhash::HashMap;
use memferry_base::time::Millis;

use crate::conversation::{Options, Reason, Role};
use crate::extract::TextId;
use crate::formats::{Entry, Format, Ids, Key, Log, Order};

pub struct Session {
    /// At least one.
    pub entries: Vec<Entry>,
    pub skip: Option<Reason>,
}

/// For each id, the value that had it first, by its session, input and offset.
type Owners = HashMap<Key, (usize, u32, u64)>;

pub fn of(logs: Vec<Log>, format: &Format, options: &Options) -> Vec<Session> {
    let mut sessions = gather(logs);
    for session in &mut sessions {
        let mut skips = session.entries.iter().filter_map(|entry| entry.session.skip);
        session.skip = skips.find(|&reason| !options.keeps(reason));
        keep_current_branch(&mut session.entries);
    }
    if format.ids == Ids::Global {
        put_originals_first(&mut sessions);
    }
    let mut owners = Owners::default();
    for (index, Session { entries, .. }) in sessions.iter_mut().enumerate().filter(|one| one.1.skip.is_none())
    {
        if format.ids == Ids::InSession {
            owners = Owners::default();
        }
        drop_copies_by_id(entries, index, &mut owners);
        drop_copies_by_words(entries, format);
        if format.order == Order::Time {
            sort_with_gaps(entries, |entry| entry.time);
        }
        drop_housekeeping(entries);
    }
    sessions
}

fn gather(logs: Vec<Log>) -> Vec<Session> {
    let mut sessions: Vec<Session> = Vec::new();
    let mut known: HashMap<(Option<Arc<str>>, Arc<str>), usize> = HashMap::default();
    for Log { mut entries, .. } in logs {
        // Taken from the end, the file's list shrinks as those of its sessions grow.
        entries.reverse();
        while let Some(Entry { session: thread, .. }) = entries.last() {
            let name = (thread.project.clone(), thread.id.as_ref().unwrap_or(&thread.key).clone());
            let index = *known.entry(name).or_insert(sessions.len());
            if index == sessions.len() {
                sessions.push(Session { entries: Vec::new(), skip: None });
            }
            let run = entries.iter().rev().take_while(|entry| Arc::ptr_eq(&entry.session, thread)).count();
            sessions[index].entries.extend(entries.drain(entries.len() - run..).rev());
            if entries.len() < entries.capacity() / 4 * 3 {
                entries.shrink_to_fit();
            }
        }
    }
    sessions
}

/// Of several exports of a tree, the one with the newest message says which branch is current.
fn keep_current_branch(entries: &mut [Entry]) {
    let stated = entries.iter().filter(|entry| entry.session.current.is_some());
    let Some(newest) = stated.max_by_key(|entry| entry.time) else { return };
    let Some(current) = newest.session.current else { return };
    let (mut parents, mut its_own) = (HashMap::<Key, Option<Key>>::default(), HashMap::default());
    for entry in entries.iter() {
        let parents = if entry.place.input == newest.place.input { &mut its_own } else { &mut parents };
        if let Some(known) = entry.id.map(|id| parents.entry(id).or_default()) {
            *known = known.or(entry.parent);
        }
    }
    // An older export may have named no parents, so that they were guessed from its order.
    parents.extend(its_own);
    let (mut path, mut next) = (HashMap::default(), Some(current));
    // Taking each node out ends a cycle.
    while let Some((node, parent)) = next.and_then(|node| parents.remove_entry(&node)) {
        path.insert(node, -(path.len() as i64));
        next = parent;
    }
    if path.is_empty() {
        return;
    }
    for entry in entries.iter_mut().filter(|entry| entry.is_spoken()) {
        if entry.id.is_some_and(|id| !path.contains_key(&id)) {
            entry.left_out = Some(Reason::OtherChoice);
        }
    }
    sort_with_gaps(entries, |entry| path.get(&entry.id?).copied());
}

/// An entry with no rank stays behind the one before it.
fn sort_with_gaps(entries: &mut [Entry], rank: impl Fn(&Entry) -> Option<i64>) {
    let mut last = i64::MIN;
    for entry in entries.iter_mut() {
        last = rank(entry).unwrap_or(last);
        entry.number = last;
    }
    entries.sort_by_key(|entry| entry.number);
}

/// A fork may begin at its original's very time. The original is then the one that was first to say something of
/// its own, which stays so however either grows.
fn put_originals_first(sessions: &mut [Session]) {
    let mut only_in: HashMap<Key, Option<usize>> = HashMap::default();
    for (index, session) in sessions.iter().enumerate() {
        for id in session.entries.iter().filter(|entry| entry.is_spoken()).filter_map(|entry| entry.id) {
            let only = only_in.entry(id).or_insert(Some(index));
            *only = only.filter(|&only| only == index);
        }
    }
    sessions.sort_by_cached_key(|Session { entries, .. }| {
        let spoken = || entries.iter().filter(|entry| entry.is_spoken());
        let start = spoken().find_map(|entry| entry.session.started.or(entry.time));
        let own = spoken().find(|entry| entry.id.is_none_or(|id| only_in[&id].is_some()));
        (start.unwrap_or(Millis::MAX), own.and_then(|entry| entry.time), entries[0].session.key.clone())
    });
}

fn drop_copies_by_id(entries: &mut [Entry], session: usize, owners: &mut Owners) {
    for entry in entries.iter_mut().filter(|entry| entry.is_spoken()) {
        let here = (session, entry.place.input, entry.place.offset);
        if entry.id.is_some_and(|id| *owners.entry(id).or_insert(here) != here) {
            entry.left_out = Some(Reason::ResentHistory);
        }
    }
}

/// A message with no id is known by its time and words or, with no time, by all that was said up to it. Within
/// one copy of a session nothing is a repeat, so "yes" said twice stays twice.
fn drop_copies_by_words(entries: &mut [Entry], format: &Format) {
    let is_one_copy = |one: &Entry, next: &Entry| {
        one.place.input == next.place.input && !(format.has_whole_sessions && next.mark == Entry::SESSION)
    };
    if entries.chunk_by(is_one_copy).nth(1).is_none() {
        return;
    }
    let mut most: HashMap<Key, u32> = HashMap::default();
    for copy in entries.chunk_by_mut(is_one_copy) {
        let (mut so_far, mut here) = (None, HashMap::<Key, u32>::default());
        for entry in copy.iter_mut().filter(|entry| entry.is_spoken() && entry.id.is_none()) {
            let key = Key::of((entry.text, entry.time, so_far.filter(|_| entry.time.is_none())));
            so_far = Some(key);
            let (count, most) = (here.entry(key).or_default(), most.entry(key).or_default());
            *count += 1;
            if count <= most {
                entry.left_out = Some(Reason::ResentHistory);
            }
            *most = (*most).max(*count);
        }
    }
}

/// A client's own request takes the replies to it along.
fn drop_housekeeping(entries: &mut [Entry]) {
    let mut is_within = false;
    for entry in entries.iter_mut().filter(|entry| entry.is_spoken()) {
        let is_housekeeping = entry.text == Some(TextId::HOUSEKEEPING);
        if entry.role == Some(Role::User) {
            is_within = is_housekeeping;
        }
        if is_within || is_housekeeping {
            entry.left_out = Some(Reason::Housekeeping);
        }
    }
}
