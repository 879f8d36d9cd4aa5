//! Every way of getting traces out of Opik gives the same conversations, or says what it lacks.

use memferry_core::source::{Contents, sniff};
use memferry_core::sources::{Files, Loaded, raw_record};
use serde_json::json;

use crate::support::*;

const FULL: [(&str, &str); 15] = [
    ("api/traces-page.json", ""),
    ("api/traces-stream.ndjson", ""),
    ("api", ""),
    ("cli-csv", ""),
    ("cli-json", ""),
    ("sdk/python-dict.json", ""),
    ("sdk/python-json.jsonl", ""),
    ("sdk/python-model-dump.jsonl", ""),
    ("sdk/typescript.json", ""),
    ("ui-thread-panel", ".csv"),
    ("ui-thread-panel", ".json"),
    ("ui-trace-panel", ".csv"),
    ("ui-trace-panel", ".json"),
    ("ui-traces-with-ids", ".csv"),
    ("ui-traces-with-ids", ".json"),
];

async fn form(name: &str, ending: &str) -> Loaded {
    read(&Files(files(&export(name), ending))).await.unwrap()
}

#[tokio::test]
async fn every_full_form_gives_the_same_words_times_and_people() {
    let details = |loaded: &Loaded| -> Vec<_> {
        let conversations = loaded.preview.conversations.iter();
        conversations
            .map(|found| (found.messages.clone(), found.people.clone(), found.trace_ids.clone()))
            .collect()
    };
    let reference = details(&form("api/traces-page.json", "").await);
    for (name, ending) in FULL {
        let loaded = form(name, ending).await;
        assert_eq!(transcript(&loaded), expected(), "{name} {ending}");
        assert_eq!(details(&loaded), reference, "{name} {ending}");
        assert_eq!(loaded.problems.listed, [], "{name} {ending}");
        assert!(loaded.warnings.is_empty() || name == "api", "{name} {ending}: {:?}", loaded.warnings);
    }
}

#[tokio::test]
async fn a_trace_in_two_files_counts_once() {
    let inputs = ["sdk", "cli-json", "cli-csv"].iter().flat_map(|name| files(&export(name), "")).collect();
    let loaded = read(&Files(inputs)).await.unwrap();
    assert_eq!(transcript(&loaded), expected());
    assert_eq!(loaded.preview.traces.len(), 7);
    assert_eq!(loaded.preview.projects[0].name, "Support Bot");
}

#[tokio::test]
async fn every_message_can_be_found_again_in_its_raw_trace() {
    for (name, ending) in FULL {
        let source = Files(files(&export(name), ending));
        for conversation in read(&source).await.unwrap().preview.conversations {
            for (message, place) in conversation.messages.iter().zip(conversation.places) {
                let id = &conversation.trace_ids[message.trace as usize];
                let raw = raw_record(&source, place, id).await.unwrap();
                assert!(
                    raw.contains(id) && raw.contains(&json!(message.content).to_string()),
                    "{name}: {raw}"
                );
            }
        }
    }
}

#[tokio::test]
async fn rows_with_no_id_get_the_same_sessions_from_json_and_csv() {
    let sessions = |loaded: &Loaded| -> Vec<String> {
        loaded.preview.conversations.iter().map(|found| found.session_id.clone()).collect()
    };
    let json = form("ui-traces-default-columns", ".json").await;
    let csv = form("ui-traces-default-columns", ".csv").await;
    assert_eq!(sessions(&json), sessions(&csv));
    assert_eq!(words(&csv).concat().len(), 14);
    assert!(csv.warnings[0].en.contains("Thread ID"));
}

#[tokio::test]
async fn a_table_of_threads_never_pairs_a_first_question_with_a_last_answer() {
    for name in ["ui-threads-default-columns", "ui-threads-with-ids", "api/threads-page.json"] {
        for ending in [".json", ".csv"].into_iter().filter(|ending| !files(&export(name), ending).is_empty())
        {
            let loaded = form(name, ending).await;
            assert!(loaded.warnings[0].en.contains("lacks the turns between"), "{name}");
            for said in words(&loaded) {
                let pairs = |question: &str, answer: &str| {
                    said.iter().any(|text| text.starts_with(question))
                        && said.iter().any(|text| text.starts_with(answer))
                };
                assert!(!pairs("My order", "30") && !pairs("你好，我叫", "试试"), "{name}: {said:?}");
            }
        }
    }
}

#[tokio::test]
async fn a_table_of_mixed_shapes_reads_as_its_json_does() {
    let (json, csv) =
        (form("edge/ui-mixed-shapes.json", "").await, form("edge/ui-mixed-shapes.csv", "").await);
    assert_eq!(words(&csv), words(&json));
    assert!(words(&csv).contains(&vec!["Say the word null", "null"]));
}

#[tokio::test]
async fn exports_that_opik_cut_short_say_so() {
    let timed_out = form("edge/stream-timeout.ndjson", "").await;
    assert_eq!((timed_out.preview.traces.len(), timed_out.problems.listed[0].line), (2, Some(3)));
    assert!(form("edge/odd-traces.ndjson", "").await.warnings[0].en.contains("truncate=False"));
    let page = json!({ "page": 1, "total": 40, "content": [trace(1)] });
    assert!(read_file(page.to_string()).await.unwrap().warnings[0].en.contains("other pages"));
}

#[tokio::test]
async fn the_command_lines_underscores_are_told_from_those_in_a_key() {
    let table = "trace_id,trace_start_time,trace_input_user_input,trace_output_message_role,trace_output_message_content\n\
                 a,2026-09-08 06:33:00+00:00,null,assistant,[1]\n";
    assert_eq!(words(&read_file(table).await.unwrap()), [["null", "[1]"]]);
}

#[tokio::test]
async fn memories_are_told_from_traces() {
    for (text, contents) in [
        (
            "broken\n{\"strategy_type\":\"semantic\",\"content\":\"likes tea\"}\n".to_owned(),
            Contents::Memories,
        ),
        (r#"{"session_id":"s","actor_id":null,"role":"user","content":"hi"}"#.to_owned(), Contents::Memories),
        (r#"{"session_id":"s","role":"user","content":"hi"}"#.to_owned(), Contents::Traces),
        (export_text("api/traces-page.json"), Contents::Traces),
        (export_text("ui-traces-with-ids/support-bot-traces.csv"), Contents::Traces),
        (export_text("expected.json"), Contents::Unknown),
    ] {
        assert_eq!(sniff(&*file("any", text)).await, Ok(contents));
    }
}

#[tokio::test]
async fn the_sample_is_one_persons_and_reads_cleanly() {
    let loaded = read(&Files::sample()).await.unwrap();
    assert!(loaded.problems.is_empty() && loaded.warnings.is_empty());
    assert_eq!(loaded.preview.conversations.len(), 11);
    assert!(loaded.preview.conversations.iter().all(|found| found.people == ["lin-yue"]));
    assert_eq!(words(&loaded).concat().len(), 44);
    assert!(!words(&loaded).concat().concat().contains("NotARealKey"));
}
