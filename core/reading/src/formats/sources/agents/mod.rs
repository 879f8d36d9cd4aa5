//! The session logs of coding agents and assistants.

pub mod claude_code;
pub mod codebuddy;
pub mod codex;
pub mod hermes;
pub mod openclaw;

mod tags;

use crate::extract::Reason;
use crate::formats::{Entry, Log};

/// Only what would have been a message is counted.
fn leave_out(entry: &mut Entry, reason: Reason) {
    if entry.is_spoken() {
        entry.left_out = Some(reason);
    }
}

/// Stable. It takes a `dyn` so that every format shares one copy of the sorting code.
fn sort_logs(logs: &mut [Log], rank: &dyn Fn(&Log) -> [i64; 3]) {
    logs.sort_by_cached_key(rank);
}

/// For lines whose `note` is their session's id. Those that were copied from another session may still name that one.
fn name_after_last_line(log: &mut Log) {
    if let Some(key) = log.entries.iter().rev().find_map(|entry| entry.note.clone()) {
        log.change_sessions(|session| session.key = key.clone());
    }
}
