//! Puts together the rollouts of a thread, and tells a fork's own turns from those that it copied.

use hashbrown::HashMap;

use super::{HEADER, turns};
use crate::extract::Reason;
use crate::formats::sources::agents::{leave_out, sort_logs};
use crate::formats::{Entry, Key, Log};

pub fn arrange(logs: &mut [Log]) {
    for log in logs.iter_mut() {
        // A fork's copy of its parent includes the parent's header.
        if let Some(first) = header(log).map(|header| header.session.clone()) {
            log.entries.iter_mut().for_each(|entry| entry.session = first.clone());
        }
        turns::keep_one_form(&mut log.entries);
        turns::roll_back(&mut log.entries);
    }
    sort_logs(logs, &|log| {
        let started = header(log).and_then(|header| header.session.started);
        [started.unwrap_or(0), header(log).map_or(0, |header| header.number), log.entries.len() as i64]
    });
    drop_superseded(logs);

    // Oldest first, so a parent's origin is known before its forks ask for it.
    let mut origins = HashMap::<Key, Key>::new();
    for log in logs {
        let Some(header) = header(log) else { continue };
        let thread = Key::of(&*header.session.key);
        // The headers that it copied name ancestors whose own files may be gone.
        let eldest =
            log.entries.iter().rev().filter(|entry| entry.mark == HEADER).find_map(|entry| entry.parent);
        let origin = eldest.map_or(thread, |parent| *origins.get(&parent).unwrap_or(&parent));
        origins.insert(thread, origin);
        turns::name_messages(&mut log.entries, origin);
    }
}

fn header(log: &Log) -> Option<&Entry> {
    log.entries.iter().find(|entry| entry.mark == HEADER)
}

/// A rewind starts a new file, and nothing in the old one says that its end is dead. A file with the very same start
/// is an earlier copy.
fn drop_superseded(logs: &mut [Log]) {
    let mut newer = HashMap::new();
    for log in logs.iter_mut().rev() {
        let Some(header) = header(log) else { continue };
        let start = (header.session.started, header.number);
        let (newer_start, end) = newer.entry(Key::of(&*header.session.key)).or_insert((None, i64::MAX));
        let is_copy = *newer_start == Some(start);
        for entry in log.entries.iter_mut().filter(|entry| is_copy || entry.number >= *end) {
            leave_out(entry, if is_copy { Reason::ResentHistory } else { Reason::OtherChoice });
        }
        (*newer_start, *end) = (Some(start), start.1.min(*end));
    }
}
