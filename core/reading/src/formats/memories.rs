//! A file of memories, which is recognised here and read elsewhere.

use memferry_json::Json;

/// A memory that lacks one of its two required fields is still a memory, for its own reader to report.
pub fn is_memory(object: &Json<'_>) -> bool {
    let has = |key| object.get(key).is_some();
    has("strategy_type") || has("content") && ["session_id", "actor_id", "assistant_id"].into_iter().any(has)
}

/// A memory, or a message that was saved from a store with the ids of its scope. Both keep their session.
pub fn is_from_store(object: &Json<'_>) -> bool {
    let has = |key| object.fields().any(|(name, _)| name == key);
    has("strategy_type")
        || has("session_id")
            && ["actor_id", "actorId", "assistant_id", "agent_id", "agentId"].into_iter().any(has)
}
