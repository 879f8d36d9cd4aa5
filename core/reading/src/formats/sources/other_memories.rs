//! Other products' memories, which are recognised only to say how they can be brought in.

use memferry_base::text;
use memferry_json::Json;

use crate::formats::{Format, Out};

pub static FORMAT: Format =
    Format { recognises: |value| product(value).is_some(), columns, read, ..Format::DEFAULT };

/// Each product, with the field that holds a memory's text, and others of which it has at least one.
const PRODUCTS: &[(&str, &str, &[&str])] = &[
    ("mem0", "memory", &["hash", "categories", "user_id", "agent_id", "run_id", "id"]),
    ("Zep", "fact", &["valid_at", "source_node_uuid", "uuid"]),
    ("MCP memory server", "observations", &["entityType"]),
];

fn product(value: &Json<'_>) -> Option<(&'static str, &'static str)> {
    let value = value.get("memories").and_then(|list| list.items().first()).unwrap_or(value);
    let has = |key: &&str| value.get(key).is_some();
    let is_ours = ["input", "output", "role", "strategy_type"].iter().any(has);
    let found = PRODUCTS.iter().find(|(_, text, others)| has(text) && others.iter().any(has));
    found.filter(|_| !is_ours).map(|&(name, text, _)| (name, text))
}

fn columns(header: &[String]) -> bool {
    product(&Json::object(header.iter().map(|name| (name.into(), Json::Bool(true))).collect())).is_some()
}

fn read(value: &Json<'_>, out: &mut Out<'_>) {
    let Some((product, field)) = product(value) else { return };
    out.cannot_read(text!(
        "these are {product} memories, not conversations. Import the conversations that they came from, or write a JSON line for each, with its `{field}` as `content`, its user as `actor_id`, and `semantic` as `strategy_type`.",
        "这是 {product} 的记忆，而不是对话。请导入产生这些记忆的对话，或把每条写成一行 JSON：`content` 为其 `{field}`，`actor_id` 为其用户，`strategy_type` 为 `semantic`。"
    ));
}
