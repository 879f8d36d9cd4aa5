//! The input or output of a span, which Langfuse and OpenTelemetry keep as text whatever it was.

use memferry_json::Json;

/// Only objects and lists are unpacked, since a question can be `42`. None if it is empty.
pub fn payload<'j>(value: &Json<'j>) -> Option<Json<'j>> {
    let mut payload = match value {
        Json::Null => return None,
        Json::String(text) if text.is_empty() => return None,
        Json::String(text) => container(text).unwrap_or_else(|| value.clone()),
        // Where the server has parsed the text, it is read as the text that it was.
        Json::Number(number) => number.to_string().into(),
        Json::Bool(flag) => flag.to_string().into(),
        Json::Array(_) | Json::Object(_) => value.clone(),
    };
    if payload.items().iter().any(|message| written_calls(message).is_some()) {
        payload = Json::array(payload.items().iter().map(with_real_calls).collect());
    }
    Some(payload)
}

/// The object or list that a text spells out. An export may have left raw control characters in its strings.
pub fn container(text: &str) -> Option<Json<'static>> {
    let inside = text.trim_start().strip_prefix(['{', '['])?.trim_start();
    let parsed = inside.starts_with(['"', '{', '[', '}', ']']).then(|| Json::parse_lenient(text))?;
    parsed.ok().map(Json::into_owned)
}

/// The tool calls that some frameworks write as JSON where a message's words belong.
fn written_calls(message: &Json<'_>) -> Option<Json<'static>> {
    let content = message.text("content").filter(|_| message.text("role") == Some("assistant"))?;
    let is_call = |item: &Json<'_>| {
        item.text("type") == Some("function")
            && item.get("function").is_some_and(|to| to.get("arguments").is_some())
    };
    container(content).filter(|calls| !calls.items().is_empty() && calls.items().iter().all(is_call))
}

fn with_real_calls<'j>(message: &Json<'j>) -> Json<'j> {
    let mut message = message.clone();
    if let Some(calls) = written_calls(&message) {
        message.set("content", Json::Null);
        message.set("tool_calls", calls);
    }
    message
}
