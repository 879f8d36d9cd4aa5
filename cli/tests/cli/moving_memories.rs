//! Backing up, restoring and copying memories.

use memferry_tests::gateway::Fault;
use memferry_tests::seaweed::Seaweed;
use serde_json::{Value, json};

use crate::support::{Harbour, MARKER_KEY, turns};

fn memories() -> Vec<Value> {
    let memory = |at: usize| {
        json!({
            "content": format!("Memory {at}: 不吃香菜"),
            "strategy_type": (["semantic", "user_preference", "summary"][at % 3]),
            "actor_id": (["ann", "bo"][at % 2]),
            "assistant_id": "agent",
            "created_at": format!("2026-03-{:02}T08:00:00.000Z", at + 1),
        })
    };
    (0..25).map(memory).collect()
}

/// With no model, so that it holds only what it is given.
fn empty_store(traces: &[Value]) -> Harbour {
    let harbour = Harbour::new(traces);
    harbour.gateway.configure(|settings| settings.forgetful = true);
    harbour.sandbox.write_lines("m.jsonl", &memories());
    harbour
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_unstable();
    lines
}

#[test]
fn a_backup_restored_into_an_empty_store_exports_the_same_again() {
    let (first, second) = (empty_store(&turns(6, 2).0), empty_store(&[]));
    first.run(&["import"]).succeeded();
    first.run(&["import", "m.jsonl"]).succeeded();
    let export = first.run(&["export", "--to", "backup", "--with-conversations", "--json"]).succeeded();
    assert!(export.stderr.contains("covers 3 user(s) of team team: ann, bo, owner"), "{export:#?}");
    let stem = format!("backup/memories_{}", export.json()[0]["task_id"].as_str().unwrap());

    let folder = first.sandbox.path("backup").display().to_string();
    let restore = second.run(&["import", &folder]).succeeded();
    assert_eq!(restore.last_line(), "[done] records=37 imported=37 already_there=0 skipped=0 failed=0");
    second.run(&["verify", &folder]).succeeded();
    second.run(&["export", "--to", "again.jsonl", "--with-conversations"]).succeeded();
    for ending in [".jsonl", ".conversations.jsonl"] {
        let (before, after) =
            (first.sandbox.read(&format!("{stem}{ending}")), second.sandbox.read(&format!("again{ending}")));
        assert_eq!(sorted_lines(&before), sorted_lines(&after));
    }

    second.run(&["undo", "--yes"]).succeeded();
    assert!(second.stored().is_empty());
    second.run(&["verify", &folder]).failed(1, "37 record(s) are missing");
}

#[tokio::test]
async fn the_same_holds_through_a_bucket_whose_manifest_is_checked() {
    let seaweed = Seaweed::start("backups").await;
    let (first, second) = (empty_store(&[]), empty_store(&[]));
    for (name, value) in seaweed.environment() {
        first.sandbox.set(name, value);
        second.sandbox.set(name, value);
    }
    first.run(&["import", "m.jsonl"]).succeeded();
    first.run(&["export", "--to", "before.jsonl"]).succeeded();
    let export =
        first.run(&["export", "--to", "s3://backups/nightly", "--json"]).succeeded().json().remove(0);
    let url = format!("s3://backups/nightly/memories_{}.jsonl", export["task_id"].as_str().unwrap());
    assert_eq!(export["paths"][0], url);

    second.run(&["import", &url]).succeeded();
    second.run(&["verify", &url]).succeeded();
    second.run(&["export", "--to", "after.jsonl"]).succeeded();
    assert_eq!(
        sorted_lines(&first.sandbox.read("before.jsonl")),
        sorted_lines(&second.sandbox.read("after.jsonl"))
    );

    second.run(&["import", "m.jsonl", "--out", &url]).succeeded();
    second.run(&["import", &url]).failed(1, "does not match the SHA-256");
    assert_eq!(second.stored().len(), 25);
}

#[test]
fn one_store_is_copied_to_another_with_a_key_of_its_own() {
    let (first, second) = (empty_store(&[]), empty_store(&[]));
    first.run(&["import", "m.jsonl"]).succeeded();
    let copy =
        |command| second.run(&[command, "--source-url", &first.gateway_server.url, "--person", "ann,bo"]);
    first.gateway.take_calls();
    copy("import").failed(2, "MEMORY_CORE_SOURCE_API_KEY");
    assert!(first.gateway.take_calls().is_empty());

    second.sandbox.set("MEMORY_CORE_SOURCE_API_KEY", MARKER_KEY);
    copy("import").succeeded();
    assert_eq!(
        copy("verify").succeeded().last_line(),
        "[done] records=25 same=25 missing=0 doubled=0 not_ours=0"
    );
    assert_eq!(second.stored(), first.stored());
}

#[test]
fn a_dry_run_or_a_verification_of_a_copy_creates_no_lock_and_no_state_file() {
    let (first, second) = (empty_store(&[]), empty_store(&[]));
    first.run(&["import", "m.jsonl"]).succeeded();
    second.sandbox.set("MEMORY_CORE_SOURCE_API_KEY", MARKER_KEY);
    let files = || std::fs::read_dir(second.sandbox.path(".")).unwrap().count();
    let (before, copy) = (files(), format!("--source-url {} --person ann", first.gateway_server.url));
    second.run_line(&format!("import {copy} --dry-run")).succeeded();
    second.run_line(&format!("verify {copy}")).failed(1, "13 record(s) are missing");
    assert_eq!(files(), before);
}

#[test]
fn export_filters_by_user_type_and_whole_days() {
    let store = empty_store(&[]);
    store.run(&["import", "m.jsonl"]).succeeded();
    let filters =
        ["--user-id", "ann", "--strategy-type", "semantic", "--from", "2026-03-02", "--until", "2026-03-13"];
    store.run(&[&["export", "--to", "some.jsonl"], &filters[..]].concat()).succeeded();
    let exported = store.run(&["preview", "some.jsonl", "--json"]).succeeded().json();
    let contents: Vec<_> = exported.iter().map(|record| &record["content"]).collect();
    assert_eq!(contents, ["Memory 6: 不吃香菜", "Memory 12: 不吃香菜"]);
}

#[test]
fn bad_records_are_named_saved_and_imported_once_mended() {
    let store = empty_store(&[]);
    store.sandbox.write(
        "m.jsonl",
        format!("{}\n{{\"content\":\"Tea\",\"actor_id\":\"ann\"}}\n{}\n", memories()[0], memories()[1]),
    );
    let import = store
        .run(&["import", "m.jsonl", "--failures", "bad.jsonl"])
        .failed(1, "line 2: strategy_type is missing");
    assert_eq!(import.last_line(), "[done] records=3 imported=2 already_there=0 skipped=0 failed=1");

    store
        .sandbox
        .write("bad.jsonl", store.sandbox.read("bad.jsonl").replace('}', ",\"strategy_type\":\"semantic\"}"));
    store.run(&["import", "bad.jsonl"]).succeeded();
    assert_eq!(store.stored().len(), 3);
}

#[test]
fn a_failed_import_resumes_and_a_finished_one_doubles_only_when_told_to() {
    let store = empty_store(&[]);
    store.gateway.script([Fault::None, Fault::Status(400)]);
    store.run(&["import", "m.jsonl"]).failed(1, "[fatal]");
    for (flags, rows) in [
        (&["--no-resume"][..], 25),
        (&["--skip-existing"], 25),
        (&["--dry-run"], 25),
        (&[], 25),
        (&["--again"], 50),
    ] {
        store.run(&[&["import", "m.jsonl"], flags].concat()).succeeded();
        assert_eq!(store.stored().len(), rows, "{flags:?}");
    }
}

#[test]
fn an_indented_list_is_cleaned_into_lines_with_no_store_at_hand() {
    let store = empty_store(&[]);
    store.sandbox.write("list.json", format!("{:#}", json!(memories())));
    store.run(&["import", "list.json", "--out", "clean.jsonl"]).succeeded();
    let lines: Vec<Value> =
        store.sandbox.read("clean.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(lines, memories());
    assert!(store.gateway.take_calls().is_empty());
}

#[test]
fn filters_for_the_other_kind_of_file_are_refused() {
    let store = empty_store(&turns(1, 1).0);
    store.run(&["import", "traces.jsonl", "--strategy-type", "summary"]).failed(2, "is for memories");
    store.run(&["import", "m.jsonl", "--tag", "x"]).failed(2, "is for traces");
    store.run(&["import", "m.jsonl", "traces.jsonl"]).failed(2, "one at a time");
    assert!(store.stored().is_empty());
}
