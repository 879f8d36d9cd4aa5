//! Imports from start to end, with the original importer's flags and lines.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use memferry_tests::gateway::Fault;
use serde_json::json;

use crate::support::{Harbour, Run, trace, turns};

const STATE_FILE: &str = ".opik-memory-import-state.json";

#[test]
fn carries_a_project_over_and_a_second_run_writes_nothing() {
    let (mut traces, texts) = turns(4, 2);
    traces.push(trace(9, "trial", "q", "a"));
    traces[4]["source"] = json!("experiment");
    let harbour = Harbour::new(&traces);

    let first = harbour.run(&["import", "--project", "Support Bot"]).succeeded();
    assert_eq!(
        first.last_line(),
        "[done] seen_traces=5 imported_traces=4 skipped_traces=1 writes=2 imported_messages=8"
    );
    assert_eq!(first.stdout.matches("[import] project=Support Bot trace=").count(), 2, "{first:#?}");
    assert!(first.stderr.contains("[skip] project=Support Bot trace="), "{first:#?}");

    for again in [&["import"][..], &["import", "--no-resume"], &["import", "traces.jsonl"]] {
        assert!(harbour.run(again).succeeded().last_line().ends_with("writes=0 imported_messages=0"));
    }
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn writes_exactly_what_the_preview_showed() {
    let harbour = Harbour::new(&[trace(0, "long", &"长🙂".repeat(4000), "nul\0 removed")]);
    let shown = harbour.run(&["preview", "--json"]).succeeded().json();
    harbour.run(&["import"]).succeeded();
    let rows = harbour.gateway.rows();
    let written = rows.iter().map(|row| {
        json!({ "role": row.role, "content": row.content, "timestamp": memferry_core::time::format(row.timestamp) })
    });
    assert_eq!(shown[0]["messages"], json!(written.collect::<Vec<_>>()));
    assert_eq!((rows.len(), &shown[0]["session_id"]), (3, &json!(rows[0].session_id)));

    harbour.run(&["import", "--out", "out.jsonl"]).succeeded();
    assert_eq!(harbour.sandbox.read("out.jsonl"), harbour.run(&["preview", "--json"]).stdout);
}

#[test]
fn a_dry_run_needs_no_key_and_leaves_nothing_behind() {
    let harbour = Harbour::new(&turns(3, 1).0);
    harbour.sandbox.set("MEMORY_CORE_API_KEY", "");
    let run = harbour.run(&["import", "--dry-run"]).succeeded();
    assert!(run.stdout.starts_with("[dry-run] project=Support Bot trace="), "{run:#?}");
    assert!(run.stdout.contains(" batch=1/1 messages=6\n"), "{run:#?}");
    assert!(harbour.stored().is_empty() && !harbour.sandbox.path(STATE_FILE).exists());
}

#[test]
fn max_traces_takes_the_oldest_and_a_later_run_the_rest() {
    let (traces, texts) = turns(5, 1);
    let harbour = Harbour::new(&traces);
    harbour.run(&["import", "--max-traces", "2"]).succeeded();
    assert_eq!(harbour.stored(), texts[..4]);
    harbour.run(&["import", "traces.jsonl", "--max-traces", "3"]).succeeded();
    assert_eq!(harbour.stored(), texts[..6]);
    harbour.run(&["import"]).succeeded();
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn a_nightly_run_adds_new_turns_and_notices_an_emptied_store() {
    let (traces, texts) = turns(4, 2);
    let harbour = Harbour::new(&traces[..3]);
    harbour.run(&["import"]).succeeded();
    harbour.opik.add(traces[3].clone());
    assert!(harbour.run(&["import"]).succeeded().last_line().ends_with("writes=1 imported_messages=2"));
    assert_eq!(harbour.stored(), texts);

    harbour.gateway.rows().iter().for_each(|row| harbour.gateway.remove(&row.id));
    harbour.run(&["import"]).succeeded();
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn unclear_replies_neither_lose_nor_double_a_message() {
    let (traces, texts) = turns(12, 4);
    let harbour = Harbour::new(&traces);
    harbour.gateway.script([
        Fault::LoseReply,
        Fault::FailAfter(3),
        Fault::DropRow(1),
        Fault::RateLimit(None),
    ]);
    harbour.run(&["import", "--poll-ms", "20", "--timeout-ms", "2000"]).succeeded();
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn carries_on_after_a_kill_with_a_state_file_that_is_cut_short() {
    let (traces, texts) = turns(60, 3);
    let harbour = Harbour::new(&traces);
    harbour.gateway.configure(|settings| settings.latency_ms = 20);
    let arguments = ["import", "--poll-ms", "20", "--timeout-ms", "2000"];
    let mut first =
        harbour.sandbox.command(&arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert!(
        BufReader::new(first.stdout.take().unwrap()).lines().next().unwrap().unwrap().starts_with("[import]")
    );
    first.kill().unwrap();
    first.wait().unwrap();
    let state = harbour.sandbox.read(STATE_FILE);
    harbour.sandbox.write(STATE_FILE, &state[..state.len() - 9]);

    harbour.run(&arguments).succeeded();
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn two_processes_on_one_job_take_turns_even_with_different_state_files() {
    let (traces, texts) = turns(20, 10);
    let harbour = Harbour::new(&traces);
    harbour.gateway.configure(|settings| settings.latency_ms = 30);
    let start = |state_file| {
        let mut command = harbour.sandbox.command(&["import", "--state-file", state_file]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for process in [start("a.json"), start("b.json"), start("a.json")] {
        Run::from(process.wait_with_output().unwrap()).succeeded();
    }
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn accepts_the_original_importers_state_file() {
    let (traces, texts) = turns(2, 1);
    let harbour = Harbour::new(&traces);
    let state = json!({ "version": 1, "completed": { "p:t:0123:0": { "imported_at": "2026-09-01T00:00:00.000Z", "accepted": 2 } } });
    harbour.sandbox.write(STATE_FILE, format!("{state:#}\n"));
    harbour.run(&["import"]).succeeded();
    assert_eq!(harbour.stored(), texts);
    assert_eq!(harbour.run(&["tasks", "--json"]).succeeded().json().len(), 1);
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_state_file() {
    use std::os::unix::fs::PermissionsExt;
    let harbour = Harbour::new(&turns(1, 1).0);
    harbour.run(&["import"]).succeeded();
    assert_eq!(fs::metadata(harbour.sandbox.path(STATE_FILE)).unwrap().permissions().mode() & 0o777, 0o600);
}
