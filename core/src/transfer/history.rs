//! Works out how a session may stand in the pipeline, from its rows and from what we sent to it.

use std::collections::HashSet;

use super::edges::Shape;
use super::rows::Stored;
use crate::conversation::Role;
use crate::order::Order;
use crate::store::{Backlog, RUN_ROWS};
use crate::task::SessionLog;
use crate::time::Millis;

/// The idle timer takes ten minutes, unless the Gateway is set otherwise.
const TIMER_HAS_FIRED_MS: Millis = 3_600_000;

/// Every state that fits. `to_come` is the rest of the conversation, after the last of these rows.
pub(super) fn backlogs(
    rows: &[Stored],
    log: Option<&SessionLog>,
    to_come: &[Role],
    now: Millis,
) -> Vec<Backlog> {
    let known = log.map(|log| log.backlogs.clone()).filter(|backlogs| !backlogs.is_empty());
    let mut backlogs = known.unwrap_or_else(Backlog::of_new_session);
    // The run that planned to take them out may have ended first.
    for (recorded_at, newer_rows) in log.iter().flat_map(|log| &log.leaving) {
        if rows.iter().all(|row| row.recorded_at != *recorded_at) {
            backlogs.iter_mut().for_each(|backlog| backlog.remove(*newer_rows));
        }
    }
    if log.is_some_and(|log| log.sent.is_empty() && now - log.seen_at > TIMER_HAS_FIRED_MS) {
        backlogs.iter_mut().for_each(|backlog| *backlog = backlog.after_timer());
    }
    let last_seen = log.and_then(|log| log.newest);
    let mut rows: Vec<_> = rows.iter().filter(|row| Some(row.recorded_at) > last_seen).collect();
    rows.order_by_key(|row| row.recorded_at);
    let mut rows = rows.as_slice();

    for sent in log.iter().flat_map(|log| &log.sent) {
        let (unexplained, rest) = rows.split_at(rows.partition_point(|row| row.recorded_at < sent.first));
        let (stored, rest) = rest.split_at(rest.partition_point(|row| row.recorded_at <= sent.last));
        rows = rest;
        guess(&mut backlogs, unexplained, &[]);
        if sent.accepted || stored.len() >= sent.rows {
            backlogs = after(&backlogs, stored.len(), sent.users);
        } else if !stored.is_empty() {
            // It broke off, and may not have told the pipeline; or it lost a row, and told it of them all.
            let users = stored.iter().filter(|row| row.role == Role::User).count();
            backlogs =
                tidy([0, users, sent.users].map(|users| after(&backlogs, stored.len(), users)).concat());
        }
    }
    guess(&mut backlogs, rows, to_come);
    tidy(backlogs.iter().flat_map(|backlog| [*backlog, backlog.after_timer()]).collect())
}

/// For rows that the checkpoint does not explain.
fn guess(backlogs: &mut Vec<Backlog>, rows: &[&Stored], to_come: &[Role]) {
    if rows.is_empty() {
        return;
    }
    // They are all of an earlier import, or the start of one that was interrupted.
    let replay = |to_come: &[Role]| {
        let roles = rows.iter().map(|row| row.role).chain(to_come.iter().copied());
        let shape = Shape::new(roles.map(|role| (role, "")));
        let batches =
            shape.extractable_batches(backlogs).into_iter().take_while(|batch| batch.start < rows.len());
        batches.fold(backlogs.clone(), |backlogs, batch| match batch.end <= rows.len() {
            true => after(&backlogs, batch.len(), shape.users(&batch)),
            false => after(&backlogs, rows.len() - batch.start, 0),
        })
    };
    let mut guesses = replay(&[]);
    // Or they are the original importer's, whose batches leave any number of turns unread.
    let distinct: HashSet<_> = rows.iter().map(|row| row.key).collect();
    if rows.len() > RUN_ROWS && distinct.len() * 2 <= rows.len() {
        let quiet = guesses[0].after_timer();
        guesses.extend((2..RUN_ROWS).step_by(2).flat_map(|left| after(&[quiet], left, 0)));
    }
    if !to_come.is_empty() {
        guesses.extend(replay(to_come));
    }
    *backlogs = tidy(guesses);
}

fn after(backlogs: &[Backlog], rows: usize, users: usize) -> Vec<Backlog> {
    let add = |mut backlog: Backlog| {
        backlog.add(rows, users);
        backlog
    };
    backlogs.iter().copied().map(add).collect()
}

fn tidy(mut backlogs: Vec<Backlog>) -> Vec<Backlog> {
    backlogs.order();
    backlogs.dedup();
    backlogs
}
