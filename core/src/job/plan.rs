//! What an import would do, as far as that can be told without asking the store.

use std::collections::{BTreeMap, BTreeSet};

use super::contents::Contents;
use super::estimate::Estimate;
use super::gated::Gated;
use super::spec::JobSpec;
use super::task;
use crate::checkpoint::TaskState;
use crate::monitor::{HeldBack, HoldReason};
use crate::stores::{Profile, Scope};
use crate::sync::{Engine, Gate, People};
use crate::{Error, Result, Text, error, text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Without what is held back.
    pub estimate: Estimate,
    /// Who speaks, each with their number of conversations or records.
    pub people: BTreeMap<String, u64>,
    /// Who goes where, without what is held back. What names nobody is under the empty name.
    pub scopes: BTreeSet<(String, Scope)>,
    /// How people are assigned, and what is done about the profile, with what earlier imports chose filled in.
    pub choices: (People, Profile),
    pub merges_people: bool,
    pub held_back: Vec<HeldBack>,
    /// Why the import would be refused.
    pub refusal: Option<Error>,
    /// What to tell the user before it starts.
    pub notes: Vec<Text>,
    /// A user was given, and the records go to others.
    pub passes_over_user: bool,
    /// The input has words of someone who was forgotten, so a host is to keep no copy of it.
    pub has_forgotten: bool,
}

impl Plan {
    /// For a user id that was given for this job alone. It looks like a filter, and everyone would be written.
    pub fn expect_user_honoured(&self) -> Result<()> {
        if !self.passes_over_user {
            return Ok(());
        }
        Err(error!(
            Usage,
            "The user id would be ignored, since the records name other users; choose one user's with {Person}, or give them all to that id with {OneUser}.",
            "指定的用户 ID 不会生效，因为记录中标明了其他用户；请用 {Person:#} 选择某位用户的记录，或用 {OneUser:#} 全部归给该用户。"
        ))
    }
}

pub(super) fn plan(spec: &JobSpec, contents: &Contents, engine: &Engine) -> Plan {
    let (mut plan, policy) = (Plan::default(), engine.new_policy());
    let gated = Gated::new(spec, contents, engine);
    let gate = gated.as_ref().ok().map(|gated| &gated.gate);
    match contents {
        Contents::Traces(traces) => {
            let (assigned, held_back) = gated
                .as_ref()
                .map(|gated| (&gated.assigned[..], gated.held_back.clone()))
                .unwrap_or_default();
            plan.estimate = Estimate::of_assigned(assigned, &*policy);
            plan.has_forgotten = held_back.iter().any(|held| held.reason == HoldReason::Forgotten);
            plan.held_back = held_back;
            for person in traces.conversations().iter().flat_map(|conversation| &conversation.people) {
                *plan.people.entry(person.clone()).or_default() += 1;
            }
            for one in assigned {
                let people = &one.conversation.people;
                let names = people.iter().cloned().chain(people.is_empty().then(String::new));
                plan.scopes.extend(names.map(|name| (name, one.scope.clone())));
            }
        }
        Contents::Records(records) => {
            let (preview, messages) = (&records.preview, records.preview.memories + records.preview.messages);
            let keeps_history = preview.messages > 0
                && spec.memories.extract_history.map_or(!preview.distilled.is_empty(), |extracts| !extracts);
            let extracted = if keeps_history { preview.memories } else { messages };
            plan.notes.extend(engine.stores.memories.history_note().filter(|_| keeps_history));
            plan.people = preview.people.clone();
            plan.scopes = gate.map(|gate| gate.scopes_of_records(preview)).unwrap_or_default();
            plan.estimate = Estimate::of_records(preview, extracted, &plan.scopes, &*policy);
            let passed_over = gate.and_then(|gate| gate.passed_over_user(preview));
            plan.passes_over_user = passed_over.is_some();
            plan.notes.extend(passed_over);
            let forgotten = gate.and_then(|gate| gate.forgotten_note(preview));
            plan.has_forgotten = forgotten.is_some();
            plan.notes.extend(forgotten);
            if preview.memories > 0 {
                plan.notes.extend(engine.stores.memories.import_note());
                let earlier =
                    task::last_of(spec, records, engine).filter(|task| task.state == TaskState::Succeeded);
                plan.notes.extend(earlier.map(|task| imported_before(&task.id, spec.memories.again)));
            }
        }
    }
    plan.merges_people = gate.is_some_and(Gate::merges_people);
    let choices = gate.map(Gate::choices).unwrap_or_default();
    Plan { choices, refusal: gated.and_then(|gated| gated.admit()).err(), ..plan }
}

fn imported_before(id: &str, again: bool) -> Text {
    if again {
        return text!(
            "Task {id} has imported these memories already, and with {Again} each is written once more.",
            "任务 {id} 已导入过这些记忆；使用 {Again:#} 时每条都会再写入一次。"
        );
    }
    text!(
        "Task {id} has imported these memories already, so only those that the store lacks are written; {Again} writes them all once more.",
        "任务 {id} 已导入过这些记忆，因此只会写入存储中缺少的部分；使用 {Again:#} 可全部再写入一次。"
    )
}
