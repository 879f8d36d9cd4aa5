//! Builds traces and reads conversations back as short strings.

use memferry_core::conversation::{Collector, Conversation, Options, Preview, Role};
use memferry_core::json::Json;
use memferry_core::source::{Place, Record, RecordKind};
use memferry_core::time;
use serde_json::{Value, json};

pub fn add(collector: &mut Collector, record: &Value, offset: usize) {
    let kind = match () {
        () if record.get("trace_id").is_some() => RecordKind::Span,
        () if ["start_time", "created_at", "input"].iter().any(|key| record.get(key).is_some()) => {
            RecordKind::Trace
        }
        () => RecordKind::Project,
    };
    let text = record.to_string();
    collector.add(&Record {
        kind,
        json: Json::parse(&text).unwrap(),
        place: Place { offset: offset as u64, ..Place::default() },
        namespace: None,
    });
}

pub fn collect(records: &[Value], options: &Options) -> Collector {
    let mut collector = Collector::new("opik", options);
    records.iter().enumerate().for_each(|(offset, record)| add(&mut collector, record, offset));
    collector
}

pub fn preview(records: &[Value]) -> Preview {
    collect(records, &Options::default()).finish()
}

/// `u:Hello`, `a:Hi`
pub fn lines(conversation: &Conversation) -> Vec<String> {
    let line = |role, text: &str| format!("{}:{text}", if role == Role::User { 'u' } else { 'a' });
    conversation.messages.iter().map(|message| line(message.role, &message.content)).collect()
}

pub const START: i64 = 1_780_000_000_000;

/// The `n`th trace of thread `t`. Each starts a minute after the one before, and takes a second.
pub fn trace(n: i64, input: Value, output: Value) -> Value {
    json!({
        "id": format!("trace-{n}"), "project_id": "p", "thread_id": "t", "input": input, "output": output,
        "start_time": time::format(START + n * 60_000), "end_time": time::format(START + n * 60_000 + 1000),
    })
}

pub fn with(mut record: Value, fields: Value) -> Value {
    fields.as_object().unwrap().iter().for_each(|(key, value)| record[key] = value.clone());
    record
}

pub fn threadless(record: Value) -> Value {
    with(record, json!({"thread_id": null}))
}

pub fn proxied(record: Value) -> Value {
    with(threadless(record), json!({"name": "model / usr-1", "tags": ["protocol:openai", "session:s-1"]}))
}

/// Messages from lines such as `u:Hello`, where `a` is the assistant, `s` the system and `t` a tool.
pub fn messages(lines: &[impl AsRef<str>]) -> Value {
    let message = |line: &str| {
        let role = ["user", "assistant", "system", "tool"].into_iter().find(|role| role[..1] == line[..1]);
        json!({"role": role.unwrap(), "content": line[2..]})
    };
    lines.iter().map(|line| message(line.as_ref())).collect()
}

/// A chat completion. With an empty reply, it failed.
pub fn call(n: i64, sent: &[impl AsRef<str>], reply: &str) -> Value {
    let input = json!({"messages": messages(sent)});
    match reply {
        "" => with(trace(n, input, Value::Null), json!({"error_info": {"message": "429"}})),
        _ => trace(n, input, json!({"choices": [{"message": {"role": "assistant", "content": reply}}]})),
    }
}

/// Each conversation as `u:Hello | a:Hi`.
pub fn told(preview: &Preview) -> Vec<String> {
    preview.conversations.iter().map(|conversation| lines(conversation).join(" | ")).collect()
}

pub fn said(records: &[Value]) -> Vec<String> {
    told(&preview(records))
}

/// Reports every row that differs, not just the first.
#[track_caller]
pub fn check<'a>(rows: impl IntoIterator<Item = (Vec<Value>, &'a str)>) {
    let wrong = rows.into_iter().filter_map(|(records, expected)| {
        let found = said(&records).join(" || ");
        (found != expected)
            .then(|| format!("{}\n  expected {expected:?}\n  found    {found:?}", json!(records)))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
