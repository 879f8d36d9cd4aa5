//! What may be wrong is marked, and ordinary talk is not.

use memferry_core::conversation::Doubt;
use serde_json::{Value, json};

use crate::support::{call, messages, preview, threadless, trace, with};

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
        "Hello\n<acme-state>idle</acme-state>\nBye",
        "You are a playwright.\nWrite about the sea",
        "Title: Dusk\nEra: 1890\nPlace: a beach\nGo on",
        "## Setup\nTwo files\nReply in the language of the user",
        "Current task: count the sheep",
        "UserMessage{content='Hello', messageType=USER}",
        "Answer from this context, which is short: we open at 9. Question: when?",
        "Hello [memory: is vegan]",
    ] {
        assert_eq!(
            doubts(&[call(0, &[format!("u:{question}")], "Hi")]),
            [[Doubt::MachineText]],
            "{question}"
        );
    }
    for reply in [
        "<plan>Greet</plan>\nHi",
        "Let me see.\nAction: search\nHi",
        "Hi\n<function=f>{}</function>",
        r#"{"name": "f", "arguments": {}}"#,
        "Assistant: Hi",
    ] {
        assert_eq!(doubts(&[call(0, &["u:Hello"], reply)]), [[Doubt::MachineReply]], "{reply}");
    }
    assert_eq!(
        doubts(&[call(0, &["u:Hello", "t:42", "u:Now use the result"], "Hi")]),
        [[Doubt::MachineText]]
    );
}

#[test]
fn ordinary_talk_is_not() {
    for question in [
        "Note: I am vegan.\nWhat is for dinner?",
        "Why does this fail?\n```xml\n<a>\nUser: 1\n</a>\n```",
        "[x] done",
        "My plan:\n- run\n- swim\nIs it too much?",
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

#[test]
fn words_that_were_not_read_are_marked() {
    let long = "The shop opens at nine and closes at five.";
    let passed_over = trace(0, json!({"question": "When?"}), json!({"result": "All done", "spoken": long}));
    assert_eq!(doubts(&[passed_over]), [[Doubt::Unread]]);
    let lost = trace(0, json!({"question": "When?"}), json!({"steps": [long]}));
    assert_eq!(doubts(&[lost, trace(1, json!({"question": "Where?"}), json!("Here."))]), [[Doubt::Unread]]);
    assert_eq!(
        doubts(&[trace(0, json!({"question": "When?"}), json!({"result": "At nine", "context": long}))]),
        [[]]
    );
}

#[test]
fn a_reply_in_pieces_is_marked() {
    let replying = |replies: &[&str]| {
        doubts(&[trace(
            0,
            json!({"question": "When?"}),
            json!({"messages": messages(&[&["u:When?"], replies].concat())}),
        )])
    };
    assert_eq!(replying(&["a:It opens", "a:at", "a:nine."]), [[Doubt::Pieces]]);
    assert_eq!(replying(&["a:At nine.", "a:At nine. Or ten."]), [[Doubt::Pieces]]);
    assert_eq!(replying(&["a:Let me look.", "a:One moment:", "a:At nine"]), [[]]);
}

#[test]
fn tools_that_were_streamed_or_that_the_provider_ran_raise_no_doubt() {
    let chunk = json!({"choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0}]}}]});
    let streamed =
        trace(0, json!({"messages": messages(&["u:Weather?"])}), json!({"output": [chunk, chunk]}));
    assert_eq!(doubts(&[streamed, call(1, &["u:Weather?", "t:Rain"], "It rains.")]), [[]]);
    let searched = json!([{"type": "web_search_tool_result"}, {"type": "text", "text": "It rains."}]);
    let history = json!([{"role": "user", "content": "Weather?"}, {"role": "assistant", "content": searched}, {"role": "user", "content": "Thanks"}]);
    assert_eq!(doubts(&[trace(0, json!({"messages": history}), json!("Welcome."))]), [[]]);
}

#[test]
fn a_history_that_quotes_another_conversations_reply_is_marked() {
    let reply = "The shop opens at nine and closes at five, on every weekday.";
    let later = ["u:[summary]".to_owned(), format!("a:{reply}"), "u:And on Sunday?".to_owned()];
    let calls =
        [call(0, &["u:When is the shop open?"], reply), call(1, &later, "It is shut.")].map(threadless);
    assert!(doubts(&calls).iter().map(|doubts| doubts.contains(&Doubt::SplitThread)).eq([true, true]));
}
