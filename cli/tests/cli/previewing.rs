//! Filters and field mappings.

use serde_json::{Value, json};

use crate::support::{Sandbox, trace};

fn threads(sandbox: &Sandbox, flags: &[&str]) -> Vec<Value> {
    let run = sandbox.run(&[&["preview", "--json", "traces.jsonl"], flags].concat()).succeeded();
    run.json().iter().map(|conversation| conversation["thread"].clone()).collect()
}

#[test]
fn filters_choose_whole_conversations() {
    let (mut monday, mut tuesday) =
        (trace(600, "first", "Peanuts?", "No"), trace(2000, "second", "花生？", "不"));
    (monday["tags"], tuesday["metadata"]) = (json!(["vip"]), json!({ "user_id": "bo" }));
    let sandbox = Sandbox::new();
    sandbox.write_lines("traces.jsonl", &[monday, tuesday]);
    for flags in [["--search", "PEANUTS"], ["--tag", "vip"], ["--until", "2026-09-01"]] {
        assert_eq!(threads(&sandbox, &flags), ["first"], "{flags:?}");
    }
    for flags in [["--search", "花生"], ["--person", "bo"], ["--from", "2026-09-02"]] {
        assert_eq!(threads(&sandbox, &flags), ["second"], "{flags:?}");
    }
    let summary = &sandbox.run(&["preview", "traces.jsonl", "--summary", "--json"]).succeeded().json()[0];
    assert_eq!((&summary["messages"], &summary["model_calls"]), (&json!(4), &json!(6)));
}

#[test]
fn flags_point_at_the_fields_of_an_unknown_format() {
    let sandbox = Sandbox::new();
    sandbox.write_lines(
        "traces.jsonl",
        &[json!({
            "id": "1",
            "start_time": "2026-09-01T00:00:00Z",
            "end_time": "2026-09-01T00:00:01Z",
            "input": { "ticket": { "no": "T-7", "body": "It broke", "subject": "Help" } },
            "output": { "steps": [{ "say": "Looking" }, { "say": "Fixed" }] },
        })],
    );
    let mapping = [
        "--question-from=input.ticket.body",
        "--answer-from=output.steps.-1.say",
        "--thread-from=input.ticket.no",
    ];
    let run =
        sandbox.run(&[&["preview", "--json", "traces.jsonl", "--project", "p1"], &mapping[..]].concat());
    let conversation = &run.succeeded().json()[0];
    assert!(conversation["session_id"].as_str().unwrap().starts_with("opik:p1:T-7:"));
    assert_eq!(
        [&conversation["messages"][0]["content"], &conversation["messages"][1]["content"]],
        ["It broke", "Fixed"]
    );
}
