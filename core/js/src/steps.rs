//! The single steps.

use std::sync::Arc;

use memferry_core::conversation::{self, Role};
use memferry_core::error;
use memferry_core::json::Json;
use memferry_core::sources::opik;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::convert::{Thrown, from_js, to_js};

/// One thing that was said, of any length.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Said {
    role: Role,
    content: Arc<str>,
}

#[wasm_bindgen]
pub fn extract(trace: &str, rules: JsValue) -> Result<JsValue, Thrown> {
    let trace = Json::parse_lenient(trace).ok().filter(|trace| trace.fields().next().is_some());
    let trace = trace.ok_or_else(|| {
        error!(
            BadInput,
            "That is not a trace; give one object as Opik's API returns it, or use preview for a file.",
            "这不是一条 Trace；请传入 Opik API 返回的单个对象，读取文件请用 preview。"
        )
    })?;
    said(conversation::extract(&trace, &from_js(rules)?))
}

#[wasm_bindgen]
pub fn merge(traces: JsValue) -> Result<JsValue, Thrown> {
    let pairs = |messages: Vec<Said>| messages.into_iter().map(|said| (said.role, said.content)).collect();
    let traces: Vec<_> = from_js::<Vec<_>>(traces)?.into_iter().map(pairs).collect();
    said(conversation::merge(&traces))
}

#[wasm_bindgen]
pub fn split(text: &str) -> Vec<String> {
    conversation::split(text).map(str::to_owned).collect()
}

#[wasm_bindgen]
pub fn session_id(project_id: &str, source: &str) -> String {
    conversation::session_id(opik::NAMESPACE, project_id, source)
}

fn said(messages: Vec<(Role, Arc<str>)>) -> Result<JsValue, Thrown> {
    to_js(&messages.into_iter().map(|(role, content)| Said { role, content }).collect::<Vec<_>>())
}
