//! Retries, branches, rewritten histories and stitching.

use memferry_core::conversation::Options;
use serde_json::{Value, json};

use crate::support::{call, check, collect, messages, threadless, trace, with};

/// Calls of one thread, each as the messages sent and the reply.
fn thread(calls: &[(&str, &str)]) -> Vec<Value> {
    (0..)
        .zip(calls)
        .map(|(n, (sent, reply))| call(n, &sent.split(" | ").collect::<Vec<_>>(), reply))
        .collect()
}

fn loose(calls: &[(&str, &str)]) -> Vec<Value> {
    thread(calls).into_iter().map(threadless).collect()
}

#[test]
fn the_same_input_again_is_told_apart() {
    let turn = |n, text: &str, reply: Value| trace(n, json!({"message": text}), reply);
    let late = |n, history: &[&str]| {
        trace(n, json!({"message": "yes", "history": messages(history)}), json!("Sure?"))
    };
    check([
        (thread(&[("u:joke", "A"), ("u:joke", "B")]), "u:joke | a:A | a:B"),
        (thread(&[("u:yes", "A"), ("u:yes", "A")]), "u:yes | a:A | u:yes | a:A"),
        (vec![call(0, &["u:joke"], "A"), call(60, &["u:joke"], "B")], "u:joke | a:A | u:joke | a:B"),
        (thread(&[("u:go", "A"), ("u:go", "B"), ("u:stop", "C")]), "u:go | a:A | u:go | a:B | u:stop | a:C"),
        (thread(&[("u:hi", "A"), ("u:go", ""), ("u:go", ""), ("u:go", "B")]), "u:hi | a:A | u:go | a:B"),
        (
            vec![turn(0, "go", Value::Null), turn(1, "go", json!("A")), turn(2, "go", json!("A"))],
            "u:go | a:A | u:go | a:A",
        ),
        (vec![turn(0, "go", Value::Null), turn(2000, "go", json!("A"))], "u:go | u:go | a:A"),
        (vec![turn(0, "go", json!("NO_REPLY")), turn(1, "go", json!("A"))], "u:go | u:go | a:A"),
        (vec![late(0, &[]), late(1, &["u:yes", "a:Sure?"])], "u:yes | a:Sure? | u:yes | a:Sure?"),
        (
            vec![late(0, &["u:yes", "a:Sure?"]), late(1, &["u:yes", "a:Sure?", "u:yes", "a:Sure?"])],
            "u:yes | a:Sure? | u:yes | a:Sure?",
        ),
    ]);
}

#[test]
fn branches_keep_all_that_was_said() {
    check([
        (
            thread(&[
                ("u:1", "A"),
                ("u:1 | a:A | u:2", "B"),
                ("u:1 | a:A | u:2", "C"),
                ("u:1 | a:A | u:2 | a:B | u:3", "D"),
            ]),
            "u:1 | a:A | u:2 | a:B | a:C | u:3 | a:D",
        ),
        (
            thread(&[("u:1", "A"), ("u:1 | a:A | u:2", "B"), ("u:one", "C"), ("u:one | a:C | u:2", "B")]),
            "u:1 | a:A | u:2 | a:B | u:one | a:C | u:2 | a:B",
        ),
        (
            thread(&[("u:1", "A"), ("u:1 | a:A | u:2", ""), ("u:1 | a:A | u:3", "B")]),
            "u:1 | a:A | u:2 | u:3 | a:B",
        ),
        (
            thread(&[
                ("u:1 | a:A | u:2", "B"),
                ("u:2 | a:B | u:3", "C"),
                ("u:2 | a:B | u:3", "D"),
                ("u:2 | a:B | u:4", "E"),
            ]),
            "u:1 | a:A | u:2 | a:B | u:3 | a:C | a:D | u:4 | a:E",
        ),
    ]);
}

#[test]
fn a_history_that_the_app_changed_is_still_known() {
    check([
        (
            thread(&[
                ("u:1", "It is **blue** [1]."),
                ("u:1 | a:It is blue. | u:2", "B"),
                ("u:1 | a:It is blue. | u:2 | a:B | u:3", "C"),
            ]),
            "u:1 | a:It is **blue** [1]. | u:2 | a:B | u:3 | a:C",
        ),
        (
            thread(&[
                ("u:1", "A"),
                ("u:1 | a:A | u:2", "B"),
                ("u:1 | a:A | u:2 | a:B | u:3", "C"),
                ("u:1 | u:3 | a:C | u:4", "D"),
            ]),
            "u:1 | a:A | u:2 | a:B | u:3 | a:C | u:4 | a:D",
        ),
        (
            thread(&[("u:1", "A"), ("u:1 | a:A | u:2", "B"), ("u:So far: 1. | u:2 | a:B | u:3", "C")]),
            "u:1 | a:A | u:2 | a:B | u:3 | a:C",
        ),
        (
            thread(&[("u:1", "Looking."), ("u:1 | a:Looking. | t:x", "A"), ("u:1 | a:A | u:2", "B")]),
            "u:1 | a:Looking. | a:A | u:2 | a:B",
        ),
        (
            thread(&[("u:1", "Found."), ("u:1 | a:Looking. | t:x | a:Found. | u:2", "B")]),
            "u:1 | a:Looking. | a:Found. | u:2 | a:B",
        ),
        (thread(&[("u:1", "A"), ("u:1 | a:A | u:2 | a:B | u:3", "C")]), "u:1 | a:A | u:2 | a:B | u:3 | a:C"),
        (
            thread(&[
                ("u:1", "A"),
                ("u:1 | a:A | u:2", ""),
                ("u:1 | a:A | u:2 | u:2", "B"),
                ("u:1 | a:A | u:2 | u:2 | a:B | u:3", "C"),
            ]),
            "u:1 | a:A | u:2 | a:B | u:3 | a:C",
        ),
        (thread(&[("u:1 | a:A | u:2 | a:B", "A"), ("u:1 | a:A | u:2 | a:B", "B")]), "u:1 | a:A | u:2 | a:B"),
        (
            thread(&[("u:1", "A"), ("u:1 | u:2", "B"), ("u:1 | u:2 | u:2", "C")]),
            "u:1 | a:A | u:2 | a:B | u:2 | a:C",
        ),
    ]);
}

#[test]
fn traces_with_no_thread_are_stitched_only_by_their_history() {
    check([
        (
            loose(&[
                ("u:hi", "Hello"),
                ("u:hi", "Hello"),
                ("u:hi | a:Hello | u:1", "A"),
                ("u:hi | a:Hello | u:2", "B"),
            ]),
            "u:hi | a:Hello | u:2 | a:B || u:hi | a:Hello | u:1 | a:A",
        ),
        (
            loose(&[("u:1", "A"), ("u:1 | a:A | u:2", "B"), ("u:1 | a:A | u:2", "C")]),
            "u:1 | a:A | u:2 | a:B | a:C",
        ),
        (loose(&[("u:1", ""), ("u:1", "A")]), "u:1 | a:A"),
        (loose(&[("u:1", "A"), ("u:1", "B")]), "u:1 | a:A || u:1 | a:B"),
        (
            loose(&[("u:1", "A"), ("u:1 | a:A | u:2", "B"), ("a:A | u:2 | a:B | u:3", "C")]),
            "u:1 | a:A | u:2 | a:B | u:3 | a:C",
        ),
        (
            loose(&[("u:1", "It is *blue*"), ("u:1 | a:It is blue | u:2", "B")]),
            "u:1 | a:It is *blue* | u:2 | a:B",
        ),
        (loose(&[("u:1", "OK"), ("u:2 | a:OK | u:3", "B")]), "u:1 | a:OK || u:2 | a:OK | u:3 | a:B"),
        (
            loose(&[("a:Welcome | u:1", "A"), ("a:Welcome | u:2", "B")]),
            "a:Welcome | u:1 | a:A || a:Welcome | u:2 | a:B",
        ),
    ]);
}

#[test]
fn a_short_exchange_deep_in_another_chats_history_does_not_join_them() {
    let earlier = [("u:1", "A"), ("u:1 | a:A | u:yes", "ok")];
    let then = |sent| loose(&[earlier[0], earlier[1], (sent, "C")]);
    check([
        (
            then("u:2 | a:B | u:yes | a:ok | u:3"),
            "u:1 | a:A | u:yes | a:ok || u:2 | a:B | u:yes | a:ok | u:3 | a:C",
        ),
        (then("u:So far, 1 is A | u:yes | a:ok | u:3"), "u:1 | a:A | u:yes | a:ok | u:3 | a:C"),
    ]);
}

#[test]
fn a_tool_loop_with_no_thread_is_one_turn() {
    let calling = json!({"role": "assistant", "content": null, "tool_calls": [{"id": "1"}]});
    let first = trace(0, json!({"messages": messages(&["u:1"])}), json!({"choices": [{"message": calling}]}));
    check([(vec![threadless(first), threadless(call(1, &["u:1", "t:rain"], "A"))], "u:1 | a:A")]);
}

#[test]
fn stitching_stops_at_a_person_a_project_or_the_option() {
    let traces = loose(&[("u:1", "A"), ("u:1 | a:A | u:2", "B")]);
    let count = |traces: &[Value], no_stitch| {
        collect(traces, &Options { no_stitch, ..Options::default() }).finish().conversations.len()
    };
    assert_eq!((count(&traces, false), count(&traces, true)), (1, 2));
    for other in [json!({"metadata": {"user_id": "bob"}}), json!({"project_id": "q"})] {
        assert_eq!(count(&[traces[0].clone(), with(traces[1].clone(), other)], false), 2);
    }
}

#[test]
fn a_question_that_the_returned_state_spells_differently_is_there_once() {
    let asked = json!({"messages": messages(&["u:I’m\u{a0}back"])});
    let state = json!({"messages": messages(&["u:Hi", "a:Hello", "u:I'm back", "a:Welcome"])});
    check([(vec![trace(1, asked, state)], "u:Hi | a:Hello | u:I'm back | a:Welcome")]);
}
