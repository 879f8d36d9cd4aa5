//! Bad input gets one sentence, and costs only itself.

use memferry_core::ErrorCode;
use memferry_core::source::MAX_TRACE_BYTES;
use memferry_core::sources::{Files, Loaded};
use serde_json::json;

use crate::support::*;

fn lines_of_problems(loaded: &Loaded) -> Vec<u64> {
    loaded.problems.listed.iter().filter_map(|problem| problem.line).collect()
}

#[tokio::test]
async fn a_line_cut_anywhere_costs_that_line_alone() {
    let whole = trace(9).to_string().into_bytes();
    for cut in 1..whole.len() {
        for broken in 0..3 {
            let mut lines: Vec<Vec<u8>> =
                (0..3).map(|number| trace(number).to_string().into_bytes()).collect();
            lines[broken] = whole[..cut].to_vec();
            let loaded = read_file(lines.join(&b'\n')).await.unwrap();
            assert_eq!(
                (loaded.preview.traces.len(), lines_of_problems(&loaded)),
                (2, vec![broken as u64 + 1]),
                "{cut}"
            );
        }
    }
}

#[tokio::test]
async fn a_broken_item_of_an_indented_list_costs_that_item_alone() {
    let list = format!("{:#}", json!([trace(1), trace(2), trace(3)]));
    let line = 2 + format!("{:#}", trace(1)).lines().count() as u64;
    for damage in ["answer 2", "answer 2\" x", "answer 2\" {"] {
        let loaded = read_file(list.replace("answer 2\"", damage)).await.unwrap();
        assert_eq!((loaded.preview.traces.len(), lines_of_problems(&loaded)), (2, vec![line]), "{damage}");
    }
}

#[tokio::test]
async fn a_page_that_ends_early_gives_its_whole_traces() {
    let page = format!(r#"{{"total":3,"content":[{},{},{}]}}"#, trace(1), trace(2), trace(3));
    for (missing, traces) in [(1, 3), (2, 3), (30, 2)] {
        let loaded = read_file(page[..page.len() - missing].to_owned()).await.unwrap();
        assert_eq!((loaded.preview.traces.len(), loaded.problems.count), (traces, 1));
        assert!(loaded.problems.listed[0].message.en.contains("ends too early"));
    }
}

#[tokio::test]
async fn bad_rows_of_a_table_are_named() {
    let table = b"id,start_time,input,output\r\na,2026-09-18,\"two\r\nlines\",ok\r\nb,01/02/2026,q,a\r\n\
                  c,2026-09-18,one, two,a\r\ne,2026-09-18,\"never closed,a\r\n";
    let loaded = read_file(&table[..]).await.unwrap();
    assert_eq!((loaded.preview.traces.len(), lines_of_problems(&loaded)), (1, vec![4, 5, 6]));
    for (problem, cause) in loaded.problems.listed.iter().zip(["01/02/2026", "more cells", "quote"]) {
        assert!(problem.message.en.contains(cause), "{problem:?}");
    }
}

#[tokio::test]
async fn a_file_that_is_no_export_is_refused_with_the_cause() {
    for (text, cause) in [
        ("", "is empty"),
        ("<!doctype html><title>Sign in</title>", "web page"),
        ("PK\u{3}\u{4}", "archive"),
        ("name,price\ntea,3\n", "not a trace export"),
        (r#"{"name":"some-package","version":"1.0.0"}"#, "not a trace export"),
        ("PAR1\u{15}\0", "Parquet"),
        ("SQLite format 3\0", "command line"),
        (r#"{"results":[{"id":"1","memory":"Likes tea","user_id":"ann"}]}"#, "mem0 memories"),
        ("id,memory,user_id\n1,Likes tea,ann\n", "mem0 memories"),
        ("[1, 2, 3]", "not a trace export"),
        (r#"{"strategy_type":"semantic","content":"likes tea"}"#, "holds memories"),
        (r#"{"id":"p","name":"Support Bot"}"#, "no traces"),
    ] {
        let error = read_file(text).await.unwrap_err();
        assert!(error.code == ErrorCode::BadInput && error.message.en.contains(cause), "{text}: {error}");
    }
}

#[tokio::test]
async fn other_files_in_a_folder_are_passed_over_but_a_lost_export_is_not() {
    let mut inputs = vec![
        file("p/project.json", json!({ "id": PROJECT, "name": "Support Bot" }).to_string()),
        file("p/trace_1.json", trace(1).to_string()),
        file("p/export_manifest.db", "SQLite format 3\0\n{"),
        file("p/attachments/trace/upload.json", trace(2).to_string()),
        file("p/notes.json", r#"{"todo":[]}"#),
    ];
    let loaded = read(&Files(inputs.clone())).await.unwrap();
    assert_eq!((loaded.preview.traces.len(), loaded.problems.count), (1, 0));
    assert!(loaded.warnings[0].en.contains("export_manifest.db"));

    inputs.push(file("p/trace_3.json", "<html>502 Bad Gateway</html>"));
    assert_eq!(read(&Files(inputs)).await.unwrap().problems.listed[0].source, "p/trace_3.json");
}

#[tokio::test]
async fn a_trace_past_a_limit_is_refused_alone() {
    let deep = format!(r#"{{"id":"deep","input":{}1{}}}"#, "[".repeat(5000), "]".repeat(5000));
    let large = format!(r#"{{"id":"large","input":"{}"}}"#, "x".repeat(MAX_TRACE_BYTES));
    let loaded = read_file(format!("{}\n{deep}\n{large}\n{}\n", trace(1), trace(2))).await.unwrap();
    assert_eq!((loaded.preview.traces.len(), lines_of_problems(&loaded)), (2, vec![2, 3]));
    assert!(loaded.problems.listed[0].message.en.contains("128 levels"));
    assert!(loaded.problems.listed[1].message.en.contains("64 MB"));

    let only_lists = read_file("[".repeat(5000) + &"]".repeat(5000)).await.unwrap_err();
    assert!(only_lists.message.en.contains("128 levels"));
}

#[tokio::test]
async fn damage_of_any_kind_gives_a_result_or_a_sentence() {
    let mut random = fastrand::Rng::with_seed(7);
    let originals: Vec<String> =
        ["api/traces-page.json", "edge/ui-mixed-shapes.csv", "sdk/python-json.jsonl"]
            .into_iter()
            .chain(["ui-thread-panel/support_42-thread.csv", "ui-thread-panel/support_42-thread.json"])
            .map(export_text)
            .collect();
    for round in 0..1500 {
        let mut bytes = originals[round % originals.len()].clone().into_bytes();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..bytes.len());
            let end = (at + random.usize(..12)).min(bytes.len());
            bytes.splice(at..end, random.choice(*b"\"'\\{}[],.:\n\r\0\xff9"));
        }
        if let Err(error) = read_file(bytes).await {
            assert_eq!(error.code, ErrorCode::BadInput);
        }
    }
}

/// In GBK, 谢谢 happens to be UTF-8 for `лл`, and 你好 is not UTF-8.
#[tokio::test]
async fn a_file_in_another_encoding_is_refused_whole() {
    let table =
        b"id,start_time,input,output\na,2026-09-18,\xd0\xbb\xd0\xbb,ok\nb,2026-09-18,\xc4\xe3\xba\xc3,ok\n";
    let lines =
        b"{\"id\":\"a\",\"input\":\"\xd0\xbb\xd0\xbb\"}\n{\"id\":\"b\",\"input\":\"\xc4\xe3\xba\xc3\"}\n";
    for bytes in [&table[..], &lines[..]] {
        let message = read_file(bytes).await.unwrap_err().message.en;
        assert!(message.contains("not UTF-8") && message.contains("GBK"), "{message}");
        let loaded =
            read(&Files(vec![file("gbk", bytes), file("good.json", trace(1).to_string())])).await.unwrap();
        assert_eq!((words(&loaded), loaded.problems.count), (vec![vec!["问题 1", "answer 1"]], 1));
    }
    let damaged = [format!("{}\n{}\n", trace(1), trace(2)).as_bytes(), b"{\"input\":\"\xff\"}"].concat();
    let loaded = read_file(damaged).await.unwrap();
    assert_eq!((loaded.preview.traces.len(), lines_of_problems(&loaded)), (2, vec![3]));
}

#[tokio::test]
async fn a_trace_of_too_many_values_costs_only_itself() {
    let numbers = format!("[{}[]]", "[],".repeat(memferry_core::json::MAX_VALUES));
    let loaded = read_file(format!("{{\"id\":\"a\",\"input\":{numbers}}}\n{}", trace(1))).await.unwrap();
    assert_eq!((loaded.preview.traces.len(), loaded.problems.count), (1, 1));
    assert!(loaded.problems.listed[0].message.en.contains("4000000 values"));
}

#[tokio::test]
async fn an_export_with_no_times_says_so() {
    let timeless = with(trace(1), json!({ "start_time": null, "end_time": null }));
    let loaded = read_file(timeless.to_string()).await.unwrap();
    assert!(loaded.warnings[0].en.contains("1970"), "{:?}", loaded.warnings);
}
