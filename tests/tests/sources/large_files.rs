//! Files of many batches, which several threads share.

use std::cell::RefCell;
use std::rc::Rc;

use memferry_core::ErrorCode;
use memferry_core::conversation::Options;
use memferry_core::monitor::{Event, Monitor};
use memferry_core::sources::{Files, load, raw_record};
use serde_json::{Value, json};

use crate::support::*;

/// Fifty threads, taking turns, in about two megabytes.
fn traces() -> Vec<Value> {
    let changes =
        |number| json!({ "thread_id": format!("t{}", number % 50), "metadata": { "pad": "x".repeat(800) } });
    (0..2000).map(|number| with(trace(number), changes(number))).collect()
}

fn lines() -> String {
    traces().iter().map(|trace| format!("{trace}\n")).collect()
}

#[tokio::test]
async fn lines_a_list_and_a_page_give_what_single_files_give() {
    let singly = traces().iter().map(|trace| file("one.json", trace.to_string())).collect();
    let reference = read(&Files(singly)).await.unwrap();
    assert_eq!(words(&reference).concat().len(), 4000);
    for text in
        [lines(), format!("{:#}", json!(traces())), json!({ "content": traces(), "page": 1 }).to_string()]
    {
        let source = Files(vec![file("all.json", text)]);
        let loaded = read(&source).await.unwrap();
        assert_eq!((transcript(&loaded), loaded.problems.count), (transcript(&reference), 0));
        let late = &loaded.preview.traces[1900];
        assert!(raw_record(&source, late.place, &late.id).await.unwrap().contains("answer 1900"));
    }
}

#[tokio::test]
async fn all_problems_are_counted_and_the_first_hundred_listed() {
    let loaded = read_file(lines().replace("0\"}", "0\"")).await.unwrap();
    let listed: Vec<_> = loaded.problems.listed.iter().map(|problem| problem.line.unwrap()).collect();
    assert_eq!((loaded.problems.count, loaded.preview.traces.len()), (200, 1800));
    assert_eq!(listed, (0..100).map(|tenth| tenth * 10 + 1).collect::<Vec<u64>>());
}

#[tokio::test]
async fn conversations_show_early_and_reading_can_be_cancelled() {
    let source = Files(vec![file("all.jsonl", lines())]);
    let furthest = Rc::new(RefCell::new(None));
    let seen = furthest.clone();
    let monitor = Monitor::new(move |event| *seen.borrow_mut() = Some(event));
    let cancel_on_sight = |conversations: Vec<_>| {
        assert!(!conversations.is_empty());
        monitor.cancel();
    };
    let error = load(&source, &Options::default(), None, &monitor, Some(&cancel_on_sight)).await.unwrap_err();
    assert_eq!(error.code, ErrorCode::Cancelled);
    let Some(Event::Progress(progress)) = furthest.take() else { panic!("no progress was reported") };
    assert!(progress.done < progress.total.unwrap() / 2);
}
