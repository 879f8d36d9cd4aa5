//! What is excluded stays out, on that day and on later ones, and is counted with its reason.

use serde_json::{Value, json};

use crate::support::{Harbour, said_by, table, trace};

const CHAT: [[&str; 2]; 4] = [
    ["Which train goes to Leeds?", "The 9:03 from platform two."],
    ["My doctor says I must not climb stairs.", "There is no lift at that station."],
    ["Can I take a bicycle along?", "Yes, in the last carriage."],
    ["Is there a dining car?", "Only a trolley."],
];

/// Each trace resends all the turns before it.
fn chat(thread: &str) -> Vec<Value> {
    let turn = |at: usize| {
        let mut trace = trace(at as u32, thread, "", CHAT[at][1]);
        let said = CHAT.as_flattened()[..=2 * at].iter().zip(["user", "assistant"].iter().cycle());
        trace["input"] = json!({ "messages": Vec::from_iter(said.map(|(text, role)| json!({ "role": role, "content": text }))) });
        trace
    };
    (0..CHAT.len()).map(turn).collect()
}

fn turns(positions: &[usize]) -> Vec<&'static str> {
    positions.iter().flat_map(|&at| CHAT[at]).collect()
}

fn id(trace: &Value) -> &str {
    trace["id"].as_str().unwrap()
}

fn rated(mut traces: Vec<Value>, at: usize, scores: Value) -> Vec<Value> {
    traces[at]["feedback_scores"] = scores;
    traces
}

#[test]
fn conversations_go_by_tag_person_environment_and_any_of_their_ids() {
    let mut traces: Vec<_> = (0..7).map(|at| said_by(at, &format!("u{at}"))).collect();
    traces[0]["tags"] = json!(["Load-Test"]);
    traces[2]["environment"] = "staging".into();
    traces[3]["metadata"]["environment"] = "dev".into();
    let harbour = Harbour::new(&traces);
    let flags = format!(
        "--exclude-tag load-test --exclude-person u1 --exclude-environment Staging,dev --exclude-session thread-4,{}",
        id(&traces[5])
    );
    let run = harbour.run_line(&format!("import --json --one-user {flags}")).succeeded();
    assert_eq!(harbour.stored(), ["I am u6", "Hello"]);
    assert_eq!(run.outcomes(), [2, 0, 12, 0, 0]);
    assert_eq!(
        run.json()[0]["excluded"],
        json!([["tag", 2], ["person", 2], ["environment", 4], ["session", 4]])
    );
    assert_eq!((&run.json()[0]["seen_traces"], &run.json()[0]["skipped_traces"]), (&json!(7), &json!(6)));
    assert!(!run.stderr.contains("check their spelling"), "{run:#?}");

    let session = &harbour.gateway.rows()[0].session_id;
    let run = harbour.run_line(&format!("preview --json {flags} --exclude-session {session}:p2")).succeeded();
    assert_eq!(run.stdout, "");
}

#[test]
fn a_turn_stays_out_of_imports_and_repairs_until_its_exclusion_is_lifted() {
    for (thread, flags) in [("t", ""), ("", ""), ("", " --no-stitch"), ("t", " --thread-from id")] {
        let traces = chat(thread);
        let harbour = Harbour::new(&traces);
        let run = |command: &str| {
            harbour.run_line(&format!("{command} --json --exclude-turn {}{flags}", id(&traces[1])))
        };
        let imported = run("import").succeeded();
        run("verify --repair").succeeded();
        let stored = harbour.stored();
        assert!(turns(&[1]).iter().all(|text| !stored.contains(&(*text).to_owned())), "{flags}: {stored:?}");
        assert!(
            turns(&[0, 2, 3]).iter().all(|text| stored.contains(&(*text).to_owned())),
            "{flags}: {stored:?}"
        );
        if flags.is_empty() {
            assert_eq!(
                (stored, imported.outcomes()),
                (turns(&[0, 2, 3]).iter().map(|&it| it.into()).collect(), [6, 0, 2, 0, 0])
            );
            assert_eq!(harbour.run_line("import --json").succeeded().outcomes(), [2, 6, 0, 0, 0]);
            assert_eq!(harbour.stored(), turns(&[0, 1, 2, 3]));
        }
    }
}

#[test]
fn the_next_days_file_does_not_bring_it_back_as_history() {
    for thread in ["t", ""] {
        let traces = rated(chat(thread), 1, json!([{ "name": "correctness", "value": 0 }]));
        let harbour = Harbour::new(&[]);
        harbour.sandbox.write_lines("monday.jsonl", &traces[..2]);
        harbour.sandbox.write_lines("tuesday.jsonl", &traces[2..]);
        let import =
            |day| harbour.run_line(&format!("import {day}.jsonl --json --exclude-score correctness<0.5"));
        assert_eq!(import("monday").succeeded().json()[0]["excluded"], json!([["score", 2]]));
        let tuesday = import("tuesday").succeeded();
        assert_eq!(
            (tuesday.outcomes(), &tuesday.json()[0]["excluded"]),
            ([4, 2, 2, 0, 0], &json!([["resent", 2]]))
        );
        assert_eq!(harbour.stored(), turns(&[0, 2, 3]));

        let lifted = harbour.run_line("import tuesday.jsonl --dry-run --json").succeeded();
        assert_eq!(lifted.json()[0]["excluded"], json!([]));
    }
}

#[test]
fn an_excluded_chat_with_no_thread_id_stays_out_when_it_goes_on_in_a_later_file() {
    let (traces, harbour) = (chat(""), Harbour::new(&[]));
    harbour
        .sandbox
        .write_lines("monday.jsonl", &[&traces[..2], &[trace(9, "", "Hello there", "Hi")]].concat());
    harbour.sandbox.write_lines("tuesday.jsonl", &traces[2..]);
    for day in ["monday", "tuesday"] {
        harbour.run_line(&format!("import {day}.jsonl --exclude-session {}", id(&traces[0]))).succeeded();
        assert_eq!(harbour.stored(), ["Hello there", "Hi"], "{day}");
    }
}

#[test]
fn one_persons_exclusion_takes_nothing_from_anothers_history() {
    let (mut tester, mut customer) = (chat("a").remove(0), chat("b").remove(1));
    (tester["metadata"], customer["metadata"]) = (json!({ "user_id": "qa" }), json!({ "user_id": "ann" }));
    let harbour = Harbour::new(&[tester, customer]);
    harbour.run_line("import --exclude-person qa").succeeded();
    assert_eq!(harbour.stored(), turns(&[0, 1]));
}

#[test]
fn a_question_stays_with_the_answer_that_replaced_a_wrong_one() {
    let mut traces =
        rated(chat("t"), 1, json!([{ "name": "Verdict", "value": 0, "category_name": "Wrong" }]));
    traces.truncate(2);
    let mut again = trace(2, "t", "", "There is a lift at the far end.");
    again["input"] = traces[1]["input"].clone();
    traces.push(again);
    let harbour = Harbour::new(&traces);
    harbour.run_line("import --exclude-score verdict=wrong").succeeded();
    assert_eq!(harbour.stored(), [CHAT[0][0], CHAT[0][1], CHAT[1][0], "There is a lift at the far end."]);
}

#[test]
fn scores_are_read_from_a_table_and_from_a_later_copy() {
    let traces =
        [trace(0, "a", "First question", "Wrong answer"), trace(1, "b", "Second question", "Right answer")];
    let harbour = Harbour::new(&traces);
    let scored =
        rated(rated(traces.to_vec(), 0, json!({ "User feedback": "0" })), 1, json!({ "User feedback": "1" }));
    let columns =
        ["id", "thread_id", "start_time", "input.question", "output.answer", "feedback_scores.User feedback"];
    harbour.sandbox.write("table.csv", table(&scored, &columns));
    for files in [&["table.csv"][..], &["traces.jsonl", "table.csv"]] {
        let run =
            harbour.run(&[&["preview", "--exclude-score", "user feedback <= 0"], files].concat()).succeeded();
        assert!(run.stdout.contains("Right answer") && !run.stdout.contains("Wrong answer"), "{run:#?}");
        assert!(run.stdout.contains("2  Excluded by feedback score"), "{run:#?}");
    }
}

#[test]
fn a_typo_is_named_and_a_rule_that_cannot_hold_is_refused() {
    let harbour = Harbour::new(&[said_by(0, "ann")]);
    let run = harbour
        .run_line("preview --exclude-person anne --exclude-session thread-9 --exclude-score a<1")
        .succeeded();
    assert!(run.stderr.contains(r#"["anne", "a < 1", "thread-9"]"#), "{run:#?}");
    for rule in ["correctness", "<0.5", "correctness<", "correctness<low", "a<1<2", "a=<1"] {
        harbour.run(&["preview", "--exclude-score", rule]).failed(2, "is not a rule for a score");
    }
    harbour.run_line("import --exclude-tag ,").failed(2, "blank value");
    harbour.sandbox.write_lines("memories.jsonl", &[crate::support::memory("ann", "Likes tea")]);
    harbour.run_line("import memories.jsonl --exclude-person ann").failed(2, "would be ignored");
}
