//! Coding agents' logs and chat apps' exports: what is read of each, and what a second day adds.

mod chat_apps;
mod claude_code;
mod codebuddy;
mod codex;
mod databases;
mod hermes;
mod openclaw;

use std::fs;

use serde_json::Value;

use crate::support::{Harbour, Run, Sandbox};

/// Paths in a folder, each with its lines.
type Files<'a> = &'a [(&'a str, &'a [Value])];

const START: i64 = 1_780_000_000;

fn at(second: i64) -> String {
    memferry_core::time::format((START + second) * 1000)
}

/// The first object, with the fields of the second.
fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn write_folder(sandbox: &Sandbox, folder: &str, files: Files<'_>) {
    for (name, lines) in files {
        let name = format!("{folder}/{name}");
        fs::create_dir_all(sandbox.path(&name).parent().unwrap()).unwrap();
        sandbox.write_lines(&name, lines);
    }
}

/// Each conversation as `thread (people): > question | reply`, sorted.
fn conversations(run: Run) -> Vec<String> {
    let show = |conversation: &Value| {
        let messages = conversation["messages"].as_array().unwrap().iter().map(|message| {
            format!(
                "{}{}",
                if message["role"] == "user" { "> " } else { "" },
                message["content"].as_str().unwrap()
            )
        });
        let people =
            Vec::from_iter(conversation["people"].as_array().unwrap().iter().filter_map(Value::as_str));
        let people = if people.is_empty() { String::new() } else { format!(" ({})", people.join(", ")) };
        format!(
            "{}{people}: {}",
            conversation["thread"].as_str().unwrap(),
            Vec::from_iter(messages).join(" | ")
        )
    };
    let mut shown = Vec::from_iter(run.succeeded().json().iter().map(show));
    shown.sort();
    shown
}

#[track_caller]
fn read(files: Files<'_>) -> Vec<String> {
    let sandbox = Sandbox::new();
    write_folder(&sandbox, "in", files);
    let run = sandbox.run(&["preview", "in", "--json"]);
    assert!(!run.stderr.contains("[warn]"), "{run:#?}");
    conversations(run)
}

/// Imports each day's files twice, and gives the texts that each day added.
#[track_caller]
fn added_by(days: &[Files<'_>]) -> Vec<String> {
    let harbour = Harbour::new(&[]);
    let mut known = Vec::new();
    let import = |(day, files): (usize, &Files<'_>)| {
        let folder = format!("day{day}");
        write_folder(&harbour.sandbox, &folder, files);
        harbour.run(&["import", &folder]).succeeded();
        assert_eq!(harbour.run(&["import", &folder, "--json", "--no-resume"]).succeeded().outcomes()[0], 0);
        let rows = Vec::from_iter(harbour.gateway.rows().into_iter().filter(|row| !known.contains(&row.id)));
        known.extend(rows.iter().map(|row| row.id.clone()));
        Vec::from_iter(rows.into_iter().map(|row| row.content)).join(" | ")
    };
    days.iter().enumerate().map(import).collect()
}
