//! What narrows a command is honoured or refused, and never ignored.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Harbour, PROJECT, memory, said_by, trace, turns};

fn three_people() -> Harbour {
    let harbour = Harbour::new(&[said_by(0, "ann"), said_by(1, "bo"), said_by(2, "cy")]);
    harbour.sandbox.write_lines("m.jsonl", &[memory("ann", "Tea"), memory("bo", "Coffee")]);
    harbour
}

fn users(harbour: &Harbour) -> Vec<String> {
    Vec::from_iter(harbour.gateway.rows().into_iter().map(|row| row.user_id).collect::<BTreeSet<_>>())
}

#[test]
fn undo_for_one_person_leaves_the_others() {
    let harbour = three_people();
    harbour.run_line("import --user-from auto --shared-profile").succeeded();
    let task = harbour.last_task_id();
    harbour.run_line(&format!("undo {task} --user-id ann --with-memories --yes")).succeeded();
    assert_eq!(users(&harbour), ["bo", "cy"]);
    let memories = harbour.gateway.memories();
    assert!(memories.len() == 2 && memories.iter().all(|memory| memory["user_id"] != "ann"), "{memories:?}");

    harbour.sandbox.set("MEMORY_CORE_USER_ID", "bo");
    harbour.run_line("undo --user-id bo --yes").succeeded();
    assert_eq!((users(&harbour), &harbour.last_task()["undone"]), (vec!["cy".into()], &json!(false)));

    harbour.run_line("undo --team-id team --agent-id agent --yes").succeeded();
    assert_eq!((users(&harbour), &harbour.last_task()["undone"]), (vec![], &json!(true)));
}

#[test]
fn undo_refuses_an_id_that_the_task_did_not_write_under() {
    let harbour = three_people();
    harbour.run_line("import --user-from auto --shared-profile --agent-id other").succeeded();
    let task = harbour.last_task_id();
    let bos = harbour.gateway.rows().into_iter().find(|row| row.user_id == "bo").unwrap().session_id;
    for flags in ["--user-id ann --user-id bob", "--team-id t", "--agent-id agent", "--task-id trip"] {
        harbour.run_line(&format!("undo {task} --yes {flags}")).failed(2, "wrote nothing");
        harbour.run_line(&format!("undo --yes {flags}")).failed(2, "wrote nothing");
    }
    harbour.run_line(&format!("undo --yes --user-id ann --session-id {bos}")).failed(1, "wrote nothing");
    assert_eq!(harbour.stored().len(), 6);
}

#[test]
fn undo_takes_one_agent_of_a_restore() {
    let (harbour, mut records) = (three_people(), [memory("ann", "Tea"), memory("ann", "Coffee")]);
    records[1]["assistant_id"] = json!("barista");
    harbour.sandbox.write_lines("m.jsonl", &records);
    harbour.run_line("import m.jsonl").succeeded();
    harbour.run_line("undo --agent-id barista --yes").succeeded();
    assert_eq!(harbour.stored(), ["Tea"]);
}

#[test]
fn a_flag_that_is_blank_or_would_be_ignored_is_refused() {
    let harbour = three_people();
    for (line, cause) in [
        ("undo --yes --user-id=", "--user-id has a blank"),
        ("undo --yes --task-id=", "--task-id has a blank"),
        ("export --to b.jsonl --user-id=", "--user-id has a blank"),
        ("export --to b.jsonl --agent-id=\t", "--agent-id has a blank"),
        ("import m.jsonl --person ,", "--person has a blank"),
        ("import --one-user --project=", "--project has a blank"),
        ("import --one-user --search=", "--search has a blank"),
        ("import m.jsonl --project p", "--project would be ignored"),
        ("import m.jsonl --pack", "--pack would be ignored"),
        ("import --out o.jsonl --pack", "--pack would be ignored"),
        ("import m.jsonl --max-traces 1", "--max-traces would be ignored"),
        ("preview m.jsonl --question-from input.q", "--question-from would be ignored"),
        ("preview m.jsonl --user-from metadata.id", "actor_id"),
        ("verify m.jsonl --page-size 5", "--page-size would be ignored"),
        ("import m.jsonl --user-id ann", "user id would be ignored, since the records name other users"),
        ("import --user-from auto --user-id ann", "--user-id would be ignored"),
        ("import traces.jsonl --one-user --workspace w", "--workspace would be ignored"),
        ("import --one-user --skip-existing", "--skip-existing would be ignored"),
        ("import --one-user --again", "--again would be ignored"),
        ("import m.jsonl --again --skip-existing", "choose one"),
        ("import --person ann --agent-per-person", "--agent-per-person would be ignored"),
        ("import --user-from auto --agent-per-person=", "--agent-per-person has a blank"),
        ("import --out o.jsonl --agent-per-person", "--agent-per-person would be ignored"),
        ("import --out o.jsonl --shared-profile", "--shared-profile would be ignored"),
        ("import --out o.jsonl --merge-people", "--merge-people would be ignored"),
        ("import --out o.jsonl --include-undone", "--include-undone would be ignored"),
        ("verify --one-user --one-agent", "--one-agent would be ignored"),
        ("import --out o.jsonl --user-id ann", "--user-id would be ignored"),
        ("import m.jsonl --out o.jsonl --user-from actor_id --user-map ids.csv", "--user-map would be"),
        ("import --out o.jsonl --large-session-strategy tail", "--large-session-strategy would be"),
    ] {
        harbour.run_line(line).failed(2, cause);
    }
    let copy = format!("import --source-url {} --source-service-id other", harbour.gateway_server.url);
    harbour.run_line(&format!("{copy} --project p")).failed(2, "--project would be ignored");
    assert!(harbour.stored().is_empty());

    harbour.run_line("import m.jsonl --user-id ann --person ann --task-id=").succeeded();
    assert_eq!(harbour.stored(), ["Tea"]);
}

#[test]
fn a_link_to_a_thread_takes_no_limit_and_no_further_project() {
    let harbour = Harbour::new(&turns(4, 2).0);
    harbour.opik.add(json!({ "id": "01a05a43-0000-7000-8000-000000000002", "name": "Other" }));
    let link = format!("{}/default/projects/{PROJECT}/logs?thread=t0", harbour.opik_server.url);
    for flags in ["--max-traces 1".to_owned(), format!("--project {PROJECT},Other")] {
        harbour.run_line(&format!("import --opik-url {link} {flags}")).failed(2, "trace or thread open");
    }
    assert!(harbour.stored().is_empty());
}

#[test]
fn choosing_a_strategy_type_leaves_a_backups_conversations_out() {
    let harbour = three_people();
    harbour.run_line("import --user-from auto --shared-profile").succeeded();
    harbour.run_line("export --to backup --with-conversations").succeeded();
    let messages = |flags| {
        harbour.run_line(&format!("preview backup --summary {flags}")).succeeded().json()[0]["messages"]
            .clone()
    };
    assert_eq!([messages("--json"), messages("--json --strategy-type episodic")], [6, 0]);
}

#[test]
fn a_repair_in_a_dry_run_writes_nothing() {
    let harbour = three_people();
    for source in ["traces.jsonl --one-user", "m.jsonl"] {
        harbour.run_line(&format!("verify {source} --repair --dry-run")).failed(1, "missing");
    }
    assert!(harbour.stored().is_empty());
}

#[test]
fn a_flag_is_refused_without_the_one_that_it_needs() {
    let harbour = three_people();
    harbour.sandbox.write("map.csv", "ann,ann\n");
    harbour.run_line("import traces.jsonl --one-user --user-map map.csv").failed(2, "--user-from");
    harbour.run_line("import m.jsonl --source-agent-id other").failed(2, "--source-url");
    harbour.run_line("import m.jsonl --with-conversations").failed(2, "--source-url");
    harbour.run_line("import m.jsonl --large-session-strategy tail").failed(2, "would be ignored");
    assert!(users(&harbour).is_empty());
}

#[test]
fn every_search_that_is_given_must_match() {
    let harbour = Harbour::new(&[trace(0, "a", "green tea", "Yes."), trace(1, "b", "black tea", "No.")]);
    harbour.run_line("import --search green --search tea").succeeded();
    assert_eq!(harbour.stored(), ["green tea", "Yes."]);
}
