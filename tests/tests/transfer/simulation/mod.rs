//! Runs the real engine through random schedules of every fault. `MEMFERRY_SCHEDULES=10000` runs more of them, and
//! `MEMFERRY_FIRST_SEED` chooses where they start.

mod credulous;
mod judge;
mod project;
mod schedule;

use std::ops::Range;

use schedule::{Outcome, Schedule};

fn run(seeds: Range<u64>, reconciles: bool) -> impl Iterator<Item = (u64, Result<Outcome, String>)> {
    seeds.map(move |seed| {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        (seed, runtime.block_on(async { Schedule::new(seed, reconciles).play().await }))
    })
}

#[test]
fn nothing_is_lost_doubled_or_left_unextracted() {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().expect(name));
    let (first, schedules) = (setting("MEMFERRY_FIRST_SEED", 0), setting("MEMFERRY_SCHEDULES", 100));
    let (mut total, mut failures) = (Outcome::default(), Vec::new());
    for (seed, outcome) in run(first..first + schedules, true) {
        match outcome {
            Ok(outcome) => total.add(outcome),
            Err(failure) => failures.push(format!("seed {seed}: {failure}")),
        }
    }
    println!("{schedules} schedules: {total:?}");
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}

/// In these the Gateway restarts before a session's first extraction ends, and a nudge must then be waited for.
#[test]
fn a_nudge_after_a_restart_gives_no_twin_memories() {
    for (seed, outcome) in
        [1451, 2571, 4078, 5514, 8014].into_iter().flat_map(|seed| run(seed..seed + 1, true))
    {
        assert!(outcome.is_ok(), "seed {seed}: {outcome:?}");
    }
}

#[test]
fn without_reconciliation_messages_are_lost_and_doubled() {
    for harm in ["lost", "doubled"] {
        assert!(
            run(0..100, false).any(|(_, outcome)| outcome.is_err_and(|failure| failure.starts_with(harm))),
            "{harm}"
        );
    }
}
