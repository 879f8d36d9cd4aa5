//! OpenTelemetry's traces in the OTLP JSON encoding, with the attributes of GenAI, OpenInference and their kin.

use std::borrow::Cow;

use memferry_base::{text, time};
use memferry_json::Json;

use super::payload::{container, payload};
use crate::formats::{Format, Out};

pub static FORMAT: Format = Format { namespace: "otlp", recognises, read, ..Format::DEFAULT };

/// Where one side of a call may be, best first. A name that ends in a dot starts numbered keys.
const INPUTS: &[&str] = &[
    "gen_ai.input.messages",
    "llm.input_messages.",
    "gen_ai.prompt.",
    "ai.prompt.messages",
    "langfuse.observation.input",
    "input.value",
    "gen_ai.prompt",
    "ai.prompt",
    "traceloop.entity.input",
];
const OUTPUTS: &[&str] = &[
    "gen_ai.output.messages",
    "llm.output_messages.",
    "gen_ai.completion.",
    "ai.response.text",
    "langfuse.observation.output",
    "output.value",
    "gen_ai.completion",
    "ai.response.toolCalls",
    "traceloop.entity.output",
];
const THREADS: &[&str] = &[
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
    "ai.telemetry.metadata.sessionId",
];
const USERS: &[&str] = &[
    "user.id",
    "enduser.id",
    "langfuse.user.id",
    "traceloop.association.properties.user_id",
    "ai.telemetry.metadata.userId",
];
const KINDS: &[&str] =
    &["openinference.span.kind", "gen_ai.operation.name", "langfuse.observation.type", "traceloop.span.kind"];
const ENVIRONMENTS: &[&str] = &["deployment.environment.name", "deployment.environment"];
const STATUS_ERROR: f64 = 2.0;

fn recognises(value: &Json<'_>) -> bool {
    ["scopeSpans", "resourceSpans", "resourceLogs", "resourceMetrics"]
        .iter()
        .any(|key| value.get(key).is_some())
}

fn read(value: &Json<'_>, out: &mut Out<'_>) {
    list(value, "resourceSpans").iter().for_each(|resource| read(resource, out));
    if value.get("resourceLogs").or(value.get("resourceMetrics")).is_some() {
        out.cannot_read(text!(
            "it holds OpenTelemetry logs or metrics; export the traces",
            "其中是 OpenTelemetry 的日志或指标；请改为导出 Trace"
        ));
    }
    let resource = value.get("resource").map(attributes).unwrap_or_default();
    for span in list(value, "scopeSpans").iter().flat_map(|scope| list(scope, "spans")) {
        match record(span, &resource) {
            Some(record) => out.span(record),
            None => out.problem(text!(
                "a span lacks its traceId or spanId; export it again as OTLP JSON",
                "某个 span 缺少 traceId 或 spanId；请重新导出为 OTLP JSON"
            )),
        }
    }
}

fn record<'j>(span: &'j Json<'_>, resource: &Json<'j>) -> Option<Json<'j>> {
    let id = |key| span.text(key).filter(|id| !id.is_empty()).map(|id| Json::from(id.to_ascii_lowercase()));
    let parent =
        id("parentSpanId").filter(|id| id.as_str().is_some_and(|id| id.contains(|digit| digit != '0')));
    let events = list(span, "events");
    let mut own = pairs(list(span, "attributes"));
    // An event may carry the attributes that would have made its span too large.
    let details = events.iter().flat_map(|event| pairs(list(event, "attributes")));
    own.extend(details.filter(|(key, _)| INPUTS.contains(&&**key) || OUTPUTS.contains(&&**key)));
    let own = Json::object(own);
    let first = |names: &[&str], among: &Json<'j>| {
        names.iter().find_map(|name| among.get(name).filter(|value| value.as_str() != Some("")).cloned())
    };

    let (input, output) = (side(&own, INPUTS), side(&own, OUTPUTS));
    let mut metadata = own.text("metadata").and_then(container).unwrap_or_else(|| Json::object(Vec::new()));
    let labels = own.fields().chain(resource.fields()).filter(|(key, _)| !is_bulky(key));
    let labels = labels.map(|(key, value)| (Cow::Owned(key.to_owned()), value.clone()));
    metadata.set("attributes", Json::object(labels.collect()));
    let has_message_events = input.is_none() && events.iter().any(is_message);
    if has_message_events {
        metadata.set("opentelemetry.events", Json::array(events.iter().map(event).collect()));
    }
    let kind = kind(&own, has_message_events);
    let fields = [
        ("id", Some(id("spanId")?)),
        ("trace_id", Some(id("traceId")?)),
        ("is_root", Some(Json::Bool(parent.is_none()))),
        ("parent_span_id", parent),
        ("type", Some(Json::String(kind.into()))),
        ("name", span.get("name").cloned()),
        ("start_time", span.get("startTimeUnixNano").and_then(instant)),
        ("end_time", span.get("endTimeUnixNano").and_then(instant)),
        ("thread_id", first(THREADS, &own)),
        ("user_id", first(USERS, &own)),
        ("environment", first(ENVIRONMENTS, &own).or_else(|| first(ENVIRONMENTS, resource))),
        ("tags", first(&["tag.tags", "langfuse.trace.tags"], &own).as_ref().and_then(payload)),
        ("input", input),
        ("output", output),
        ("metadata", Some(metadata)),
        ("error_info", span.get("status").filter(|status| is_error(status)).cloned()),
    ];
    Some(Json::object(fields.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()))
}

fn kind(attributes: &Json<'_>, has_message_events: bool) -> &'static str {
    let stated = KINDS.iter().find_map(|name| attributes.text(name)).map(str::to_ascii_lowercase);
    let has_messages =
        |(key, _): (&str, _)| INPUTS[..4].iter().any(|name| key.starts_with(name.trim_end_matches('.')));
    match stated.as_deref() {
        Some("llm" | "chat" | "text_completion" | "generate_content" | "generation") => "llm",
        Some("retriever" | "retrieval") => "retriever",
        Some(
            "tool" | "execute_tool" | "embedding" | "embeddings" | "reranker" | "guardrail" | "evaluator",
        ) => "tool",
        None if has_message_events || attributes.fields().any(has_messages) => "llm",
        _ => "general",
    }
}

fn side<'j>(attributes: &Json<'j>, names: &[&str]) -> Option<Json<'j>> {
    names.iter().find_map(|name| {
        if !name.ends_with('.') {
            return payload(attributes.get(name)?);
        }
        // The extraction makes a list of these again.
        let is_numbered =
            |key: &str| key.strip_prefix(name).is_some_and(|rest| rest.starts_with(char::is_numeric));
        let numbered = attributes.fields().filter(|(key, _)| is_numbered(key));
        let numbered: Vec<_> = numbered.map(|(key, value)| (key.to_owned().into(), value.clone())).collect();
        (!numbered.is_empty()).then(|| Json::object(numbered))
    })
}

fn is_bulky(key: &str) -> bool {
    key == "metadata" || INPUTS.iter().chain(OUTPUTS).any(|name| key.starts_with(name))
}

fn is_message(event: &Json<'_>) -> bool {
    event.text("name").is_some_and(|name| name.starts_with("gen_ai.") && name.ends_with(".message"))
}

fn event<'j>(event: &'j Json<'_>) -> Json<'j> {
    let name = event.get("name").cloned().unwrap_or_default();
    Json::object(vec![("name".into(), name), ("attributes".into(), attributes(event))])
}

fn is_error(status: &Json<'_>) -> bool {
    status.number("code") == Some(STATUS_ERROR) || status.text("code") == Some("STATUS_CODE_ERROR")
}

/// Keeps the digits below a millisecond, which order the calls of a quick loop.
fn instant(nanos: &Json<'_>) -> Option<Json<'static>> {
    let nanos: i64 = match nanos {
        Json::Number(number) => number.as_i64().or(number.as_f64().map(|rounded| rounded as i64))?,
        other => other.as_str()?.trim().parse().ok()?,
    };
    let millis = time::format(nanos / 1_000_000);
    (nanos > 0).then(|| format!("{}{:06}Z", millis.trim_end_matches('Z'), nanos % 1_000_000).into())
}

fn list<'j, 'a>(node: &'j Json<'a>, key: &str) -> &'j [Json<'a>] {
    node.get(key).map_or(&[], Json::items)
}

fn attributes<'j>(holder: &'j Json<'_>) -> Json<'j> {
    Json::object(pairs(list(holder, "attributes")))
}

fn pairs<'j>(list: &'j [Json<'_>]) -> Vec<(Cow<'j, str>, Json<'j>)> {
    list.iter().filter_map(|pair| Some((pair.text("key")?.into(), unwrapped(pair.get("value")?)))).collect()
}

fn unwrapped<'j>(value: &'j Json<'_>) -> Json<'j> {
    match value.fields().next() {
        Some(("arrayValue", inner)) => Json::array(list(inner, "values").iter().map(unwrapped).collect()),
        Some(("kvlistValue", inner)) => Json::object(pairs(list(inner, "values"))),
        Some((_, Json::String(text))) => Json::String(Cow::Borrowed(text)),
        Some((_, plain)) => plain.clone(),
        None => Json::Null,
    }
}
