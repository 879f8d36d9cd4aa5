//! Formats that the corpus has no recording of.

use memferry_core::conversation::{Mapping, Options};
use serde_json::{Value, json};

use crate::support::{check, collect, messages, threadless, told, trace, with};

const Q: &str = "Is it raining?";
const A: &str = "Yes, take a coat.";
const BOTH: &str = "u:Is it raining? | a:Yes, take a coat.";

fn alone(input: Value, output: Value) -> Vec<Value> {
    vec![threadless(trace(0, input, output))]
}

#[test]
fn the_question_is_found_wherever_it_is() {
    let user = json!({"role": "user", "content": Q});
    let original = ["userPrompt", "user_prompt", "prompt", "query", "input", "content", "text"]
        .map(|key| json!({key: Q}));
    let others = [
        json!({"a": {"b": {"c": {"d": {"conversation": [user]}}}}}),
        json!({"history": [{"message": {"role": "Human", "content": Q}}]}),
        json!({"request": {"user_id": "u-1", "message": Q}, "stream": false}),
        json!({"user": "alice", "line": Q}),
        json!({"prompt": "Answer briefly: {question}", "question": Q}),
        json!({"arguments": ["user-7", Q]}),
        json!({"arguments": [{"userId": "u-1", "message": Q}]}),
        json!({"arguments": [[user], {"temperature": 0}]}),
        json!({"args": [Q], "kwargs": {}}),
        json!({"sys.query": Q, "sys.files": [], "sys.user_id": "u-1", "topic": "the weather today"}),
        json!({"contents": [Q, {"inline_data": {"mime_type": "image/png", "data": "AAAA"}}]}),
        json!({"messages": [["system", "Be brief."], ["user", Q]]}),
        json!({"messages": [Q]}),
        json!({"messages": Q}),
        json!({"prompts": [format!("System: Be brief.\nHuman: {Q}")]}),
        json!({"body": json!({"prompt": format!("\n\nHuman: {Q}\n\nAssistant:")}).to_string()}),
        json!({"messages": [{"lc": 1, "type": "constructor", "id": ["langchain", "HumanMessage"], "kwargs": {"content": Q}}]}),
        json!({"messages": [{"type": "human", "data": {"content": Q}}]}),
        json!({"messages": [{"role": "system", "name": "example_user", "content": "Hi"}, user]}),
        json!({"message": Q, "preamble": "Be brief.", "chat_history": []}),
        json!({"task": [{"source": "user", "content": Q, "type": "TextMessage"}]}),
        json!({"chat_history": {"messages": [{"role": "AuthorRole.USER", "items": [{"content_type": "text", "text": Q}]}]}}),
        json!({"messages": [{"role": "user", "content": {"format": 2, "parts": [{"type": "text", "text": Q}], "content": Q}}]}),
        json!({"all": [{"kind": "request", "parts": [{"part_kind": "system-prompt", "content": "Be brief."}, {"part_kind": "user-prompt", "content": Q}]}]}),
        json!({"conversations": [{"from": "human", "value": Q}]}),
        json!({"message": {"text": Q, "files": []}, "history": []}),
        json!(json!({"messages": [user]}).to_string()),
        json!({"input.value": Q, "input.mime_type": "text/plain"}),
        json!({"input.value": json!({"task": Q, "reset": true}).to_string()}),
        json!({"gen_ai.input.messages": json!([{"role": "user", "parts": [{"type": "text", "content": Q}]}]).to_string()}),
        json!({"gen_ai.prompt.1.role": "user", "gen_ai.prompt.1.content": Q, "gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": "Be brief."}),
        json!({"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.contents.0.message_content.text": Q}),
        json!({"ai.prompt": json!({"system": "Be brief.", "prompt": Q}).to_string(), "ai.model.id": "small"}),
        json!({"traceloop.entity.input": json!({"args": [], "kwargs": {"question": Q}}).to_string()}),
        json!({"ticket": 7, "what_they_wrote": Q}),
        json!({"company": "Acme Corp", "visitor_msg": Q}),
        json!({"prompt": Q, "definitions": [{"type": "function", "name": "weather"}]}),
        json!({"question": "a variable of the app", "sys.query": Q}),
    ];
    check(original.into_iter().chain(others).map(|input| (alone(input, json!({"output": A})), BOTH)));
}

#[test]
fn the_reply_is_found_wherever_it_is() {
    let assistant = json!({"role": "assistant", "content": A});
    let original = [
        "responseContent",
        "response_content",
        "answer",
        "response",
        "completion",
        "output",
        "content",
        "text",
    ];
    let delta = |text: &str| json!({"choices": [{"delta": {"content": text}}]});
    let others = [
        json!({"choices": [{"message": assistant}, {"message": {"role": "assistant", "content": "No."}}]}),
        json!({"choices": [{"text": A}]}),
        json!({"choices": [{"message": {"role": "assistant", "content": null, "refusal": A}}]}),
        json!({"choices": [{"message": {"role": "assistant", "content": null, "audio": {"data": "AAAA", "transcript": A}}}]}),
        json!({"choices": [{"message": {"role": "assistant", "content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": A}]}}]}),
        json!({"output": [delta("Yes, take"), delta(" a coat."), {"choices": []}]}),
        json!({"content": [{"type": "thinking", "thinking": "Hm."}, {"type": "redacted_thinking", "data": "x"}, {"type": "text", "text": A}]}),
        json!({"content": [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": A}]}),
        json!({"output": [{"type": "web_search_call", "status": "completed"}, {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": A}]}]}),
        json!({"text": A, "chat_history": [{"role": "USER", "message": Q}, {"role": "CHATBOT", "message": A}], "finish_reason": "COMPLETE"}),
        json!({"message": {"role": "assistant", "tool_plan": "I will look.", "content": [{"type": "text", "text": A}]}}),
        json!({"messages": [{"source": "user", "content": Q, "type": "TextMessage"}, {"source": "bot1", "content": "rain", "type": "ToolCallSummaryMessage"}, {"source": "bot1", "content": A, "type": "TextMessage"}]}),
        json!({"agent": {"messages": [{"type": "ai", "content": A}]}}),
        json!({"output": [{"tools": {"messages": [{"type": "tool", "content": "rain"}]}}, {"agent": {"messages": [{"type": "ai", "content": A}]}}]}),
        json!({"question": Q, "context": [{"page_content": "Rain all week."}], "generation": A}),
        json!({"query": Q, "result": A, "source_documents": [{"page_content": "Rain all week."}]}),
        json!({"answer": A, "messages": messages(&["s:Be brief.", "u:Context: rain all week. Is it raining?"])}),
        json!({"output": messages(&["u:Context: rain all week. Is it raining?", "a:Yes, take a coat."])}),
        json!({"output": [A, ["weather.md"]]}),
        json!({"output": ["", [[Q, A]]]}),
        json!({"answer_builder": {"answers": [{"data": A, "query": Q}]}}),
        json!({"llm": {"replies": [A], "meta": [{"model": "small"}]}}),
        json!({"body": {"results": [{"outputText": A}]}}),
        json!({"output": format!("AgentRunResult(output='{A}', usage=Usage(note='a, b'))")}),
        json!({"output.value": json!({"choices": [{"message": assistant}]}).to_string()}),
        json!({"gen_ai.completion.0.role": "assistant", "gen_ai.completion.0.content": A}),
        json!({"gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "thinking", "content": "Hm."}, {"type": "text", "content": A}]}]}),
        json!({"ai.response.text": A, "ai.response.finishReason": "stop"}),
        json!({"status": "ok", "advice": A}),
        json!({"source": "tool", "answer": A}),
        json!({"output": format!("data: {}\n\ndata: {}\n\ndata: [DONE]\n\n", delta("Yes, take"), json!({"token": " a coat."}))}),
        json!({"output": "content='Yes, take' additional_kwargs={} id='1'content=' a coat.' additional_kwargs={} id='1'"}),
    ];
    let outputs = original.map(|key| json!({key: A})).into_iter().chain(others);
    check(outputs.map(|output| (alone(json!({"question": Q}), output), BOTH)));
}

#[test]
fn a_history_beside_the_question_is_read() {
    let inputs = [
        json!({"message": Q, "chat_history": [{"role": "USER", "message": "Hi"}, {"role": "CHATBOT", "message": "Hello"}]}),
        json!({"query": Q, "history": [{"user": "Hi", "assistant": "Hello"}]}),
        json!({"input": Q, "chat_history": [["human", "Hi"], ["ai", "Hello"]]}),
        json!({"arguments": [Q, messages(&["u:Hi", "a:Hello"])]}),
        json!({"history": messages(&["u:Hi", "a:Hello"]), "messages": messages(&["u:Is it raining?"])}),
        json!({"message": Q, "history": messages(&["u:Hi", "a:Hello", "u:Is it raining?"])}),
        json!({"message": Q, "history": messages(&["u:Hi", "a:Hello", "u:Is it raining?", "a:Yes, take a coat."])}),
        json!({"messages": messages(&["u:Hi", "a:Hello", "u:Is it raining?", "a:Yes, take a coat."])}),
        json!({"query": Q, "messages": messages(&["u:Hi", "a:Hello", "u:Context: rain. Question: Is it raining?"])}),
    ];
    check(inputs.map(|input| {
        (alone(input, json!({"output": A})), "u:Hi | a:Hello | u:Is it raining? | a:Yes, take a coat.")
    }));
}

#[test]
fn messages_sent_as_telemetry_events_are_read() {
    let events = json!([
        {"name": "gen_ai.user.message", "attributes": {"content": json!([{"text": Q}]).to_string()}},
        {"name": "gen_ai.choice", "attributes": {"message": A, "finish_reason": "end_turn"}},
    ]);
    let record = trace(0, json!({"gen_ai.event.start_time": "now"}), Value::Null);
    check([(vec![with(record, json!({"metadata": {"opentelemetry.events": events}}))], BOTH)]);
}

#[test]
fn one_word_in_an_unknown_format_counts_only_in_a_thread() {
    let record = trace(0, json!({"heard": "yes"}), json!({"spoke": "Done"}));
    check([(vec![record.clone()], "u:yes | a:Done"), (vec![threadless(record)], "")]);
}

#[test]
fn json_that_was_said_stays_text() {
    let pasted = r#"[{"role": "user", "content": "hi"}]"#;
    let expected = format!(r#"u:{pasted} | a:{{"answer": 4}}"#);
    check([(alone(json!({"message": pasted}), messages(&[r#"a:{"answer": 4}"#])), &*expected)]);
}

#[test]
fn other_jobs_and_stumps_are_not_speech() {
    check([
        (alone(json!({"input": ["one text", "another text"]}), json!({"data": [{"embedding": [0.1]}]})), ""),
        (alone(json!({"query": "SELECT count(*) FROM orders"}), json!({"output": 42})), ""),
        (alone(json!({"query": "rain today"}), json!({"output": ["Rain all week.", "Dry in May."]})), ""),
        (alone(json!({"path": "/data/my file.csv"}), json!({"output": "done"})), ""),
        (
            alone(json!({"question": Q}), json!({"output": "<generator object chat at 0x7f3a>"})),
            "u:Is it raining?",
        ),
        (
            alone(json!({"question": Q}), json!({"status": "error", "message": "Upstream timed out"})),
            "u:Is it raining?",
        ),
        (
            alone(json!(r#"{"messages":[{"role":"user","content":"Is it rai"#), json!({"output": A})),
            "a:Yes, take a coat.",
        ),
        (
            alone(json!({"question": Q}), json!({"opik_truncated": true, "reason": "<omitted due to size>"})),
            "u:Is it raining?",
        ),
    ]);
}

#[test]
fn a_mapping_points_at_any_field() {
    let record = threadless(trace(
        0,
        json!({"turns": [{"x": "old"}, {"x": "ping"}], "a.b": 7, "text": "no"}),
        json!({"y": "pong"}),
    ));
    let [question, answer, thread, user] =
        ["input.turns.-1.x", "output.y", "input.a.b", "project_id"].map(|path| Some(path.into()));
    let preview = collect(
        &[record],
        &Options { mapping: Mapping { question, answer, thread, user }, ..Options::default() },
    )
    .finish();
    assert_eq!(told(&preview), ["u:ping | a:pong"]);
    assert_eq!(preview.conversations[0].thread.as_deref(), Some("7"));
    assert_eq!(preview.conversations[0].people, ["p"]);
}
