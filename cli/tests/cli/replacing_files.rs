//! A good file is replaced only by a good one.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::bucket::{Bucket, Fault, Objects, State};
use crate::support::{Harbour, memory, said_by};

fn stocked() -> Harbour {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.gateway.configure(|settings| settings.forgetful = true);
    harbour.sandbox.write_lines("m.jsonl", &[memory("ann", "Tea")]);
    harbour.run_line("import m.jsonl").succeeded();
    harbour
}

#[test]
fn an_export_that_finds_nothing_fails_and_keeps_the_backup() {
    let harbour = stocked();
    harbour.run_line("export --to b.jsonl").succeeded();
    let backup = || ["b.jsonl", "b.manifest.json"].map(|name| harbour.sandbox.read(name));
    let before = backup();
    harbour.run_line("export --to b.jsonl --user-id nan").failed(1, "for user nan");
    harbour.run_line("export --to b.jsonl --until 2001-01-01").failed(1, "Nothing was found");
    harbour.gateway.set_profile("team", "agent", "Shared by every user id.");
    harbour.run_line("export --to b.jsonl --user-id nan").failed(1, "for user nan");
    harbour.run_line("export --to b.jsonl --state-file other.json").failed(1, "Nothing was found");
    assert_eq!(backup(), before);

    harbour.run_line("export --to shared.jsonl --strategy-type summary").succeeded();
}

#[test]
fn a_filter_that_finds_only_one_kind_of_record_empties_no_file() {
    let harbour = stocked();
    harbour.run_line("import traces.jsonl --user-id ann").succeeded();
    harbour.gateway.set_profile("team", "agent", "Shared by every user id.");
    let export = |flags: &str| harbour.run_line(&format!("export --to b.jsonl --with-conversations {flags}"));
    export("--json").succeeded();
    let backup = || ["b.jsonl", "b.conversations.jsonl"].map(|name| harbour.sandbox.read(name));
    let before = backup();
    export("--strategy-type semantik").failed(1, "Nothing was found for b.jsonl");
    harbour.gateway.set_profile("team", "idle", "Of an agent that has no rows.");
    export("--strategy-type summary --agent-id idle").failed(1, "b.conversations.jsonl");
    assert_eq!(backup(), before);
}

#[test]
fn no_result_is_written_over_a_file_of_the_backup_that_is_read() {
    let harbour = stocked();
    harbour.run_line("export --to b.jsonl --with-conversations").succeeded();
    for line in ["verify b.jsonl --report b.manifest.json", "import b.jsonl --out ./b.conversations.jsonl"] {
        harbour.run_line(line).failed(2, "is part of the input");
    }
    harbour.run_line("import b.jsonl --out c.jsonl").succeeded();
}

#[test]
fn a_named_user_with_no_records_is_reported() {
    let harbour = stocked();
    for line in [
        "export --to b.jsonl --user-id ann,bob",
        "preview m.jsonl --person ann,bob",
        "preview traces.jsonl --person ann,bob",
    ] {
        let run = harbour.run_line(line).succeeded();
        assert!(run.stderr.contains("was found for user bob;"), "{run:#?}");
    }
}

#[test]
fn no_other_result_of_nothing_replaces_a_file() {
    let harbour = stocked();
    harbour.sandbox.write("good.json", "good");
    harbour.sandbox.write("bad.jsonl", "{\"content\":\"\",\"strategy_type\":\"semantic\"}\n");
    for line in [
        "import traces.jsonl --person nan --out good.json",
        "import m.jsonl --person nan --out good.json",
        "import bad.jsonl --out good.json --failures failures.jsonl",
        "verify traces.jsonl --person nan --report good.json",
        "verify m.jsonl --person nan --report good.json",
    ] {
        harbour.run_line(line).failed(1, "Nothing was found");
    }
    harbour.run_line("preview m.jsonl --failures good.json").succeeded();
    assert_eq!(harbour.sandbox.read("good.json"), "good");
    assert_eq!(harbour.sandbox.read("failures.jsonl"), harbour.sandbox.read("bad.jsonl"));
}

#[test]
fn a_result_is_not_written_over_another_file_of_the_command() {
    let harbour = stocked();
    for line in [
        "export --to .opik-memory-import-state.json",
        "verify m.jsonl --report .opik-memory-import-state.json",
        "import m.jsonl --out same.jsonl --failures ./same.jsonl",
        "import s3://backups/b.jsonl --out s3://backups/b.jsonl",
    ] {
        harbour.run_line(line).failed(2, "write to another file");
    }
}

const OLDER: [&str; 3] = ["Old 1", "Old 2", "Old message"];

/// As the first release wrote it: two parts and the conversations.
fn older_backup() -> Objects {
    let message = json!({
        "session_id": "s", "actor_id": "ann", "role": "user", "content": OLDER[2], "timestamp": "2026-01-01T00:00:00.000Z",
    });
    let files = [
        ("b.jsonl", memory("ann", OLDER[0])),
        ("b.part2.jsonl", memory("ann", OLDER[1])),
        ("b.conversations.jsonl", message),
    ]
    .map(|(name, record)| (name, format!("{record}\n")));
    let listed = files.each_ref().map(|(name, text)| {
        json!({ "name": name, "records": 1, "bytes": text.len(), "sha256": hex::encode(Sha256::digest(text)) })
    });
    let manifest = ("b.manifest.json", json!({ "version": 1, "files": listed }).to_string());
    files.into_iter().chain([manifest]).map(|(name, text)| (name.to_owned(), text.into())).collect()
}

/// The sorted texts that a restore would write, once the manifest is checked.
fn restored(harbour: &Harbour, paths: &str) -> Vec<String> {
    let records = harbour.run_line(&format!("preview --json {paths}")).succeeded().json();
    let mut texts: Vec<_> = records.iter().map(|one| one["content"].as_str().unwrap().to_owned()).collect();
    texts.sort();
    texts
}

fn copy_to_disk(harbour: &Harbour, objects: &Objects) {
    _ = fs::remove_dir_all(harbour.sandbox.path("copy"));
    fs::create_dir(harbour.sandbox.path("copy")).unwrap();
    objects.iter().for_each(|(name, bytes)| harbour.sandbox.write(&format!("copy/{name}"), bytes));
}

#[test]
fn whichever_request_fails_one_whole_backup_restores() {
    let (harbour, bucket) = (stocked(), Bucket::default());
    harbour.run_line("import traces.jsonl").succeeded();
    let _server = bucket.serve_to(&harbour.sandbox);
    // Gives each state that a failure can leave, with the texts that it restores.
    let fail_each = |objects: &Objects, older: &[String], flags: &str, newer: &[&str], faults: &[Fault]| {
        let mut states = Vec::new();
        for fault in faults {
            for at in 0.. {
                *bucket.state() =
                    State { objects: objects.clone(), fault: Some((at, *fault)), ..State::default() };
                let run = harbour.run_line(&format!("export --to s3://backups/b.jsonl --retries 0{flags}"));
                let State { objects, requests, .. } = std::mem::take(&mut *bucket.state());
                bucket.state().objects = objects.clone();
                copy_to_disk(&harbour, &objects);
                let texts = restored(&harbour, "copy");
                assert!(
                    texts == newer || (texts == older && run.status != Some(0)),
                    "{fault:?} {requests:?} {texts:?}"
                );
                let names = objects.keys().filter(|name| name.ends_with(".jsonl"));
                let urls: Vec<_> = names.map(|name| format!("s3://backups/{name}")).collect();
                assert_eq!(restored(&harbour, &urls.join(" ")), texts, "{fault:?} {requests:?}");
                if at >= requests.len() {
                    let manifest: Value = serde_json::from_slice(&objects["b.manifest.json"]).unwrap();
                    assert_eq!((run.status, &manifest["version"]), (Some(0), &json!(1)));
                    assert!(objects.keys().all(|name| !name.ends_with(".staged")), "{objects:?}");
                    break;
                }
                states.push((objects, texts));
            }
        }
        states
    };
    let (older, all) = (OLDER.map(String::from), [Fault::Refuse, Fault::LoseReply, Fault::Outage]);
    let whole = ["Hello", "I am ann", "Tea"];
    fail_each(&older_backup(), &older, "", &["Tea"], &all);
    let states = fail_each(&older_backup(), &older, " --with-conversations", &whole, &all);

    let (cut_off, texts) = states.iter().find(|(_, texts)| *texts == whole).unwrap();
    harbour.sandbox.write_lines("more.jsonl", &[memory("ann", "Water")]);
    harbour.run_line("import more.jsonl").succeeded();
    fail_each(cut_off, texts, "", &["Tea", "Water"], &[Fault::Outage]);
}

#[test]
fn keys_that_may_only_write_replace_a_backup_and_leave_no_copy_of_its_text() {
    let (harbour, bucket) = (stocked(), Bucket::default());
    let _server = bucket.serve_to(&harbour.sandbox);
    *bucket.state() = State { objects: older_backup(), may_only_write: true, ..State::default() };
    harbour.run_line("export --to s3://backups/b.jsonl").succeeded();
    let objects = bucket.state().objects.clone();
    assert!(objects.iter().all(|(name, bytes)| name.ends_with(".staged") == bytes.is_empty()), "{objects:?}");
    copy_to_disk(&harbour, &objects);
    assert_eq!(restored(&harbour, "copy"), ["Tea"]);
}

#[test]
fn a_backup_on_disk_is_replaced_under_its_usual_names() {
    let harbour = stocked();
    copy_to_disk(&harbour, &older_backup());
    harbour.run_line("export --to copy/b.jsonl").succeeded();
    assert_eq!(fs::read_dir(harbour.sandbox.path("copy")).unwrap().count(), 4);
    assert!(harbour.sandbox.read("copy/b.jsonl").contains("Tea"));
    assert_eq!(restored(&harbour, "copy"), ["Tea"]);
    assert_eq!(restored(&harbour, "copy/b.conversations.jsonl"), [OLDER[2]]);
}
