use serde_json::{Value, json};

use super::{START, added_by, read, with};

fn message(id: i64, role: &str, text: &str) -> Value {
    let kind = if role == "user" { "input_text" } else { "output_text" };
    json!({
        "id": format!("m{id}"), "type": "message", "role": role, "sessionId": "s", "timestamp": (START + id) * 1000,
        "content": [{ "type": kind, "text": text }], "providerData": {},
    })
}

#[test]
fn commands_context_and_subagents_are_left_out() {
    let lines = [
        json!({ "id": "f", "type": "file-history-snapshot", "timestamp": START * 1000, "snapshot": {} }),
        with(message(1, "user", "/model"), json!({ "providerData": { "skipRun": true } })),
        with(message(2, "assistant", "Switched"), json!({ "providerData": { "isMeta": true } })),
        message(
            3,
            "user",
            "<system-reminder data-role=\"context\">Answer the <user_query>.</system-reminder>\n<user_query>你好</user_query>",
        ),
        json!({ "type": "function_call_result", "output": { "type": "text", "text": "output" }, "sessionId": "s" }),
        message(4, "assistant", "好"),
        message(4, "assistant", "完成"),
        message(5, "user", "<system-reminder data-role=\"rules\">Be brief.</system-reminder>"),
        message(6, "user", "<command-name>/clear</command-name>"),
    ];
    let subagent = [message(7, "user", "A task")];
    assert_eq!(
        read(&[("s.jsonl", &lines), ("s/subagents/agent-1.jsonl", &subagent)]),
        ["s: > 你好 | 好 | 完成"]
    );
}

#[test]
fn a_session_that_grows_adds_only_its_new_turns() {
    let lines = [message(1, "user", "yes"), message(2, "assistant", "done"), message(30, "user", "yes")];
    assert_eq!(added_by(&[&[("s.jsonl", &lines[..2])], &[("s.jsonl", &lines)]]), ["yes | done", "yes"]);
}
