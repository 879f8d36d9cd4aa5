//! What may be wrong is marked, and ordinary talk is not.

use memferry_core::conversation::Doubt;
use serde_json::{Value, json};

use crate::support::{call, preview, threadless, trace, with};

fn doubts(records: &[Value]) -> Vec<Vec<Doubt>> {
    preview(records).conversations.into_iter().map(|conversation| conversation.doubts).collect()
}

#[test]
fn machine_made_text_that_stays_is_marked() {
    for question in [
        "<acme>\nfoo bar\n</acme>\nHello",
        r#"{"ticket": 7, "subject": "Late"}"#,
        "Context: opens at 9\nQuestion: when?",
        "User: hi\nAssistant: hello\n\nGo on",
        "[Gateway notice 7] Hello",
    ] {
        assert_eq!(
            doubts(&[call(0, &[format!("u:{question}")], "Hi")]),
            [[Doubt::MachineText]],
            "{question}"
        );
    }
    assert_eq!(doubts(&[call(0, &["u:Hello"], "<plan>Greet</plan>\nHi")]), [[Doubt::MachineReply]]);
}

#[test]
fn ordinary_talk_is_not() {
    for question in [
        "Note: I am vegan.\nWhat is for dinner?",
        "Why does this fail?\n```xml\n<a>\nUser: 1\n</a>\n```",
        "[x] done",
        "[the docs](https://example.test) say otherwise",
        "问题是我没有时间：怎么办？",
    ] {
        assert_eq!(doubts(&[call(0, &[format!("u:{question}")], r#"{"ok": true}"#)]), [[]], "{question}");
    }
}

#[test]
fn turns_that_look_like_one_thread_are_marked() {
    let turn =
        |n, more: Value| threadless(trace(n, with(json!({"question": format!("Q{n}")}), more), json!("A")));
    let (split, whole) = (vec![Doubt::SplitThread], Vec::new());
    let rooms = [(0, "a"), (1, "b"), (90, "a")].map(|(n, room)| turn(n, json!({"room_id": room})));
    assert_eq!(doubts(&rooms), [split.clone(), whole.clone(), split.clone()]);
    assert_eq!(
        doubts(&[0, 1, 90].map(|n| turn(n, json!({"user_id": "ana"})))),
        [split.clone(), split, whole]
    );
}
