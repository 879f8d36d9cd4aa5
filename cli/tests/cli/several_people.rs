//! One person's words must not become another's memory by default.

use serde_json::{Value, json};

use crate::support::{Harbour, memory, said_by, trace};

fn two_people() -> Harbour {
    Harbour::new(&[said_by(0, "ann"), said_by(1, "bo")])
}

#[test]
fn stops_until_told_that_they_are_one_user() {
    let harbour = two_people();
    harbour.run(&["import"]).failed(1, "--user-from");
    assert!(harbour.stored().is_empty());
    harbour.run(&["import", "--one-user"]).succeeded();
    assert_eq!(harbour.whose(), ["agent/owner: I am ann", "agent/owner: I am bo"]);
}

#[test]
fn a_nightly_run_cannot_mix_them_one_at_a_time_under_any_spelling_of_the_address() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.run(&["import"]).succeeded();
    harbour.sandbox.write_lines("later.jsonl", &[said_by(1, "bo")]);
    harbour.run(&["import", "later.jsonl"]).failed(1, "earlier imports");
    harbour
        .run(&["import", "later.jsonl", "--memory-url", &harbour.respelt_url()])
        .failed(1, "earlier imports");
    assert_eq!(harbour.whose(), ["agent/owner: I am ann"]);
}

#[test]
fn a_second_agent_gets_memories_under_another_spelling_of_the_address() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.run_line("import").succeeded();
    harbour.run_line(&format!("import --agent-id second --memory-url {}", harbour.respelt_url())).succeeded();
    let agents: Vec<_> = harbour.gateway.memories().iter().map(|memory| memory["agent_id"].clone()).collect();
    assert_eq!(agents, ["agent", "second"]);
    let files = std::fs::read_dir(harbour.sandbox.path(".")).unwrap();
    assert_eq!(
        files
            .filter(|file| file.as_ref().unwrap().path().extension().is_some_and(|end| end == "lock"))
            .count(),
        1
    );
}

#[test]
fn gives_each_their_own_scope_and_lists_those_with_no_user() {
    let harbour =
        Harbour::new(&[said_by(0, "ann"), said_by(1, "bo"), trace(2, "nameless", "Who am I?", "Hello")]);
    let run = harbour.run_line("import --user-from metadata.user_id --shared-profile").succeeded();
    assert_eq!(harbour.whose(), ["agent/ann: I am ann", "agent/bo: I am bo"]);
    assert!(
        run.stderr.lines().any(|line| line.starts_with("[skip]") && line.contains(":nameless:")),
        "{run:#?}"
    );
}

#[test]
fn several_people_go_into_one_agent_only_when_told_and_the_choice_is_remembered() {
    for (choice, agents) in [
        ("--shared-profile traces.jsonl", ["agent", "agent", "agent"]),
        ("--agent-per-person traces.jsonl", ["agent-ann", "agent-bo", "agent-cy"]),
        ("--agent-per-person {user}.{agent} traces.jsonl", ["ann.agent", "bo.agent", "cy.agent"]),
        ("traces.jsonl --agent-per-person=of-{user}", ["of-ann", "of-bo", "of-cy"]),
    ] {
        let harbour = two_people();
        let refusal = harbour.run_line("import --user-from auto").failed(1, "--agent-per-person");
        assert!(refusal.stderr.contains("--shared-profile") && harbour.stored().is_empty());

        let first = harbour.run_line(&format!("import --user-from auto {choice}")).succeeded();
        assert!(first.stderr.contains(&format!("bo → user bo, agent {}", agents[1])), "{first:#?}");
        harbour.sandbox.write_lines("later.jsonl", &[said_by(1, "bo"), said_by(2, "cy")]);
        harbour.run_line("import later.jsonl --user-from auto").succeeded();
        let wanted =
            ["ann", "bo", "cy"].iter().zip(agents).map(|(one, agent)| format!("{agent}/{one}: I am {one}"));
        assert_eq!(harbour.whose(), wanted.collect::<Vec<_>>(), "{choice}");

        harbour.run_line("verify traces.jsonl later.jsonl --user-from auto").succeeded();
        let export = harbour.run_line("export --to b.jsonl --with-conversations --json");
        assert_eq!(export.succeeded().json()[0]["manifest"]["messages"], 6, "{choice}");
    }
}

#[test]
fn a_template_that_gives_everyone_one_agent_is_refused() {
    two_people()
        .run_line("import --user-from auto --agent-per-person {agent}-x")
        .failed(2, "put {user} in it");
}

#[test]
fn people_who_come_one_a_night_are_asked_about_too_but_not_separate_runs_with_their_own_ids() {
    let harbour = two_people();
    harbour.run_line("import --user-from auto --person ann").succeeded();
    harbour.run_line("import --user-from auto --person bo").failed(1, "--shared-profile");

    let harbour = two_people();
    for person in ["ann", "bo"] {
        harbour.run_line(&format!("import --person {person} --user-id {person}")).succeeded();
    }
    assert_eq!(harbour.whose(), ["agent/ann: I am ann", "agent/bo: I am bo"]);
}

#[test]
fn a_night_on_which_only_one_speaks_does_not_give_their_words_to_the_given_user() {
    let harbour = two_people();
    harbour.run_line("import --user-from auto --shared-profile").succeeded();
    harbour.sandbox.write_lines("later.jsonl", &[said_by(2, "bo")]);
    harbour.run_line("import later.jsonl --user-id carol").failed(1, "Earlier imports gave");
    harbour.run_line("import later.jsonl").succeeded();
    assert_eq!(harbour.whose(), ["agent/ann: I am ann", "agent/bo: I am bo", "agent/bo: I am bo"]);
}

#[test]
fn memories_that_keep_their_agent_are_not_asked_about() {
    let harbour = two_people();
    let mut records = [memory("ann", "Tea"), memory("bo", "Coffee")];
    harbour.sandbox.write_lines("m.jsonl", &records);
    harbour.run_line("import m.jsonl").succeeded();
    harbour.run_line("import m.jsonl --one-agent --agent-id new").failed(1, "--shared-profile");
    records.iter_mut().for_each(|record| record["assistant_id"] = Value::Null);
    harbour.sandbox.write_lines("m.jsonl", &records);
    harbour.run_line("import m.jsonl --agent-id new").failed(1, "--shared-profile");
    harbour.run_line("import m.jsonl --agent-id new --agent-per-person").succeeded();
    let mut whose = harbour.whose();
    whose.sort();
    assert_eq!(whose, ["agent/ann: Tea", "agent/bo: Coffee", "new-ann/ann: Tea", "new-bo/bo: Coffee"]);
}

#[test]
fn a_field_of_the_trace_itself_names_its_person() {
    for field in ["userId", "user_id", "UserID", "endUserId", "user", "customerId"] {
        let own = |minute, person: &str| {
            let mut trace = trace(minute, person, &format!("I am {person}"), "Hello");
            trace[field] = json!(person);
            trace
        };
        let harbour = Harbour::new(&[]);
        harbour.sandbox.write_lines("own.jsonl", &[own(0, "ann"), own(1, "bo")]);
        harbour.run_line("import own.jsonl").failed(1, "2 people (ann, bo)");
        harbour.run_line(&format!("import own.jsonl --user-from {field} --shared-profile")).succeeded();
        assert_eq!(harbour.whose(), ["agent/ann: I am ann", "agent/bo: I am bo"], "{field}");
    }
}

/// Each id is JSON text.
fn file_of_ids(harbour: &Harbour, ids: &[&str]) {
    let line = |(minute, id): (u32, &&str)| {
        said_by(minute, "ID").to_string().replace("\"ID\"", id).replace("I am ID", &format!("turn {minute}"))
            + "\n"
    };
    harbour.sandbox.write("ids.jsonl", (0..).zip(ids).map(line).collect::<String>());
}

#[test]
fn ids_that_several_people_may_share_are_held_back_and_listed() {
    let harbour = Harbour::new(&[]);
    let texts =
        ["#N/A", "#REF!", "1.38001E+11", "1,38001E+11", "anonymous", "None", "NULL", "undefined", "NaN"];
    let quoted = texts.map(|id| json!(id).to_string());
    let ids = Vec::from_iter(quoted.iter().map(String::as_str).chain([
        "1.38001E+11",
        "1.2345678901234568e+23",
        "\"12e45\"",
    ]));
    file_of_ids(&harbour, &ids);
    let run = harbour.run_line("import ids.jsonl --user-from auto --shared-profile").succeeded();
    assert_eq!(harbour.whose(), ["agent/12e45: turn 11"]);
    for id in texts {
        let is_listed = |line: &str| line.contains(&format!(" person={id} ")) && line.contains("placeholder");
        assert!(run.stderr.lines().any(is_listed), "{id}: {run:#?}");
    }
}

#[test]
fn nor_are_they_taken_for_one_person_unless_that_is_said() {
    for id in ["\"1.38001E+11\"", "\"anonymous\""] {
        let harbour = Harbour::new(&[]);
        file_of_ids(&harbour, &[id, id]);
        harbour.run_line("import ids.jsonl").failed(1, "several people may share");
        harbour.run_line("import ids.jsonl --one-user").succeeded();
        assert_eq!(harbour.stored().len(), 4);
    }
}

#[test]
fn ids_that_are_long_numbers_keep_every_digit() {
    let (harbour, ids) = (Harbour::new(&[]), ["123456789012345678901234", "123456789012345678901235"]);
    file_of_ids(&harbour, &ids);
    harbour.run_line("import ids.jsonl").failed(1, "2 people");
    harbour.run_line("import ids.jsonl --user-from auto --shared-profile").succeeded();
    assert_eq!(harbour.whose(), [format!("agent/{}: turn 0", ids[0]), format!("agent/{}: turn 1", ids[1])]);
}
