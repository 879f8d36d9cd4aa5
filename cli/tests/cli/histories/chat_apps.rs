use serde_json::{Map, Value, json};

use super::{START, added_by, at, read, with};

/// A node's id, its parent's, and its message.
type Node = (i64, i64, Value);

fn said(role: &str, parts: Value) -> Value {
    json!({ "author": { "role": role }, "content": { "content_type": "text", "parts": parts } })
}

fn turn(first: i64, parent: i64, question: &str, reply: &str) -> Vec<Node> {
    vec![
        (first, parent, said("user", json!([question]))),
        (first + 1, first, said("assistant", json!([reply]))),
    ]
}

fn chatgpt(id: &str, current: i64, nodes: &[Node]) -> Value {
    let mut mapping = Map::from_iter([("n0".into(), json!({ "parent": null, "message": null }))]);
    for (id, parent, message) in nodes {
        let message = with(json!({ "create_time": START + id * 20 }), message.clone());
        mapping.insert(format!("n{id}"), json!({ "parent": format!("n{parent}"), "message": message }));
    }
    json!({ "id": id, "create_time": START, "current_node": format!("n{current}"), "mapping": mapping })
}

#[test]
fn chatgpt_gives_the_current_branch_without_tools_or_marks() {
    let cited = "\u{e203}See \u{e200}url\u{e202}the docs\u{e202}https://example.com\u{e201}.\u{e204} \u{e200}cite\u{e202}turn0\u{e201} \
        In \u{e200}entity\u{e202}[\"city\",\"Porto\"]\u{e201}【注】 too 【6†source】. \u{e200}cite\u{e202}tu";
    let nodes = [
        (
            1,
            0,
            with(
                said("user", json!(["hidden"])),
                json!({ "metadata": { "is_visually_hidden_from_conversation": true } }),
            ),
        ),
        (
            2,
            1,
            said(
                "user",
                json!([{ "content_type": "image_asset_pointer" }, "<context>As typed</context>\n/help"]),
            ),
        ),
        (3, 2, with(said("assistant", json!(["a note"])), json!({ "recipient": "bio" }))),
        (4, 3, said("tool", json!(["saved"]))),
        (5, 4, said("assistant", json!([""]))),
        (6, 5, with(said("assistant", json!([cited])), json!({ "create_time": null }))),
        (7, 5, said("assistant", json!(["regenerated"]))),
    ];
    let chats = [json!([chatgpt("a", 6, &nodes), chatgpt("lost", 99, &nodes[..])])];
    let account = [json!({ "id": "user-1", "email": "ann@example.com" })];
    let shared = [json!([{ "id": "x", "conversation_id": "a", "title": "Shared", "is_anonymous": true }])];
    let others = [json!([chatgpt("b", 2, &turn(1, 0, "mine", "ok"))])];
    assert_eq!(
        read(&[
            ("ann/conversations.json", &chats),
            ("ann/user.json", &account),
            ("ann/shared_conversations.json", &shared),
            ("bo/conversations.json", &others),
        ]),
        [
            "a (user-1): > <context>As typed</context>\n/help | See the docs. In Porto【注】 too.",
            "b: > mine | ok",
            "lost (user-1): > <context>As typed</context>\n/help | regenerated",
        ]
    );
}

#[test]
fn a_later_chatgpt_export_adds_only_new_turns_even_in_a_branched_chat() {
    let first = turn(1, 0, "yes", "done");
    let grown = [first.clone(), turn(3, 2, "yes", "done")].concat();
    let mut branched = [first.clone(), turn(5, 2, "branched", "fine")].concat();
    branched[2].2["metadata"] = json!({ "branching_from_conversation_id": "a" });
    let (old, new) =
        ([json!([chatgpt("a", 2, &first)])], [json!([chatgpt("b", 6, &branched), chatgpt("a", 4, &grown)])]);
    assert_eq!(
        read(&[("1.json", &old), ("2.json", &new)]),
        ["a: > yes | done | > yes | done", "b: > branched | fine"]
    );
    assert_eq!(
        added_by(&[&[("c.json", &old)], &[("c.json", &new)]]),
        ["yes | done", "yes | done | branched | fine"]
    );
}

fn claude_message(id: i64, parent: i64, sender: &str, texts: &[&str]) -> Value {
    let parent =
        if parent == 0 { "00000000-0000-4000-8000-000000000000".into() } else { format!("m{parent}") };
    let block = |text: &&str| match *text {
        "tool_result" | "thinking" => json!({ "type": text, "text": "no speech" }),
        text => json!({ "type": "text", "text": text }),
    };
    json!({
        "uuid": format!("m{id}"), "parent_message_uuid": parent, "sender": sender, "created_at": at(id * 20),
        "text": "", "content": Vec::from_iter(texts.iter().map(block)),
    })
}

fn claude_chat(messages: &[Value]) -> [Value; 1] {
    [
        json!([{ "uuid": "empty", "chat_messages": [] }, { "uuid": "c", "account": { "uuid": "ann" }, "chat_messages": messages }]),
    ]
}

#[test]
fn claude_gives_the_newest_branch_and_a_later_export_only_adds_to_it() {
    let messages = [
        claude_message(1, 0, "human", &["edited away"]),
        claude_message(2, 0, "human", &["question"]),
        claude_message(3, 2, "assistant", &["thinking", "Searching.", "tool_result", "Found."]),
        claude_message(4, 3, "human", &["thanks"]),
    ];
    let mut emptied = messages.clone();
    emptied[1]["content"] = json!([]);
    let (old, new) = (claude_chat(&messages[..3]), claude_chat(&emptied));
    let users = [json!([{ "uuid": "ann", "full_name": "Ann", "email_address": "ann@example.com" }])];
    assert_eq!(
        read(&[("1.json", &new), ("2.json", &old), ("users.json", &users)]),
        ["c (ann): > question | Searching. | Found. | > thanks"]
    );
    assert_eq!(
        added_by(&[&[("c.json", &old)], &[("c.json", &new)]]),
        ["question | Searching. | Found.", "thanks"]
    );
}

fn deepseek_message(id: i64, parent: i64, kind: &str, text: &str) -> Value {
    let fragments = json!([{ "type": "THINK", "content": "hm" }, { "type": kind, "content": text }]);
    json!({ "id": id, "parent_id": (parent > 0).then_some(parent), "inserted_at": at(id * 20), "fragments": fragments })
}

#[test]
fn deepseek_follows_the_highest_id_where_no_message_is_current() {
    let messages = [
        deepseek_message(1, 0, "REQUEST", "问"),
        deepseek_message(9, 1, "RESPONSE", "旧"),
        deepseek_message(10, 1, "RESPONSE", "答[citation:3][reference:0]，见 [citation:needed]"),
        deepseek_message(11, 10, "REQUEST", "再问"),
        with(deepseek_message(12, 11, "RESPONSE", "已过滤"), json!({ "status": "CONTENT_FILTER" })),
    ];
    let nodes = messages[..3].iter().map(|message| {
        let (id, parent) = (
            message["id"].to_string(),
            message["parent_id"].as_i64().map_or("root".into(), |id| id.to_string()),
        );
        (id.clone(), json!({ "id": id, "parent": parent, "message": message }))
    });
    let old = [json!([{ "id": "c", "inserted_at": at(0), "mapping": Map::from_iter(nodes) }])];
    let new = [json!({ "id": "c", "messages": messages })];
    let account = [json!({ "user_id": "ann", "email": null, "mobile": { "mobile_number": "13800000000" } })];
    assert_eq!(
        read(&[("chat_sessions/c.json", &new), ("user.json", &account)]),
        ["c (ann): > 问 | 答，见 [citation:needed] | > 再问"]
    );
    assert_eq!(
        added_by(&[&[("c.json", &old)], &[("c.json", &new)]]),
        ["问 | 答，见 [citation:needed]", "再问"]
    );
}

#[test]
fn the_start_that_chatgpts_branches_share_counts_once_whichever_exports_hold_it() {
    let (first, second) = (turn(1, 0, "one", "a"), turn(3, 2, "two", "b"));
    let branch = |id, question| {
        let mut nodes = [first.clone(), second.clone(), turn(5, 4, question, "fine")].concat();
        nodes[4].2["metadata"] = json!({ "branching_from_conversation_id": "a" });
        chatgpt(id, 6, &nodes)
    };
    let new = [json!([chatgpt("a", 4, &[first.clone(), second.clone()].concat()), branch("b", "left")])];
    assert_eq!(
        read(&[("1.json", &new), ("2.json", &[json!([chatgpt("a", 2, &first)])])]),
        ["a: > one | a | > two | b", "b: > left | fine"]
    );
    assert_eq!(
        read(&[("1.json", &[json!([branch("c", "right"), branch("b", "left")])])]),
        ["b: > one | a | > two | b | > left | fine", "c: > right | fine"]
    );
}

#[test]
fn an_older_claude_export_brings_back_no_dead_branch_and_a_cited_sentence_is_whole() {
    let messages = [
        claude_message(1, 0, "human", &["edited away"]),
        claude_message(2, 0, "human", &["how tall?"]),
        claude_message(3, 2, "assistant", &["It is ", "330 m", " tall."]),
    ];
    let older = messages.clone().map(|message| with(message, json!({ "parent_message_uuid": null })));
    assert_eq!(
        read(&[("1.json", &claude_chat(&older[..2])), ("2.json", &claude_chat(&messages))]),
        ["c (ann): > how tall? | It is 330 m tall."]
    );
}
