//! Plain transcripts, and what all transcripts share.

use memferry_core::conversation::{Conversation, Doubt, Mapping, Options, Reason, Transcript, locate};
use memferry_core::json::Json;
use memferry_core::monitor::Monitor;
use memferry_core::sources::{Files, Loaded, load, raw_record};
use serde_json::{Value, json};

use crate::support::*;

/// The user speaks first, and the two take turns.
fn chat(texts: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    texts.iter().zip(roles).map(|(text, role)| json!({ "role": role, "content": text })).collect()
}

fn jsonl(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn saved(loaded: &Loaded) -> String {
    let lines = loaded.preview.conversations.iter().map(|one| json!(Transcript::from(one)));
    jsonl(&lines.collect::<Vec<_>>())
}

async fn read_with(text: &str, options: Options) -> Loaded {
    let source = Files(vec![file("chats", text.to_owned())]);
    load(&source, &options, None, &Monitor::silent(), None).await.unwrap()
}

async fn only(text: impl Into<bytes::Bytes>) -> Conversation {
    let mut conversations = read_file(text).await.unwrap().preview.conversations;
    assert_eq!(conversations.len(), 1);
    conversations.remove(0)
}

#[tokio::test]
async fn a_saved_preview_comes_back_unchanged() {
    let long = format!("{} end", "word ".repeat(4000));
    let traces = [
        with(trace(1), json!({ "output": { "answer": long }, "metadata": { "user_id": "ann" } })),
        with(trace(2), json!({ "thread_id": null })),
    ];
    let source = Files(vec![file("own", jsonl(&traces)), file("page", export_text("api/traces-page.json"))]);
    for first in [read(&source).await.unwrap(), read(&Files::sample()).await.unwrap()] {
        assert_eq!(saved(&read_file(saved(&first)).await.unwrap()), saved(&first));
    }
}

#[tokio::test]
async fn words_in_a_saved_preview_are_not_cleaned_by_other_rules_than_its_sources() {
    let typed = ["<context>A doc</context>\n<question>What?</question>", "Thought: a\nFinal Answer: c"];
    let line = json!({ "session_id": "codex:file:t:0123456789ab", "messages": chat(&typed) });
    assert_eq!(words(&read_file(line.to_string()).await.unwrap()), [typed]);
}

#[tokio::test]
async fn a_saved_preview_beside_its_source_adds_only_what_that_lacks() {
    let beside = async |saved: &str, source: String| {
        read(&Files(vec![file("saved", saved.to_owned()), file("source", source)])).await.unwrap()
    };
    let logged = jsonl(&[json!({ "id": "a", "messages": chat(&["Any tea?", "Yes."]) })]);
    for source in [export_text("api/traces-page.json"), logged] {
        let before = saved(&read_file(source.clone()).await.unwrap());
        assert_eq!(saved(&beside(&before, source.clone()).await), before);
        assert_eq!(saved(&beside(&before.replace("Any tea?", "Edited"), source).await), before);
    }

    let turn = |number, said: &[&str], answer| {
        with(
            trace(number),
            json!({ "thread_id": "t", "input": { "messages": chat(said) }, "output": answer }),
        )
    };
    let monday = saved(&read_file(jsonl(&[turn(1, &["Yes"], "Good.")])).await.unwrap());
    for tuesday in [&["Yes"][..], &["Yes", "Good.", "Yes"]] {
        let both = beside(&monday, jsonl(&[turn(500, tuesday, "Good.")])).await;
        assert_eq!(words(&both), [["Yes", "Good.", "Yes", "Good."]]);
    }
}

#[tokio::test]
async fn a_saved_preview_is_masked_and_keeps_what_the_gate_needs() {
    let key = format!("sk-{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6uX9aB3dE6gH9");
    let (id, messages) = ("opik:p:t:0123456789ab", chat(&[&format!("My key is {key}"), "Noted."]));
    let line = json!({ "thread": "t", "session_id": id, "messages": messages, "people": ["bo", "ann"] });
    let read = only(line.to_string()).await;
    assert!(!read.messages[0].content.contains(&key));
    assert_eq!((read.session_id.as_str(), read.people), (id, vec!["ann".to_owned(), "bo".to_owned()]));
    assert_eq!(read.doubts, [Doubt::Secret, Doubt::SeveralPeople]);

    let group =
        read_file(with(line, json!({ "people": ["bo"], "group_chat": true })).to_string()).await.unwrap();
    assert!(only(saved(&group)).await.group_chat);
}

#[tokio::test]
async fn records_with_no_id_or_time_stay_apart_and_are_the_same_wherever_they_stand() {
    let one = json!({ "messages": chat(&["Hi", "Hello!", "Tea?", "Yes."]) });
    let other = json!({ "conversations": [{ "from": "human", "value": "Hi" }, { "from": "gpt", "value": "Hello!" }] });
    let loaded = read_file(jsonl(&[one.clone(), other.clone()])).await.unwrap();
    assert_eq!(saved(&loaded), saved(&read_file(json!([other, one, other]).to_string()).await.unwrap()));
    let [a, b] = &loaded.preview.conversations[..] else { panic!("{loaded:?}") };
    assert!(a.thread.is_none() && a.session_id.starts_with("chat:file:"));
    assert!(a.messages.is_sorted_by(|one, next| one.timestamp < next.timestamp));
    assert!(a.messages[a.messages.len() - 1].timestamp < b.messages[0].timestamp);
}

#[tokio::test]
async fn a_conversation_that_has_grown_adds_only_its_new_turns() {
    let texts = ["yes", "Sure?", "yes", "Sure?", "yes", "Done."];
    let export = |length| file("chats", json!({ "id": "c", "messages": chat(&texts[..length]) }).to_string());
    let earlier = read(&Files(vec![export(4)])).await.unwrap().preview.conversations.remove(0);
    for lengths in [[4, 6], [6, 4]] {
        let loaded = read(&Files(lengths.map(export).into())).await.unwrap();
        assert_eq!(words(&loaded), [texts]);
        assert_eq!(loaded.preview.conversations[0].messages[..4], earlier.messages);
        assert_eq!(loaded.preview.summary().repeats_removed, 4);
    }
}

#[tokio::test]
async fn rows_are_grouped_and_sorted_alike_from_a_table_and_from_lines() {
    let table = "Chats\n\nSession ID;User ID;Sender;Text;Sent At\n7;ann;Bot;Until 8.;2026/4/1 9:05\n\
                 8;bo;human;退货？;2026/4/1 9:01\n7;ann;Human;Open?;2026/4/1 9:00\n8;bo;AI;三天。;2026/4/1 9:01\n;;;;\n";
    let rows = table.lines().skip(3).take(4).map(|line| {
        let names = ["session_id", "userId", "role", "content", "timestamp"];
        Value::from_iter(names.into_iter().zip(line.split(';')))
    });
    let lines = jsonl(&rows.collect::<Vec<_>>());
    let loaded = read_file(table).await.unwrap();
    assert_eq!(words(&loaded), [["Open?", "Until 8."], ["退货？", "三天。"]]);
    assert_eq!(
        (&loaded.preview.conversations[1].people[..], loaded.problems.count),
        (&["bo".to_owned()][..], 0)
    );
    assert_eq!(saved(&read_file(lines.clone()).await.unwrap()), saved(&loaded));
    assert_eq!(saved(&read(&Files(vec![file("a", table), file("b", lines)])).await.unwrap()), saved(&loaded));
}

#[tokio::test]
async fn a_sender_is_the_person_only_on_the_users_rows() {
    let table = "chat_id,sender,role,text\n1,ann,user,Hi\n1,Robo,assistant,Hello\n";
    assert_eq!(only(table).await.people, ["ann"]);
}

#[tokio::test]
async fn a_row_with_an_unknown_role_or_date_is_reported_alone() {
    let table = "chat_id,role,text,time\n1,user,Hi,\n1,usr,Lost,\n1,user,Lost,01/02/2026\n1,bot,Hello,\n";
    let loaded = read_file(table).await.unwrap();
    assert_eq!(words(&loaded), [["Hi", "Hello"]]);
    for (problem, cause) in
        loaded.problems.listed.iter().zip(["line 3: A message has the role \"usr\"", "line 4"])
    {
        assert!(problem.message.en.contains(cause), "{problem:?}");
    }
    assert_eq!(loaded.problems.count, 2);
}

#[tokio::test]
async fn memory_cores_own_files_are_read() {
    let seed =
        json!({ "sessions": [{ "sessionKey": "k", "conversations": [chat(&["a", "b"]), chat(&["c"])] }] });
    for text in [format!("{seed:#}"), format!("{seed}\n{seed}"), seed["sessions"].to_string()] {
        let read = only(text).await;
        assert_eq!(
            (read.messages.len(), read.thread.as_deref(), read.namespace()),
            (3, Some("k"), "memory-core")
        );
    }
    let row = |content: &str, timestamp: i64| {
        json!({ "sessionKey": "k", "sessionId": "s", "userId": "uma", "agentId": "a", "role": "user",
                "content": content, "recordedAt": "2026-06-02T00:00:30Z", "timestamp": timestamp })
    };
    let mirror = jsonl(&[row("later", START + 5), row("first", START)]) + r#"{"sessionKey":"k","ro"#;
    let loaded = read_file(mirror).await.unwrap();
    assert_eq!((words(&loaded), loaded.problems.count), (vec![vec!["first", "later"]], 0));
    assert_eq!(loaded.preview.conversations[0].people, ["uma"]);

    let with_ids = ["m1", "m1", "m2"].map(|id| with(row("yes", START), json!({ "id": id })));
    assert_eq!(words(&read_file(jsonl(&with_ids)).await.unwrap()), [["yes", "yes"]]);
}

#[tokio::test]
async fn what_is_left_out_is_counted_and_can_be_kept() {
    let line = json!({ "ticket": 5, "owner": { "mail": "a@b" }, "messages": [
        { "role": "system", "content": "Be brief." },
        { "role": "user", "content": [{ "type": "text", "text": "What?" }, { "type": "image_url" }] },
        { "role": "assistant", "content": null, "tool_calls": [{}] },
        { "role": "tool", "content": "4" },
        { "role": "assistant", "content": "<think>Hm.</think>A bike." },
    ] });
    let loaded = read_file(line.to_string()).await.unwrap();
    assert_eq!(words(&loaded), [["What?", "A bike."]]);
    assert_eq!(
        Vec::from_iter(loaded.preview.summary().removed.iter()),
        [
            (Reason::SystemPrompt, 1),
            (Reason::ToolTraffic, 2),
            (Reason::Reasoning, 1),
            (Reason::Attachment, 1)
        ]
    );

    let mapping =
        Mapping { thread: Some("ticket".into()), user: Some("owner.mail".into()), ..Mapping::default() };
    let kept =
        read_with(&line.to_string(), Options { include_system: true, mapping, ..Options::default() }).await;
    assert_eq!(words(&kept), [["[system] Be brief.", "What?", "A bike."]]);
    let Conversation { thread, people, .. } = &kept.preview.conversations[0];
    assert_eq!((thread.as_deref(), people[0].as_str()), (Some("5"), "a@b"));
}

/// Large enough to be spread over threads, with each session in every batch.
#[tokio::test]
async fn a_large_file_keeps_its_order_and_each_message_its_record() {
    let row = |at: usize| json!({ "chat_id": at % 3, "role": "user", "text": format!("{at} {}", "so ".repeat(300)) });
    let source = Files(vec![file("rows", jsonl(&Vec::from_iter((0..3000).map(row))))]);
    let loaded = read(&source).await.unwrap();
    assert_eq!(loaded.preview.conversations.len(), 3);
    for Conversation { messages, places, thread, .. } in &loaded.preview.conversations {
        let numbers =
            messages.iter().map(|message| message.content.split(' ').next().unwrap().parse::<usize>());
        let first: usize = thread.as_ref().unwrap().parse().unwrap();
        assert!(numbers.map(Result::unwrap).eq((first..3000).step_by(3)));
        let raw = raw_record(&source, places[999], "").await.unwrap();
        assert_eq!(raw.parse::<Value>().unwrap(), row(2997 + first));
        assert_eq!(
            locate(&Json::parse(&raw).unwrap(), &messages[999], &Options::default()).unwrap(),
            ["text"]
        );
    }
}

#[tokio::test]
async fn a_bad_first_row_is_reported_like_any_other() {
    let row = |role| json!({ "chat_id": 7.0, "role": role, "text": "Hi" });
    let loaded = read_file(jsonl(&[row("usr"), row("user")])).await.unwrap();
    assert_eq!((loaded.problems.count, loaded.preview.conversations[0].thread.as_deref()), (1, Some("7")));
}

#[tokio::test]
async fn a_misspelt_content_field_is_reported() {
    let messages = json!([
        { "role": "user", "content": "Any tea?" },
        { "role": "assistant", "tool_calls": [{}] },
        { "role": "assistant", "content": null },
        { "role": "assistant", "contents": "Yes." },
    ]);
    let loaded = read_file(json!({ "messages": messages }).to_string()).await.unwrap();
    assert_eq!((words(&loaded), loaded.problems.count), (vec![vec!["Any tea?"]], 1));
}

#[tokio::test]
async fn other_products_memories_are_named_in_any_wrapping() {
    for (value, product) in [
        (json!({ "memories": [{ "id": "1", "memory": "Likes tea" }] }), "mem0"),
        (json!([{ "account_uuid": "a", "conversations_memory": "Likes tea" }]), "Claude.ai"),
    ] {
        assert!(read_file(value.to_string()).await.unwrap_err().message.en.contains(product));
    }
}
