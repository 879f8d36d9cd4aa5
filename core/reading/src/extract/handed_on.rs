//! Tasks that a model hands to another agent in a tool call. That agent's traces then have them as their question.

use std::hash::BuildHasher;

use memferry_json::Json;

use super::trim;

/// A shorter argument is a search or a name, which somebody may also type.
const SHORTEST_TASK: usize = 60;
const MAX_DEPTH: usize = 8;
const TASKS: [&str; 7] = ["task", "prompt", "goal", "instruction", "instructions", "request", "input"];

/// None if the text is too short to be a task.
pub fn task_hash(text: &str) -> Option<u64> {
    (text.len() >= SHORTEST_TASK).then(|| foldhash::quality::FixedState::default().hash_one(trim(text)))
}

/// The [`task_hash`] of each task in the tool calls of an output.
pub fn tasks_in(output: &Json<'_>) -> Box<[u64]> {
    let mut found = Vec::new();
    search(output, 0, &mut found);
    found.into()
}

fn search(node: &Json<'_>, depth: usize, found: &mut Vec<u64>) {
    let arguments = ["arguments", "args", "input"].iter().find_map(|key| node.get(key));
    if let Some(arguments) = arguments.filter(|_| node.get("name").is_some()) {
        let parsed = arguments
            .as_str()
            .filter(|text| text.len() > SHORTEST_TASK)
            .and_then(|text| Json::parse(text).ok());
        let arguments = parsed.as_ref().unwrap_or(arguments);
        found.extend(TASKS.iter().filter_map(|key| task_hash(arguments.text(key)?)));
    } else if depth < MAX_DEPTH {
        let inner = node.items().iter().chain(node.fields().map(|(_, value)| value));
        inner.for_each(|inner| search(inner, depth + 1, found));
    }
}
