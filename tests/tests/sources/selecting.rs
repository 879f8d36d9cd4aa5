//! Reading a part of Opik, and downloading no more than that.

use memferry_core::sources::opik::Query;
use memferry_core::sources::raw_record;
use memferry_core::time;
use memferry_tests::opik::{Opik, Settings};
use serde_json::json;

use crate::support::*;

const OTHER_PROJECT: &str = "01900000-0000-7000-8000-00000000bbbb";

fn two_projects() -> Opik {
    let opik = opik_with(4);
    opik.add(with(trace(2), json!({ "thread_id": "thread-1" })));
    opik.add(with(trace(3), json!({ "thread_id": "THREAD-1" })));
    opik.add(with(trace(4), json!({ "project_id": OTHER_PROJECT })));
    opik
}

#[tokio::test]
async fn projects_are_chosen_by_name_or_uuid() {
    for (projects, traces) in [(vec![], 5), (vec!["Support Bot", PROJECT], 4), (vec![OTHER_PROJECT], 1)] {
        let query = Query { projects: projects.into_iter().map(Into::into).collect(), ..Query::default() };
        assert_eq!(read_opik(&two_projects(), query).await.unwrap().preview.traces.len(), traces);
    }
}

#[tokio::test]
async fn a_link_chooses_its_project_or_its_conversation() {
    let logs = format!("default/projects/{PROJECT}/logs");
    for (path, traces, warnings) in [
        (format!("{logs}?trace=&thread="), 4, 0),
        ("default/redirect/projects?name=Support%20Bot".into(), 4, 0),
        (format!("api/v1/session/redirect/projects/?trace_id={}&path=eA==", trace_id(0)), 4, 0),
        (format!("{logs}?thread=thread-1"), 2, 1),
        (format!("{logs}?trace={}", trace_id(2)), 2, 1),
    ] {
        let client = connect(&two_projects(), link(&path)).await.unwrap();
        let loaded = read(&OpikSource::new(client, Query::default())).await.unwrap();
        assert_eq!((loaded.preview.traces.len(), loaded.warnings.len()), (traces, warnings), "{path}");
    }
}

#[tokio::test]
async fn a_limit_takes_the_oldest_of_all_projects_even_if_they_were_logged_late() {
    let opik = opik_with(1200);
    opik.add(with(trace(1), json!({ "project_id": OTHER_PROJECT })));
    opik.add(with(trace(1100), json!({ "start_time": time::format(START - 1) })));
    let loaded = read_opik(&opik, Query { max_traces: 3, ..Query::default() }).await.unwrap();
    let ids: Vec<&String> = loaded.preview.traces.iter().map(|note| &note.id).collect();
    assert_eq!(ids, [&trace_id(1100), &trace_id(0), &trace_id(1)]);
    assert!(rows_downloaded(&opik) <= 4 && loaded.cursor.is_none());
}

#[tokio::test]
async fn a_project_too_large_to_sort_gives_its_lowest_ids() {
    let opik = Opik::new(Settings { unsortable: true, ..Settings::default() });
    (0..30).for_each(|number| opik.add(trace(number)));
    let loaded = read_opik(&opik, Query { max_traces: 2, ..Query::default() }).await.unwrap();
    assert_eq!(words(&loaded), [["问题 0", "answer 0"], ["问题 1", "answer 1"]]);
    assert_eq!(rows_downloaded(&opik), 2);
    assert!(loaded.warnings[0].en.starts_with("Only the oldest 2 of 30 traces"));
}

#[tokio::test]
async fn spans_are_fetched_in_bulk_and_only_when_needed() {
    let opik = opik_with(30);
    let span_searches = || opik.take_calls().iter().filter(|call| call.route == "spans/search").count();
    read_opik(&opik, Query::default()).await.unwrap();
    assert_eq!(span_searches(), 0);

    for number in 10..30 {
        opik.add(with(trace(number), json!({ "input": null, "output": null, "span_count": 1 })));
        let call = json!({
            "id": trace_id(1000 + number),
            "trace_id": trace_id(number),
            "type": "llm",
            "input": { "messages": [{ "role": "user", "content": format!("asked in span {number}") }] },
            "output": { "choices": [{ "message": { "role": "assistant", "content": "answered in span" } }] },
        });
        opik.add(with(trace(number), call));
    }
    let source = OpikSource::new(connect(&opik, link("")).await.unwrap(), Query::default());
    let loaded = read(&source).await.unwrap();
    assert_eq!(words(&loaded).concat().len(), 60);
    let calls = opik.take_calls();
    let searches: Vec<_> = calls.iter().filter(|call| call.route == "spans/search").collect();
    let bounds = json!([
        { "field": "trace_id", "operator": ">", "value": "01900000-0000-7000-8000-00000000000f" },
        { "field": "trace_id", "operator": "<", "value": "01900000-0000-7000-8000-00000000002a" },
    ]);
    assert_eq!((searches.len(), &searches[0].parameters["filters"]), (1, &bounds));
    for (number, text) in [(0, "answer 0"), (29, "asked in span 29")] {
        let place = loaded.preview.conversations[number].places[0];
        assert!(raw_record(&source, place, &trace_id(number)).await.unwrap().contains(text));
    }
}
