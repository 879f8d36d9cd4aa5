use serde_json::{Value, json};

use super::{added_by, at, read, with};

pub fn header(id: &str) -> Value {
    json!({ "type": "session", "id": id, "timestamp": at(0), "cwd": "/" })
}

fn entry(kind: &str, id: i64, parent: i64) -> Value {
    let parent = (parent > 0).then(|| format!("e{parent}"));
    json!({ "type": kind, "id": format!("e{id}"), "parentId": parent, "timestamp": at(id * 20) })
}

pub fn message(id: i64, parent: i64, role: &str, text: &str) -> Value {
    with(entry("message", id, parent), json!({ "message": { "role": role, "content": text } }))
}

fn mirror(id: i64, parent: i64, text: &str) -> Value {
    let message =
        json!({ "role": "assistant", "content": text, "provider": "openclaw", "model": "delivery-mirror" });
    with(entry("message", id, parent), json!({ "message": message }))
}

fn from(sender: &str, text: &str) -> String {
    format!("Conversation info (untrusted metadata):\n```json\n{{\"sender_id\":\"{sender}\"}}\n```\n\n{text}")
}

#[test]
fn the_live_branch_runs_through_a_reset_and_past_side_entries() {
    let lines = [
        header("s"),
        message(1, 0, "user", &from("ann", "before")),
        message(2, 1, "assistant", "kept"),
        entry("reset", 3, 0),
        message(4, 3, "user", &from("bo", "undone")),
        with(entry("leaf", 5, 4), json!({ "targetId": "e3" })),
        message(6, 5, "user", "after"),
        message(7, 99, "assistant", "its parent is lost"),
        with(message(8, 2, "assistant", "aside"), json!({ "appendMode": "side" })),
    ];
    let copy = [header("other"), message(1, 0, "user", "before")];
    assert_eq!(
        read(&[("s.jsonl.deleted.2026-05-04T04-00-00.000Z", &lines), ("s.checkpoint.1.jsonl", &copy)]),
        ["s (ann): > before | kept | > after | its parent is lost"]
    );
}

#[test]
fn notices_and_mirrors_of_replies_are_left_out() {
    let lines = [
        header("s"),
        message(1, 0, "user", "A new session was started via /new"),
        message(2, 1, "user", "hello"),
        mirror(3, 2, "hi"),
        message(4, 3, "assistant", "[[reply_to_current]] hi"),
        message(5, 4, "user", "[Mon 2026-05-04 08:00 UTC] [cron:7 digest] Send it"),
        mirror(6, 5, "sent by a tool"),
        message(7, 6, "assistant", "NO_REPLY"),
        message(8, 7, "user", "[OpenClaw heartbeat poll]"),
        message(9, 8, "assistant", "The disk is full."),
    ];
    assert_eq!(read(&[("s.jsonl", &lines)]), ["s: > hello | hi | sent by a tool | The disk is full."]);
}

#[test]
fn older_envelopes_name_the_sender_and_a_subagent_needs_no_index() {
    let from = |sender: &str, text: &str| from(sender, text).replace("sender_id", "sender");
    let events = "System: [2026-02-27 21:14:16 GMT+8] Update failed\nReason: offline\n\n";
    let lines = [
        header("s"),
        message(1, 0, "user", &(events.to_owned() + &from("ann", "hello"))),
        message(2, 1, "user", &from("system", "[System: The bot lacks a permission.]")),
        message(3, 2, "user", &from("openclaw-control-ui", "from the page")),
    ];
    let task = "[Fri 2026-02-27 22:09 GMT+8] [Subagent Context] You are running as a subagent.";
    let subagent = [header("t"), message(1, 0, "user", task), message(2, 1, "assistant", "done")];
    assert_eq!(read(&[("s.jsonl", &lines), ("t.jsonl", &subagent)]), ["s (ann): > hello | > from the page"]);
}

#[test]
fn the_index_names_the_person_and_the_sessions_that_are_no_conversation() {
    let session = |id| [header(id), message(1, 0, "user", id)];
    let index = [json!({
        "agent:main:telegram:direct:55": { "sessionId": "direct" },
        "agent:main:subagent:1": { "sessionId": "subagent" },
        "agent:main:cron:2": { "sessionId": "cron" },
        "hook:3": { "sessionId": "hook" },
    })];
    let [a, b, c, d] = ["direct", "subagent", "cron", "hook"].map(session);
    assert_eq!(
        read(&[
            ("a.jsonl", &a),
            ("b.jsonl", &b),
            ("c.jsonl", &c),
            ("d.jsonl", &d),
            ("sessions.json", &index)
        ]),
        ["direct (55): > direct"]
    );
}

#[test]
fn a_session_that_grows_and_is_archived_adds_only_its_new_turns() {
    let lines = [
        header("s"),
        message(1, 0, "user", "yes"),
        message(2, 1, "assistant", "done"),
        message(3, 2, "user", "yes"),
    ];
    assert_eq!(
        added_by(&[&[("s.jsonl", &lines[..3])], &[("s.jsonl.reset.2026", &lines)]]),
        ["yes | done", "yes"]
    );
}

#[test]
fn nothing_on_the_live_branch_is_lost_and_a_notice_in_an_envelope_is_left_out() {
    let lines = [
        header("s"),
        message(1, 0, "user", "before"),
        entry("reset", 2, 1),
        message(3, 0, "user", "after"),
        message(4, 3, "assistant", "sent"),
        mirror(5, 3, "sent"),
        with(message(6, 5, "user", "taken up"), json!({ "appendMode": "side" })),
        with(entry("leaf", 7, 5), json!({ "targetId": "e6" })),
        message(8, 7, "user", &from("ann", "[cron:7 digest] Send it")),
    ];
    assert_eq!(read(&[("s.jsonl", &lines)]), ["s: > before | > after | sent | > taken up"]);
}
