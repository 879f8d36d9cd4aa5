//! What is masked or left out of a prompt reaches the store that way, on the first night and on later ones.

use serde_json::{Value, json};

use crate::support::{Harbour, memory, trace};

fn after_example(minute: u32) -> Value {
    let mut trace = trace(minute, &format!("thread-{minute}"), "", "Yes");
    trace["input"] = json!({ "messages": [
        { "role": "user", "content": "I am diabetic." },
        { "role": "assistant", "content": "Noted." },
        { "role": "user", "content": format!("Is {minute} open?") },
    ] });
    trace
}

#[test]
fn one_trace_on_a_later_night_loses_the_example_that_the_first_night_found() {
    let harbour = Harbour::new(&[0, 1, 2].map(after_example));
    harbour.sandbox.write_lines("next.jsonl", &[after_example(3)]);
    harbour.run_line("import traces.jsonl").succeeded();
    harbour.run_line("import next.jsonl").succeeded();
    harbour.run_line("verify next.jsonl").succeeded();
    let stored = harbour.stored();
    assert_eq!((stored.len(), stored.iter().any(|row| row.contains("diabetic"))), (8, false));
}

#[test]
fn personal_data_is_counted_and_masked_on_request() {
    let harbour = Harbour::new(&[trace(0, "t", "I am EMP-17, ana@example.test, 13812345678", "Hello")]);
    let summary = harbour.run_line("preview traces.jsonl --summary --json").succeeded().json().remove(0);
    assert_eq!((&summary["emails"], &summary["phones"]), (&json!(1), &json!(1)));
    harbour.run_line(r"import traces.jsonl --mask email --mask EMP-\d+").succeeded();
    assert_eq!(harbour.stored(), ["I am [REDACTED], [REDACTED], 13812345678", "Hello"]);

    assert!(harbour.run_line("preview traces.jsonl --mask (").stderr.contains("cannot be read"));
    harbour.sandbox.write_lines("memories.jsonl", &[memory("ana", "ana@example.test")]);
    harbour.run_line("import memories.jsonl --mask email").failed(2, "--mask would be ignored");
}

#[cfg(unix)]
#[test]
fn a_link_to_nothing_costs_only_itself() {
    let harbour = Harbour::new(&[]);
    std::fs::create_dir(harbour.sandbox.path("export")).unwrap();
    harbour.sandbox.write_lines("export/traces.jsonl", &[trace(0, "t", "Hi", "Hello")]);
    std::os::unix::fs::symlink("gone", harbour.sandbox.path("export/latest")).unwrap();
    let run = harbour.run_line("preview export --json").succeeded();
    assert!(run.json().len() == 1 && run.stderr.contains("latest"));

    std::os::unix::fs::symlink("gone", harbour.sandbox.path("export/more.jsonl")).unwrap();
    let run = harbour.run_line("preview export --json");
    assert!(run.stdout.contains("Hello") && run.stderr.contains("more.jsonl"));
}
