//! A month in the life of a team, played by the real job against a plain model of what its stores should hold.
//!
//! `MEMFERRY_MONTHS=10000` plays more months, and `MEMFERRY_FIRST_SEED` chooses where they start. A month that is
//! played alone tells its whole story if it fails. To add an operation, write it in `steps` and list it there.

mod files;
mod greetings;
mod machine;
mod model;
mod month;
mod steps;
mod team;
mod undecidable;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use month::{Month, Played, Sabotage};

fn play(seed: u64, sabotage: Sabotage) -> Played {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(async { Month::new(seed, sabotage).play().await })
}

/// On every core.
fn play_all(seeds: Range<u64>) -> BTreeMap<u64, Played> {
    let next = AtomicU64::new(seeds.start);
    let work = || {
        let mine = std::iter::from_fn(|| {
            Some(next.fetch_add(1, Ordering::Relaxed)).filter(|seed| *seed < seeds.end)
        });
        mine.map(|seed| (seed, play(seed, Sabotage::None))).collect::<Vec<_>>()
    };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

#[test]
fn every_turn_is_there_once_for_the_right_person_and_the_reports_are_true() {
    let setting = |name, default| std::env::var(name).map_or(default, |number| number.parse().expect(name));
    let (first, months) = (setting("MEMFERRY_FIRST_SEED", 0), setting("MEMFERRY_MONTHS", 30));
    let (mut total, mut failures) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (seed, Played { counts, harm, story }) in play_all(first..first + months) {
        counts.into_iter().for_each(|(what, count)| *total.entry(what).or_default() += count);
        let story = if months == 1 { story.join("\n") } else { String::new() };
        failures.extend(harm.map(|harm| format!("{story}\nseed {seed}: {harm:?}")));
    }
    println!("{} of {months} months passed: {total:?}", months - failures.len() as u64);
    assert!(failures.is_empty(), "{}", failures.concat());
}

fn does_harm(sabotage: Sabotage, kind: model::Kind) -> bool {
    (0..30).any(|seed| play(seed, sabotage).harm.is_some_and(|harm| harm.kind == kind))
}

#[test]
fn past_the_gate_people_hold_the_words_of_others() {
    assert!(does_harm(Sabotage::Gate, model::Kind::WrongPerson));
}

#[test]
fn with_nothing_to_match_against_turns_are_doubled() {
    assert!(does_harm(Sabotage::Matching, model::Kind::Doubled));
}
