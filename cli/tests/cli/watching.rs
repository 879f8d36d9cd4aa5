//! `import --watch`, and the state file that outlives its cycles.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, ChildStdout};

use serde_json::Value;

use crate::stopping::{send, start};
use crate::support::{Harbour, Run, memory, outcomes_of, said_by};

const EACH_PERSON: [&str; 3] = ["--user-from", "auto", "--agent-per-person"];

pub struct Watch {
    pub process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    cycles: u64,
}

impl Watch {
    pub fn start(harbour: &Harbour, source: &[&str]) -> Self {
        let arguments = [&["import", "--watch", "1s", "--json"], source, &EACH_PERSON].concat();
        let mut process = start(harbour.sandbox.command(&arguments));
        Self { lines: BufReader::new(process.stdout.take().unwrap()).lines(), process, cycles: 0 }
    }

    /// Every line is the next cycle's.
    fn next(&mut self) -> Value {
        let cycle: Value = self.lines.next().expect("another cycle").unwrap().parse().unwrap();
        self.cycles += 1;
        assert!(cycle["cycle"] == self.cycles && self.cycles < 30, "{cycle}");
        cycle
    }

    pub fn next_to_write(&mut self) -> Value {
        std::iter::repeat_with(|| self.next()).find(|cycle| !cycle["task_id"].is_null()).unwrap()
    }

    pub fn end(self) -> Run {
        self.process.wait_with_output().unwrap().into()
    }
}

#[test]
fn a_folder_is_followed_until_sigterm_and_whoever_is_forgotten_meanwhile_stays_out() {
    let harbour = Harbour::new(&[]);
    fs::create_dir(harbour.sandbox.path("logs")).unwrap();
    let mut watch = Watch::start(&harbour, &["logs"]);
    assert_eq!(outcomes_of(&watch.next()), [0; 5]);
    harbour.sandbox.write_lines("logs/a.jsonl", &[said_by(0, "ann"), said_by(1, "bo")]);
    let first = watch.next_to_write();
    assert_eq!(outcomes_of(&first), [4, 0, 0, 0, 0]);

    harbour.run_line("forget bo --yes").succeeded();
    harbour.sandbox.write_lines("logs/b.jsonl", &[said_by(2, "cy"), said_by(3, "bo")]);
    assert_eq!(watch.next_to_write()["task_id"], harbour.last_task()["id"]);
    send(&watch.process, &["TERM"]);
    assert!(watch.end().succeeded().stderr.contains("Stopped watching"));
    assert_eq!(harbour.whose(), ["agent-ann/ann: I am ann", "agent-cy/cy: I am cy"]);
}

#[test]
fn a_key_that_stops_working_ends_it_with_a_failing_status() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    let mut watch = Watch::start(&harbour, &[]);
    assert_eq!(outcomes_of(&watch.next()), [2, 0, 0, 0, 0]);
    harbour.gateway.configure(|settings| settings.api_key = Some("another".into()));
    harbour.opik.add(said_by(1, "bo"));
    let last = std::iter::repeat_with(|| watch.next()).find(|cycle| !cycle["error"].is_null()).unwrap();
    assert_eq!(last["error"]["code"], "auth");
    watch.end().failed(1, "\"auth\"");
}

#[test]
fn what_cannot_be_watched_is_refused_at_once() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    harbour.sandbox.write_lines("m.jsonl", &[memory("ann", "Likes tea")]);
    for (arguments, status, cause) in [
        ("5", 2, "with its unit"),
        ("5ms", 2, "a second or more"),
        ("1d --dry-run", 2, "dry run"),
        ("5m --out a.jsonl", 2, "--out"),
        ("5m --max-traces 3", 2, "--max-traces"),
        ("5m -", 2, "pipe"),
        ("5m m.jsonl", 2, "memories"),
        ("5m missing", 1, "Cannot read missing"),
    ] {
        harbour.run_line(&format!("import --watch {arguments}")).failed(status, cause);
    }
}

#[test]
fn compaction_keeps_the_files_link_and_mode_and_whoever_waits_gets_the_new_file() {
    let (harbour, import) =
        (Harbour::new(&[said_by(0, "ann")]), "import traces.jsonl --state-file link.json");
    let (sandbox, real) = (&harbour.sandbox, harbour.sandbox.path("real.json"));
    sandbox.write("real.json", "");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.path("link.json")).unwrap();
    harbour.run_line(import).succeeded();
    let compact = sandbox.read("real.json");
    let task = compact.lines().rfind(|line| line.contains("{\"task\":{")).unwrap();
    sandbox.write("real.json", format!("{compact}{}", format!("{task}\n").repeat(500)));
    sandbox.write(".real.json.compacting", "left by a crash");

    // Two stores, so that both wait for the state file, which the first to get it replaces.
    let held = File::open(&real).unwrap();
    held.lock().unwrap();
    let waiting = ["one", "two"].map(|store| {
        let arguments = Vec::from_iter(import.split(' ').chain(["--service-id", store]));
        let mut process = start(sandbox.command(&arguments));
        let mut notices = BufReader::new(process.stderr.take().unwrap()).lines();
        notices.find(|line| line.as_ref().unwrap().contains("waiting for it")).unwrap().unwrap();
        (process, notices)
    });
    drop(held);
    for (process, _notices) in waiting {
        Run::from(process.wait_with_output().unwrap()).succeeded();
    }
    assert_eq!(harbour.run_line("tasks --state-file link.json --json").succeeded().json().len(), 3);
    assert!(sandbox.read("real.json").len() < 4 * compact.len());
    assert!(sandbox.path("link.json").is_symlink() && !sandbox.path(".real.json.compacting").exists());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
