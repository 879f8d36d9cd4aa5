//! Verify, repair, replace and undo.

use std::fs;

use memferry_tests::gateway::Row;

use crate::support::{Harbour, turns};

fn imported(count: u32, threads: u32) -> (Harbour, Vec<String>) {
    let (traces, texts) = turns(count, threads);
    let harbour = Harbour::new(&traces);
    harbour.run(&["import"]).succeeded();
    (harbour, texts)
}

#[test]
fn verify_finds_a_missing_message_and_repairs_it_only_when_asked() {
    let (harbour, texts) = imported(3, 1);
    harbour.run(&["verify"]).succeeded();
    harbour.gateway.remove(&harbour.gateway.rows()[2].id);

    let run = harbour.run(&["verify", "--report", "report.json"]).failed(1, "--repair");
    assert_eq!(run.last_line(), "[done] sessions=1 same=5 missing=1 doubled=0 not_ours=0");
    assert!(harbour.sandbox.read("report.json").contains("question 1"));
    assert_eq!(harbour.stored().len(), 5);

    harbour.run(&["verify", "--repair"]).succeeded();
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn replacing_a_session_with_repeats_asks_first_and_saves_the_old_rows() {
    let (harbour, texts) = imported(2, 1);
    harbour.gateway.insert(harbour.gateway.rows()[0].clone());
    harbour.run(&["verify"]).failed(1, "--replace");
    harbour.run(&["verify", "--replace"]).failed(1, "Nothing was changed");
    assert_eq!(harbour.stored().len(), 5);

    let run = harbour.run(&["verify", "--replace", "--yes"]).succeeded();
    let saved = run.stdout.lines().find_map(|line| line.strip_prefix("[replace] removed=5 saved=")).unwrap();
    assert_eq!(fs::read_to_string(saved).unwrap().lines().count(), 5);
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn undo_asks_first_and_spares_what_others_wrote() {
    let (harbour, texts) = imported(4, 2);
    let last = harbour.gateway.rows().pop().unwrap();
    harbour.gateway.insert(Row { content: "said live".into(), timestamp: last.timestamp + 1, ..last });
    harbour.run(&["undo"]).failed(1, "--yes");
    harbour.run(&["undo", "--dry-run"]).succeeded();
    assert_eq!(harbour.stored().len(), 9);

    harbour.run(&["undo", "--yes", "--with-memories"]).succeeded();
    assert_eq!(harbour.stored(), ["said live"]);
    assert!(harbour.gateway.memories().is_empty());
    assert!(harbour.run(&["tasks"]).succeeded().stdout.contains("undone"));

    harbour.run(&["import"]).succeeded();
    assert_eq!(harbour.stored()[..8], texts);
}

#[test]
fn undo_takes_one_conversation_of_a_named_task() {
    let (harbour, texts) = imported(2, 2);
    let task = harbour.last_task_id();
    harbour.run(&["undo", &task, "--yes", "--session-id", &harbour.gateway.rows()[0].session_id]).succeeded();
    assert_eq!(harbour.stored(), texts[2..]);
}

#[test]
fn undo_does_not_guess_when_the_last_import_was_for_another_user() {
    let (harbour, texts) = imported(1, 1);
    harbour.run(&["undo", "--yes", "--user-id", "someone-else"]).failed(2, "name the task");
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn undo_takes_back_an_import_whose_flag_overrode_the_environment() {
    let harbour = Harbour::new(&turns(1, 1).0);
    harbour.run(&["import", "--user-id", "someone-else"]).succeeded();
    harbour.run(&["undo", "--yes"]).succeeded();
    assert!(harbour.stored().is_empty());
}

#[test]
fn deleting_a_task_keeps_what_it_wrote() {
    let (harbour, texts) = imported(1, 1);
    let task = harbour.last_task_id();
    harbour.run(&["tasks", &task, "--delete", "--yes"]).succeeded();
    assert_eq!(harbour.run(&["tasks"]).succeeded().stdout, "");
    assert_eq!(harbour.stored(), texts);
}
