//! Compares what the Gateway holds, and what its model read, with what was said.

use std::cmp::Ordering;
use std::collections::HashSet;

use memferry_core::conversation::Role;
use memferry_tests::gateway::{Gateway, Row};

use super::project::Thread;

/// What went wrong, and in which session.
pub type Harm = (&'static str, String);

/// `theirs` has the ids of the rows that others wrote.
pub fn our_rows(gateway: &Gateway, theirs: &HashSet<String>) -> Result<Vec<Row>, Harm> {
    let (others, ours): (Vec<_>, Vec<_>) =
        gateway.rows().into_iter().partition(|row| theirs.contains(&row.id));
    if others.len() == theirs.len() {
        Ok(ours)
    } else {
        Err(("someone else's row was deleted", String::new()))
    }
}

/// Returns our rows, if they are exactly what was said.
pub fn stored_once(
    gateway: &Gateway,
    theirs: &HashSet<String>,
    threads: &[Thread],
) -> Result<Vec<Row>, Harm> {
    let rows = our_rows(gateway, theirs)?;
    expect_none("a nudge was left", rows.iter().find(|row| row.user_id != "default"))?;
    let threads = || threads.iter().filter(|thread| !thread.said.is_empty());
    for thread in threads() {
        let role = |row: &Row| if row.role == "user" { Role::User } else { Role::Assistant };
        let stored = rows.iter().filter(|row| row.session_id.starts_with(&thread.session_id));
        let stored: Vec<_> = stored.map(|row| (role(row), row.content.clone())).collect();
        let said = &thread.said[thread.stored_by_others..];
        let harm = match stored.len().cmp(&said.len()) {
            Ordering::Less => "lost",
            Ordering::Greater => "doubled",
            Ordering::Equal if stored != said => "out of order",
            Ordering::Equal => continue,
        };
        return Err((harm, thread.session_id.clone()));
    }
    let is_astray = |row: &&Row| threads().all(|thread| !row.session_id.starts_with(&thread.session_id));
    expect_none("doubled in another session", rows.iter().find(is_astray))?;
    Ok(rows)
}

/// After an outage only the questions must have been, since replies alone are not worth a model call.
pub fn all_extracted(gateway: &Gateway, rows: &[Row], after_outage: bool) -> Result<(), Harm> {
    // A copy has the time of its row, unless it follows one that was recorded later.
    let was_read = |row: &Row| {
        gateway.reached_the_model(row) || gateway.copies_read(row).iter().any(|time| *time >= row.recorded_at)
    };
    let was_read_twice =
        |row: &Row| gateway.reached_the_model(row) && gateway.copies_read(row).contains(&row.recorded_at);
    expect_none(
        "unextracted",
        rows.iter().find(|row| !was_read(row) && (row.role == "user" || !after_outage)),
    )?;
    expect_none(
        "extracted again as a copy",
        rows.iter().find(|row| row.role == "user" && was_read_twice(row)),
    )?;
    let left = gateway.memories().into_iter().find(|memory| memory["user_id"] != "default");
    left.map_or(Ok(()), |memory| Err(("a canary's memory was left", memory.to_string())))
}

fn expect_none(harm: &'static str, row: Option<&Row>) -> Result<(), Harm> {
    row.map_or(Ok(()), |row| Err((harm, row.session_id.clone())))
}
