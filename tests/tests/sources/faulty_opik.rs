//! Whatever goes wrong with a stream, every trace arrives once, or the load fails.

use std::cell::Cell;

use memferry_core::ErrorCode;
use memferry_core::conversation::Options;
use memferry_core::monitor::Monitor;
use memferry_core::net::Patience;
use memferry_core::sources::load;
use memferry_core::sources::opik::{Query, Settings};
use memferry_tests::opik::{self, Fault, Opik};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::support::*;

fn pages_of(size: u32) -> Query {
    Query { page_size: Some(size), ..Query::default() }
}

#[tokio::test(start_paused = true)]
async fn any_run_of_faults_gives_the_same_conversations() {
    let opik = opik_with(40);
    let clean = read_opik(&opik, pages_of(10)).await.unwrap();
    assert_eq!(clean.preview.conversations.len(), 40);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        for _ in 0..4 {
            let rows = random.usize(..6);
            opik.script(random.choice([
                Fault::CloseAfter(rows),
                Fault::CutAfter(rows),
                Fault::TimeOutAfter(rows),
                Fault::DisconnectAfter(rows),
                Fault::HangAfter(rows),
                Fault::IdleAfter(rows),
                Fault::Unreachable,
                Fault::Html(502),
                Fault::Html(200),
                Fault::RateLimit(None),
            ]));
        }
        assert_eq!(read_opik(&opik, pages_of(10)).await.unwrap().preview, clean.preview);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_keeps_closing_early_is_an_error_and_not_the_end() {
    let opik = opik_with(40);
    opik.script([Fault::CloseAfter(25)].into_iter().chain([Fault::CloseAfter(0); 5]));
    assert!(read_opik(&opik, Query::default()).await.unwrap_err().message.en.contains("25 of 40"));
}

#[tokio::test(start_paused = true)]
async fn errors_halve_the_batch() {
    let opik = opik_with(5);
    opik.script([Fault::TimeOutAfter(0), Fault::Html(504)]);
    read_opik(&opik, Query::default()).await.unwrap();
    let limits: Vec<Value> =
        opik.take_calls().iter().filter_map(|call| call.parameters.get("limit").cloned()).collect();
    assert_eq!(limits, [2000, 1000, 500]);
}

#[tokio::test(start_paused = true)]
async fn a_stated_reset_is_waited_out_with_no_retry_used() {
    let opik = Opik::new(opik::Settings { requests_a_minute: Some(3), ..Default::default() });
    (0..8).for_each(|number| opik.add(trace(number)));
    let settings = Settings { patience: Patience { retries: 0, ..Patience::default() }, ..link("") };
    let source = OpikSource::new(connect(&opik, settings).await.unwrap(), pages_of(1));
    let started = Instant::now();
    assert_eq!(read(&source).await.unwrap().preview.traces.len(), 8);
    assert_eq!(started.elapsed().as_secs(), 120);

    opik.script([Fault::RateLimit(Some(3600))]);
    assert_eq!(read(&source).await.unwrap_err().code, ErrorCode::RateLimited);
}

#[tokio::test(start_paused = true)]
async fn a_project_that_changes_meanwhile_is_still_read_once() {
    let opik = opik_with(120);
    let has_changed = Cell::new(false);
    let change = |_| {
        if !has_changed.replace(true) {
            opik.add(trace(500));
            opik.delete_trace(&trace_id(0));
        }
    };
    let source = OpikSource::new(connect(&opik, link("")).await.unwrap(), pages_of(60));
    let loaded = load(&source, &Options::default(), None, &Monitor::silent(), Some(&change)).await.unwrap();
    assert_eq!((loaded.preview.traces.len(), rows_downloaded(&opik)), (119, 119));
}

#[tokio::test(start_paused = true)]
async fn a_trace_past_a_limit_is_reported_and_the_rest_are_read() {
    let opik = opik_with(3);
    let deep = (0..200).fold(json!("?"), |inner, _| json!([inner]));
    opik.add(with(trace(1), json!({ "input": deep })));
    let loaded = read_opik(&opik, Query::default()).await.unwrap();
    assert_eq!(loaded.preview.traces.len(), 2);
    assert!(loaded.problems.listed[0].message.en.contains(&trace_id(1)));
}

#[tokio::test]
async fn a_server_with_no_search_and_no_spans_is_read_by_pages() {
    let opik = Opik::new(opik::Settings {
        lacks: vec!["traces/search".into(), "spans".into()],
        ..Default::default()
    });
    (0..25).for_each(|number| opik.add(trace(number)));
    opik.add(with(trace(25), json!({ "input": null, "output": null, "span_count": 1, "llm_span_count": 1 })));
    let loaded = read_opik(&opik, pages_of(10)).await.unwrap();
    assert_eq!((loaded.preview.conversations.len(), loaded.warnings.len()), (25, 1));
    let oldest = read_opik(&opik, Query { max_traces: 1, ..pages_of(10) }).await.unwrap();
    assert_eq!(words(&oldest), [["问题 0", "answer 0"]]);
}

#[tokio::test(start_paused = true)]
async fn a_stream_of_blank_lines_times_out() {
    let opik = opik_with(5);
    opik.script([Fault::IdleAfter(0); 5]);
    assert_eq!(read_opik(&opik, Query::default()).await.unwrap_err().code, ErrorCode::Timeout);
}

#[tokio::test(start_paused = true)]
async fn compressed_replies_give_the_same_also_when_cut() {
    let opik = Opik::new(opik::Settings { gzip: true, ..Default::default() });
    opik.add(json!({ "id": PROJECT, "name": "Support Bot" }));
    (0..25).for_each(|number| opik.add(trace(number)));
    opik.script([Fault::DisconnectAfter(3), Fault::CutAfter(2)]);
    let plain = read_opik(&opik_with(25), pages_of(10)).await.unwrap();
    assert_eq!(read_opik(&opik, pages_of(10)).await.unwrap().preview, plain.preview);
}

#[tokio::test]
async fn a_listing_does_not_end_with_an_empty_search() {
    for (traces, searches) in [(25, 3), (30, 3)] {
        let opik = opik_with(traces);
        assert_eq!(read_opik(&opik, pages_of(10)).await.unwrap().preview.traces.len(), traces);
        assert_eq!(opik.take_calls().iter().filter(|call| call.route == "traces/search").count(), searches);
    }
}
