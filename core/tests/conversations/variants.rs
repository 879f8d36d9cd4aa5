//! Less common ways of using the SDKs that the corpus records.

use serde_json::{Value, json};

use crate::support::{call, check, messages, proxied, threadless, trace, with};

const Q: &str = "Is it raining?";
const A: &str = "Yes, take a coat.";
const BOTH: &str = "u:Is it raining? | a:Yes, take a coat.";

fn span(n: i64, of: i64, input: Value, output: Value) -> Value {
    let fields = json!({"id": format!("span-{n}"), "trace_id": format!("trace-{of}"), "type": "llm"});
    with(threadless(trace(n, input, output)), fields)
}

#[test]
fn a_question_is_taken_out_of_its_template() {
    let inputs = [
        json!({"prompt": format!("<s>[INST] <<SYS>>\nBe brief.\n<</SYS>>\n\n{Q} [/INST]")}),
        json!({"prompt": format!("<|im_start|>user\n{Q}<|im_end|>\n<|im_start|>assistant\n")}),
        json!({"messages": ["user", Q]}),
        json!({"messages": [{"value": "Be brief."}, {"value": Q}]}),
        json!({"messages": [{"Role": {"Label": "user"}, "Items": [{"Text": Q}]}]}),
        json!({"messages": [{"is_user": true, "text": Q}]}),
        json!({"messages": [{"role": "user", "content": [{"guardContent": {"text": {"text": Q}}}]}]}),
    ];
    check(inputs.map(|input| (vec![trace(0, input, json!(A))], BOTH)));
}

#[test]
fn a_reply_is_taken_out_of_its_envelope() {
    let outputs = [
        json!({"code": 0, "message": "success", "data": {"answer": A}}),
        json!({"output": [A, "weather"]}),
        json!({"output": ["Yes,", " take", " a coat."]}),
        json!({"output": "data: Yes,\n\ndata:  take a coat.\n\n"}),
        json!({"output": "{'type': 'token', 'content': 'Yes,', 'n': 1}{'content': ' take a coat.'}"}),
        json!({"output": "{\"token\": \"Yes,\"}\n{\"token\": \" take a coat.\"}\n"}),
        json!(format!("{{'role': 'assistant', 'text': '{A}'}}")),
        json!(format!("Thought: I know.\nFinal Answer: {A}")),
        json!({"messages": [Q, A]}),
        json!({"messages": [{"value": Q}, {"value": ""}, {"value": "wet"}, {"value": A}]}),
        json!({"messages": [{"type": "human", "content": Q}, {"type": "human", "name": "forecaster", "content": A}]}),
    ];
    check(outputs.map(|output| (vec![trace(0, json!({"question": Q}), output)], BOTH)));
}

#[test]
fn a_reply_in_pieces_is_one_message() {
    let prefilled = trace(
        0,
        json!({"messages": messages(&["u:Is it raining?", "a:Yes,"])}),
        json!({"content": [{"type": "text", "text": " take a coat."}]}),
    );
    let part = |role, text| json!({"role": role, "parts": [{"text": text}]});
    let chunks = [part("user", Q), part("model", "Yes, ta"), part("model", "ke a coat."), part("user", "Ok")];
    check([
        (vec![with(prefilled, json!({"metadata": {"created_from": "anthropic"}}))], BOTH),
        (
            vec![trace(0, json!({"contents": chunks}), json!("Bye"))],
            "u:Is it raining? | a:Yes, take a coat. | u:Ok | a:Bye",
        ),
    ]);
}

#[test]
fn histories_that_are_not_what_was_said_repeat_nothing() {
    let step = "Thought: I must look.\nAction: sky\nAction Input: {}";
    let observed = [format!("u:{Q}"), format!("a:{step}"), "u:Observation: wet".to_owned()];
    let subagent = ["s:You are an agent for Claude Code.", "u:Look outside"];
    let summary = ["u:This session is being continued from a previous conversation."];
    let open = json!({"end_time": null, "output": null});
    check([
        (vec![call(0, &observed[..1], step), call(1, &observed, A)], BOTH),
        (vec![call(0, &["u:One"], ""), call(1, &["u:One\nTwo"], "Both")], "u:One | u:Two | a:Both"),
        (
            vec![threadless(call(0, &["u:One"], "1")), threadless(call(1, &["u:One", "u:Two"], "2"))],
            "u:One | a:1 | u:Two | a:2",
        ),
        (
            [
                call(0, &["u:Go"], "Wait"),
                call(1, &["u:Go", "a:Wait", "t:x"], "1"),
                call(2, &["u:Go", "a:1", "u:On"], "2"),
            ]
            .map(threadless)
            .into(),
            "u:Go | a:Wait | a:1 | u:On | a:2",
        ),
        (
            [call(0, &["u:Go", "a:1", "u:Lost"], ""), call(1, &["a:1", "u:Lost", "u:On"], "2")]
                .map(threadless)
                .into(),
            "u:Go | a:1 | u:Lost | u:On | a:2",
        ),
        (vec![proxied(call(0, &subagent, "Wet")), proxied(call(1, &observed[..1], A))], BOTH),
        (
            vec![
                call(0, &["u:Go"], "Wait"),
                call(1, &["u:Look"], "Wet"),
                call(2, &["u:Go", "a:Wait", "t:Wet"], "Rain"),
            ],
            "u:Go | a:Wait | u:Look | a:Wet | a:Rain",
        ),
        (
            vec![
                with(proxied(call(0, &summary, A)), open),
                span(0, 0, messages(&summary), messages(&["a:Done"])),
            ],
            "a:Done",
        ),
    ]);
}

#[test]
fn lookups_and_verdicts_are_not_replies() {
    let asked = |output| trace(0, json!({"query": Q}), output);
    let answer = span(0, 0, json!({"prompt": Q}), json!(A));
    let verdict = span(1, 0, json!({"prompt": format!("Score this: {A}")}), json!("5"));
    check([
        (vec![asked(json!({"documents": [{"page_content": A}]}))], ""),
        (vec![asked(json!({"object": "list", "data": [{"embedding": [0.1]}]}))], ""),
        (
            vec![asked(json!({"prompt_feedback": {"block_reason": "SAFETY", "note": "It was blocked."}}))],
            "u:Is it raining?",
        ),
        (vec![asked(Value::Null), answer, verdict], BOTH),
    ]);
}

#[test]
fn a_harness_note_beside_the_question_is_removed() {
    let notes =
        ["[Note: model was just switched from a to b.]", "[Retry after the previous model attempt failed]"];
    let asked = |note| [format!("u:{note}\n\n[Sat 2027-01-02 07:20 UTC] {Q}\n[message_id: 7]")];
    check(notes.map(|note| (vec![proxied(call(0, &asked(note), A))], BOTH)));
}

#[test]
fn a_credential_is_known_by_what_comes_before_it() {
    let value = format!("AA{}", "b1C".repeat(11));
    let masked = ["OPENAI_KEY=", "--api-key ", "Authorization: Token ", "123456789:"];
    let kept = ["cache_key=", "PUBLIC_KEY=", "next_page_token: "];
    for before in masked.iter().chain(&kept) {
        let shown = if masked.contains(before) { "[REDACTED]" } else { &value };
        check([(
            vec![call(0, &[format!("u:{before}{value}")], "Ok")],
            &*format!("u:{before}{shown} | a:Ok"),
        )]);
    }
}
