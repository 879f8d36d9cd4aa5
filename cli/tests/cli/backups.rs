//! A backup that holds everyone, and a restore that gives it back.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use memferry_tests::gateway::{Row, lists};
use memferry_tests::seaweed::Seaweed;
use serde_json::{Value, json};

use crate::support::{Harbour, MARKER_KEY, Run, memory, outcomes_of, said_by, trace};

/// Ann and Bo, each with an agent of their own, a conversation, a memory of it and a profile.
fn lived_in() -> Harbour {
    let harbour = Harbour::new(&[said_by(1, "ann"), said_by(2, "bo")]);
    harbour.run_line("import --user-from auto --agent-per-person").succeeded();
    for user in ["ann", "bo"] {
        let index = "---\n## 🗺️ Scene Navigation (Scene Index)\n- trips.md";
        harbour.gateway.set_profile("team", &format!("agent-{user}"), &format!("About {user}\n\n{index}\n"));
    }
    harbour
}

/// Gives the folder.
fn back_up(harbour: &Harbour, folder: &str) -> String {
    harbour.run_line(&format!("export --to {folder}/ --with-conversations")).succeeded();
    harbour.sandbox.path(folder).display().to_string()
}

fn manifest(harbour: &Harbour, flags: &str) -> Value {
    let line = format!("export --to m.jsonl --json --with-conversations --state-file fresh.json{flags}");
    harbour.run_line(&line).succeeded().json().remove(0)["manifest"].take()
}

/// A row of which no memory was ever made.
fn say_only(harbour: &Harbour, agent: &str, user: &str) {
    harbour.gateway.insert(Row {
        service_id: "store".into(),
        team_id: "team".into(),
        agent_id: agent.into(),
        user_id: user.into(),
        session_id: format!("live-{user}"),
        role: "user".into(),
        content: "Hello".into(),
        timestamp: 1_788_000_000_000,
        recorded_at: 1_788_000_000_000,
        ..Row::default()
    });
}

fn remembered(harbour: &Harbour) -> Vec<String> {
    let mut texts: Vec<_> =
        harbour.gateway.memories().iter().map(|item| item["content"].as_str().unwrap().to_owned()).collect();
    texts.sort();
    texts
}

#[test]
fn from_a_fresh_folder_an_export_finds_everyone_and_only_flags_narrow_it() {
    let harbour = lived_in();
    harbour.gateway.add_memory(json!({
        "service_id": "store", "team_id": "team", "agent_id": "coach", "user_id": "cy", "content": "Runs.", "session_id": "s",
    }));
    let run = harbour.run_line("export --to all.jsonl --state-file fresh.json").succeeded();
    assert!(
        run.stderr.contains("3 user(s) of team team: ann, bo, cy") && !run.stderr.contains("[warn]"),
        "{run:#?}"
    );
    assert_eq!(manifest(&harbour, "")["coverage"]["agents"], json!(["agent-ann", "agent-bo", "coach"]));
    assert_eq!(manifest(&harbour, " --agent-id agent")["users"], json!(["ann", "bo"]));

    // Her agent is hers alone, so its profile comes with her.
    assert_eq!(manifest(&harbour, " --user-id ann")["users"], json!(["ann"]));
    let saved = harbour.sandbox.read("m.jsonl");
    assert!(saved.contains(r#""content":"About ann""#) && !saved.contains("agent-bo"), "{saved}");
}

#[test]
fn every_list_is_joined_and_what_is_not_held_is_named() {
    let harbour = lived_in();
    let said = [
        ("agent", "registered"),
        ("writer", "skilled"),
        ("prompted", "ann"),
        ("hidden", "member"),
        ("agent", "stranger"),
    ];
    said.iter().for_each(|(agent, user)| say_only(&harbour, agent, user));
    let add = |route, item| harbour.gateway.add_to_list(route, item);
    (0..120).for_each(|number| add(lists::USERS, json!({ "user_id": format!("idle-{number}") })));
    add(lists::USERS, json!({ "user_id": "registered" }));
    add(lists::SKILLS, json!({ "team_id": "team", "owner_agent_id": "writer", "owner_user_id": "skilled" }));
    add(lists::SKILLS, json!({ "team_id": "sales", "owner_agent_id": "x", "owner_user_id": "y" }));
    add(lists::PROMPT_SETTINGS, json!({ "team_id": "team", "agent_id": "prompted" }));
    add(lists::PROMPTS, json!({ "name": "Terse" }));
    add(lists::KNOWLEDGE, json!({ "team_id": "team" }));
    add(lists::AGENTS, json!({ "team_id": "team", "agent_id": "hidden", "owner_user_id": "member" }));

    let found = manifest(&harbour, "");
    assert_eq!(
        (&found["users"], &found["messages"]),
        (&json!(["ann", "bo", "registered", "skilled"]), &json!(7))
    );
    let not_held = json!({ "prompts": 1, "skills": 2, "knowledge": 1, "other_teams": ["sales"] });
    assert_eq!((&found["coverage"]["not_held"], &found["warnings"]), (&not_held, &json!([])));
    let notes = found["notes"].to_string();
    assert!(notes.contains("memferry snapshot") && notes.contains("cannot be found"), "{notes}");

    harbour.sandbox.set("MEMORY_CORE_USER_KEY", "wrong");
    assert!(manifest(&harbour, "")["warnings"].to_string().contains("user key"));
    harbour.sandbox.set("MEMORY_CORE_USER_KEY", lists::USER_KEY);
    assert_eq!(manifest(&harbour, "")["users"], json!(["ann", "bo", "member", "registered", "skilled"]));
}

#[test]
fn a_restore_gives_each_fact_once_and_no_deleted_memory_comes_back() {
    let (first, second) = (lived_in(), Harbour::new(&[]));
    first.sandbox.write_lines("more.jsonl", &[trace(9, "secret", "I have a secret", "Kept")]);
    first.run_line("import more.jsonl --one-user --user-id cy").succeeded();
    first.gateway.forget_memories(|item| item["user_id"] == "cy");
    let folder = back_up(&first, "b");

    assert_eq!(second.run(&["restore", &folder, "--json"]).succeeded().outcomes(), [10, 0, 0, 0, 0]);
    second.run(&["verify", &folder]).succeeded();
    let reworded = ["ann", "bo"].map(|user| format!("The user said: The user said: I am {user}"));
    assert_eq!((remembered(&second), second.stored().len()), (reworded.to_vec(), 8));
    assert_eq!(second.gateway.profile("team", "agent-bo").as_deref(), Some("About bo"));
    let again = second.run_line("export --to again.jsonl --with-conversations").succeeded();
    assert!(
        again.last_line().ends_with("memories=4 messages=6")
            && !second.sandbox.read("again.jsonl").contains("said: The")
    );

    // The pipeline may write another profile, and goes on to extract what is said later.
    second.gateway.set_profile("team", "agent-bo", "Rewritten");
    second.run(&["verify", &folder]).succeeded();
    second.sandbox.write_lines(
        "later.jsonl",
        &Vec::from_iter((20..25).map(|at| trace(at, "secret", &format!("Later {at}"), "Yes"))),
    );
    second.run_line("import later.jsonl --one-user --user-id cy").succeeded();
    assert_eq!(remembered(&second)[0], "The user said: Later 20");

    let third = Harbour::new(&[]);
    third.run(&["restore", &folder, "--extract-history"]).succeeded();
    assert!(remembered(&third).contains(&"The user said: I have a secret".to_owned()));
}

#[test]
fn a_backup_restored_into_its_own_store_writes_nothing_even_after_a_late_trace() {
    let turn = |minute| trace(minute, "t", &format!("Question {minute}"), &format!("Answer {minute}"));
    let harbour = Harbour::new(&[turn(1), turn(3), turn(5)]);
    harbour.run_line("import traces.jsonl").succeeded();
    let mut folders = Vec::new();
    for late in [2, 4] {
        folders.push(back_up(&harbour, &format!("before-{late}")));
        harbour.sandbox.write_lines("late.jsonl", &[turn(late)]);
        harbour.run_line("import late.jsonl").succeeded();
    }
    folders.push(back_up(&harbour, "after"));
    let before = (harbour.stored(), remembered(&harbour));
    for folder in &folders {
        for state in [".opik-memory-import-state.json", "fresh.json"] {
            harbour.run(&["verify", folder, "--state-file", state]).succeeded();
            harbour.run(&["restore", folder, "--state-file", state]).succeeded();
        }
    }
    assert_eq!((harbour.stored(), remembered(&harbour)), before);
}

fn answering(harbour: &Harbour, arguments: &[&str], answer: &str) -> Run {
    let mut command = harbour.sandbox.command(arguments);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(answer.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_different_profile_is_replaced_only_after_a_yes() {
    let first = lived_in();
    let folder = back_up(&first, "b");
    for (flag, answer, asks, profile) in [
        ("--json", "", true, "Newer"),
        ("--json", "y\n", true, "About ann"),
        ("--keep-profile", "", false, "Newer"),
        ("--replace-profile", "", false, "About ann"),
        ("--yes", "", false, "About ann"),
        ("--dry-run", "", false, "Newer"),
    ] {
        let second = Harbour::new(&[]);
        second.gateway.set_profile("team", "agent-ann", "Newer");
        let run = answering(&second, &["restore", &folder, flag], answer).succeeded();
        assert_eq!(
            run.stderr.contains("Agent(s) agent-ann have another profile than the backup's. Replace"),
            asks,
            "{run:#?}"
        );
        assert_eq!(second.gateway.profile("team", "agent-ann").as_deref(), Some(profile), "{flag}");
        assert_eq!(second.gateway.profile("team", "agent-bo").is_some(), flag != "--dry-run");
    }
}

#[test]
fn a_lost_profile_fails_verify_and_is_repaired() {
    let harbour = lived_in();
    let folder = back_up(&harbour, "b");
    harbour.gateway.set_profile("team", "agent-bo", "");
    harbour.run(&["verify", &folder]).failed(1, "Agent agent-bo has no profile");
    harbour.run(&["verify", &folder, "--repair"]).succeeded();
    assert_eq!(harbour.gateway.profile("team", "agent-bo").as_deref(), Some("About bo"));
}

#[test]
fn an_older_backup_does_not_bring_back_what_was_undone() {
    let harbour = lived_in();
    let task = harbour.last_task_id();
    let folder = back_up(&harbour, "b");
    harbour.run(&["undo", &task, "--user-id", "bo", "--yes"]).succeeded();
    harbour.gateway.set_profile("team", "agent-bo", "");

    assert_eq!(harbour.run(&["restore", &folder, "--json"]).succeeded().outcomes(), [0, 4, 4, 0, 0]);
    harbour.run(&["verify", &folder]).succeeded();
    assert_eq!(
        (harbour.stored().len(), harbour.gateway.profile("team", "agent-bo")),
        (2, Some(String::new()))
    );
    let asked = harbour.run(&["restore", &folder, "--include-undone", "--json"]).succeeded();
    assert_eq!(asked.outcomes(), [4, 4, 0, 0, 0]);
}

/// Each night has one more memory. Gives the paths of each night's files.
fn nights(harbour: &Harbour, to: &str, count: usize) -> Vec<Vec<String>> {
    let night = |number| {
        harbour.sandbox.write_lines("m.jsonl", &[memory("ann", &format!("Night {number}"))]);
        harbour.run_line("import m.jsonl").succeeded();
        let result =
            harbour.run(&["export", "--to", to, "--with-conversations", "--json"]).succeeded().json();
        serde_json::from_value(result[0]["paths"].clone()).unwrap()
    };
    (1..=count).map(night).collect()
}

/// How many rows the paths give an empty store.
fn restored(paths: &[&str]) -> (usize, Run) {
    let empty = Harbour::new(&[]);
    let run = empty.run(&[&["restore"], paths].concat());
    (empty.stored().len(), run)
}

#[test]
fn a_folder_restores_its_newest_complete_backup_and_a_manifest_names_another() {
    let harbour = lived_in();
    let folder = harbour.sandbox.path("b").display().to_string();
    let nights = nights(&harbour, &folder, 3);
    let expect = |paths: &[&str], night: usize| {
        let (rows, run) = restored(paths);
        assert!(run.stderr.contains(&format!("The backup is {}", nights[night - 1][2])), "{run:#?}");
        assert_eq!(rows, 6 + night);
        run.succeeded().stderr
    };
    assert!(!expect(&[&folder], 3).contains("left out;"));
    expect(&[&nights[0][2]], 1);
    let all: Vec<_> = nights.iter().flatten().map(String::as_str).collect();
    assert!(expect(&all, 3).contains("is an older backup"));

    fs::remove_file(&nights[2][1]).unwrap();
    assert!(expect(&[&folder], 2).contains("lacks some of its files"));
    restored(&[&nights[2][2]]).1.failed(1, "was not found beside it");
    // An export that is killed leaves files with no manifest.
    fs::remove_file(&nights[2][2]).unwrap();
    assert!(expect(&[&folder], 2).contains("is no part of this backup"));
    fs::write(&nights[1][2], "{").unwrap();
    assert!(expect(&[&folder], 1).contains("is damaged"));
}

#[tokio::test]
async fn so_does_a_prefix_in_a_bucket() {
    let (seaweed, first) = (Seaweed::start("backups").await, lived_in());
    seaweed.environment().into_iter().for_each(|(name, value)| first.sandbox.set(name, value));
    let nights = nights(&first, "s3://backups/每 晚", 2);
    for (path, rows) in [("s3://backups/每 晚/", 8), ("s3://backups/每 晚", 8), (&nights[0][2], 7)] {
        let second = Harbour::new(&[]);
        seaweed.environment().into_iter().for_each(|(name, value)| second.sandbox.set(name, value));
        second.run(&["restore", path]).succeeded();
        assert_eq!(second.stored().len(), rows, "{path}");
    }
    first.run_line("restore s3://backups/nothing/").failed(1, "holds no files");
    first.run_line("restore s3://backups/nothing.jsonl").failed(1, "does not exist");
}

#[test]
fn a_renamed_download_is_checked_against_its_manifest() {
    let harbour = lived_in();
    harbour.run_line("export --to x.jsonl --with-conversations").succeeded();
    let files = ["x.jsonl", "x.conversations.jsonl", "x.manifest.json"];
    for (number, names) in [
        ["x (1).jsonl", "x.conversations.jsonl", "x.manifest.json"],
        ["x (2).jsonl", "x.conversations (2).jsonl", "x.manifest (2).json"],
        ["x(1).jsonl", "x.conversations(1).jsonl", "x.manifest(1).json"],
        ["x-1.jsonl", "x.conversations-1.jsonl", "x.manifest-1.json"],
        ["x 2.jsonl", "x.conversations 2.jsonl", "x.manifest 2.json"],
        ["monday.jsonl", "monday.conversations.jsonl", "monday.manifest.json"],
    ]
    .iter()
    .enumerate()
    {
        let folder = harbour.sandbox.path(&number.to_string());
        fs::create_dir(&folder).unwrap();
        for (file, name) in files.iter().zip(names) {
            fs::copy(harbour.sandbox.path(file), folder.join(name)).unwrap();
        }
        let [folder, memories] =
            [folder.clone(), folder.join(names[0])].map(|path| path.display().to_string());
        assert_eq!(restored(&[&folder]).0, 6, "{names:?}");
        fs::write(&memories, harbour.sandbox.read("x.jsonl").replace("I am bo", "I am cy")).unwrap();
        for path in [&folder, &memories] {
            let (rows, run) = restored(&[path]);
            run.failed(1, "does not match the SHA-256");
            assert_eq!(rows, 0);
        }
    }
}

#[test]
fn a_backup_that_was_moved_aside_is_not_taken_for_the_next_one() {
    let harbour = lived_in();
    harbour.run_line("export --to new.jsonl --with-conversations").succeeded();
    let path = |name: &str, ending: &str| harbour.sandbox.path(&format!("{name}.{ending}"));
    for ending in ["jsonl", "conversations.jsonl", "manifest.json"] {
        fs::rename(path("new", ending), path("old", ending)).unwrap();
    }
    say_only(&harbour, "agent-ann", "ann");
    harbour.run_line("export --to new.jsonl --with-conversations").succeeded();
    for (name, rows) in [("old", 6), ("new", 7)] {
        assert_eq!(restored(&[&path(name, "manifest.json").display().to_string()]).0, rows, "{name}");
    }
}

#[test]
fn a_user_whose_id_the_memories_file_shortens_is_still_one_person() {
    let user = "u".repeat(80);
    let (first, second) = (Harbour::new(&[said_by(1, &user)]), Harbour::new(&[]));
    first.run_line("import --user-from auto").succeeded();
    second.run(&["restore", &back_up(&first, "b"), "--one-agent"]).succeeded();
    assert_eq!(
        second.whose(),
        ["", "The user said: "].map(|lead| format!("agent/{user}: {lead}I am {user}"))
    );
}

#[test]
fn a_profile_counts_as_written_in_every_run_of_its_task() {
    let (first, empty) = (lived_in(), Harbour::new(&[]));
    let folder = back_up(&first, "b");
    assert_eq!(empty.run(&["restore", &folder, "--json"]).succeeded().outcomes(), [8, 0, 0, 0, 0]);
    let rows = empty.gateway.rows();
    empty.gateway.remove(&rows[0].id);
    empty.run(&["verify", &folder, "--repair"]).succeeded();
    assert_eq!(outcomes_of(&empty.last_task()), [8, 0, 0, 0, 0]);
}

#[test]
fn an_export_that_finds_nobody_says_who_cannot_be_found() {
    let harbour = Harbour::new(&[]);
    say_only(&harbour, "agent", "quiet");
    let run = harbour.run_line("export --to b/ --with-conversations").failed(1, "must be named");
    assert!(!run.stderr.contains("include the conversations"), "{run:#?}");
}

#[test]
fn a_copy_takes_everyone_with_their_profiles_and_extracts_no_history() {
    let (first, second) = (lived_in(), Harbour::new(&[]));
    second.sandbox.set("MEMORY_CORE_SOURCE_API_KEY", MARKER_KEY);
    let from = format!("--source-url {} --with-conversations", first.gateway_server.url);
    assert_eq!(second.run_line(&format!("copy {from} --json")).succeeded().outcomes(), [8, 0, 0, 0, 0]);
    second.run_line(&format!("verify {from}")).succeeded();
    assert_eq!(
        (remembered(&second).len(), second.gateway.profile("team", "agent-ann")),
        (2, Some("About ann".into()))
    );
}

#[test]
fn an_export_says_that_procedural_is_a_guess_and_can_write_another_type() {
    let harbour = Harbour::new(&[]);
    let mut rule = memory("ann", "Ask first.");
    rule["strategy_type"] = "procedural".into();
    harbour.sandbox.write_lines("m.jsonl", &[rule, memory("ann", "Tea")]);
    harbour.run_line("import m.jsonl").succeeded();
    assert!(harbour.run_line("export --to a.jsonl").succeeded().stderr.contains("guess"));
    assert!(
        !harbour
            .run_line("export --to b.jsonl --map-type Procedural=custom")
            .succeeded()
            .stderr
            .contains("guess")
    );
    assert_eq!(
        harbour.sandbox.read("b.jsonl"),
        harbour.sandbox.read("a.jsonl").replace("procedural", "custom")
    );
    harbour.run_line("export --to c.jsonl --map-type procedural=").failed(2, "blank type");
    harbour.run_line("export --to c.jsonl --map-type procedural").failed(2, "FROM=TO");
}

#[test]
fn restore_and_copy_have_a_short_help_and_take_only_their_own_input() {
    let harbour = Harbour::new(&[said_by(1, "ann")]);
    for command in ["restore", "copy"] {
        let help = harbour.run(&[command, "--help"]).succeeded().stdout;
        assert!(help.contains("--dry-run") && !help.contains("--opik-url"), "{help}");
        harbour.run(&[command]).failed(2, "required");
    }
    harbour.run_line("restore traces.jsonl").failed(2, "holds no backup");
}

#[test]
fn undoing_a_restore_takes_back_the_profiles_that_are_still_as_it_wrote_them() {
    let (folder, new) = (lived_in(), Harbour::new(&[]));
    new.run(&["restore", &back_up(&folder, "b")]).succeeded();
    let profiles = || ["agent-ann", "agent-bo"].map(|agent| new.gateway.profile("team", agent).unwrap());
    let partly = new.run_line("undo --yes --user-id ann").succeeded().stderr;
    assert!(partly.contains("stays, until the whole task is undone"), "{partly}");

    new.gateway.set_profile("team", "agent-bo", "Newer");
    new.run_line("undo --dry-run").succeeded();
    assert_eq!(profiles(), ["About ann", "Newer"]);
    let whole = new.run_line("undo --yes").succeeded().stderr;
    assert!(
        whole.contains("agent-ann is removed too") && whole.contains("agent-bo has been rewritten"),
        "{whole}"
    );
    assert_eq!(profiles(), ["", "Newer"]);
}
