//! What an import would do, as far as that can be told without asking the store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use super::spec::JobSpec;
use super::task;
use crate::checkpoint::TaskState;
use crate::conversation::Conversation;
use crate::monitor::HeldBack;
use crate::stores::memory_core;
use crate::sync::{Engine, Gate};
use crate::{Error, Result, Text, text};

/// For a store that holds none of it yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate {
    pub conversations: u64,
    /// Or records.
    pub messages: u64,
    pub model_calls: u64,
}

impl Estimate {
    /// Until a store is chosen, the model calls are those that Memory Core would make.
    pub fn of<'a>(conversations: impl IntoIterator<Item = &'a Conversation>) -> Self {
        Self::with(conversations, memory_core::model_calls)
    }

    fn with<'a>(
        conversations: impl IntoIterator<Item = &'a Conversation>,
        calls: impl Fn(usize) -> u64,
    ) -> Self {
        conversations.into_iter().fold(Self::default(), |sum, Conversation { messages, .. }| Self {
            conversations: sum.conversations + 1,
            messages: sum.messages + messages.len() as u64,
            model_calls: sum.model_calls + calls(messages.len()),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Without what is held back.
    pub estimate: Estimate,
    /// Who speaks, each with their number of conversations or records.
    pub people: BTreeMap<String, u64>,
    pub held_back: Vec<HeldBack>,
    /// Why the import would be refused.
    pub refusal: Option<Error>,
    /// What to tell the user before it starts.
    pub notes: Vec<Text>,
    /// A user was given, and the records go to others.
    pub passes_over_user: bool,
}

pub(super) fn plan(spec: &JobSpec, contents: &Contents, engine: &Engine) -> Plan {
    let (mut plan, policy) = (Plan::default(), engine.new_policy());
    match contents {
        Contents::Traces(traces) => {
            let (assigned, held_back) =
                Gate::for_conversations(&spec.scope, &spec.people).assign(traces.conversations());
            plan.estimate = Estimate::with(assigned.iter().map(|one| one.conversation), |count| {
                policy.model_calls(count)
            });
            plan.held_back = held_back;
            for person in traces.conversations().iter().flat_map(|conversation| &conversation.people) {
                *plan.people.entry(person.clone()).or_default() += 1;
            }
        }
        Contents::Records(records) => {
            let (preview, messages) = (&records.preview, records.preview.memories + records.preview.messages);
            plan.estimate =
                Estimate { conversations: 0, messages, model_calls: policy.model_calls(messages as usize) };
            plan.people = preview.people.clone();
            let passed_over =
                gate(spec, contents, engine).ok().and_then(|gate| gate.passed_over_user(preview));
            plan.passes_over_user = passed_over.is_some();
            plan.notes.extend(passed_over);
            if preview.memories > 0 {
                plan.notes.extend(engine.stores.memories.import_note());
                let earlier =
                    task::last_of(spec, records, engine).filter(|task| task.state == TaskState::Succeeded);
                plan.notes.extend(
                    earlier.filter(|_| !spec.memories.skip_existing).map(|task| imported_before(&task.id)),
                );
            }
        }
    }
    Plan { refusal: admit(spec, contents, engine).err(), ..plan }
}

pub(super) fn gate<'a>(spec: &'a JobSpec, contents: &Contents, engine: &Engine) -> Result<Gate<'a>> {
    let JobSpec { scope, people, memories, .. } = spec;
    match contents {
        Contents::Traces(_) => Ok(Gate::for_conversations(scope, people)),
        Contents::Records(records) => {
            Gate::for_records(engine, scope, people, memories.one_agent, &records.preview)
        }
    }
}

/// Everything that can stop an import before it asks the store: the right person, and the size of sessions.
pub(super) fn admit(spec: &JobSpec, contents: &Contents, engine: &Engine) -> Result<()> {
    let gate = gate(spec, contents, engine)?;
    let Contents::Traces(traces) = contents else { return Ok(()) };
    gate.check(engine, traces.conversations())?;
    gate.assign(traces.conversations())
        .0
        .iter()
        .try_for_each(|one| spec.writing.wanted(one.conversation).map(drop))
}

fn imported_before(id: &str) -> Text {
    text!(
        "Task {id} has imported these memories already, and an import does not remove duplicates; {SkipExisting} leaves out those that are there.",
        "任务 {id} 已导入过这些记忆，而导入不会去重；使用 {SkipExisting:#} 可跳过已有的记忆。"
    )
}
