//! Each mistake gets a sentence that names the cause, and nothing is lost.

use serde_json::json;

use crate::support::{Harbour, Sandbox, trace, turns};

#[test]
fn bad_usage_exits_with_two() {
    let sandbox = Sandbox::new();
    sandbox.write_lines("traces.jsonl", &turns(1, 1).0);
    sandbox.run(&["preview"]).failed(2, "--opik-url");
    sandbox.run(&["preview", "https://opik.invalid/default"]).failed(2, "--opik-url");
    sandbox.run(&["preview", "traces.jsonl", "--from", "01/02/2026"]).failed(2, "day or its month");
    sandbox.run(&["import", "traces.jsonl", "--poll-ms", "0"]).failed(2, "--poll-ms");
    sandbox.run(&["import", "traces.jsonl", "--service-id", "s"]).failed(2, "MEMORY_CORE_TEAM_ID");
    sandbox.run(&["verify", "traces.jsonl"]).failed(2, "--service-id or MEMORY_CORE_SERVICE_ID");
    sandbox.run(&["import", "traces.jsonl", "--out", "./traces.jsonl"]).failed(2, "part of the input");
    let ids = ["--service-id=s", "--team-id=t", "--agent-id=a", "--user-id=u"];
    sandbox.run(&[&["import", "traces.jsonl"], &ids[..]].concat()).failed(2, "MEMORY_CORE_API_KEY");
}

#[test]
fn names_a_wrong_project_key_or_address() {
    let harbour = Harbour::new(&turns(1, 1).0);
    harbour.run(&["import", "--project", "Suport Bot"]).failed(1, "Suport Bot");
    harbour.sandbox.set("MEMORY_CORE_URL", &harbour.opik_server.url);
    harbour.run(&["import"]).failed(1, "address");
    harbour.sandbox.set("MEMORY_CORE_URL", &harbour.gateway_server.url);
    harbour.sandbox.set("MEMORY_CORE_API_KEY", "wrong");
    harbour.run(&["import"]).failed(1, "key");
    assert!(harbour.stored().is_empty());
}

#[test]
fn names_a_stopped_server() {
    let Harbour { sandbox, gateway_server, .. } = Harbour::new(&turns(1, 1).0);
    let address = gateway_server.url.clone();
    drop(gateway_server);
    sandbox.run(&["import", "traces.jsonl", "--retries", "0"]).failed(1, &address);
}

#[test]
fn imports_the_good_lines_of_a_broken_file_and_still_fails() {
    let (traces, texts) = turns(2, 2);
    let harbour = Harbour::new(&[]);
    harbour.sandbox.write("broken.jsonl", format!("{}\n{{\"id\": \"cut\n{}\n", traces[0], traces[1]));
    harbour.run(&["import", "broken.jsonl"]).failed(1, "ine 2");
    assert_eq!(harbour.stored(), texts);
}

#[test]
fn names_a_file_that_is_missing_or_no_export() {
    let sandbox = Sandbox::new();
    sandbox.write("page.html", "<!doctype html><title>Opik</title>");
    sandbox.run(&["preview", "page.html"]).failed(1, "page.html");
    let run = sandbox.run(&["preview", "absent.json", "--json"]).failed(1, "absent.json");
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&run.stderr).unwrap()["error"]["code"],
        json!("bad_input")
    );
}

#[test]
fn leaves_alone_a_state_file_that_is_something_else() {
    let harbour = Harbour::new(&[trace(0, "t", "q", "a")]);
    let before = harbour.sandbox.read("traces.jsonl");
    let run = harbour.run(&["import", "--state-file", "traces.jsonl"]);
    assert!(run.status != Some(0) && run.stderr.contains("--state-file"), "{run:#?}");
    assert_eq!(harbour.sandbox.read("traces.jsonl"), before);
}

#[test]
fn speaks_chinese_when_the_locale_does() {
    let sandbox = Sandbox::new();
    sandbox.set("MEMFERRY_LANG", "");
    sandbox.set("LANG", "zh_CN.UTF-8");
    sandbox.run(&["preview", "absent.json"]).failed(1, "无法读取 absent.json");
}
