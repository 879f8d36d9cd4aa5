//! The formats other than Opik's own. Each is a module here, and a row of [`FORMATS`].

mod agents;
mod chats;
pub(super) mod langfuse;
mod other_memories;
mod otlp;
mod payload;
mod plain;

// What the agents and the chat apps share.
mod blocks;
mod marks;

use super::Format;

/// Tried in this order, before Opik's forms. The plain ones fit the most, so they come last.
pub static FORMATS: &[&Format] = &[
    // Traces.
    &langfuse::FORMAT,
    &otlp::FORMAT,
    // Coding agents.
    &agents::codebuddy::FORMAT,
    &agents::claude_code::FORMAT,
    &agents::codex::FORMAT,
    &agents::hermes::FORMAT,
    &agents::openclaw::FORMAT,
    // Chat apps.
    &chats::chatgpt::FORMAT,
    &chats::claude_ai::FORMAT,
    &chats::deepseek::FORMAT,
    // Plain transcripts.
    &plain::seed::FORMAT,
    &plain::rows::MIRROR,
    &plain::conversations::FORMAT,
    &plain::rows::FORMAT,
    &other_memories::FORMAT,
];
