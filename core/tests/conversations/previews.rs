//! Ids, times, notes, the summary and filters.

use memferry_core::conversation::{Filter, Mapping, Options, Preview, Reason, session_id, timeline};
use memferry_core::time;
use serde_json::{Value, json};

use crate::support::{START, call, collect, messages, preview, said, threadless, told, trace, with};

#[test]
fn session_ids_are_the_original_importers() {
    assert_eq!(session_id("opik", "p", "support/42"), "opik:p:support-42:a09b13e47124");
    assert_eq!(
        session_id("opik", "p", " chat-张伟😀\"\n\u{1}x\u{feff}"),
        "opik:p:chat--------x:c710a776c038"
    );
    assert_eq!(
        session_id("opik", "p", &format!("{}😀y", "x".repeat(47))),
        "opik:p:xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-:8520e87425c6"
    );
    let stitched = [call(1, &["u:1", "a:A", "u:2"], "B"), call(0, &["u:1"], "A")].map(threadless);
    assert_eq!(preview(&stitched).conversations[0].session_id, session_id("opik", "p", "trace-0"));
}

#[test]
fn a_record_with_no_project_takes_the_given_one_or_a_fixed_one() {
    let traces = [with(call(0, &["u:1"], "A"), json!({"project_id": null}))];
    assert_eq!(preview(&traces).conversations[0].session_id, session_id("opik", "file", "t"));
    let given = collect(&traces, &Options { project_id: Some("q".into()), ..Options::default() }).finish();
    assert_eq!(given.conversations[0].session_id, session_id("opik", "q", "t"));
}

#[test]
fn times_are_the_traces_own_and_increase() {
    let dated = json!([{"role": "user", "content": "0", "timestamp": time::format(START - 5000)}, {"role": "assistant", "content": "Z"}, {"role": "user", "content": "1"}]);
    let traces = [trace(0, dated, json!("A")), call(1, &["u:1", "a:A", "u:2"], &"長".repeat(8193))];
    let times: Vec<i64> =
        preview(&traces).conversations[0].messages.iter().map(|message| message.timestamp - START).collect();
    assert_eq!(times, [-5000, 0, 1, 1000, 60_000, 61_000, 61_001]);
}

#[test]
fn the_more_complete_copy_of_a_trace_counts_once() {
    let done = call(0, &["u:1"], "A");
    let running = with(done.clone(), json!({"output": null, "end_time": null}));
    for traces in [[done.clone(), running.clone()], [running, done]] {
        let preview = preview(&traces);
        assert_eq!((told(&preview), preview.traces.len()), (vec!["u:1 | a:A".into()], 1));
    }
}

#[test]
fn skipped_traces_say_why_and_can_be_included() {
    for (fields, reason) in [
        (json!({"source": "experiment"}), Reason::Experiment),
        (json!({"source": "playground"}), Reason::Playground),
        (json!({"source": "evaluator"}), Reason::Evaluator),
        (json!({"visibility_mode": "hidden"}), Reason::Hidden),
        (json!({"tags": ["systemUser"]}), Reason::Service),
        (json!({"output": null, "end_time": null}), Reason::Unfinished),
    ] {
        let traces = [with(call(0, &["u:1"], "A"), fields)];
        let skipped = preview(&traces);
        assert_eq!((skipped.conversations.len(), skipped.traces[0].skipped), (0, Some(reason)));
        assert_eq!(
            collect(&traces, &Options { keep: vec![reason], ..Options::default() })
                .finish()
                .conversations
                .len(),
            1
        );
    }
}

#[test]
fn a_thread_row_never_pairs_the_first_question_with_the_last_answer() {
    let row = |count: u32, last: Value| {
        with(
            trace(9, Value::Null, Value::Null),
            json!({"first_message": {"question": "1"}, "last_message": last, "number_of_messages": count}),
        )
    };
    assert_eq!(said(&[row(2, json!("A"))]), ["u:1 | a:A"]);
    assert_eq!(said(&[row(4, json!("B"))]), ["u:1"]);
    assert_eq!(said(&[row(4, messages(&["u:1", "a:A", "u:2", "a:B"]))]), ["u:1 | a:A | u:2 | a:B"]);
    assert_eq!(said(&[row(4, json!("B")), call(0, &["u:1"], "A")]), ["u:1 | a:A"]);
}

fn project() -> Vec<Value> {
    let ana = |record| with(record, json!({"metadata": {"user_id": "ana"}, "tags": ["prod"]}));
    vec![
        ana(call(0, &["s:Be brief.", "u:Über Köln"], "A")),
        ana(call(1, &["s:Be brief.", "u:Über Köln", "a:A", "u:2"], "B")),
        with(call(200, &["u:花生过敏"], ""), json!({"project_id": "q"})),
        with(call(201, &["u:3"], "C"), json!({"source": "playground"})),
        json!({"id": "q", "name": "Support"}),
    ]
}

#[test]
fn the_summary_accounts_for_every_trace() {
    let summary = preview(&project()).summary();
    assert_eq!(
        (summary.traces, summary.skipped_traces, summary.conversations, summary.messages),
        (4, 1, 2, 5)
    );
    assert_eq!((summary.repeats_removed, summary.removed.get(Reason::SystemPrompt)), (2, 2));
    assert_eq!((summary.people[0].messages, summary.without_person, summary.needs_a_look), (4, 1, 1));
    assert_eq!(summary.timeline.iter().map(|period| period.conversations).collect::<Vec<_>>(), [1, 0, 0, 1]);
}

#[test]
fn a_limit_keeps_the_oldest_traces() {
    let newest_first: Vec<Value> = project().into_iter().rev().collect();
    let limited = collect(&newest_first, &Options { max_traces: 1, ..Options::default() }).finish();
    assert_eq!(told(&limited), ["u:Über Köln | a:A"]);
}

#[test]
fn filters_choose_whole_conversations() {
    let all = preview(&project());
    for (filter, chosen) in [
        (json!({"search": "köln ÜBER"}), 0),
        (json!({"search": "花生"}), 1),
        (json!({"projects": ["Support"]}), 1),
        (json!({"people": ["ana"]}), 0),
        (json!({"people": [""]}), 1),
        (json!({"tags": ["prod"]}), 0),
        (json!({"from": START + 60_000, "until": START + 60_000}), 0),
        (json!({"needs_a_look": true}), 1),
    ] {
        let filter: Filter = serde_json::from_value(filter).unwrap();
        let mut kept: Preview = all.clone();
        kept.retain(&filter, &Default::default());
        assert_eq!(kept.conversations, all.conversations[chosen..=chosen], "{filter:?}");
        assert!(kept.traces.iter().all(|note| note.conversation == Some(0) || note.skipped.is_some()));
    }
}

#[test]
fn a_search_takes_generated_ids_only_whole_and_says_what_it_found() {
    let all = preview(&project());
    let search = |words: &str| Filter { search: words.into(), ..Filter::default() };
    assert!(all.select(&search("opik")).is_empty());
    assert_eq!(all.select(&search(&all.conversations[1].session_id)), [1]);
    assert_eq!(search("ana KÖLN").found_in(&all.conversations[0]), Some("Über Köln"));
}

#[test]
fn days_begin_at_the_readers_midnight() {
    const HOUR: i64 = 3_600_000;
    let all = preview(&[call(0, &["u:1"], "A"), call(60 * 24 * 30, &["u:2"], "B")].map(threadless));
    let (periods, length) = timeline(&all.conversations, -8 * HOUR);
    assert_eq!((periods[0].start % length, length), (8 * HOUR, 24 * HOUR));
}

#[test]
fn a_path_leads_into_a_string_of_json_and_one_that_finds_nothing_is_reported() {
    let folded = with(call(0, &["u:1"], "A"), json!({"metadata": {"state": r#"{"asked": ["old", "new"]}"#}}));
    let mapping = Mapping {
        question: Some("metadata.state.asked.-1".into()),
        answer: Some("ouptut".into()),
        ..Mapping::default()
    };
    let read = collect(&[folded], &Options { mapping: mapping.clone(), ..Options::default() }).finish();
    assert_eq!(told(&read), ["u:new | a:A"]);
    assert_eq!(read.path_matches.found, [1, 0, 0, 0]);
    let warnings: Vec<_> = read.path_matches.warnings(&mapping).collect();
    assert!(matches!(&warnings[..], [only] if only.en.contains("ouptut")));
}
