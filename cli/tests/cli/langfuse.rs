//! From Langfuse's API into the Gateway.

use memferry_tests::langfuse::{Langfuse, PROJECT, PUBLIC_KEY, SECRET_KEY, Settings, turn};
use serde_json::json;

use crate::stopping::send;
use crate::support::{Harbour, outcomes_of};
use crate::watching::Watch;

const START: i64 = 1_704_067_200_000;

fn with_keys() -> Harbour {
    let harbour = Harbour::new(&[]);
    harbour.sandbox.set("LANGFUSE_PUBLIC_KEY", PUBLIC_KEY);
    harbour.sandbox.set("LANGFUSE_SECRET_KEY", SECRET_KEY);
    harbour
}

#[test]
fn either_api_and_a_file_are_the_same_turns() {
    let rows = [
        turn("t1", START, "s", ["Any tea?", "Yes."]),
        turn("t2", START + 60_000, "s", ["And milk?", "Yes."]),
    ]
    .concat();
    let (harbour, langfuse) = (with_keys(), Langfuse::default());
    langfuse.add(rows.clone());
    let server = langfuse.serve();
    let from_link = format!("import --json --langfuse-url {}/project/{PROJECT}/traces", server.url);
    assert_eq!(harbour.run_line(&from_link).succeeded().outcomes()[..2], [4, 0]);

    harbour.sandbox.write("memferry.toml", format!("[source]\nlangfuse_url = '{}'", server.url));
    assert_eq!(
        harbour.run_line("import --json --config memferry.toml --no-resume").succeeded().outcomes()[..2],
        [0, 4]
    );

    langfuse.set(Settings { lacks_events: true, ..Settings::default() });
    assert_eq!(harbour.run_line(&from_link).succeeded().outcomes()[..2], [0, 4]);
    // The second name has lost the project's id.
    for name in [&format!("1-lf-events-export-{PROJECT}.jsonl"), "renamed.jsonl"] {
        harbour.sandbox.write_lines(name, &rows);
        assert_eq!(harbour.run(&["import", "--json", name]).succeeded().outcomes()[..2], [0, 4], "{name}");
    }
    assert_eq!(harbour.stored(), ["Any tea?", "Yes.", "And milk?", "Yes."]);
}

#[test]
fn the_keys_stay_with_their_server_and_no_flag_is_ignored() {
    let (harbour, own, other) = (with_keys(), Langfuse::default().serve(), Langfuse::default());
    let server = other.serve();
    harbour.sandbox.set("LANGFUSE_BASE_URL", &own.url);
    harbour.run(&["preview", "--langfuse-url", &server.url]).failed(2, "is not sent to");
    assert!(other.take_calls().is_empty());
    for flag in ["--project", "--workspace", "--opik-url", "--"] {
        harbour.run(&["preview", "--langfuse-url", &own.url, flag, "x"]).failed(2, "would be ignored");
    }
}

#[test]
fn a_saved_job_is_watched_and_its_exclusions_hold() {
    let (harbour, langfuse) = (with_keys(), Langfuse::default());
    let labelled = |id: &str, start, (field, value): (&str, _)| {
        let mut rows = turn(id, start, id, [&format!("Is this {id}?"), &format!("It is {id}.")]);
        rows[0][field] = value;
        rows
    };
    let add_four = |name: &str, start| {
        langfuse.add(labelled(name, start, ("ratings", json!({ "correct": 0.9 }))));
        langfuse.add(labelled(&format!("{name}-rated"), start, ("ratings", json!({ "correct": 0.1 }))));
        langfuse.add(labelled(&format!("{name}-tagged"), start, ("tags", json!(["Test"]))));
        langfuse.add(labelled(&format!("{name}-staged"), start, ("environment", json!("staging"))));
    };
    add_four("old", START);
    let server = langfuse.serve();
    let rules = "tags = ['test']\nenvironments = ['staging']\nscores = ['correct < 0.5']";
    harbour
        .sandbox
        .write("job.toml", format!("[source]\nlangfuse_url = '{}'\n[exclude]\n{rules}", server.url));

    let mut watch = Watch::start(&harbour, &["--config", "job.toml"]);
    assert_eq!(outcomes_of(&watch.next_to_write()), [2, 0, 6, 0, 0]);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    add_four("new", now - 60_000);
    assert_eq!(outcomes_of(&watch.next_to_write())[0], 2);
    send(&watch.process, &["TERM"]);
    watch.end().succeeded();
    let mut stored = harbour.stored();
    stored.sort();
    assert_eq!(stored, ["Is this new?", "Is this old?", "It is new.", "It is old."]);
}
