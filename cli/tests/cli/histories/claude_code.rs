use serde_json::{Value, json};

use super::{added_by, at, conversations, read, with};
use crate::support::Sandbox;

/// Its time follows from its id.
fn line(kind: &str, id: i64, parent: i64) -> Value {
    let parent = (parent > 0).then(|| format!("u{parent}"));
    json!({ "type": kind, "uuid": format!("u{id}"), "parentUuid": parent, "sessionId": "s", "timestamp": at(id * 20) })
}

fn user(id: i64, parent: i64, content: impl Into<Value>) -> Value {
    with(line("user", id, parent), json!({ "message": { "role": "user", "content": content.into() } }))
}

fn reply(id: i64, parent: i64, text: &str) -> Value {
    blocks(id, parent, &format!("m{id}"), json!([{ "type": "text", "text": text }]))
}

fn blocks(id: i64, parent: i64, message: &str, content: Value) -> Value {
    with(
        line("assistant", id, parent),
        json!({ "message": { "id": message, "role": "assistant", "content": content } }),
    )
}

fn result(id: i64, parent: i64) -> Value {
    user(id, parent, json!([{ "type": "tool_result", "content": [{ "type": "text", "text": "output" }] }]))
}

fn queued(id: i64, parent: i64, more: Value) -> Value {
    let attachment = with(json!({ "type": "queued_command", "commandMode": "prompt" }), more);
    with(line("attachment", id, parent), json!({ "attachment": attachment }))
}

fn queue(operation: &str, second: i64, content: &str) -> Value {
    json!({ "type": "queue-operation", "operation": operation, "timestamp": at(second), "sessionId": "s", "content": content })
}

fn in_session(session: &str, lines: &[Value]) -> Vec<Value> {
    lines.iter().map(|line| with(line.clone(), json!({ "sessionId": session }))).collect()
}

#[test]
fn only_what_was_typed_and_shown_is_read() {
    let text = |text: &str| json!({ "type": "text", "text": text });
    let call = json!({ "type": "tool_use", "input": { "text": "ls" } });
    let lines = [
        json!({ "type": "a-new-kind", "value": 1 }),
        json!({ "type": "summary", "summary": "A title", "leafUuid": "u1" }),
        with(user(1, 0, "The body of a skill"), json!({ "isMeta": true })),
        user(2, 1, "<command-name>/init</command-name>"),
        blocks(3, 2, "m", json!([text("\n\n")])),
        blocks(4, 3, "m", json!([text("First")])),
        blocks(5, 4, "m", json!([text("First"), call, text("Second")])),
        result(6, 5),
        with(user(7, 0, "A subagent's task"), json!({ "isSidechain": true })),
        user(
            8,
            6,
            json!([text("<ide_selection>a</ide_selection>"), { "type": "image" }, text("[Image #1] Is <b> bold?")]),
        ),
        user(9, 8, json!([text("[Request interrupted by user]")])),
        user(10, 9, "<bash-input>ls</bash-input>"),
        with(user(11, 10, "A task has ended"), json!({ "origin": { "kind": "task-notification" } })),
        user(12, 11, "Stop hook feedback:\nRun the tests"),
        with(user(13, 12, "So far"), json!({ "isCompactSummary": true })),
        user(14, 13, "Is <system-reminder> a tag?\n<system-reminder>\nBe brief.\n</system-reminder>"),
        with(
            line("assistant", 15, 14),
            json!({ "message": { "model": "<synthetic>", "content": [text("Error")] } }),
        ),
    ];
    let titles = [json!({ "type": "summary", "summary": "Only a title", "leafUuid": "u9" })];
    assert_eq!(
        read(&[
            ("s.jsonl", &lines),
            ("s/subagents/agent-1.jsonl", &lines[8..9]),
            ("t.jsonl", &titles),
            ("s/tool-results/1.json", &[json!({ "input": "a tool gave", "output": "a trace" })]),
            ("s/subagents/agent-1.meta.json", &[json!({ "agentType": "Explore" })])
        ]),
        ["s: First | Second | > Is <b> bold? | > Is <system-reminder> a tag?"]
    );
}

#[test]
fn a_rewind_drops_its_branch_and_no_other_fork_does() {
    let lines = [
        user(1, 0, "one"),
        reply(2, 1, "calling"),
        result(3, 2),
        result(4, 2),
        reply(6, 5, "its parent comes later"),
        line("progress", 5, 3),
        user(7, 6, "<bash-input>ls</bash-input>"),
        line("system", 8, 6),
        user(9, 8, "taken back"),
        with(line("system", 10, 0), json!({ "subtype": "compact_boundary", "logicalParentUuid": "u9" })),
        reply(11, 10, "gone with it"),
        user(12, 6, "two"),
        reply(13, 12, "done"),
        with(user(14, 6, "two"), json!({ "timestamp": at(12 * 20) })),
        with(reply(15, 14, "done"), json!({ "timestamp": at(13 * 20) })),
        user(16, 15, "after the replay"),
        user(17, 99, "its parent is lost"),
        reply(18, 19, "a circle"),
        line("progress", 19, 18),
    ];
    assert_eq!(
        read(&[("early/s.jsonl", &lines[..11]), ("s.jsonl", &lines)]),
        [
            "s: > one | calling | its parent comes later | > two | done | > after the replay | > its parent is lost | a circle"
        ]
    );
}

#[test]
fn words_typed_during_a_turn_count_once() {
    let lines = [
        user(1, 0, "go"),
        queue("enqueue", 21, "logged twice"),
        queue("remove", 22, "logged twice"),
        queued(2, 1, json!({ "prompt": [{ "type": "text", "text": "logged twice" }] })),
        queue("remove", 41, "logged once"),
        queue("remove", 42, "/model opus"),
        queue("popAll", 43, "taken back"),
        queued(3, 2, json!({ "prompt": "from an agent", "origin": { "kind": "coordinator" } })),
        queued(4, 3, json!({ "prompt": "ls", "commandMode": "bash" })),
        queue("remove", 81, "go"),
        reply(5, 4, "done"),
    ];
    assert_eq!(read(&[("s.jsonl", &lines)]), ["s: > go | > logged twice | > logged once | > go | done"]);
}

#[test]
fn copied_lines_count_for_the_session_that_came_first() {
    let start = [user(1, 0, "one"), reply(2, 1, "two")];
    let parent = in_session("z", &[&start[..], &[user(9, 2, "later")]].concat());
    let resumed = [in_session("z", &start), in_session("a", &[user(3, 2, "resumed")])].concat();
    let fork = in_session("b", &[&start[..], &[user(4, 2, "forked")]].concat());
    let fork = Vec::from_iter(fork.into_iter().map(|line| with(line, json!({ "sessionKind": "bg" }))));
    assert_eq!(
        read(&[("a.jsonl", &resumed), ("b.jsonl", &fork), ("z.jsonl", &parent)]),
        ["a: > resumed", "b: > forked", "z: > one | two | > later"]
    );
}

#[test]
fn a_last_line_that_is_still_being_written_is_no_fault() {
    let (sandbox, text) = (Sandbox::new(), format!("{}\n{}", user(1, 0, "one"), result(2, 1)));
    for cut in [1, 12, 60, 130] {
        sandbox.write("s.jsonl", &text[..text.len() - cut]);
        assert_eq!(conversations(sandbox.run(&["preview", "s.jsonl", "--json"])), ["s: > one"]);
    }
}

#[test]
fn a_session_that_grows_and_forks_adds_only_its_new_turns() {
    let lines = [user(1, 0, "yes"), reply(2, 1, "done"), user(3, 2, "yes"), reply(4, 3, "done")];
    let fork = in_session("f", &[&lines[..], &[user(5, 4, "forked"), reply(6, 5, "fine")]].concat());
    let grown = [&lines[..], &[user(7, 4, "grown")]].concat();
    let rewound = [&grown[..], &[user(8, 4, "instead")]].concat();
    assert_eq!(
        added_by(&[
            &[("s.jsonl", &lines[..2])],
            &[("s.jsonl", &lines)],
            &[("s.jsonl", &lines), ("f.jsonl", &fork)],
            &[("s.jsonl", &grown), ("f.jsonl", &fork)],
            &[("s.jsonl", &rewound), ("f.jsonl", &fork)],
            &[("f.jsonl", &fork)],
        ]),
        ["yes | done", "yes | done", "forked | fine", "grown", "instead", ""]
    );
}

#[test]
fn a_resumed_session_adds_only_its_new_turns_once_the_first_file_is_deleted() {
    let first = [user(1, 0, "say lol"), reply(2, 1, "lol")];
    let copy = with(first[1].clone(), json!({ "timestamp": at(9000) }));
    let resumed =
        [vec![first[0].clone()], in_session("r", &[copy, user(451, 2, "again"), reply(452, 451, "ha")])]
            .concat();
    assert_eq!(
        added_by(&[&[("s.jsonl", &first)], &[("r.jsonl", &resumed)]]),
        ["say lol | lol", "again | ha"]
    );
}

#[test]
fn the_queue_gives_all_that_was_typed_and_nothing_from_another_agent() {
    let lines = [
        user(1, 0, "start"),
        queue("remove", 30, "one"),
        queue("remove", 30, "two"),
        queue("remove", 31, "I have finished"),
        queued(2, 1, json!({ "prompt": "I have finished", "origin": { "kind": "peer" } })),
        reply(3, 2, "done"),
    ];
    assert_eq!(read(&[("s.jsonl", &lines)]), ["s: > start | > one | > two | done"]);
}
