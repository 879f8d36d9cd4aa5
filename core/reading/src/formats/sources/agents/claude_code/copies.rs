//! Resuming and forking copy earlier lines into a new file, under the same ids.

use hashbrown::HashMap;

use super::BACKGROUND;
use crate::extract::Reason;
use crate::formats::sources::agents::{leave_out, sort_logs};
use crate::formats::{Key, Log};

/// A line counts for the session that began first. A session begins with the first line that names it, and a fork in
/// the background begins after the line that it copied.
pub fn date_session(log: &mut Log) {
    let own = log.entries.iter().find(|entry| entry.note.as_ref() == Some(&entry.session.key));
    let is_fork = log.entries.iter().any(|entry| entry.mark == BACKGROUND);
    let started = own.and_then(|entry| entry.time).map(|time| time + i64::from(is_fork));
    log.change_sessions(|session| session.started = started);
}

/// Of two copies of one session's file the longer counts, since the shorter may not know of a rewind.
pub fn drop_earlier_copies(logs: &mut [Log]) {
    sort_logs(logs, &|log| [-(log.entries.len() as i64), 0, 0]);
    let mut owners = HashMap::<Key, usize>::new();
    for (at, log) in logs.iter_mut().enumerate() {
        for entry in log.entries.iter_mut().filter(|entry| entry.text.is_some() && entry.id.is_some()) {
            if *owners.entry(Key::of((entry.id, &entry.session.key))).or_insert(at) != at {
                leave_out(entry, Reason::ResentHistory);
            }
        }
    }
}
