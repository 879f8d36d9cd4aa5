//! Replies that come in pieces, or with their reasoning.

use serde_json::{Value, json};

use crate::support::{check, lines, preview, trace};

fn answered(output: Value) -> Vec<Value> {
    vec![trace(0, json!({"question": "Q"}), json!({"output": output}))]
}

#[test]
fn reasoning_is_removed_however_it_is_set_apart() {
    let replies = [
        "<details type=\"reasoning\" done=\"true\">\n<summary>2 s</summary>\n> Hm.\n</details>\nYes",
        "<details open> <summary> 深度思考 </summary>嗯。</details>Yes",
        "<details type=\"tool_calls\" name=\"search\">\n<summary>Done</summary>\n</details>\nYes",
        "<seed:think>Hm.</seed:think>Yes",
        "<思考>嗯。</思考>\n<answer>Yes</answer>",
        "◁think▷Hm.◁/think▷Yes",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes",
    ];
    check(replies.map(|reply| (answered(json!(reply)), "u:Q | a:Yes")));
    let folded = "Yes.\n<details><summary>My reasoning</summary>It is.</details>";
    check([(answered(json!(folded)), &*format!("u:Q | a:{folded}"))]);
}

#[test]
fn blocks_that_split_a_sentence_join_with_nothing() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let cited = |text: &str| json!({"type": "text", "text": text, "citations": [{"url": "x"}]});
    let bedrock = json!({"citationsContent": {"content": [{"text": "晴"}], "citations": []}});
    let message = |blocks: Value| answered(json!({"role": "assistant", "content": blocks}));
    check([
        (
            message(
                json!([text("Looking."), {"type": "server_tool_use"}, text("It is"), text(" "), cited("dry"), text(".")]),
            ),
            "u:Q | a:Looking.\nIt is dry.",
        ),
        (message(json!([{"text": "今天"}, bedrock, {"text": "。"}])), "u:Q | a:今天晴。"),
        (message(json!([text("It is "), text("dry"), text(".")])), "u:Q | a:It is dry."),
        (
            message(
                json!([text("It is dry"), {"type": "reference", "reference_ids": [1]}, text(", so go.")]),
            ),
            "u:Q | a:It is dry, so go.",
        ),
        (message(json!([text("One."), text("Two.")])), "u:Q | a:One.\nTwo."),
    ]);
}

#[test]
fn a_stream_gives_one_reply_whether_its_chunks_grow_or_follow() {
    let forms: [fn(&str) -> Value; 7] = [
        |text| json!(text),
        |text| json!({"output": {"choices": [{"finish_reason": "null", "message": {"role": "assistant", "content": text}}]}}),
        |text| json!({"output": {"text": text, "finish_reason": "null"}}),
        |text| json!({"message": {"role": "assistant", "content": text}, "done": false}),
        |text| json!({"choices": [{"delta": {"content": text}}]}),
        |text| json!({"result": text, "is_end": false}),
        |text| json!({"event": "message", "answer": text}),
    ];
    let (growing, following) = (["明天", "明天有雨", "明天有雨，带伞。"], ["明天", "有雨，", "带伞。"]);
    let whole = "u:Q | a:明天有雨，带伞。";
    for pieces in [growing, following] {
        check(forms.map(|form| (answered(pieces.map(form).into_iter().collect()), whole)));
    }
    check([
        (
            answered(
                growing.map(|text| json!([{"role": "assistant", "content": text}])).into_iter().collect(),
            ),
            whole,
        ),
        (answered(json!(growing.concat())), whole),
        (answered(json!("hahahaha, no no no")), "u:Q | a:hahahaha, no no no"),
    ]);
}

#[test]
fn a_list_of_strings_is_one_reply() {
    check([
        (answered(json!(["10:", "00-18", ":00。"])), "u:Q | a:10:00-18:00。"),
        (answered(json!(["好的。", "明天见。"])), "u:Q | a:好的。明天见。"),
        (answered(json!(["好的", "明天", "见"])), "u:Q | a:好的明天见"),
        (answered(json!(["Hel", "lo th", "ere."])), "u:Q | a:Hello there."),
        (answered(json!(["Of course.", "See you then."])), "u:Q | a:Of course.\nSee you then."),
        (answered(json!(["It is late.", "run-7"])), "u:Q | a:It is late."),
        (
            vec![trace(0, json!({"question": "Q"}), json!({"chunks": ["明天", "有雨。"]}))],
            "u:Q | a:明天有雨。",
        ),
    ]);
}

#[test]
fn a_stream_of_typed_events_gives_only_what_was_said() {
    let delta = |text: &str| json!({"type": "content_block_delta", "delta": {"text": text}});
    let tool = json!({"type": "content_block_start", "content_block": {"type": "server_tool_use"}});
    let thought = |text: &str| json!({"type": "response.reasoning_text.delta", "delta": text});
    let message =
        json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Dry."}]});
    let nested =
        |text: &str| json!({"type": "content-delta", "delta": {"message": {"content": {"text": text}}}});
    check([
        (answered(json!([delta("Look"), delta("ing."), tool, delta("Dry.")])), "u:Q | a:Looking.\nDry."),
        (answered(json!([thought("H"), thought("m"), {"response": {"output": [message]}}])), "u:Q | a:Dry."),
        (answered(json!([thought("H"), thought("m")])), "u:Q"),
        (answered(json!([nested("Dr"), nested("y.")])), "u:Q | a:Dry."),
    ]);
}

fn replies(output: Value) -> Vec<String> {
    lines(&preview(&answered(output)).conversations[0]).split_off(1)
}

#[test]
fn a_models_own_tokens_and_steps_are_not_its_reply() {
    for text in [
        "Hi.<|im_end|>\n<|im_start|>user\nMore",
        "Hi.<｜end▁of▁sentence｜>",
        "Hi.</s>",
        "Hi.<|tool_calls_section_begin|>f:0{}",
        "Hi.\n[TOOL_CALLS][{\"name\":\"f\"}]",
        "Hi.\n<acme:tool_call>f</acme:tool_call>",
        "Hi.【4:0†source】",
        "*Thinking...*\n\n> A greeting.\n\nHi.",
        "Do I need to use a tool? No\nAI: Hi.",
        r#"{"action": "Final Answer", "action_input": "Hi."}"#,
    ] {
        assert_eq!(replies(json!({"answer": text})), ["a:Hi."], "{text}");
    }
    for text in [
        "The token <|im_end|> ends a turn.",
        "<s>Old</s>",
        "Action: call Dana\nAnswer: by Friday",
        "> Be kind\n> to all\n\nSo she said.",
    ] {
        assert_eq!(replies(json!({"answer": text})), [format!("a:{text}")]);
    }
}

#[test]
fn any_providers_chunks_give_one_reply() {
    let forms: [fn(&str) -> Value; 7] = [
        |text| json!({"generation": text, "stop_reason": null}),
        |text| json!({"outputText": text}),
        |text| json!({"results": [{"generated_text": text}]}),
        |text| json!({"type": "text-delta", "textDelta": text}),
        |text| json!({"content": {"role": "model", "parts": [{"text": text}]}, "partial": true}),
        |text| json!({"choices": [{"delta": {"content": [{"type": "text", "text": text}]}}]}),
        |text| json!({"candidates": [{"content": {"parts": [{"text": "Hm", "thought": true}, {"text": text}]}}]}),
    ];
    for form in forms {
        assert_eq!(
            replies(json!({"output": (["Try the", " one on", " Main."].map(form))})),
            ["a:Try the one on Main."],
            "{}",
            form("…")
        );
    }
    let mixed = [(0, "Ye"), (1, "No"), (0, "s."), (1, "pe.")]
        .map(|(index, text)| json!({"choices": [{"index": index, "delta": {"content": text}}]}));
    assert_eq!(replies(json!({"output": mixed})), ["a:Yes."]);
}
