//! Runs the binary as a user would, in a folder and an environment of its own.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use memferry_tests::gateway::{self, Gateway};
use memferry_tests::opik::Opik;
use memferry_tests::serve::Server;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Sandbox {
    folder: TempDir,
    environment: RefCell<Vec<(String, String)>>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), environment: RefCell::default() }
    }

    pub fn set(&self, name: &str, value: &str) {
        self.environment.borrow_mut().push((name.to_owned(), value.to_owned()));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_lines(&self, name: &str, lines: &[Value]) {
        self.write(name, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_memferry"));
        command.args(arguments).current_dir(self.folder.path()).env_clear();
        command
            .env("TMPDIR", self.folder.path())
            .env("MEMFERRY_LANG", "en")
            .envs(self.environment.borrow().clone());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn failed(self, status: i32, cause: &str) -> Self {
        assert!(self.status == Some(status) && self.stderr.contains(cause), "wanted {cause:?}: {self:#?}");
        self
    }

    pub fn last_line(&self) -> &str {
        self.stdout.lines().last().unwrap_or_default()
    }

    /// Written, already there, left out, held back and failed, from the result of `--json`.
    pub fn outcomes(&self) -> [u64; 5] {
        outcomes_of(&self.json()[0])
    }

    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
pub fn outcomes_of(result: &Value) -> [u64; 5] {
    ["written", "already_there", "left_out", "held_back", "failed"]
        .map(|name| result["outcomes"][name].as_u64().unwrap())
}

pub const PROJECT: &str = "01a05a43-0000-7000-8000-000000000001";

/// One question and its answer, `minute` minutes into a day.
pub fn trace(minute: u32, thread: &str, question: &str, answer: &str) -> Value {
    let start = 1_788_220_800_000 + i64::from(minute) * 60_000;
    json!({
        "id": format!("{:08x}-{:04x}-7000-8000-{minute:012x}", start >> 16, start & 0xffff),
        "project_id": PROJECT,
        "thread_id": thread,
        "start_time": memferry_core::time::format(start),
        "end_time": memferry_core::time::format(start + 2000),
        "input": { "question": question },
        "output": { "answer": answer },
    })
}

pub fn said_by(minute: u32, person: &str) -> Value {
    let mut trace = trace(minute, &format!("thread-{minute}"), &format!("I am {person}"), "Hello");
    trace["metadata"] = json!({ "user_id": person });
    trace
}

pub fn memory(user: &str, content: &str) -> Value {
    json!({ "content": content, "strategy_type": "semantic", "actor_id": user, "assistant_id": "agent" })
}

/// Goes into every run's environment, and must come out nowhere.
pub const MARKER_KEY: &str = "marker-key-7f3a9c";

/// A sandbox whose environment points at an Opik and a Gateway of its own.
pub struct Harbour {
    pub sandbox: Sandbox,
    pub opik: Opik,
    pub gateway: Gateway,
    pub opik_server: Server,
    pub gateway_server: Server,
}

impl Harbour {
    pub fn new(traces: &[Value]) -> Self {
        let api_key = Some(MARKER_KEY.to_owned());
        let (opik, gateway) =
            (Opik::default(), Gateway::new(gateway::Settings { api_key, ..Default::default() }));
        opik.add(json!({ "id": PROJECT, "name": "Support Bot" }));
        opik.add(json!(traces));
        let (sandbox, opik_server, gateway_server) = (Sandbox::new(), opik.serve(), gateway.serve());
        sandbox.write_lines("traces.jsonl", traces);
        for (name, value) in [
            ("OPIK_URL", &*opik_server.url),
            ("OPIK_API_KEY", MARKER_KEY),
            ("MEMORY_CORE_URL", &gateway_server.url),
            ("MEMORY_CORE_API_KEY", MARKER_KEY),
            ("MEMORY_CORE_SERVICE_ID", "store"),
            ("MEMORY_CORE_TEAM_ID", "team"),
            ("MEMORY_CORE_AGENT_ID", "agent"),
            ("MEMORY_CORE_USER_ID", "owner"),
        ] {
            sandbox.set(name, value);
        }
        Self { sandbox, opik, gateway, opik_server, gateway_server }
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.sandbox.run(arguments)
    }

    /// For arguments with no spaces in them.
    pub fn run_line(&self, line: &str) -> Run {
        self.run(&line.split(' ').collect::<Vec<_>>())
    }

    /// The text of every stored row, in the order in which they were said.
    pub fn stored(&self) -> Vec<String> {
        self.gateway.rows().into_iter().map(|row| row.content).collect()
    }

    /// Each stored user message, as `agent/user: text`.
    pub fn whose(&self) -> Vec<String> {
        let rows = self.gateway.rows().into_iter().filter(|row| row.role == "user");
        rows.map(|row| format!("{}/{}: {}", row.agent_id, row.user_id, row.content)).collect()
    }

    pub fn last_task(&self) -> Value {
        self.run_line("tasks --json").succeeded().json().remove(0)
    }

    pub fn last_task_id(&self) -> String {
        self.last_task()["id"].as_str().unwrap().to_owned()
    }

    /// The Gateway's address under another name for this machine.
    pub fn respelt_url(&self) -> String {
        self.gateway_server.url.replace("127.0.0.1", "LocalHost") + "/"
    }
}

/// Traces as the Traces table of Opik's page exports them, with only these columns on.
pub fn table(traces: &[Value], columns: &[&str]) -> String {
    let cell = |trace: &Value, column: &str| {
        let value = trace.pointer(&format!("/{}", column.replace('.', "/")));
        value.and_then(Value::as_str).unwrap_or_default().to_owned()
    };
    let rows =
        traces.iter().map(|trace| Vec::from_iter(columns.iter().map(|column| cell(trace, column))).join(","));
    Vec::from_iter([columns.join(",")].into_iter().chain(rows)).join("\n")
}

pub const ALL_COLUMNS: [&str; 8] = [
    "id",
    "thread_id",
    "metadata.user_id",
    "start_time",
    "end_time",
    "input.question",
    "output.answer",
    "comments",
];

/// So many turns, dealt out over so many threads, and the texts that they should become.
pub fn turns(count: u32, threads: u32) -> (Vec<Value>, Vec<String>) {
    let texts = |turn| [format!("question {turn}"), format!("回答 {turn}")];
    let traces =
        (0..count).map(|turn| trace(turn, &format!("t{}", turn % threads), &texts(turn)[0], &texts(turn)[1]));
    (traces.collect(), (0..count).flat_map(texts).collect())
}
