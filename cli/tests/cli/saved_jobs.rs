//! `--config`: the file, the flags above it and the environment below it.

use std::fs;

use memferry_core::job::SavedJob;
use serde_json::json;

use crate::support::{Harbour, MARKER_KEY, said_by};

const STATE: &str = ".opik-memory-import-state.json";
const JOB: &str = r#"
[source]
paths = ["../traces.jsonl"]

[destination]
agent_id = "nightly"

[people]
id_map = "ids.csv"
profile = "shared"

[filter]
from = 2026-09-01

[exclude]
people = ["u3"]
"#;

/// The job lies in another folder than the one that commands are run in.
fn with_job(job: &str) -> Harbour {
    let harbour = Harbour::new(&[said_by(0, "u1"), said_by(1, "u2"), said_by(2, "u3")]);
    fs::create_dir(harbour.sandbox.path("jobs")).unwrap();
    harbour.sandbox.write("jobs/memferry.toml", job);
    harbour.sandbox.write("jobs/ids.csv", "u1,ann\nu2,bo\nu3,cy\n");
    harbour
}

fn run(harbour: &Harbour, line: &str) -> crate::support::Run {
    harbour.run_line(&format!("{line} --config jobs/memferry.toml"))
}

#[test]
fn every_command_finds_the_jobs_files_store_and_state_from_any_folder() {
    let harbour = with_job(JOB);
    assert_eq!(run(&harbour, "preview --json").succeeded().json().len(), 2);
    assert_eq!(run(&harbour, "import --json").succeeded().outcomes(), [4, 0, 2, 0, 0]);
    assert_eq!(harbour.whose(), ["nightly/ann: I am u1", "nightly/bo: I am u2"]);
    assert!(harbour.sandbox.path("jobs").join(STATE).exists() && !harbour.sandbox.path(STATE).exists());
    run(&harbour, "verify").succeeded();
    run(&harbour, "search tea --user-id ann").succeeded();
    run(&harbour, "export --to backup --with-conversations").succeeded();
    assert_eq!(run(&harbour, "tasks --json").succeeded().json().len(), 2);

    let mut undo = harbour.sandbox.command(&["undo", "--yes", "--config", "memferry.toml"]);
    assert!(undo.current_dir(harbour.sandbox.path("jobs")).output().unwrap().status.success());
    assert!(harbour.stored().is_empty());
}

#[test]
#[cfg(unix)]
fn a_job_is_the_same_under_any_spelling_of_its_path() {
    let harbour = with_job(JOB);
    std::os::unix::fs::symlink("jobs", harbour.sandbox.path("link")).unwrap();
    for path in ["jobs/memferry.toml", "./jobs/../jobs/memferry.toml", "link/memferry.toml"] {
        harbour.run_line(&format!("import --config {path}")).succeeded();
    }
    let tasks = run(&harbour, "tasks --json").succeeded().json();
    assert!(tasks.len() == 3 && tasks.iter().all(|task| task["source"] == tasks[0]["source"]), "{tasks:#?}");
}

#[test]
fn flags_override_the_job_but_only_add_to_what_it_keeps_out() {
    let harbour = with_job(JOB);
    run(&harbour, "import --agent-id typed --one-user --exclude-person u2").succeeded();
    assert_eq!(harbour.whose(), ["typed/owner: I am u1"]);

    harbour.sandbox.write_lines("other.jsonl", &[said_by(5, "u2"), said_by(6, "u3")]);
    let people = |line| {
        Vec::from_iter(run(&harbour, line).succeeded().json().iter().map(|one| one["people"][0].clone()))
    };
    assert_eq!(people("preview --json other.jsonl"), [json!("u2")]);
    assert_eq!(people("preview --json --from 2026-09-01T00:01:00Z"), [json!("u2")]);
    assert_eq!(
        people(&format!("preview --json --opik-url {}", harbour.opik_server.url)),
        [json!("u1"), json!("u2")]
    );

    run(&harbour, "import --out clean.jsonl").succeeded();
    assert_eq!(harbour.sandbox.read("clean.jsonl").lines().count(), 2);
    assert_eq!(run(&harbour, "import --out jobs/memferry.toml").status, Some(2));
    assert_eq!(harbour.sandbox.read("jobs/memferry.toml"), JOB);
}

#[test]
fn a_job_that_separates_people_takes_another_map_and_no_single_user() {
    let harbour = with_job(JOB);
    harbour.sandbox.write("other.csv", "u1,anna\nu2,bob\n");
    run(&harbour, "import --user-id ann").failed(2, "--user-id would be ignored");
    run(&harbour, "import --user-map other.csv --one-user").failed(2, "--user-map would be ignored");
    run(&harbour, "import --user-map other.csv").succeeded();
    assert_eq!(harbour.whose(), ["nightly/anna: I am u1", "nightly/bob: I am u2"]);

    run(&harbour, "forget anna --yes").succeeded();
    run(&harbour, "import --user-map other.csv").succeeded();
    assert_eq!(harbour.whose(), ["nightly/bob: I am u2"]);
}

#[test]
fn the_jobs_user_is_where_to_write_and_does_not_narrow_an_undo() {
    let harbour =
        with_job("state_file = 'night.json'\n[destination]\nuser_id = 'ann'\n[people]\nmode = 'one_user'\n");
    run(&harbour, "import --person u1").succeeded();
    run(&harbour, "import --person u2 --user-id bo").succeeded();
    assert_eq!(harbour.whose(), ["agent/ann: I am u1", "agent/bo: I am u2"]);
    assert!(harbour.sandbox.path("jobs/night.json").exists());
    run(&harbour, "undo --yes").succeeded();
    assert_eq!(harbour.whose(), ["agent/ann: I am u1"]);
}

#[test]
fn a_fault_names_its_line_and_repeats_no_key() {
    for (job, cause) in [
        (
            "[exclude]\n\ntag = ['test']",
            r#"line 3: "tag" is not a setting here; use one of these: tags, people"#,
        ),
        ("# Nightly\n[exclusions]", r#"line 2: "exclusions" is not a setting here"#),
        ("[destination]\napi_key = 'KEY'", "line 2: a saved job never holds a key"),
        ("[destination]\nmemory_url = 'http://me:KEY@gateway.test'", "line 2: the address in memory_url"),
        ("[destination]\nmemory_url = 'gateway.test/?k=KEY'", "line 2: the address in memory_url"),
        ("[source]\n\nopik_url = 'http://opik.test/?api_key=KEY'", "line 3: The Opik link holds credentials"),
        ("[source]\npaths = ['s3://id:KEY@bucket/a']", "line 2: the address in paths"),
        ("[source]\npaths = ['a']\nopik_url = 'http://opik.test'", "line 3: opik_url would be ignored"),
        ("[destination]\nteam_id = ' '", "line 2: team_id has a blank value"),
        ("[source]\nauth_scheme = 'Bearer KEY'", "line 2: auth_scheme is the one word"),
        ("[destination]\nteam_id = '${TEAM}'", "line 2: a saved job does not expand variables"),
        ("[exclude]\ntags = 'KEY'", "line 2: this takes a list"),
        ("[exclude]\npeople = [1001]", "line 2: text and ids go in straight quotes"),
        ("[destination]\nteam_id = “a”", "line 2: text and ids go in straight quotes"),
        ("[writing]\npack = 'yes'", "line 2: this takes true or false"),
        ("[[source]]\npaths = ['a']", "line 1: this is written as a table"),
        ("[source]\npaths = [\"C:\\Users\"]", "line 2: between double quotes"),
        ("[source]\npaths = [\"C:\\logs\"]", "line 2: between double quotes"),
        ("[source]\npaths = [\"C:\\temp\\new\"]", "line 2: between double quotes"),
        ("[exclude]\nscores = ['good']", "line 2: \"good\" is not a rule"),
        ("[filter]\nfrom = '01/02/2026'", "line 2: The date"),
        ("[writing]\nmax_model_calls = 0", "line 2: invalid value"),
        ("[writing]\npack = true\npack = false", "line 3: duplicate key"),
    ] {
        let harbour = with_job(&job.replace("KEY", MARKER_KEY));
        let failed = run(&harbour, "import").failed(2, &format!("jobs/memferry.toml, {cause}"));
        assert!(!failed.stderr.contains(MARKER_KEY) && harbour.stored().is_empty(), "{failed:#?}");
    }
}

#[test]
fn the_manuals_job_reads_as_windows_saves_it_and_is_written_back_the_same() {
    let manual = include_str!("../../../docs/saved-job.md");
    let sample = manual.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let spec = SavedJob::parse(sample, "sample").unwrap().spec();
    let written = SavedJob::of(&spec, &Default::default()).unwrap().to_toml().unwrap();
    assert_eq!(SavedJob::parse(&written, "written").unwrap().spec(), spec, "{written}");

    let windows = format!("\u{feff}{}", JOB.replace('\n', "\r\n"));
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let harbour = with_job("");
        harbour.sandbox.write("jobs/memferry.toml", bytes);
        assert_eq!(run(&harbour, "preview --json").succeeded().json().len(), 2);
    }
}
