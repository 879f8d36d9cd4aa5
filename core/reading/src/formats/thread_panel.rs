//! A thread exported from its panel, with its traces in `conversation_history`.

use memferry_json::Json;

use super::fields::tidy;

pub fn is_thread(value: &Json<'_>) -> bool {
    value.get("conversation_history").is_some() && value.get("input").is_none()
}

/// Each names the thread. None if the history is not a list.
pub fn traces(mut thread: Json<'_>) -> Option<Vec<Json<'_>>> {
    let Json::Array(traces) = thread.take("conversation_history")? else { return None };
    let mut traces = traces.into_vec();
    for trace in &mut traces {
        tidy(trace);
        if let (None, Some(id)) = (trace.get("thread_id"), thread.get("id")) {
            trace.set("thread_id", id.clone());
        }
    }
    Some(traces)
}
