//! What the general rules cannot tell from the data: one row for each SDK that needs any.

pub(super) mod dspy;
mod memoryproxy;
pub(crate) mod openclaw;

use memferry_json::Json;

use super::clean::Dialect;
use super::facts::{Facts, Refine, tags};
use super::{Reason, path};

pub struct Integration {
    /// Its name in `metadata.created_from`, `metadata.source` or `metadata.ls_integration`, or as a tag.
    names: &'static [&'static str],
    wrote_span: fn(&Json<'_>) -> bool,
    pub dialect: Dialect,
    /// It logs a list of messages with only the new turn in it.
    pub new_turn_only: bool,
    /// One trace may hold several turns, of which it shows the first question and the last answer.
    pub several_turns: bool,
    /// A request may end with the first words of the reply, which the response then leaves out.
    pub prefills: bool,
    pub ending: Ending,
    /// Tells a failure that has no `error_info`.
    pub failed: fn(&Json<'_>) -> bool,
    pub refine: Refine,
}

/// What it means when a trace has neither an end nor an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    StillRunning,
    /// It failed, unless its spans show it to be running.
    UsuallyFailed,
    /// Nothing: its traces are never closed.
    NeverLogged,
}

const GENERAL: Integration = Integration {
    names: &[],
    wrote_span: |_| false,
    dialect: Dialect::Plain,
    new_turn_only: false,
    several_turns: false,
    prefills: false,
    ending: Ending::StillRunning,
    failed: |_| false,
    refine: |_, _| {},
};

static MEMORYPROXY: Integration = Integration {
    wrote_span: memoryproxy::wrote_span,
    dialect: Dialect::Harness,
    ending: Ending::NeverLogged,
    refine: memoryproxy::refine,
    ..GENERAL
};

static NAMED: [Integration; 8] = [
    Integration {
        names: &["hermes"],
        wrote_span: |span| path::follow(span, "metadata.api_mode").is_some(),
        dialect: Dialect::Harness,
        ending: Ending::UsuallyFailed,
        ..GENERAL
    },
    Integration {
        names: &["openclaw"],
        wrote_span: |span| path::follow(span, "input.imagesCount").is_some(),
        dialect: Dialect::Harness,
        failed: openclaw::failed,
        refine: openclaw::refine,
        ..GENERAL
    },
    Integration { names: &["dspy"], dialect: Dialect::Fields, ..GENERAL },
    Integration { names: &["openai-agents"], several_turns: true, ..GENERAL },
    Integration { names: &["langgraph", "langchain_create_agent"], new_turn_only: true, ..GENERAL },
    Integration { names: &["anthropic"], prefills: true, refine: anthropic, ..GENERAL },
    Integration { names: &["bedrock"], prefills: true, ..GENERAL },
    Integration { names: &["dify"], refine: dify, ..GENERAL },
];

impl Integration {
    pub fn of(record: &Json<'_>) -> &'static Self {
        if memoryproxy::wrote(record) {
            return &MEMORYPROXY;
        }
        let metadata = record.get("metadata").into_iter().flat_map(Json::fields);
        let marks = metadata.filter(|(key, _)| matches!(*key, "created_from" | "source" | "ls_integration"));
        let mut names = marks.filter_map(|(_, value)| value.as_str()).chain(tags(record));
        names.find_map(|name| NAMED.iter().find(|row| row.names.contains(&name))).unwrap_or(&GENERAL)
    }

    /// Harnesses name themselves only on the trace, which may not have been read yet.
    pub fn of_span(span: &Json<'_>) -> &'static Self {
        let mut rows = NAMED.iter().chain([&MEMORYPROXY]);
        rows.find(|row| (row.wrote_span)(span)).unwrap_or_else(|| Self::of(span))
    }
}

/// A wrapped client repeats the last `user_id` that it was given on calls that send none.
fn anthropic(record: &Json<'_>, facts: &mut Facts<'_>) {
    let sent = path::follow(record, "metadata.metadata.user_id").and_then(Json::as_str);
    if let Some(person) = &mut facts.person {
        person.sticky = sent == Some(&person.id);
    }
}

/// Dify traces its own helper calls into the conversation's thread.
fn dify(record: &Json<'_>, facts: &mut Facts<'_>) {
    match record.text("name") {
        Some("generate_conversation_name" | "suggested_question" | "moderation") => {
            facts.skip = Some(Reason::Housekeeping)
        }
        Some("dataset_retrieval" | "tool") => facts.skip = Some(Reason::ToolTraffic),
        _ => {}
    }
}
