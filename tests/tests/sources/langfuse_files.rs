//! Langfuse's exports and OTLP JSON.

use std::path::Path;

use memferry_core::conversation::Reason;
use memferry_core::sources::{Files, Loaded, raw_record};
use serde_json::{Value, json};

use crate::support::{file, files, read, read_file, transcript, with, words};

/// An observation of trace `t1`, as version 4 exports it.
fn row(id: &str, parent: &str, kind: &str, second: u32, input: Value, output: Value) -> Value {
    let text = |payload: Value| payload.as_str().map_or_else(|| payload.to_string(), str::to_owned);
    json!({
        "id": id, "traceId": "t1", "parentObservationId": parent, "type": kind, "name": id,
        "startTime": format!("2026-08-03 09:00:{second:02}.000000"),
        "endTime": format!("2026-08-03 09:00:{:02}.000000", if parent.is_empty() { 59 } else { second + 1 }),
        "input": text(input), "output": text(output), "sessionId": "", "userId": "",
    })
}

fn asks(question: &str) -> Value {
    json!([{ "role": "system", "content": "Be kind." }, { "role": "user", "content": question }])
}

async fn read_rows(rows: &[Value]) -> Loaded {
    read_file(json!(rows).to_string()).await.unwrap()
}

#[tokio::test]
async fn every_form_gives_its_conversations_and_their_raw_records() {
    for source in ["langfuse", "otlp"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(source);
        for case in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let expected: Value =
                std::fs::read_to_string(case.join("expected.json")).unwrap().parse().unwrap();
            let inputs = Files(files(&case.join("input"), ""));
            let loaded = read(&inputs).await.unwrap();
            assert_eq!(transcript(&loaded)["conversations"], expected["conversations"], "{case:?}");
            assert!(
                loaded.problems.is_empty() && loaded.warnings.is_empty(),
                "{case:?}: {:?}",
                loaded.warnings
            );
            for found in &loaded.preview.conversations {
                let project = if source == "otlp" { "file" } else { "cm9x2k7rq0001ad07example0" };
                assert!(
                    found.session_id.starts_with(&format!("{source}:{project}:")),
                    "{}",
                    found.session_id
                );
                let (last, place) = found.messages.last().zip(found.places.last()).unwrap();
                let raw = raw_record(&inputs, *place, "").await.unwrap();
                assert!(
                    raw.contains(last.content.lines().next().unwrap().split('"').next().unwrap()),
                    "{raw}"
                );
            }
        }
    }
}

#[tokio::test]
async fn any_row_may_name_the_session_and_the_user() {
    let root = row("root", "", "SPAN", 0, json!("Where is it?"), json!("On its way."));
    let root = with(root, json!({ "metadata": { "user_id": "the-owner" } }));
    let tool = row("tool", "root", "TOOL", 1, json!({ "user_id": "someone-else" }), json!("ok"));
    let named =
        with(tool.clone(), json!({ "id": "log", "sessionId": "s1", "userId": "ann", "tags": ["vip"] }));
    for rows in [[root.clone(), tool.clone(), named.clone()], [named, tool, root]] {
        let loaded = read_rows(&rows).await;
        let [found] = &loaded.preview.conversations[..] else { panic!("{loaded:?}") };
        assert_eq!(json!([found.thread, found.people, found.tags]), json!(["s1", ["ann"], ["vip"]]));
    }
}

#[tokio::test]
async fn of_several_roots_none_is_taken_for_the_whole_trace() {
    let outside = json!({ "parentObservationId": "http-server", "isRootObservation": true });
    let rewrite =
        json!([{ "role": "system", "content": "Make a query." }, { "role": "user", "content": "Any tea?" }]);
    let rows = [
        with(row("a", "x", "GENERATION", 0, rewrite, json!("tea in stock")), outside.clone()),
        with(row("b", "x", "GENERATION", 5, asks("Any tea?"), json!("Yes, green.")), outside),
    ];
    assert_eq!(words(&read_rows(&rows).await), [["Any tea?", "Yes, green."]]);
}

#[tokio::test]
async fn tool_calls_are_not_taken_for_the_reply() {
    let call = json!([{ "toolCallId": "c1", "toolName": "weather", "input": "{}" }]);
    let as_output = [
        row("root", "", "GENERATION", 0, json!({ "prompt": "Is it cold?" }), call.clone()),
        row("one", "root", "GENERATION", 1, asks("Is it cold?"), call),
        row("two", "root", "GENERATION", 5, asks("Is it cold?"), json!("No, 20 degrees.")),
    ];
    let call =
        json!([{ "type": "function", "function": { "name": "weather", "arguments": "{}" } }]).to_string();
    let as_text = [
        row("root", "", "AGENT", 0, json!(""), json!("")),
        row(
            "one",
            "root",
            "GENERATION",
            1,
            asks("Is it cold?"),
            json!([{ "role": "assistant", "content": call }]),
        ),
        as_output[2].clone(),
    ];
    for rows in [as_output, as_text] {
        assert_eq!(words(&read_rows(&rows).await), [["Is it cold?", "No, 20 degrees."]]);
    }
}

#[tokio::test]
async fn media_errors_and_raw_control_characters_stay_out_of_the_way() {
    let input =
        "{\"question\": \"What is\u{1} this? @@@langfuseMedia:type=image/png|id=abc|source=bytes@@@\"}";
    let failed = json!({ "level": "ERROR", "statusMessage": "Overloaded", "sessionId": "s1" });
    let loaded =
        read_rows(&[with(row("root", "", "SPAN", 0, json!(input), json!("Overloaded")), failed)]).await;
    assert_eq!(words(&loaded), [["What is\u{1} this?"]]);
}

#[tokio::test]
async fn what_no_end_user_caused_is_left_out_with_its_reason() {
    let search =
        row("find", "", "RETRIEVER", 0, json!({ "query": "Any tea?" }), json!("Green tea is in stock."));
    let talk = row("call", "gone", "GENERATION", 0, asks("Any tea?"), json!("Yes."));
    for (row, reason) in [
        (with(talk.clone(), json!({ "environment": "langfuse-code-eval" })), Reason::Evaluator),
        (with(talk.clone(), json!({ "environment": "langfuse-prompt-experiment" })), Reason::Experiment),
        (with(talk, json!({ "environment": "sdk-experiment" })), Reason::Experiment),
        (search, Reason::NoConversation),
    ] {
        let preview = read_rows(&[row]).await.preview;
        assert_eq!(preview.traces.iter().map(|note| note.skipped).collect::<Vec<_>>(), [Some(reason)]);
    }
}

#[tokio::test]
async fn the_trace_of_an_older_download_is_decoded_once_more() {
    let download = |input: &str, output: &str| {
        let trace = json!({
            "id": "t1", "timestamp": "2025-06-06T11:31:33.965Z", "bookmarked": false, "sessionId": "s1",
            "input": json!(input).to_string(), "output": json!(output).to_string(), "metadata": "{}",
        });
        json!({ "trace": trace, "observations": [] }).to_string()
    };
    let loaded = read_file(download(r#"{"args": ["Say \"hi\""], "kwargs": {}}"#, "42")).await.unwrap();
    assert_eq!(words(&loaded), [["Say \"hi\"", "42"]]);
}

#[tokio::test]
async fn an_export_with_no_text_is_named_with_the_way_in() {
    let bare =
        with(row("root", "", "SPAN", 0, json!(""), json!("")), json!({ "input": null, "output": null }));
    let session =
        json!({ "id": "s1", "bookmarked": false, "traces": [{ "id": "t1", "timestamp": "2026-08-03" }] });
    for text in [
        json!({ "observations": [bare], "scores": [] }).to_string(),
        session.to_string(),
        with(session, json!({ "bookmarked": null, "public": false })).to_string(),
        "\"id\",\"userIds\",\"countTraces\"\n\"s1\",\"[]\",\"2\"\n".to_owned(),
        "id,trace_id,parent_observation_id,start_time\na,t1,,2026-08-03 09:00:00\n".to_owned(),
    ] {
        let error = read(&Files(vec![file("export", text)])).await.unwrap_err();
        assert!(error.message.en.contains("Langfuse export has no input or output"), "{error}");
    }
}

#[tokio::test]
async fn otlp_messages_may_be_events() {
    let pair = |key: &str, text: &str| json!({ "key": key, "value": { "stringValue": text } });
    let event = |name: &str, key, text| json!({ "name": name, "attributes": [pair(key, text)] });
    let span = json!({
        "traceId": "AB12", "spanId": "01", "parentSpanId": "", "name": "chat",
        "startTimeUnixNano": "1785747600000000001", "endTimeUnixNano": 1_785_747_602_000_000_000_u64,
        "attributes": [pair("session.id", "s1"), pair("user.id", "ann")],
        "events": [event("gen_ai.user.message", "content", "Any tea?"), event("gen_ai.choice", "message", "Yes, green.")],
    });
    let loaded = read_file(json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": [span] }] }] }).to_string())
        .await
        .unwrap();
    assert_eq!(words(&loaded), [["Any tea?", "Yes, green."]]);
    let found = &loaded.preview.conversations[0];
    assert_eq!((&found.people[0][..], found.messages[1].timestamp), ("ann", 1_785_747_602_000));
}

#[tokio::test]
async fn a_tables_score_columns_give_numbers_and_categories() {
    let table = "id,timestamp,bookmarked,input,output,tags,correct,verdict\n\
        t1,2026-08-03T09:00:00Z,false,Any tea?,No.,\"[\"\"web\"\"]\",[0.25],\"[\"\"wrong\"\"]\"\n";
    let loaded = read_file(table).await.unwrap();
    let scores = loaded.preview.conversations[0].scores.iter().map(|(_, it)| (&*it.name, &*it.value));
    assert_eq!(Vec::from_iter(scores), [("correct", "0.25"), ("verdict", "wrong")]);
}

#[tokio::test]
async fn one_column_with_a_name_of_langfuses_does_not_make_a_table_langfuses() {
    for column in ["bookmarked", "export_source", "string_value"] {
        let table = format!("thread_id,role,content,{column}\na,user,Any tea?,x\na,assistant,Yes.,x\n");
        assert_eq!(words(&read_file(table).await.unwrap()), [["Any tea?", "Yes."]], "{column}");
    }
}

#[tokio::test]
async fn observations_without_their_traces_are_known_to_name_nobody() {
    let call = row("call", "", "GENERATION", 0, asks("Any tea?"), json!("Yes."));
    let older = with(call.clone(), json!({ "sessionId": null, "userId": null }));
    let trace =
        json!({ "id": "t1", "timestamp": "2026-08-03T09:00:00Z", "bookmarked": false, "input": null });
    for (rows, lacks) in [(vec![older.clone()], true), (vec![older, trace], false), (vec![call], false)] {
        assert_eq!(read_rows(&rows).await.preview.conversations[0].lacks_user_column, lacks, "{rows:?}");
    }
}
