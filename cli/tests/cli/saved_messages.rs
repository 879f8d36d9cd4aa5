//! Backups, and files that only look like them, go to the right people.

use serde_json::{Value, json};

use crate::support::{Harbour, said_by};

fn two_people_imported() -> Harbour {
    let harbour = Harbour::new(&[said_by(0, "ann"), said_by(1, "bo")]);
    harbour.run_line("import --user-from auto --shared-profile").succeeded();
    harbour
}

#[test]
fn the_file_that_a_replacement_saved_restores_to_its_own_people() {
    let first = two_people_imported();
    first.gateway.rows().into_iter().step_by(2).for_each(|row| drop(first.gateway.insert(row)));
    let run = first.run_line("verify --user-from auto --replace --yes").succeeded();
    let saved = run.stdout.lines().find_map(|line| line.strip_prefix("[replace] removed=6 saved=")).unwrap();

    let second = Harbour::new(&[]);
    second.run(&["import", saved]).succeeded();
    let mut whose = second.whose();
    whose.dedup();
    assert_eq!(whose, ["agent/ann: I am ann", "agent/bo: I am bo"]);
}

#[test]
fn rows_of_a_chat_log_are_cleaned_and_pass_the_gate() {
    let key = format!("sk-{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9aB3dE6gH9");
    let row = |person: &str, minute: u32| {
        let (content, timestamp) =
            (format!("I am {person}, and my key is {key}"), format!("2026-09-01T00:0{minute}:00Z"));
        json!({ "role": "user", "content": content, "session_id": person, "user_id": person, "timestamp": timestamp })
    };
    let harbour = Harbour::new(&[]);
    harbour.sandbox.write_lines("log.jsonl", &[row("ann", 0), row("bo", 1)]);
    harbour.run_line("import log.jsonl").failed(1, "--user-from");
    harbour.run_line("import log.jsonl --user-from auto").failed(1, "--shared-profile");
    harbour.run_line("import log.jsonl --user-from auto --shared-profile").succeeded();
    let whose = harbour.whose();
    assert!(
        whose[0].starts_with("agent/ann: I am ann") && whose[1].starts_with("agent/bo: I am bo"),
        "{whose:?}"
    );
    assert!(!whose.concat().contains(&key), "{whose:?}");

    let mut from_store = row("ann", 0);
    from_store["agent_id"] = "agent".into();
    harbour.sandbox.write_lines("saved.jsonl", &[from_store]);
    for name in ["log", "saved"] {
        harbour.run_line(&format!("import {name}.jsonl --out clean-{name}.jsonl")).succeeded();
        let clean = harbour.sandbox.read(&format!("clean-{name}.jsonl"));
        assert!(clean.contains("I am ann") && !clean.contains(&key), "{clean}");
    }
}

#[test]
fn rows_saved_from_a_store_name_their_people_in_any_of_the_usual_ways() {
    for (first, second) in [
        (r#""userId":"7""#, r#""userId":"8""#),
        (r#""user_id":7"#, r#""user_id":8"#),
        (r#""metadata":{"user_id":"7"}"#, r#""customer_id":"8""#),
    ] {
        let row = |person, text| {
            format!(
                r#"{{"role":"user","content":"{text}","session_id":"s","agent_id":"agent","timestamp":1788220800,{person}}}"#
            )
        };
        let harbour = Harbour::new(&[]);
        harbour.sandbox.write("log.jsonl", [row(first, "Tea"), row(second, "Coffee")].join("\n"));
        harbour.run_line("import log.jsonl --shared-profile").succeeded();
        let mut whose = harbour.whose();
        whose.sort();
        assert_eq!(whose, ["agent/7: Tea", "agent/8: Coffee"], "{first}");
    }
}

#[test]
fn an_agents_profile_is_exported_only_with_all_its_users_and_is_never_one_persons() {
    let first = two_people_imported();
    first.gateway.set_profile("team", "agent", "Bo has asthma");
    let alone = first.run_line("export --to ann.jsonl --user-id ann").succeeded();
    assert!(!first.sandbox.read("ann.jsonl").contains("asthma") && alone.stderr.contains("L3"), "{alone:#?}");
    first.run_line("export --to all.jsonl --user-id ann,bo").succeeded();
    let all = first.sandbox.read("all.jsonl");
    assert!(all.contains("asthma"));

    let of_ann =
        all.lines().map(|line| line.parse().unwrap()).filter(|record: &Value| record["actor_id"] != "bo");
    for (flags, outcomes) in [("", [2, 0, 0, 0, 0]), (" --one-user", [1, 0, 1, 0, 0])] {
        let second = Harbour::new(&[]);
        second.sandbox.write_lines("m.jsonl", &Vec::from_iter(of_ann.clone()));
        let run = second.run_line(&format!("import m.jsonl --json --user-id ann{flags}")).succeeded();
        assert_eq!((run.outcomes(), second.stored()), (outcomes, vec!["The user said: I am ann".to_owned()]));
        assert_eq!(second.gateway.profile("team", "agent").is_some(), flags.is_empty());
    }
}
