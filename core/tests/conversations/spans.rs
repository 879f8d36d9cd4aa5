//! Traces that need their spans.

use memferry_core::conversation::Options;
use memferry_core::time;
use serde_json::{Value, json};

use crate::support::{START, call, check, collect, trace, with};

/// Makes a record a span of the first trace, over these milliseconds of it.
fn span(record: Value, id: &str, kind: &str, parent: Option<&str>, (start, end): (i64, i64)) -> Value {
    let (start, end) = (time::format(START + start), time::format(START + end));
    with(
        record,
        json!({"id": id, "trace_id": "trace-0", "type": kind, "parent_span_id": parent, "start_time": start, "end_time": end}),
    )
}

fn model(at: i64, sent: &[&str], reply: &str) -> Value {
    span(call(0, sent, reply), &format!("model-{at}"), "llm", None, (at, at + 5))
}

fn empty() -> Value {
    trace(0, Value::Null, Value::Null)
}

#[test]
fn only_the_calls_for_the_person_are_taken() {
    let asked = || trace(0, json!({"question": "Rain?"}), Value::Null);
    let rewrite = || model(10, &["s:Rewrite.", "u:Rain?"], "rain forecast");
    let answer = || model(30, &["s:Answer.", "u:Context: wet all week. Question: Rain?"], "Yes");
    let tool = span(empty(), "tool", "tool", None, (40, 60));
    let inside_tool =
        span(call(0, &["u:Summarise this page"], "A page"), "inner", "llm", Some("tool"), (45, 55));
    let chat = |at, question: &str, reply: &str| {
        span(trace(0, json!({"message": question}), json!(reply)), question, "general", None, (at, at + 5))
    };
    check([
        (vec![asked(), rewrite(), answer()], "u:Rain? | a:Yes"),
        (vec![empty(), rewrite(), answer()], "u:Rain? | a:Yes"),
        (vec![asked(), answer(), tool, inside_tool], "u:Rain? | a:Yes"),
        (vec![with(asked(), json!({"error_info": {"message": "x"}})), rewrite()], "u:Rain?"),
        (vec![model(10, &["u:Rain?"], "Yes")], "u:Rain? | a:Yes"),
        (
            vec![
                trace(0, json!({"arguments": ["T-91"]}), json!({"result": "sent"})),
                model(10, &["u:Rain?"], "Yes"),
            ],
            "u:Rain? | a:Yes",
        ),
        (vec![empty(), chat(10, "One", "A"), chat(20, "Two", "B")], "u:One | a:A | u:Two | a:B"),
        (
            vec![empty(), model(10, &["s:Chat.", "u:One"], "A"), model(20, &["s:Chat.", "u:Two"], "B")],
            "u:One | a:A | u:Two | a:B",
        ),
    ]);
}

#[test]
fn dspy_forms_give_their_answer() {
    let dspy = |record| with(record, json!({"metadata": {"created_from": "dspy"}}));
    let root = || dspy(trace(0, json!({"kwargs": {"question": "Rain?"}}), Value::Null));
    let forms = [
        "[[ ## reasoning ## ]]\nClouds.\n\n[[ ## verdict ## ]]\nYes\n\n[[ ## completed ## ]]",
        r#"{"reasoning": "Clouds.", "answer": "Yes"}"#,
    ];
    check(forms.map(|form| {
        (vec![root(), dspy(model(10, &["u:[[ ## question ## ]]\nRain?"], form))], "u:Rain? | a:Yes")
    }));
}

#[test]
fn spans_are_wanted_only_where_something_is_missing() {
    let traces = [
        empty(),
        call(1, &["u:One"], "A"),
        trace(2, json!({"question": "Two"}), Value::Null),
        call(3, &["u:Three"], ""),
    ];
    let wanted = |records: &[Value]| -> Vec<String> {
        collect(records, &Options::default())
            .spans_wanted()
            .into_iter()
            .map(|wanted| wanted.trace_id)
            .collect()
    };
    assert_eq!(wanted(&traces), ["trace-0", "trace-2"]);
    assert_eq!(wanted(&[&traces[..], &[model(10, &["u:Zero"], "Z")]].concat()), ["trace-2"]);
}
