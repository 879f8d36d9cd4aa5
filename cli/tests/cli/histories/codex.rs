use serde_json::{Value, json};

use super::{added_by, at, read, with};

fn line(kind: &str, payload: Value) -> Value {
    json!({ "type": kind, "payload": payload })
}

fn header(id: &str, second: i64, more: Value) -> Vec<Value> {
    vec![line("session_meta", with(json!({ "id": id, "timestamp": at(second), "source": "cli" }), more))]
}

fn event(kind: &str, more: Value) -> Value {
    line("event_msg", with(json!({ "type": kind }), more))
}

fn item(role: &str, text: &str) -> Value {
    json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] })
}

fn turn(id: &str, question: &str, reply: &str) -> Vec<Value> {
    vec![
        event("task_started", json!({ "turn_id": id })),
        line("response_item", item("user", question)),
        event("user_message", json!({ "message": question })),
        event("agent_message", json!({ "message": reply })),
        line("response_item", item("assistant", reply)),
        event("task_complete", json!({ "turn_id": id, "last_agent_message": reply })),
    ]
}

fn paginated_turn(id: &str, question: &str) -> Vec<Value> {
    let item = json!({ "type": "UserMessage", "id": id, "content": [{ "type": "text", "text": question }] });
    vec![event("task_started", json!({ "turn_id": id })), event("item_completed", json!({ "item": item }))]
}

/// Gives the lines times and ordinals that count up.
fn rollout(second: i64, ordinal: i64, parts: &[Vec<Value>]) -> Vec<Value> {
    let lines = parts.concat().into_iter().zip(0..);
    lines
        .map(|(line, n)| with(line, json!({ "timestamp": at(second + n), "ordinal": ordinal + n })))
        .collect()
}

/// A fork writes all that it copies at once.
fn fork(id: &str, second: i64, parent: &[Value], own: &[Vec<Value>]) -> Vec<Value> {
    let copy = parent.iter().map(|line| with(line.clone(), json!({ "timestamp": at(second) })));
    let header =
        rollout(second, 0, &[header(id, second, json!({ "forked_from_id": parent[0]["payload"]["id"] }))]);
    [header, copy.collect(), rollout(second + 30, 100, own)].concat()
}

#[test]
fn items_are_read_without_what_was_injected_where_there_are_no_events() {
    let items = [
        item("developer", "Rules"),
        item("user", "# AGENTS.md instructions for /shop"),
        item("user", "<hook_prompt id=\"1\">Go on</hook_prompt>"),
        item("user", "# Context from my IDE setup:\n\n## My request for Codex:\n[Image #1] Fix this\n"),
        json!({ "type": "function_call_output", "output": "ok" }),
        item("assistant", "Fixed.\n<oai-mem-citation>\nMEMORY.md\n</oai-mem-citation>"),
    ];
    let flat = [&[json!({ "id": "flat", "timestamp": at(0), "instructions": null })], &items[..]].concat();
    let wrapped = Vec::from_iter(items.iter().map(|item| line("response_item", item.clone())));
    let upgraded = rollout(
        0,
        0,
        &[header("up", 0, json!({ "creator_user_id": "ann" })), wrapped, turn("t", "more", "yes")],
    );
    let subagent = rollout(
        0,
        0,
        &[header("sub", 0, json!({ "source": { "subagent": "review" } })), turn("r", "task", "ok")],
    );
    assert_eq!(
        read(&[("a.jsonl", &flat), ("b.jsonl", &upgraded), ("c.jsonl", &subagent)]),
        ["flat: > Fix this | Fixed.", "up (ann): > Fix this | Fixed. | > more | yes"]
    );
}

#[test]
fn a_rollback_takes_whole_turns_and_an_abort_takes_nothing() {
    let mut steered = turn("2", "wrong", "working");
    steered.insert(4, event("user_message", json!({ "message": "typed meanwhile" })));
    let back = vec![event("thread_rolled_back", json!({ "num_turns": 1 }))];
    let aborted = [&turn("4", "stopped", "")[..3], &[event("turn_aborted", json!({}))]].concat();
    let parts = [
        header("t", 0, json!({})),
        turn("1", "one", "ok"),
        steered,
        turn("3", "also", "no"),
        back.clone(),
        back,
        aborted,
    ];
    let lines = rollout(0, 0, &parts);
    assert_eq!(read(&[("a.jsonl", &lines), ("copy.jsonl", &lines[..12])]), ["t: > one | ok | > stopped"]);
}

#[test]
fn each_paginated_rewind_ends_the_older_files_and_a_fork_ends_none() {
    let start = |id, second, end: i64| {
        let base = json!({ "thread_id": "t", "end_ordinal_exclusive": end });
        header(id, second, json!({ "history_mode": "paginated", "history_base": (end > 0).then_some(base) }))
    };
    let turn = paginated_turn;
    let first = rollout(0, 0, &[start("t", 0, 0), turn("1", "one"), turn("2", "two"), turn("3", "three")]);
    let second = rollout(100, 5, &[start("t", 100, 5), turn("4", "four")]);
    let third = rollout(200, 3, &[start("t", 200, 3), turn("5", "five")]);
    let fork = rollout(300, 1, &[start("f", 300, 1), turn("6", "forked")]);
    assert_eq!(
        read(&[("b.jsonl", &first), ("a.jsonl", &second), ("f.jsonl", &fork)]),
        ["f: > forked", "t: > one | > two | > four"]
    );
    assert_eq!(
        read(&[("c.jsonl", &first), ("b.jsonl", &second), ("a.jsonl", &third)]),
        ["t: > one | > five"]
    );
}

#[test]
fn a_thread_that_grows_and_forks_adds_only_its_new_turns() {
    let parts = [
        header("t", 0, json!({})),
        turn("1", "My queue is RabbitMQ, on three nodes.", "Noted."),
        turn("2", "yes", "done"),
    ];
    let (first, grown) = (rollout(0, 0, &parts[..2]), rollout(0, 0, &parts));
    let forked = fork("f", 9000, &first, &[turn("3", "yes", "done")]);
    let later = fork("g", 90_000, &grown, &[turn("4", "go on", "fine")]);
    assert_eq!(
        added_by(&[
            &[("t.jsonl", &first)],
            &[("t.jsonl", &grown)],
            &[("t.jsonl", &grown), ("f.jsonl", &forked)],
            &[("g.jsonl", &later)],
        ]),
        ["My queue is RabbitMQ, on three nodes. | Noted.", "yes | done", "yes | done", "go on | fine"]
    );
}

#[test]
fn a_flat_rollout_with_no_times_adds_only_its_new_turns() {
    let header = json!({ "id": "t", "timestamp": at(0), "instructions": null });
    let lines = [
        header,
        item("user", "yes"),
        item("assistant", "done"),
        item("user", "yes"),
        item("assistant", "done"),
    ];
    assert_eq!(
        added_by(&[&[("t.jsonl", &lines[..3])], &[("t.jsonl", &lines)]]),
        ["yes | done", "yes | done"]
    );
}

#[test]
fn a_fork_of_a_deleted_fork_has_only_the_turns_that_the_first_lacks() {
    let quoting = "Why is \"## My request for Codex:\" there?";
    let first = rollout(0, 0, &[header("a", 0, json!({})), turn("t1", quoting, "It is a heading.")]);
    let third = fork("c", 200, &fork("b", 100, &first, &[]), &[turn("t2", "more", "done")]);
    assert_eq!(
        read(&[("a.jsonl", &first), ("c.jsonl", &third)]),
        [format!("a: > {quoting} | It is a heading."), "c: > more | done".to_owned()]
    );
}
