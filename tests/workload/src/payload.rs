//! The `input` and `output` that each integration logs for one turn.

use crate::prose::{Prose, escape_to_ascii};

const UNUSED: &str = r#""refusal":null,"annotations":null,"audio":null,"function_call":null"#;
const USAGE: &str = r#"{"completion_tokens":212,"prompt_tokens":1731,"total_tokens":1943}"#;

pub struct Turn {
    pub input: String,
    pub output: String,
    /// The messages that this turn adds to the history, joined by commas.
    pub said: String,
}

/// What a turn is asked with. Each message of `history` is followed by a comma.
pub struct Context<'a> {
    pub system: &'a str,
    pub history: &'a str,
    pub tool_calls: usize,
}

fn question(prose: &mut Prose) -> String {
    prose.text(40..240)
}

fn answer(prose: &mut Prose) -> String {
    prose.text(150..1550)
}

/// A tool's JSON reply, inside a JSON string.
fn tool_result(prose: &mut Prose) -> String {
    let rows: Vec<String> = (0..prose.rng.usize(2..14))
        .map(|rank| {
            format!(r#"{{\"rank\":{rank},\"id\":\"{}\",\"score\":{}}}"#, prose.uuid(), prose.rng.f32())
        })
        .collect();
    format!(r#"{{\"results\":[{}]}}"#, rows.join(","))
}

pub fn openai(Context { system, history, tool_calls }: Context, prose: &mut Prose) -> Turn {
    let mut asked = format!(r#"{{"role":"user","content":"{}"}}"#, question(prose));
    for _ in 0..tool_calls {
        let (id, result) = (prose.uuid(), tool_result(prose));
        asked += &format!(
            r#",{{"content":null,"role":"assistant",{UNUSED},"tool_calls":[{{"id":"call_{id}","function":{{"arguments":"{{\"limit\": 20}}","name":"search"}},"type":"function"}}]}},{{"role":"tool","tool_call_id":"call_{id}","content":"{result}"}}"#
        );
    }
    let answer = answer(prose);
    Turn {
        input: format!(r#"{{"messages":[{{"role":"system","content":"{system}"}},{history}{asked}]}}"#),
        output: format!(
            r#"{{"choices":[{{"finish_reason":"stop","index":0,"logprobs":null,"message":{{"content":"{answer}","role":"assistant",{UNUSED},"tool_calls":null}}}}]}}"#
        ),
        said: format!(r#"{asked},{{"role":"assistant","content":"{answer}"}}"#),
    }
}

pub fn anthropic(Context { system, history, tool_calls }: Context, prose: &mut Prose) -> Turn {
    let mut asked =
        format!(r#"{{"role":"user","content":[{{"type":"text","text":"{}"}}]}}"#, question(prose));
    for _ in 0..tool_calls {
        let (id, result) = (prose.uuid(), tool_result(prose));
        asked += &format!(
            r#",{{"role":"assistant","content":[{{"type":"tool_use","id":"toolu_{id}","name":"search","input":{{"limit":20}}}}]}},{{"role":"user","content":[{{"type":"tool_result","tool_use_id":"toolu_{id}","content":"{result}"}}]}}"#
        );
    }
    let content = format!(
        r#"[{{"type":"thinking","thinking":"{}","signature":"{}"}},{{"type":"text","citations":null,"text":"{}"}}]"#,
        prose.text(100..500),
        prose.uuid(),
        answer(prose)
    );
    Turn {
        input: format!(r#"{{"system":"{system}","messages":[{history}{asked}]}}"#),
        output: format!(r#"{{"content":{content}}}"#),
        said: format!(r#"{asked},{{"role":"assistant","content":{content}}}"#),
    }
}

pub fn langgraph(Context { history, .. }: Context, prose: &mut Prose) -> Turn {
    let (question, answer) = (escape_to_ascii(&question(prose)), escape_to_ascii(&answer(prose)));
    let asked = format!(
        r#"{{"content": "{question}", "additional_kwargs": {{}}, "response_metadata": {{}}, "type": "human", "name": null, "id": "{}"}}"#,
        prose.uuid()
    );
    let said = format!(
        r#"{asked}, {{"content": "{answer}", "additional_kwargs": {{"refusal": null}}, "response_metadata": {{"token_usage": {USAGE}, "finish_reason": "stop"}}, "type": "ai", "name": null, "id": "lc_run--{}", "tool_calls": [], "invalid_tool_calls": []}}"#,
        prose.uuid()
    );
    Turn {
        input: format!(r#"{{"messages": [{asked}]}}"#),
        output: format!(r#"{{"messages": [{history}{said}]}}"#),
        said,
    }
}

pub fn metadata(call: &str) -> String {
    format!(r#"{{"model":"chat-large","id":"chatcmpl-{call}","service_tier":null,"usage":{USAGE}}}"#)
}
