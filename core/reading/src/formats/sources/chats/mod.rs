//! The exports of chat apps. Each is one person's, and a chat in it is a tree of edits and regenerations.

pub mod chatgpt;
pub mod claude_ai;
pub mod deepseek;

mod account;

use memferry_json::Json;

fn has_all(json: &Json<'_>, names: &[&str]) -> bool {
    names.iter().all(|name| json.fields().any(|(known, _)| known == *name))
}
