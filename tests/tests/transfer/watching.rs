//! A watch keeps the store in step with its source, at a cost that follows the data.

use std::collections::HashSet;
use std::rc::Rc;

use memferry_core::ErrorCode;
use memferry_core::job::Cycle;
use memferry_core::ports::Clock;
use memferry_core::stores::WriteOptions;
use memferry_core::sync::{IdMap, People, UndoMemories, UndoSelection};
use serde_json::json;

use crate::watched::{Cost, INTERVAL_MS, Service, Watched};
use crate::world::A_DAY_MS;

const PEOPLE: [&str; 3] = ["ann", "bo", "cy"];

struct Year {
    /// Of the cycles that found nothing new.
    idle_costs: HashSet<[usize; 4]>,
    state_bytes: usize,
}

/// Every fifth day someone says three turns, one a cycle, and now and then goes back to an old thread. Each month, first
/// the source and then the store is down for two cycles.
async fn a_year(watched: &Rc<Watched>, cycles_a_day: u64) -> Year {
    let (mut idle_costs, mut lines, mut errors) = (HashSet::new(), 0, 0);
    let each = |cycle: &Cycle| {
        let (round, step) = (cycle.number / (5 * cycles_a_day), cycle.number % (5 * cycles_a_day));
        let Cost { source_requests, file_reads, store_requests, checkpoint_opens } = watched.cost.take();
        let lines_before = std::mem::replace(&mut lines, watched.world.journal.lines.borrow().len());
        if step >= 9 {
            idle_costs.insert([source_requests, file_reads, store_requests, checkpoint_opens]);
            assert_eq!(lines, lines_before);
        }
        errors += u64::from(cycle.error.is_some());
        if (1..=3).contains(&step) {
            let thread = if round % 9 == 8 { round - 7 } else { round };
            watched.say(&format!("{}.jsonl", round / 6), &format!("t{thread}"), PEOPLE[thread as usize % 3]);
        }
        watched.down.set(match (round % 6, step) {
            (1, 2..4) => Some(Service::Source),
            (2, 3..5) => Some(Service::Store),
            _ => None,
        });
    };
    watched.watch(A_DAY_MS as u64 / cycles_a_day, 365 * cycles_a_day, each).await.unwrap();
    watched.assert_in_step();
    assert!(errors >= 3 * 12, "{errors}");
    assert_eq!(watched.world.unextracted(), 0);

    let tasks = watched.world.open().await.unwrap().checkpoint.tasks();
    let written: u64 = tasks.iter().map(|task| task.outcomes.unwrap().written).sum();
    let days: HashSet<_> = tasks.iter().map(|task| task.created_at / A_DAY_MS).collect();
    assert_eq!((written as usize, days.len()), (watched.world.texts().len(), tasks.len()));
    Year { idle_costs, state_bytes: watched.world.journal.lines.borrow().concat().len() }
}

#[tokio::test(start_paused = true)]
async fn a_year_of_five_minute_cycles_loses_and_doubles_nothing() {
    let watched = Watched::of_files();
    let Year { idle_costs, state_bytes } = a_year(&watched, 288).await;
    assert_eq!(idle_costs, [[0; 4]].into());
    // Here each turn is a write of its own, which is the most that a message can cost.
    let messages = watched.world.texts().len();
    assert!(state_bytes < 700 * messages, "{state_bytes} bytes for {messages} messages");

    // After every compaction, the first day can still be taken back.
    let first = watched.world.open().await.unwrap().checkpoint.tasks().pop().unwrap();
    assert_eq!(watched.world.undo(&first.id).await.rows, 6);
}

#[tokio::test(start_paused = true)]
async fn an_idle_cycle_asks_opik_as_much_after_a_year_as_on_the_first_day() {
    let Year { idle_costs, .. } = a_year(&Watched::of_opik(), 2).await;
    assert_eq!(idle_costs, [[6, 0, 0, 0]].into());
}

#[tokio::test(start_paused = true)]
async fn a_conversation_is_written_once_it_rests_or_has_waited_three_cycles() {
    for watched in [Watched::of_files(), Watched::of_opik()] {
        let talk = async |turns: u64, thread: &str| {
            let say = |cycle: &Cycle| {
                if cycle.number <= turns {
                    // Just before the next cycle looks.
                    let (watched, thread) = (watched.clone(), thread.to_owned());
                    let wait = cycle.started_at + INTERVAL_MS as i64 - 10 - watched.now();
                    tokio::task::spawn_local(async move {
                        watched.world.clock.sleep(wait as u64).await;
                        watched.say("a.jsonl", &thread, "ann");
                    });
                }
            };
            tokio::task::LocalSet::new().run_until(watched.written(10, say)).await
        };
        assert_eq!(talk(2, "short").await, [0, 0, 0, 4, 0, 0, 0, 0, 0, 0]);
        assert_eq!(talk(7, "long").await, [0, 0, 0, 0, 8, 0, 0, 0, 6, 0]);
        watched.assert_in_step();
    }
}

#[tokio::test(start_paused = true)]
async fn a_source_that_is_never_quiet_is_not_read_from_ever_further_back() {
    let (watched, mut most_rows) = (Watched::of_opik(), 0);
    let each = |cycle: &Cycle| {
        most_rows = most_rows.max(watched.opik.take_calls().iter().map(|call| call.full_rows).sum());
        // Dated ahead, so that its age never shows it to be quiet.
        let mut turn = watched.turn(&format!("t{}", cycle.number / 2), "ann");
        turn["end_time"] = memferry_core::time::format(watched.now() + 200_000).into();
        watched.opik.add(turn);
        assert!(cycle.number == 1 || cycle.waiting > 0);
    };
    watched.written(40, each).await;
    assert!(most_rows <= 16, "{most_rows}");
    // What was waiting when it stopped lies ahead of the saved cursor.
    watched.written(3, |_| {}).await;
    watched.assert_in_step();
}

#[tokio::test(start_paused = true)]
async fn only_the_files_that_a_changed_conversation_needs_are_read() {
    let watched = Watched::of_files();
    watched.say("a.jsonl", "one", "ann");
    watched.say("b.jsonl", "two", "bo");
    watched.written(3, |_| {}).await;
    let each = |cycle: &Cycle| match (cycle.number, watched.files_read()) {
        (1, _) => watched.say("c.jsonl", "three", "cy"),
        (5, _) => watched.append("photo.png", "\u{89}PNG"),
        (3, _) => {
            // Only its first trace says whose it is.
            let mut turn = watched.turn("one", "ann");
            turn["metadata"] = json!({});
            watched.append("d.jsonl", &format!("{turn}\n"));
        }
        (2, read) => assert_eq!(read, ["logs/c.jsonl"]),
        (4, read) => assert_eq!(read, ["logs/a.jsonl", "logs/d.jsonl"]),
        (_, read) => assert_eq!(read, [""; 0]),
    };
    assert_eq!(watched.written(6, each).await, [0, 2, 0, 2, 0, 0]);
    watched.assert_in_step();
}

#[tokio::test(start_paused = true)]
async fn a_half_written_line_waits_and_a_bad_one_is_told_once() {
    let (watched, mut failed) = (Watched::of_files(), 0);
    watched.say("a.jsonl", "one", "ann");
    watched.append("a.jsonl", "{\"id\": oops}\n");
    let line = watched.turn("two", "bo").to_string();
    let (start, rest) = line.split_at(line.len() - 40);
    watched.append("a.jsonl", start);
    let each = |cycle: &Cycle| {
        failed += cycle.outcomes.failed;
        if cycle.number == 5 {
            watched.append("a.jsonl", rest);
        }
    };
    assert_eq!(watched.written(7, each).await, [0, 2, 0, 0, 0, 2, 0]);
    assert!(failed == 1 && watched.world.warned("half-written"), "{failed}");
    watched.assert_in_step();
}

#[tokio::test(start_paused = true)]
async fn the_last_row_of_a_table_is_taken_once_the_file_has_settled() {
    let watched = Watched::of_files();
    let header = "id,thread_id,metadata.user_id,start_time,input.question,output.answer";
    watched.append("a.csv", &format!("{header}\n1,t,ann,2026-01-01T00:00:00Z,Where is it?,In the dra"));
    let each = |cycle: &Cycle| {
        if cycle.number == 1 {
            watched.append("a.csv", "wer.");
        }
    };
    watched.written(5, each).await;
    assert_eq!(watched.world.texts(), ["Where is it?", "In the drawer."]);
}

#[tokio::test(start_paused = true)]
async fn a_fault_that_needs_a_person_ends_it() {
    let ends_with = async |harm: &dyn Fn(&Watched)| {
        let watched = Watched::of_files();
        let each = |cycle: &Cycle| {
            if cycle.number == 1 {
                harm(&watched);
                watched.say("a.jsonl", "one", "ann");
            }
        };
        let error = watched.watch(3_600_000, 30, each).await.unwrap_err();
        (error.code, watched)
    };
    let wrong_key = |watched: &Watched| watched.world.gateway.configure(|it| it.api_key = Some("new".into()));
    assert_eq!(ends_with(&wrong_key).await.0, ErrorCode::Auth);
    assert_eq!(ends_with(&|watched| watched.down.set(Some(Service::Store))).await.0, ErrorCode::Unreachable);

    let (code, watched) =
        ends_with(&|watched| watched.world.gateway.configure(|it| it.model_down = true)).await;
    assert_eq!((code, watched.world.gateway.memories().len()), (ErrorCode::NotExtracted, 0));
    watched.world.gateway.configure(|it| it.model_down = false);
    watched.written(1, |_| {}).await;
    watched.assert_in_step();
    assert_eq!(watched.world.gateway.memories().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_model_that_fails_for_two_cycles_is_ridden_out_and_catches_up() {
    let (watched, mut errors) = (Watched::of_files(), 0);
    let each = |cycle: &Cycle| {
        errors += u32::from(cycle.error.is_some());
        watched.world.gateway.configure(|it| it.model_down = [1, 2, 6, 7].contains(&cycle.number));
        if cycle.number <= 7 {
            watched.say("a.jsonl", &format!("t{}", cycle.number), "ann");
        }
    };
    watched.written(10, each).await;
    watched.assert_in_step();
    assert_eq!((errors, watched.world.gateway.memories().len()), (4, 7));
}

#[tokio::test(start_paused = true)]
async fn a_dead_model_is_noticed_where_no_conversation_is_new() {
    let watched = Watched::of_files();
    watched.say("a.jsonl", "one", "ann");
    let each = |cycle: &Cycle| {
        watched.world.gateway.configure(|it| it.model_down = cycle.number >= 3);
        if cycle.number.is_multiple_of(4) {
            watched.say("a.jsonl", "one", "ann");
        }
    };
    assert_eq!(watched.watch(INTERVAL_MS, 20, each).await.unwrap_err().code, ErrorCode::NotExtracted);
    assert!(!watched.world.warned("idle timer"));
}

#[tokio::test(start_paused = true)]
async fn what_a_cycle_cannot_afford_waits_for_the_next() {
    for pack in [false, true] {
        let (watched, mut waiting) = (Watched::of_files(), Vec::new());
        watched.spec.borrow_mut().writing =
            WriteOptions { pack, max_model_calls: Some(5), ..Default::default() };
        for person in PEOPLE {
            for thread in 0..=u8::from(pack) {
                watched.say("a.jsonl", &format!("{person}{thread}"), person);
                watched.world.clock.sleep(INTERVAL_MS).await;
            }
        }
        watched.written(4, |cycle| waiting.push(cycle.waiting / (1 + usize::from(pack)))).await;
        assert_eq!(waiting, [2, 1, 0, 0]);
        watched.assert_in_step();
    }
}

/// Watches, and does something between the third cycle and the fourth, after which Ann and Bo speak again.
async fn interrupted(between: impl AsyncFnOnce(&Watched, &str)) -> (Rc<Watched>, Option<ErrorCode>) {
    let watched = Watched::of_files();
    let both_speak = || ["ann", "bo"].map(|person| watched.say(&format!("{person}.jsonl"), person, person));
    watched.say("old.jsonl", "old", "cy");
    both_speak();
    let meanwhile = async {
        watched.world.clock.sleep(5 * INTERVAL_MS / 2).await;
        between(&watched, &watched.world.open().await.unwrap().checkpoint.tasks()[0].id).await;
        both_speak();
    };
    let (result, ()) = futures::join!(watched.watch(INTERVAL_MS, 8, |_| {}), meanwhile);
    (watched, result.err().map(|error| error.code))
}

#[tokio::test(start_paused = true)]
async fn what_is_taken_back_meanwhile_is_not_written_again() {
    let (watched, code) = interrupted(async |watched, task| _ = watched.world.undo(task).await).await;
    assert_eq!((code, watched.world.texts().len()), (Some(ErrorCode::Mismatch), 0));

    let (watched, code) = interrupted(async |watched, task| {
        let selection = UndoSelection { user_ids: Some(vec!["bo".into()]), ..UndoSelection::default() };
        let undo = watched.world.open_undo(task, selection).await.unwrap();
        undo.run(&undo.plan().await.unwrap(), UndoMemories::Remove).await.unwrap();
    })
    .await;
    let people: Vec<_> = watched.world.gateway.rows().into_iter().map(|row| row.user_id).collect();
    assert!(code.is_none() && people.len() == 6 && !people.contains(&"bo".into()), "{code:?} {people:?}");
}

#[tokio::test(start_paused = true)]
async fn a_store_that_has_lost_rows_is_filled_again() {
    let (watched, code) = interrupted(async |watched, _| {
        let gateway = &watched.world.gateway;
        gateway.rows().iter().for_each(|row| gateway.remove(&row.id));
    })
    .await;
    assert_eq!(code, None);
    watched.assert_in_step();
}

#[tokio::test(start_paused = true)]
async fn what_a_cursor_has_passed_over_comes_when_the_settings_change() {
    let watched = Watched::of_opik();
    PEOPLE.iter().for_each(|person| watched.say("", person, person));
    watched.world.clock.sleep(A_DAY_MS as u64).await;
    let night = async || watched.job(watched.world.monitor()).run(async |_| Ok(())).await.unwrap().outcomes;
    let map = |people: &[&str]| People::EachTheirOwn {
        ids: Some(IdMap(people.iter().map(|one| (one.to_string(), one.to_string())).collect())),
    };
    watched.spec.borrow_mut().people = map(&["ann"]);
    watched.spec.borrow_mut().filter.people = vec!["ann".into(), "bo".into()];
    let first = night().await;
    assert_eq!((first.written, first.held_back, night().await.total()), (2, 2, 0));
    assert!(!watched.world.warned("No conversation was found"));

    watched.spec.borrow_mut().people = map(&PEOPLE);
    assert_eq!(night().await.written, 2);
    watched.spec.borrow_mut().filter.people.clear();
    assert_eq!((night().await.written, night().await.total()), (2, 0));
    watched.assert_in_step();
}

#[tokio::test(start_paused = true)]
async fn what_is_excluded_is_counted_once_and_costs_the_store_nothing() {
    let (watched, mut left_out) = (Watched::of_opik(), 0);
    watched.spec.borrow_mut().filter.exclude.people = vec!["bo".into()];
    let each = |cycle: &Cycle| {
        left_out += cycle.outcomes.left_out;
        let store_requests = watched.cost.take().store_requests;
        match cycle.number {
            1 => watched.say("", "test", "bo"),
            _ => assert_eq!(store_requests, 0),
        }
    };
    watched.written(6, each).await;
    assert_eq!((left_out, watched.world.journal.lines.borrow().len()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn an_earlier_cycles_dull_turn_is_not_shown_to_the_model_again() {
    let (watched, mut redone) = (Watched::of_files(), 0);
    // Slow enough that the first turns are seen to have reached it.
    watched.world.gateway.configure(|it| (it.dull_word, it.model_ms) = (Some("dull".into()), 5000));
    let each = |cycle: &Cycle| {
        redone += cycle.report.as_ref().map_or(0, |report| report.extraction.sessions_redone);
        match cycle.number {
            // The second turns are left to the idle timer, so a later cycle judges them.
            1 | 3 => ["dull", "rich"].into_iter().for_each(|thread| watched.say("a.jsonl", thread, "ann")),
            9 => watched.say("a.jsonl", "later", "ann"),
            _ => {}
        }
    };
    watched.written(11, each).await;
    assert_eq!((redone, watched.world.gateway.memories().len()), (0, 3));
}
