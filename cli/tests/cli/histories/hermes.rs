use serde_json::{Value, json};

use super::{START, added_by, read, with};

const SUMMARY: &str = "[CONTEXT COMPACTION] So far.\n\n--- END OF CONTEXT SUMMARY — respond below ---";

/// A text that starts with `>` is the user's, and one with `+` was typed during a turn. Rows are numbered and timed
/// from `first`.
fn session(id: &str, first: i64, texts: &[&str], more: Value) -> Value {
    let rows = texts.iter().zip(first..).map(|(text, id)| {
        let (role, content) = match (text.strip_prefix("> "), text.strip_prefix("+ ")) {
            (Some(text), _) => ("user", text.to_owned()),
            (_, Some(text)) => (
                "tool",
                format!("ok\n[OUT-OF-BAND USER MESSAGE — mid-turn]\n{text}\n[/OUT-OF-BAND USER MESSAGE]"),
            ),
            _ => ("assistant", (*text).to_owned()),
        };
        json!({ "id": id, "role": role, "content": content, "timestamp": START + id * 20 })
    });
    let rows = Vec::from_iter(rows);
    with(
        json!({ "id": id, "source": "cli", "started_at": START + first * 20, "parent_session_id": null, "messages": rows }),
        more,
    )
}

#[test]
fn a_compacted_chat_is_one_conversation_with_each_message_once() {
    let glued = format!("> {SUMMARY}\n\nyes");
    let child = |parent| json!({ "parent_session_id": parent, "end_reason": "compression" });
    let sessions = [
        session("c", 40, &["> one", "a", "> [CONTEXT SUMMARY]: So far.", "d", "> yes", "d"], child("b")),
        session("b", 20, &["> one", "a", &glued, "calling", "+ meanwhile", "c", "> yes", "d"], child("a")),
        session(
            "a",
            1,
            &["> one", "a", "> two", "b", "> yes", "calling", "c"],
            json!({ "end_reason": "compression" }),
        ),
        session("s", 30, &["> task"], json!({ "source": "subagent", "parent_session_id": "b" })),
    ];
    assert_eq!(
        read(&[("sessions.jsonl", &sessions)]),
        ["a: > one | a | > two | b | > yes | calling | > meanwhile | c | > yes | d | > yes | d"]
    );
}

#[test]
fn a_fork_has_only_its_own_turns() {
    let fork = json!({ "parent_session_id": "a", "model_config": "{\"_branched_from\":\"a\"}" });
    let sessions = [
        session("a", 1, &["> one", "a", "> two", "b"], json!({ "end_reason": "compression" })),
        session("f", 10, &["> one", "a", "> other", "b"], fork),
    ];
    assert_eq!(read(&[("sessions.jsonl", &sessions)]), ["a: > one | a | > two | b", "f: > other | b"]);
}

#[test]
fn what_hermes_writes_round_the_words_is_taken_off() {
    let texts = [
        "> [Replying to: \"see [1]\n\nand [2]\"]\n\nwhy [not]?",
        "> [The user sent a voice message~ Here's what they said: \"call me\"]",
        "> [The user sent an image~ Here's what I can see:\nA cat]\n[Note: model was just switched] whose is it?",
        "> [System: Continue now.]",
        "> [IMPORTANT: Background process 7 ended]\nok",
        "> [Your active task list was preserved]\n- one",
        "> [urgent] fix it",
    ];
    let direct = json!({ "source": "telegram", "user_id": "55" });
    let sessions = [
        session("a", 1, &texts, direct.clone()),
        session("g", 20, &["> [Ann] hi", "hello", "> [Replying to: \"hello\"]\n\n[Bo] me too"], direct),
    ];
    assert_eq!(
        read(&[("sessions.jsonl", &sessions)]),
        [
            "a (55): > why [not]? | > call me | > whose is it? | > [urgent] fix it",
            "g (Ann, Bo): > hi | hello | > me too"
        ]
    );
}

fn rewritten(first: i64, texts: &[&str]) -> [Value; 1] {
    [session("a", first, texts, json!({ "started_at": START + 20 }))]
}

#[test]
fn exports_before_and_after_a_rewrite_or_a_compaction_add_only_new_turns() {
    let summary = format!("> {SUMMARY}");
    let first = rewritten(1, &["> one", "a", "> yes", "b"]);
    let grown = rewritten(500, &["> one", "a", "> yes", "b", "> three", "c"]);
    let compacted = rewritten(900, &["> one", "a", &summary, "c", "> yes", "b"]);
    let retried = rewritten(1500, &["> one", "a", &summary, "c", "> yes", "d"]);
    assert_eq!(
        read(&[("3.jsonl", &first), ("2.jsonl", &grown), ("1.jsonl", &compacted)]),
        ["a: > one | a | > yes | b | > three | c | > yes | b"]
    );
    let days = [&first, &grown, &compacted, &retried].map(|lines| [("s.jsonl", &lines[..])]);
    assert_eq!(
        added_by(&days.each_ref().map(|files| &files[..])),
        ["one | a | yes | b", "three | c", "yes | b", "d"]
    );
}

#[test]
fn a_retry_after_a_compaction_doubles_nothing() {
    let sessions = [
        session(
            "a",
            1,
            &["> one", "a", "> two", "b", "> three", "c"],
            json!({ "end_reason": "compression" }),
        ),
        session(
            "b",
            20,
            &["> one", SUMMARY, "> two", "b", "> three", "better"],
            json!({ "parent_session_id": "a" }),
        ),
    ];
    assert_eq!(read(&[("s.jsonl", &sessions)]), ["a: > one | a | > two | b | > three | c | better"]);
}

#[test]
fn a_persons_own_brackets_are_neither_a_name_nor_a_notice() {
    let direct = json!({ "source": "telegram", "user_id": "55" });
    let image = "> [The user sent an image~ It shows [ERROR]\n\nand a trace.]\n[If you need a closer look, ask]\n\nwhy?";
    let sessions = [
        session("a", 1, &["> [urgent] fix it"], direct.clone()),
        session("b", 10, &["> [SystemVerilog] how?", image, "> thanks"], direct.clone()),
        session("g", 20, &["> [Ann] hi", "> [Bo] hello", "> thanks"], direct),
    ];
    assert_eq!(
        read(&[("s.jsonl", &sessions)]),
        [
            "a (55): > [urgent] fix it",
            "b (55): > [SystemVerilog] how? | > why? | > thanks",
            "g (Ann, Bo): > hi | > hello | > thanks"
        ]
    );
}
