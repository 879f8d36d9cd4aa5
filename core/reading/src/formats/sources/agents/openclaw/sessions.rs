//! Gives each session its live branch, and what its key tells.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::{HEADER, KEY, LEAF, MIRROR, QUESTION, RESET, ROOT, SIDE, TASK};
use crate::extract::{Reason, Role, openclaw};
use crate::formats::sources::agents::leave_out;
use crate::formats::{Entry, Key, Log, Thread};

pub fn arrange(logs: &mut [Log]) {
    let mut keys = HashMap::new();
    for log in logs.iter_mut() {
        keys.extend(
            log.entries.extract_if(.., |entry| entry.mark == KEY).map(|entry| (entry.parent, entry.note)),
        );
    }
    let has_originals = logs.iter().any(|log| !is_copy(&log.name) && !log.entries.is_empty());
    for log in logs {
        if has_originals && is_copy(&log.name) {
            log.entries.iter_mut().for_each(|entry| {
                leave_out(entry, Reason::ResentHistory);
                entry.id = None;
            });
            continue;
        }
        for entries in log.entries.chunk_by_mut(|a, b| a.session.key == b.session.key) {
            let key = keys.get(&Some(Key::of(&*entries[0].session.key))).cloned().flatten();
            arrange_session(entries, key.as_deref().unwrap_or_default());
        }
    }
}

fn is_copy(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.contains(".bak") || name.contains(".checkpoint.")
}

fn arrange_session(entries: &mut [Entry], key: &str) {
    let has_task = entries.iter().any(|entry| entry.mark == TASK);
    let key = if has_task { "subagent:" } else { key };
    let is_own_work = |kind| key.split(':').rev().skip(1).any(|part| part == kind);
    let skip =
        [("subagent", Reason::ToolTraffic), ("cron", Reason::Housekeeping), ("hook", Reason::Housekeeping)]
            .into_iter()
            .find_map(|(kind, reason)| is_own_work(kind).then_some(reason));
    let has_sender = entries.iter().any(|entry| entry.person.is_some());
    let header = entries.iter().rfind(|entry| entry.mark == HEADER).unwrap_or(&entries[0]).session.clone();
    let session = Arc::new(Thread {
        person: openclaw::peer(key).filter(|_| !has_sender).map(Arc::from),
        group_chat: openclaw::is_group(key) || entries.iter().any(|entry| entry.number == 1),
        current: link(entries),
        skip,
        ..(*header).clone()
    });
    entries.iter_mut().for_each(|entry| entry.session = session.clone());
    let live = live_branch(entries, session.current);
    drop_mirrors(entries, &live);
}

/// Gives the end of the live branch. An entry that names no parent, or one that is lost, follows the end so far.
fn link(entries: &mut [Entry]) -> Option<Key> {
    let known: HashSet<Key> = entries.iter().filter_map(|entry| entry.id).collect();
    let (mut end, mut follows_reset) = (None, false);
    for line in entries.chunk_by_mut(|a, b| a.id.is_some() && a.id == b.id) {
        let Entry { id, parent, mark, .. } = line[0];
        // The oldest transcripts are plain lists.
        let id =
            id.or_else(|| (line[0].text.is_some() || mark == LEAF).then(|| Key::of((end, line[0].text))));
        let parent = match parent {
            Some(root) if root == Key::of(ROOT) && !follows_reset => None,
            Some(parent) if known.contains(&parent) => Some(parent),
            _ => end,
        };
        line.iter_mut().for_each(|entry| (entry.id, entry.parent) = (id, parent));
        if line[0].note.as_deref() != Some(SIDE) {
            (end, follows_reset) = (id.or(end), mark == RESET);
        }
    }
    end
}

fn live_branch(entries: &[Entry], end: Option<Key>) -> HashSet<Key> {
    let mut parents: HashMap<_, _> = entries.iter().map(|entry| (entry.id, entry.parent)).collect();
    // Taking each entry out ends a cycle.
    std::iter::successors(end, |&id| parents.remove(&Some(id))?).collect()
}

/// A mirror is kept only if it repeats no live reply of its turn, nor the last one before that.
fn drop_mirrors(entries: &mut [Entry], live: &HashSet<Key>) {
    let mut last = None;
    for turn in entries.chunk_by_mut(|_, next| next.mark != QUESTION) {
        let is_live = |entry: &Entry| entry.is_spoken() && entry.id.is_some_and(|id| live.contains(&id));
        let is_reply =
            |entry: &&Entry| is_live(entry) && entry.role == Some(Role::Assistant) && entry.mark != MIRROR;
        let mut replies: HashSet<Key> =
            turn.iter().filter(is_reply).map(|entry| Key::of(entry.text)).collect();
        let latest = turn.iter().rfind(is_reply).map(|entry| Key::of(entry.text));
        replies.extend(last);
        last = latest;
        for entry in turn.iter_mut().filter(|entry| entry.mark == MIRROR && is_live(entry)) {
            if !replies.insert(Key::of(entry.text)) {
                leave_out(entry, Reason::ResentHistory);
            }
        }
    }
}
