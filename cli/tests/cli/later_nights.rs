//! What one night's import settled about people still holds on the next, whose file knows nothing of it.

use serde_json::{Value, json};

use crate::support::{Harbour, memory, said_by};

fn two_nights(first: Value, second: Value) -> Harbour {
    let harbour = Harbour::new(&[first]);
    harbour.sandbox.write_lines("next.jsonl", &[second]);
    harbour
}

#[test]
fn a_thread_that_passes_to_another_person_is_held_back() {
    let mut bos = said_by(1, "bo");
    bos["thread_id"] = json!("thread-0");
    let harbour = two_nights(said_by(0, "ann"), bos);
    harbour.run_line("import --user-from auto --agent-per-person").succeeded();
    let run = harbour.run_line("import next.jsonl --user-from auto --json").succeeded();
    assert_eq!(run.outcomes(), [0, 0, 0, 2, 0]);
    assert_eq!(harbour.whose(), ["agent-ann/ann: I am ann"]);
}

#[test]
fn a_remembered_choice_is_not_applied_to_another_field() {
    let served = |minute, customer: &str| {
        let mut trace = said_by(minute, customer);
        trace["metadata"] = json!({ "user_id": "desk-7", "party": customer });
        trace
    };
    let harbour = two_nights(served(0, "ann"), served(1, "bo"));
    harbour.run_line("import --user-from metadata.party --shared-profile").succeeded();
    harbour.run_line("import next.jsonl").failed(1, "metadata.party");
    harbour.run_line("import next.jsonl --user-from metadata.party").succeeded();
    assert_eq!(harbour.whose(), ["agent/ann: I am ann", "agent/bo: I am bo"]);
}

#[test]
fn an_agent_of_ones_own_is_not_given_to_a_second_person() {
    let harbour = two_nights(said_by(0, "ann"), said_by(1, "bo"));
    harbour.run_line("import --user-from auto --agent-per-person").succeeded();
    harbour.sandbox.write("map.csv", "person,user,agent\nbo,bo,agent-ann\n");
    harbour.run_line("import next.jsonl --user-from auto --user-map map.csv").failed(1, "several users");
    assert_eq!(harbour.whose(), ["agent-ann/ann: I am ann"]);
}

#[test]
fn anonymous_visitors_are_not_merged_one_at_a_time() {
    let harbour = two_nights(said_by(0, "anonymous"), said_by(1, "anonymous"));
    harbour.run_line("import").succeeded();
    harbour.run_line("import traces.jsonl").succeeded();
    harbour.run_line("import next.jsonl").failed(1, "--one-user");
    assert_eq!(harbour.stored().len(), 2);
}

#[test]
fn leaving_out_the_map_moves_nobody() {
    let harbour = Harbour::new(&[said_by(0, "u1")]);
    harbour.sandbox.write("map.csv", "u1,ann\n");
    harbour.run_line("import --user-from auto --user-map map.csv").succeeded();
    harbour.run_line("import --user-from auto").failed(1, "give the map");
    assert_eq!(harbour.whose(), ["agent/ann: I am u1"]);
}

#[test]
fn a_person_stays_out_though_nobody_else_was_in_the_task() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.run_line("import --user-from auto").succeeded();
    harbour.run_line("undo --user-id ann --yes").succeeded();
    assert_eq!(harbour.run_line("import --user-from auto --json").succeeded().outcomes(), [0, 0, 2, 0, 0]);
}

#[test]
fn naming_the_tasks_own_user_undoes_it_whole() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.run_line("import --user-id ann").succeeded();
    harbour.run_line("undo --user-id ann --yes").succeeded();
    assert_eq!(harbour.run_line("import --user-id ann --json").succeeded().outcomes(), [2, 0, 0, 0, 0]);
}

#[test]
fn a_later_memory_with_the_text_of_an_undone_one_is_written() {
    let dated = |user, date: &str| {
        let mut record = memory(user, "Likes tea");
        record["created_at"] = json!(date);
        record
    };
    let (harbour, january) = (Harbour::new(&[]), "2026-01-05T09:00:00Z");
    harbour.sandbox.write_lines("m.jsonl", &[dated("ann", january), dated("bo", january)]);
    harbour.run_line("import m.jsonl").succeeded();
    harbour.run_line("undo --user-id ann --yes").succeeded();
    harbour.sandbox.write_lines("m.jsonl", &[dated("ann", january), dated("ann", "2026-03-05T09:00:00Z")]);
    assert_eq!(harbour.run_line("import m.jsonl --json").succeeded().outcomes(), [1, 0, 1, 0, 0]);
}
