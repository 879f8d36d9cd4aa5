//! Finds what still counts in one rollout.

use super::{COMPLETED, EVENT, ITEM, ROLLBACK, TURN_BEGAN, TURN_ENDED};
use crate::extract::{Reason, Role};
use crate::formats::sources::agents::leave_out;
use crate::formats::{Entry, Key};

/// A message is logged in up to three ways. For each role, the best that the file has is kept.
pub fn keep_one_form(entries: &mut Vec<Entry>) {
    let best = [Role::User, Role::Assistant].map(|role| {
        let is_used =
            |mark: &&str| entries.iter().any(|entry| entry.mark == *mark && entry.role == Some(role));
        [EVENT, COMPLETED].into_iter().find(is_used).unwrap_or(ITEM)
    });
    let best = |entry: &Entry| best[usize::from(entry.role == Some(Role::Assistant))];
    // Whole turns can come before the first event, if an older version began the file.
    let first_event = entries.iter().position(|entry| entry.role == Some(Role::User) && entry.mark != ITEM);
    let before = &entries[..first_event.unwrap_or(0)];
    let older = match before.iter().any(|entry| matches!(entry.mark, EVENT | COMPLETED)) {
        true => 0,
        false => {
            before.iter().rposition(|entry| entry.role == Some(Role::Assistant)).map_or(0, |last| last + 1)
        }
    };
    let mut at = 0;
    entries.retain(|entry| {
        at += 1;
        at <= older || entry.role.is_none() || entry.mark == best(entry)
    });
}

/// A turn begins with a question, unless that was typed while a turn ran.
pub fn roll_back(entries: &mut [Entry]) {
    // The messages that still count, and where each turn begins among them.
    let (mut live, mut turns) = (Vec::new(), Vec::new());
    let (mut is_running, mut has_question) = (false, false);
    for at in 0..entries.len() {
        match entries[at].mark {
            TURN_BEGAN => (is_running, has_question) = (true, false),
            TURN_ENDED => is_running = false,
            ROLLBACK => {
                let kept = turns.len().saturating_sub(usize::try_from(entries[at].number).unwrap_or(0));
                let start = turns.drain(kept..).next().unwrap_or(live.len());
                live.drain(start..).for_each(|at: usize| leave_out(&mut entries[at], Reason::OtherChoice));
                is_running = false;
            }
            _ => {
                if entries[at].role == Some(Role::User) && !(is_running && has_question) {
                    turns.push(live.len());
                    has_question = true;
                }
                live.push(at);
            }
        }
    }
}

/// Names each message after its turn and all that was said before, which is what a fork's copy has in common with it.
pub fn name_messages(entries: &mut [Entry], origin: Key) {
    let (mut last, mut turn) = (origin, None);
    for entry in entries {
        if entry.mark == TURN_BEGAN {
            turn = entry.parent;
        } else if entry.is_spoken() {
            last = Key::of((last, turn, entry.text, entry.number));
            entry.id = Some(last);
        }
    }
}
