//! Takes a job's contents through the ownership gate, once for each step.

use super::contents::{Contents, Records};
use super::spec::JobSpec;
use crate::monitor::HeldBack;
use crate::sources::records::RecordSource;
use crate::sync::{Assigned, Engine, Gate, Ownership, People};
use crate::{Result, error};

pub(super) struct Gated<'a> {
    spec: &'a JobSpec,
    pub contents: &'a Contents,
    pub engine: &'a Engine,
    pub gate: Gate<'a>,
    /// Of traces. Records pass the gate one by one, as they are read.
    pub assigned: Vec<Assigned<'a>>,
    pub held_back: Vec<HeldBack>,
}

impl<'a> Gated<'a> {
    pub fn new(spec: &'a JobSpec, contents: &'a Contents, engine: &'a Engine) -> Result<Self> {
        let gate = gate(spec, contents, engine)?;
        let (assigned, held_back) = match contents {
            Contents::Traces(traces) => gate.assign(traces.conversations()),
            Contents::Records(_) => Default::default(),
        };
        Ok(Self { spec, contents, engine, gate, assigned, held_back })
    }

    /// Everything that can stop an import before it asks the store: the right person, and the size of sessions.
    pub fn admit(&self) -> Result<()> {
        let Self { spec, engine, gate, assigned, .. } = self;
        match self.contents {
            Contents::Records(records) => expect_another_place(spec, records, engine)
                .and_then(|()| gate.check_records(&records.preview)),
            Contents::Traces(traces) => {
                gate.check_conversations(traces.conversations(), assigned)?;
                assigned.iter().try_for_each(|one| spec.writing.wanted(one.conversation).map(drop))
            }
        }
    }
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
