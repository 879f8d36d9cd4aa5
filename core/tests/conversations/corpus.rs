//! Every recorded case gives exactly its expected conversations.

use std::fs;
use std::path::{Path, PathBuf};

use memferry_core::conversation::{Options, locate};
use memferry_core::json::Json;
use serde_json::Value;

use crate::support::{lines, preview};

fn cases() -> Vec<PathBuf> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/corpus");
    let folders = [corpus].into_iter().chain(std::env::var_os("MEMFERRY_CASES").map(PathBuf::from));
    let entries = folders.flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let cases: Vec<PathBuf> = entries.filter(|case| case.join("expected.json").exists()).collect();
    assert!(!cases.is_empty());
    cases
}

fn read(file: &Path, list: &str) -> Vec<Value> {
    let Ok(text) = fs::read_to_string(file) else { return Vec::new() };
    serde_json::from_str::<Value>(&text).unwrap()[list].as_array().unwrap().clone()
}

fn records(case: &Path) -> Vec<Value> {
    ["projects.json", "spans.json", "traces.json"]
        .iter()
        .flat_map(|file| read(&case.join(file), "content"))
        .collect()
}

/// What differs, if anything.
fn compare(case: &Path, records: &[Value]) -> Option<String> {
    let mut found: Vec<_> =
        preview(records).conversations.iter().map(|found| (lines(found), found.thread.clone())).collect();
    let mut missing = Vec::new();
    for expected in read(&case.join("expected.json"), "conversations") {
        let line = |message: &Value| {
            format!(
                "{}:{}",
                &message["role"].as_str().unwrap()[..1],
                message["content"].as_str().unwrap().trim()
            )
        };
        let wanted: Vec<String> = expected["messages"].as_array().unwrap().iter().map(line).collect();
        let thread = expected["thread"].as_str();
        match found
            .iter()
            .position(|(lines, label)| *lines == wanted && (thread.is_none() || thread == label.as_deref()))
        {
            Some(at) => _ = found.swap_remove(at),
            None => missing.push((wanted, thread.map(str::to_owned))),
        }
    }
    (missing.len() + found.len() > 0)
        .then(|| format!("{}\n  expected {missing:?}\n  found    {found:?}", case.display()))
}

#[test]
fn every_case_is_exact_in_either_order() {
    let differences = cases().into_iter().filter_map(|case| {
        let mut records = records(&case);
        compare(&case, &records).or_else(|| {
            records.reverse();
            compare(&case, &records)
        })
    });
    let differences: Vec<String> = differences.collect();
    assert!(differences.is_empty(), "{} cases differ:\n{}", differences.len(), differences.join("\n"));
}

#[test]
fn every_message_can_be_pointed_at_in_its_record() {
    for case in cases() {
        let records = records(&case);
        for conversation in preview(&records).conversations {
            for (message, place) in conversation.messages.iter().zip(&conversation.places) {
                let record = &records[place.offset as usize];
                let text = record.to_string();
                let steps = locate(&Json::parse(&text).unwrap(), message, &Options::default()).unwrap();
                let node = steps.iter().fold(record, |node, step| match node {
                    Value::Array(items) => &items[step.parse::<usize>().unwrap()],
                    _ => &node[step],
                });
                let word = message.content.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(steps[0].ends_with("put") || steps[0] == "metadata", "{}: {steps:?}", case.display());
                assert!(node.to_string().contains(word), "{}: {steps:?} lacks {word}", case.display());
            }
        }
    }
}
