//! Tables from Opik's page, which hold only the columns that were switched on.

use serde_json::{Value, json};

use crate::support::{ALL_COLUMNS, Harbour, said_by, table, turns};

const NAMES: [&str; 7] = ["ID", "Thread ID", "Metadata", "Start time", "End time", "Input", "Output"];

fn three_people() -> [Value; 3] {
    [said_by(0, "ann"), said_by(1, "bo"), said_by(2, "cy")]
}

/// Writes `t.csv` and `t.json`.
fn export_without(harbour: &Harbour, traces: &[Value], off: &[usize]) {
    let on =
        Vec::from_iter((0..).zip(ALL_COLUMNS).filter(|(at, _)| !off.contains(at)).map(|(_, column)| column));
    harbour.sandbox.write("t.csv", table(traces, &on));
    let row = |trace: &Value| -> Value {
        let keys = on.iter().map(|column| column.split('.').next().unwrap());
        keys.map(|key| (key, trace.get(key).cloned().unwrap_or(json!("")))).collect()
    };
    harbour.sandbox.write("t.json", format!("{:#}", Value::from_iter(traces.iter().map(row))));
}

#[test]
fn every_missing_column_is_named() {
    let harbour = Harbour::new(&[]);
    for off in [&[][..], &[0], &[1], &[2], &[3], &[4], &[5], &[6], &[0, 1, 2, 3]] {
        export_without(&harbour, &three_people(), off);
        for file in ["t.csv", "t.json"] {
            let said = harbour.run(&["preview", file, "--summary"]).succeeded().stderr;
            let is_named = |name: &str| {
                ["lacks ", ", "].iter().any(|before| said.contains(&format!("{before}{name} (")))
            };
            assert_eq!(Vec::from_iter((0..7).filter(|&at| is_named(NAMES[at]))), off, "{file}: {said}");
            assert_eq!(said.matches("[warn]").count(), off.len().min(1), "{file}: {said}");
        }
    }
}

#[test]
fn one_that_cannot_name_people_asks_before_several_threads_go_under_one_id() {
    for (file, off) in [("t.csv", &[2][..]), ("t.json", &[2]), ("t.csv", &[0, 1, 2]), ("t.json", &[0, 1, 2])]
    {
        let harbour = Harbour::new(&[]);
        export_without(&harbour, &three_people(), off);
        let summary = harbour.run(&["preview", file, "--summary", "--json"]).succeeded().json();
        assert_eq!(summary[0]["without_user_column"], 3);
        harbour.run(&["import", file]).failed(1, "--one-user");
        harbour.run(&["verify", file, "--repair"]).failed(1, "--one-user");
        assert!(harbour.stored().is_empty());
        harbour.run(&["import", file, "--one-user"]).succeeded();
        assert_eq!(harbour.stored().len(), 6);
    }
}

#[test]
fn nor_can_a_table_of_threads() {
    let harbour = Harbour::new(&[]);
    harbour.sandbox.write(
        "threads.csv",
        "id,start_time,first_message.question,last_message.answer,number_of_messages\n\
         a,2026-09-01T00:00:00Z,I am ann,Hello,2\nb,2026-09-02T00:00:00Z,I am bo,Hello,2",
    );
    harbour.run_line("import threads.csv").failed(1, "--one-user");
}

#[test]
fn one_thread_and_other_inputs_that_name_nobody_are_not_asked_about() {
    let harbour = Harbour::new(&[]);
    export_without(&harbour, &turns(3, 1).0, &[2]);
    harbour.run_line("import t.csv --user-id one-thread").succeeded();

    let mut traces = turns(4, 2).0;
    export_without(&harbour, &traces, &[]);
    traces.iter_mut().for_each(|trace| drop(trace.as_object_mut().unwrap().remove("project_id")));
    harbour.sandbox.write_lines("own.jsonl", &traces);
    harbour.sandbox.write("own.json", json!(traces).to_string());
    harbour.sandbox.write("own.csv", "input,output\nTea?,Yes\nCoffee?,No\n");
    for file in ["t.csv", "t.json", "own.jsonl", "own.json", "own.csv"] {
        harbour.run(&["import", file, "--user-id", file]).succeeded();
    }
    assert_eq!(harbour.stored().len(), 6 + 4 * 8 + 4);
}

#[test]
fn a_column_of_its_own_can_name_people() {
    let harbour = Harbour::new(&[]);
    harbour
        .sandbox
        .write("t.csv", table(&three_people(), &ALL_COLUMNS).replace("metadata.user_id", "User ID"));
    let run = harbour.run_line("import t.csv --user-from auto --shared-profile").succeeded();
    assert!(!run.stderr.contains("lacks"), "{run:#?}");
    assert_eq!(harbour.whose(), ["agent/ann: I am ann", "agent/bo: I am bo", "agent/cy: I am cy"]);
}
