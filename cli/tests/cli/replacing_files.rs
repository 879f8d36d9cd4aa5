//! A good file is replaced only by a good one.

use crate::support::{Harbour, memory, said_by};

fn stocked() -> Harbour {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.gateway.configure(|settings| settings.model_down = true);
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
    harbour.run_line("export --to b.jsonl --state-file other.json").failed(1, "for user owner");
    assert_eq!(backup(), before);

    harbour.run_line("export --to shared.jsonl --strategy-type summary").succeeded();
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
