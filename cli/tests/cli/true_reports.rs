//! Every message and record ends in one outcome, over all of a task's runs.

use memferry_tests::gateway::Fault;
use serde_json::json;

use crate::support::{Harbour, memory, outcomes_of, said_by, trace, turns};

#[test]
fn held_back_conversations_and_unreadable_lines_are_counted_and_shown() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.run_line("import --user-from auto --shared-profile").succeeded();
    let [ann, bo, nameless] = [said_by(0, "ann"), said_by(1, "bo"), trace(2, "nameless", "Who?", "You")];
    harbour.sandbox.write("t.jsonl", format!("{ann}\n{{\"input\": oops}}\n{bo}\n{nameless}\n"));

    let run = harbour.run_line("import t.jsonl --user-from auto --json").failed(1, "line 2");
    let (result, line) =
        (&run.json()[0], "Of 7: 2 written, 2 already there, 0 left out, 2 held back, 1 failed.");
    assert_eq!((run.outcomes(), outcomes_of(&harbour.last_task())), ([2, 2, 0, 2, 1], [2, 2, 0, 2, 1]));
    assert_eq!(
        (&result["held_back"][0]["reason"], &result["unreadable"][0]["line"]),
        (&json!("no_user"), &json!(2))
    );
    assert!(run.stderr.contains(line) && harbour.run_line("tasks").stdout.contains(line), "{run:#?}");
}

#[test]
fn a_task_that_was_carried_on_or_repaired_counts_all_its_runs() {
    let harbour = Harbour::new(&turns(12, 4).0);
    harbour.gateway.script([Fault::None, Fault::Status(400), Fault::Status(400), Fault::Status(400)]);
    harbour.run_line("import traces.jsonl").failed(1, "[fatal]");
    harbour.gateway.script([]);
    let (stored, stopped) = (harbour.stored().len() as u64, harbour.last_task());
    assert!((1..24).contains(&stored));
    assert_eq!((outcomes_of(&stopped)[0], &stopped["outcomes"]["pending"]), (stored, &json!(24 - stored)));
    assert_eq!(harbour.run_line("import traces.jsonl --json").succeeded().outcomes(), [24, 0, 0, 0, 0]);

    harbour.gateway.remove(&harbour.gateway.rows()[5].id);
    harbour.run_line("verify traces.jsonl --repair").succeeded();
    let tasks = harbour.run_line("tasks --json").succeeded().json();
    assert_eq!(Vec::from_iter(tasks.iter().map(outcomes_of)), [[24, 0, 0, 0, 0]]);
}

#[test]
fn a_restore_counts_as_imported_only_what_it_wrote() {
    let first = Harbour::new(&turns(2, 1).0);
    first.run_line("import").succeeded();
    first.gateway.set_scenario("team", "agent", "tea.md", "Likes tea");
    first.run_line("export --to backup --with-conversations").succeeded();
    let second = Harbour::new(&[]);
    let run = second.run(&["import", first.sandbox.path("backup").to_str().unwrap()]).succeeded();
    assert_eq!(run.last_line(), "[done] records=6 imported=5 already_there=0 skipped=1 failed=0");
    assert_eq!((outcomes_of(&second.last_task()), second.stored().len()), ([5, 0, 1, 0, 0], 5));
}

#[test]
fn an_export_that_fails_claims_no_success() {
    let harbour = Harbour::new(&[]);
    harbour.sandbox.write_lines("m.jsonl", &[memory("ann", "Tea")]);
    harbour.run_line("import m.jsonl").succeeded();
    std::fs::create_dir(harbour.sandbox.path("b.manifest.json")).unwrap();
    harbour.run_line("export --to b.jsonl").failed(1, "[fatal]");
    let task = harbour.last_task();
    assert_eq!((&task["state"], &task["done"], outcomes_of(&task)[0]), (&json!("failed"), &json!(0), 0));
}

#[test]
fn an_empty_file_is_not_taken_for_one_of_traces() {
    let harbour = Harbour::new(&[]);
    harbour.sandbox.write("memories.jsonl", "");
    harbour
        .run_line("import memories.jsonl")
        .failed(1, "is empty, and holds neither conversations nor memories");
}
