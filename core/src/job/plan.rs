//! What an import would do, as far as that can be told without asking the store.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::contents::{Contents, Records};
use super::spec::JobSpec;
use super::task;
use crate::checkpoint::TaskState;
use crate::conversation::Conversation;
use crate::monitor::HeldBack;
use crate::sources::records::RecordSource;
use crate::stores::{Profile, Scope, memory_core};
use crate::sync::{Engine, Gate, Ownership, People};
use crate::{Error, Result, Text, error, text};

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
}

impl Plan {
    /// For a user id that was given for this job alone. It looks like a filter, and everyone would be written.
    pub fn expect_user_honoured(&self) -> Result<()> {
        if !self.passes_over_user {
            return Ok(());
        }
        Err(error!(
            Usage,
            "{UserId} would be ignored, since the records name other users; choose one user's with {Person}, or give them all to {UserId} with {OneUser}.",
            "{UserId:#} 不会生效，因为记录中标明了其他用户；请用 {Person:#} 选择某位用户的记录，或用 {OneUser:#} 全部归给 {UserId:#}。"
        ))
    }
}

pub(super) fn plan(spec: &JobSpec, contents: &Contents, engine: &Engine) -> Plan {
    let (mut plan, policy) = (Plan::default(), engine.new_policy());
    let gate = gate(spec, contents, engine).ok();
    match contents {
        Contents::Traces(traces) => {
            let (assigned, held_back) =
                gate.as_ref().map(|gate| gate.assign(traces.conversations())).unwrap_or_default();
            plan.estimate = Estimate::with(assigned.iter().map(|one| one.conversation), |count| {
                policy.model_calls(count)
            });
            plan.held_back = held_back;
            for person in traces.conversations().iter().flat_map(|conversation| &conversation.people) {
                *plan.people.entry(person.clone()).or_default() += 1;
            }
            for one in &assigned {
                let people = &one.conversation.people;
                let names = people.iter().cloned().chain(people.is_empty().then(String::new));
                plan.scopes.extend(names.map(|name| (name, one.scope.clone())));
            }
        }
        Contents::Records(records) => {
            let (preview, messages) = (&records.preview, records.preview.memories + records.preview.messages);
            plan.estimate =
                Estimate { conversations: 0, messages, model_calls: policy.model_calls(messages as usize) };
            plan.people = preview.people.clone();
            plan.scopes = gate.as_ref().map(|gate| gate.scopes_of_records(preview)).unwrap_or_default();
            let passed_over = gate.as_ref().and_then(|gate| gate.passed_over_user(preview));
            plan.passes_over_user = passed_over.is_some();
            plan.notes.extend(passed_over);
            if preview.memories > 0 {
                plan.notes.extend(engine.stores.memories.import_note());
                let earlier =
                    task::last_of(spec, records, engine).filter(|task| task.state == TaskState::Succeeded);
                plan.notes.extend(earlier.map(|task| imported_before(&task.id, spec.memories.again)));
            }
        }
    }
    plan.merges_people = gate.as_ref().is_some_and(Gate::merges_people);
    let choices = gate.map(|gate| gate.choices()).unwrap_or_default();
    Plan { choices, refusal: admit(spec, contents, engine).err(), ..plan }
}

pub(super) fn gate<'a>(spec: &'a JobSpec, contents: &Contents, engine: &'a Engine) -> Result<Gate<'a>> {
    let JobSpec { scope: home, people, profile, .. } = spec;
    let said = Ownership {
        home,
        people,
        field: spec.reading.mapping.user.as_deref().filter(|field| *field != "auto"),
        merge_people: spec.merge_people,
        profile,
        mapped_agents: &spec.mapped_agents,
        one_agent: spec.memories.one_agent,
    };
    match contents {
        Contents::Traces(_) => Gate::for_conversations(engine, said),
        Contents::Records(records) => Gate::for_records(engine, said, &records.preview),
    }
}

/// Everything that can stop an import before it asks the store: the right person, and the size of sessions.
pub(super) fn admit(spec: &JobSpec, contents: &Contents, engine: &Engine) -> Result<()> {
    let gate = gate(spec, contents, engine)?;
    match contents {
        Contents::Records(records) => {
            expect_another_place(spec, records, engine).and_then(|()| gate.check_records(&records.preview))
        }
        Contents::Traces(traces) => {
            gate.check_conversations(traces.conversations())?;
            let (assigned, _) = gate.assign(traces.conversations());
            assigned.iter().try_for_each(|one| spec.writing.wanted(one.conversation).map(drop))
        }
    }
}

/// Fails on a copy that would put each record where it is already.
fn expect_another_place(spec: &JobSpec, records: &Records, engine: &Engine) -> Result<()> {
    let RecordSource::Store(source) = &records.source else { return Ok(()) };
    let (from, to) = (source.scope.normalized(), spec.scope.normalized());
    let moves = from.team_id != to.team_id
        || spec.memories.one_agent
            && (source.scope.agent_id.trim().is_empty() || from.agent_id != to.agent_id)
        || spec.agent_per_person().is_some()
        || spec.people.ids().is_some()
        || spec.people == People::OneUser && records.preview.people.keys().any(|user| *user != to.user_id);
    if source.stores.conversations.destination() != engine.destination()
        || moves && !engine.stores.memories.keeps_records_whole()
    {
        return Ok(());
    }
    Err(error!(
        Usage,
        "This would copy a store into itself, and hold everything twice; choose another store, service id or team to copy to.",
        "这会把存储复制到它自身，使所有内容重复；请选择其他存储、服务 ID 或团队作为目标。"
    ))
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
