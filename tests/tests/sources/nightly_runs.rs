//! A later run fetches what changed, and gives those conversations exactly as a whole read would.

use memferry_core::conversation::Options;
use memferry_core::monitor::Monitor;
use memferry_core::sources::opik::Query;
use memferry_core::sources::{Loaded, load};
use memferry_core::time;
use memferry_tests::opik::Opik;
use serde_json::{Value, json};

use crate::support::*;

const LATER: usize = 5000;

async fn read_since(opik: &Opik, query: Query, earlier: &Loaded) -> Loaded {
    let source = OpikSource::new(connect(opik, link("")).await.unwrap(), query);
    load(&source, &Options::default(), earlier.cursor.as_ref(), &Monitor::silent(), None).await.unwrap()
}

/// The changed conversations, checked against a whole read, and how many traces they took to download.
async fn next_night(opik: &Opik, earlier: &Loaded) -> (Loaded, usize) {
    let whole = read_opik(opik, Query::default()).await.unwrap().preview.conversations;
    opik.take_calls();
    let loaded = read_since(opik, Query::default(), earlier).await;
    assert!(loaded.preview.conversations.iter().all(|found| whole.contains(found)));
    let mut changed = whole.iter().filter(|found| !earlier.preview.conversations.contains(found));
    assert!(changed.all(|found| loaded.preview.conversations.contains(found)));
    (loaded, rows_downloaded(opik))
}

/// A trace with no thread id that resends what was said before.
fn chat(number: usize, said: &[&str]) -> Value {
    let (answer, history) = said.split_last().unwrap();
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages: Vec<Value> =
        history.iter().zip(roles).map(|(text, role)| json!({ "role": role, "content": text })).collect();
    with(
        trace(number),
        json!({ "thread_id": null, "input": { "messages": messages }, "output": { "answer": answer } }),
    )
}

#[tokio::test]
async fn a_quiet_night_downloads_nothing() {
    let opik = opik_with(50);
    let first = read_opik(&opik, Query::default()).await.unwrap();
    let (second, downloaded) = next_night(&opik, &first).await;
    assert_eq!((second.preview.conversations.len(), downloaded), (0, 0));
    assert_eq!(second.cursor, first.cursor);
}

#[tokio::test]
async fn grown_threads_come_whole() {
    for (grown, most_downloaded) in [(1, 3), (30, 60)] {
        let opik = opik_with(600);
        let first = read_opik(&opik, Query::default()).await.unwrap();
        (0..grown)
            .for_each(|at| opik.add(with(trace(LATER + at), json!({ "thread_id": format!("thread-{at}") }))));
        let (second, downloaded) = next_night(&opik, &first).await;
        assert_eq!(words(&second).iter().map(Vec::len).collect::<Vec<_>>(), vec![4; grown]);
        assert!(downloaded <= most_downloaded, "{downloaded}");
    }
}

#[tokio::test]
async fn a_trace_that_finishes_later_or_is_sent_late_is_not_missed() {
    let opik = opik_with(20);
    [3, 4].into_iter().for_each(|at| opik.add(with(trace(at), json!({ "output": null, "end_time": null }))));
    let first = read_opik(&opik, Query::default()).await.unwrap();
    let now = time::format(START + 86_400_000);
    opik.add(with(trace(3), json!({ "last_updated_at": now })));
    opik.add(trace(4));
    opik.add(with(trace(5), json!({ "id": trace_id(LATER), "thread_id": "late", "created_at": now })));
    let (second, _) = next_night(&opik, &first).await;
    assert_eq!(words(&second), [["问题 3", "answer 3"], ["问题 4", "answer 4"], ["问题 5", "answer 5"]]);
}

#[tokio::test]
async fn a_conversation_with_no_thread_is_followed_back_to_its_first_trace() {
    let opik = Opik::default();
    opik.add(json!([
        chat(1, &["a", "b"]),
        chat(2, &["other", "talk"]),
        chat(LATER - 90, &["a", "b", "c", "d"])
    ]));
    let first = read_opik(&opik, Query::default()).await.unwrap();
    opik.add(chat(LATER, &["a", "b", "c", "d", "e", "f"]));
    let (second, _) = next_night(&opik, &first).await;
    assert_eq!(words(&second), [["a", "b", "c", "d", "e", "f"]]);
    assert_eq!(second.preview.conversations[0].session_id, first.preview.conversations[0].session_id);

    opik.add(chat(LATER + 1, &["new", "topic"]));
    opik.take_calls();
    let third = read_since(&opik, Query::default(), &second).await;
    assert_eq!((words(&third), rows_downloaded(&opik)), (vec![vec!["new", "topic"]], 1));
}

#[tokio::test]
async fn other_options_read_everything_again() {
    let opik = opik_with(5);
    let first = read_opik(&opik, Query::default()).await.unwrap();
    let source = OpikSource::new(connect(&opik, link("")).await.unwrap(), Query::default());
    let options = Options { include_system: true, ..Options::default() };
    assert_eq!(
        load(&source, &options, first.cursor.as_ref(), &Monitor::silent(), None)
            .await
            .unwrap()
            .preview
            .traces
            .len(),
        5
    );
}

#[tokio::test]
async fn a_trace_that_is_added_with_old_dates_is_not_missed() {
    let opik = opik_with(20);
    let first = read_opik(&opik, Query::default()).await.unwrap();
    opik.add(with(trace(5), json!({ "id": trace_id(LATER), "thread_id": "restored" })));
    let (second, _) = next_night(&opik, &first).await;
    assert_eq!(second.preview.conversations.len(), 21);
    assert_eq!(next_night(&opik, &second).await.1, 0);
}

#[tokio::test]
async fn the_cursor_keeps_the_projects_that_were_not_read() {
    let opik = opik_with(5);
    let other = "01900000-0000-7000-8000-00000000bbbb";
    opik.add(json!({ "id": other, "name": "Other" }));
    opik.add(with(trace(5), json!({ "project_id": other })));
    let first = read_opik(&opik, Query::default()).await.unwrap();
    let second =
        read_since(&opik, Query { projects: vec!["Other".into()], ..Query::default() }, &first).await;
    let (third, downloaded) = next_night(&opik, &Loaded { cursor: second.cursor, ..first }).await;
    assert_eq!((third.preview.conversations.len(), downloaded), (0, 0));
}

#[tokio::test]
async fn a_late_ending_is_found_among_any_number_of_unfinished_traces() {
    // Beyond a thousand, the oldest are not kept by id.
    for (unfinished, most_downloaded) in [(60, 1), (1010, 1010)] {
        let opik = opik_with(0);
        (0..unfinished).for_each(|at| opik.add(with(trace(at), json!({ "output": null, "end_time": null }))));
        let first = read_opik(&opik, Query::default()).await.unwrap();
        opik.take_calls();
        let quiet = read_since(&opik, Query::default(), &first).await;
        assert!(quiet.cursor == first.cursor && opik.take_calls().len() <= 6);

        opik.add(trace(2));
        opik.delete_trace(&trace_id(5));
        let second = read_since(&opik, Query::default(), &quiet).await;
        assert!(words(&second).contains(&vec!["问题 2", "answer 2"]));
        assert!(rows_downloaded(&opik) <= most_downloaded);
        assert_eq!(read_since(&opik, Query::default(), &second).await.preview.conversations, []);
    }
}

#[tokio::test]
async fn a_record_that_cannot_be_read_does_not_hold_the_cursor_back() {
    let opik = opik_with(5);
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    opik.add(with(trace(1), json!({ "input": deep })));
    let first = read_opik(&opik, Query::default()).await.unwrap();
    assert_eq!(first.problems.count, 1);
    let second = read_since(&opik, Query::default(), &first).await;
    assert_eq!((second.problems.count, second.preview.traces.len()), (0, 0));
}

#[tokio::test]
async fn with_a_thread_field_a_quiet_night_downloads_nothing_either() {
    let (opik, mut options) = (opik_with(5), Options::default());
    options.mapping.thread = Some("project_id".into());
    let source = OpikSource::new(connect(&opik, link("")).await.unwrap(), Query::default());
    let night = async |since: Option<&Loaded>| {
        let since = since.and_then(|earlier| earlier.cursor.as_ref());
        load(&source, &options, since, &Monitor::silent(), None).await.unwrap()
    };
    let first = night(None).await;
    assert_eq!(night(Some(&first)).await.preview.traces, []);
    opik.add(trace(LATER));
    assert_eq!(words(&night(Some(&first)).await)[0].len(), 12);
}
