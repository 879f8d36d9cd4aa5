//! Ctrl-C, SIGTERM and SIGHUP leave no text behind.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::time::Duration;
use std::{fs, thread};

use async_trait::async_trait;
use memferry_core::ports::{Http, Request, Response};
use memferry_tests::serve::Server;

use crate::bucket::Bucket;
use crate::support::{Run, Sandbox, memory, said_by};

/// Two of one kind that come at once may be heard as one.
const WAYS_TO_STOP: [&[&str]; 4] = [&["INT"], &["TERM"], &["HUP"], &["INT", "TERM"]];

struct Silent;

#[async_trait(?Send)]
impl Http for Silent {
    async fn send(&self, _: Request) -> memferry_core::Result<Response> {
        std::future::pending().await
    }
}

/// The process hears SIGHUP even if the tests themselves run under `nohup`, which it would inherit.
#[expect(unsafe_code, reason = "the standard library has no safe way to reset a child's signals")]
pub fn start(mut command: Command) -> Child {
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        });
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn wait_until(process: &mut Child, is_so: impl Fn() -> bool) {
    while !is_so() {
        assert_eq!(process.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(5));
    }
}

pub fn send(process: &Child, signals: &[&str]) {
    let script: String = signals.iter().map(|signal| format!("kill -{signal} {};", process.id())).collect();
    Command::new("sh").args(["-c", &script]).output().unwrap();
}

fn stop(mut process: Child, signals: &[&str]) {
    let _still_open = process.stdin.take();
    send(&process, signals);
    let run = Run::from(process.wait_with_output().unwrap());
    assert_ne!(run.status, Some(0), "{run:#?}");
}

fn files(sandbox: &Sandbox, folder: &str) -> usize {
    fs::read_dir(sandbox.path(folder)).map_or(0, Iterator::count)
}

/// Returns once the process is reading, since it is more than a pipe holds.
fn feed(process: &mut Child) {
    let text = format!("{}{}", said_by(0, "ann"), "\n".repeat(1 << 21));
    process.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn standard_input_leaves_no_copy() {
    for signals in WAYS_TO_STOP {
        let sandbox = Sandbox::new();
        let mut process = start(sandbox.command(&["preview", "-"]));
        feed(&mut process);
        stop(process, signals);
        assert_eq!(files(&sandbox, "."), 0, "{signals:?}");
    }
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let mut command = Command::new("nohup");
    command.args([env!("CARGO_BIN_EXE_memferry"), "preview", "-"]);
    let mut process = start(command);
    feed(&mut process);
    send(&process, &["HUP"]);
    assert!(Run::from(process.wait_with_output().unwrap()).succeeded().stdout.contains("I am ann"));
}

#[test]
fn an_export_leaves_no_partial_file() {
    let (sandbox, gateway) = (Sandbox::new(), Server::start(|| Rc::new(Silent)));
    sandbox.set("MEMORY_CORE_URL", &gateway.url);
    sandbox.set("MEMORY_CORE_API_KEY", "key");
    for signals in WAYS_TO_STOP {
        let arguments = ["export", "--to=backup", "--service-id=s", "--team-id=t", "--with-conversations"];
        let mut process = start(sandbox.command(&arguments));
        wait_until(&mut process, || files(&sandbox, "backup") == 2);
        stop(process, signals);
        assert_eq!(files(&sandbox, "backup"), 0, "{signals:?}");
    }
}

#[test]
fn an_upload_that_hangs_is_aborted() {
    let (sandbox, bucket) = (Sandbox::new(), Bucket::default());
    let _server = bucket.serve_to(&sandbox);
    sandbox.write_lines("m.jsonl", &vec![memory("ann", &"x".repeat(9_000)); 1_000]);
    for signals in [&["TERM"][..], &["INT", "TERM"]] {
        bucket.state().requests.clear();
        let mut process = start(sandbox.command(&["import", "m.jsonl", "--out", "s3://backups/b.jsonl"]));
        wait_until(&mut process, || bucket.state().requests.iter().any(|line| line.contains("partNumber")));
        stop(process, signals);
        let state = bucket.state();
        assert!(state.uploads.is_empty() && state.objects.is_empty(), "{signals:?} {:?}", state.requests);
    }
}

#[test]
fn a_snapshot_leaves_no_copy_of_a_database_and_no_upload() {
    let (sandbox, bucket) = (Sandbox::new(), Bucket::default());
    let _server = bucket.serve_to(&sandbox);
    fs::create_dir(sandbox.path("live")).unwrap();
    let database = rusqlite::Connection::open(sandbox.path("live/vectors.db")).unwrap();
    database.execute_batch("CREATE TABLE said AS SELECT randomblob(20000000)").unwrap();
    let mut process = start(sandbox.command(&["snapshot", "live", "--to", "s3://backups/a.tgz"]));
    wait_until(&mut process, || bucket.state().requests.iter().any(|line| line.contains("partNumber")));
    stop(process, &["TERM"]);
    assert!(bucket.state().uploads.is_empty() && bucket.state().objects.is_empty());
    assert_eq!(files(&sandbox, "."), 1);
}
