//! Imports of traces and of memories.

use std::rc::Rc;

use memferry_core::job::JobSpec;
use memferry_core::source::BytesInput;
use memferry_core::stores::{Profile, Scope};
use memferry_core::sync::{IdMap, People};

use super::write::Write;
use crate::files::{self, File, Form, Slice};
use crate::machine::{StoreId, TEAM_ID};
use crate::model::Harm;
use crate::month::{Month, Sabotage};
use crate::team::{AGENTS, PEOPLE};

pub async fn traces(month: &mut Month) -> Result<(), Harm> {
    month.count("imports", 1);
    any_traces(month).carry_out(month, None).await
}

/// Some days of traces, each person's for themselves.
pub fn any_traces(month: &mut Month) -> Write {
    let slice = any_slice(month);
    let mut spec = each_their_own(month, slice.agent);
    spec.reading.mapping.thread = month.one_in(4).then(|| "metadata.ticket".into());
    spec.scope.task_id = month.one_in(5).then(|| format!("job-{}", month.rng.u8(..2)));
    spec.writing.include_undone = month.one_in(10);
    spec.writing.pack = month.packs && !month.one_in(4);
    let pack = spec.writing.pack;
    let (thread, task, undone) =
        (&spec.reading.mapping.thread, &spec.scope.task_id, spec.writing.include_undone);
    month.tell(format!(
        "{slice:?}, thread from {thread:?}, task id {task:?}, with what was undone: {undone}, packed: {pack}"
    ));
    let store = usize::from(month.one_in(6));
    write(store, spec, files::traces(&month.team, &slice, month.today))
}

/// Someone leaves Ann's ids in the form, and imports whatever they have.
pub async fn under_one_id(month: &mut Month) -> Result<(), Harm> {
    let people = month.rng.choice([&PEOPLE[..1], &PEOPLE[1..2], &PEOPLE[..]]).unwrap();
    let slice = Slice { people: Some(people.to_vec()), ..any_slice(month) };
    let (agent_id, user_id) = month.team.home(slice.agent, PEOPLE[0]);
    // While the checkpoint knows nothing of these ids, there is only the user's word for whose they are.
    let is_known =
        month.tasks.iter().filter(|(_, write)| write.store == 0 && write.is_of_traces()).any(|(id, _)| {
            month.models[0]
                .rows_of(id)
                .any(|held| (&held.row.agent_id, &held.row.user_id) == (&agent_id, &user_id))
        });
    if !is_known && people != &PEOPLE[..1] {
        return Ok(());
    }
    month.tell(format!("under the ids of {user_id}, {slice:?}"));
    month.count("imports under one id", 1);
    let spec = JobSpec {
        scope: Scope { team_id: TEAM_ID.into(), agent_id, user_id, task_id: None },
        people: if month.sabotage == Sabotage::Gate { People::OneUser } else { People::Unsaid },
        ..JobSpec::default()
    };
    let file = files::traces(&month.team, &slice, month.today);
    Write { may_be_refused: true, ..write(0, spec, file) }.carry_out(month, None).await
}

pub async fn memories(month: &mut Month) -> Result<(), Harm> {
    let mut facts: Vec<_> = month.team.chats.iter().flat_map(|chat| chat.facts.clone()).collect();
    facts.retain(|_| !month.one_in(4));
    let broken = (facts.len() > 1 && month.one_in(3)).then(|| month.rng.usize(..facts.len()));
    month.tell(format!("memories {facts:?}, of which {broken:?} is broken"));
    month.count("imports of memories", 1);
    let (spec, file) = (each_their_own(month, AGENTS[0]), files::memories(&month.team, &facts, broken));
    Write { bad_lines: broken.is_some().into(), ..write(0, spec, file) }.carry_out(month, None).await
}

fn any_slice(month: &mut Month) -> Slice {
    let agent = *month.rng.choice(month.team.agents).unwrap();
    let turns = month.team.chats.iter().filter(|chat| chat.agent == agent).flat_map(|chat| &chat.turns);
    let days: Vec<_> = turns.map(|turn| turn.day).filter(|day| *day <= month.today).collect();
    let first = month.rng.choice(days).unwrap_or(0);
    let last = first + month.rng.choice([0, 0, 0, 1, 3, 7, 30]).unwrap();
    Slice {
        agent,
        days: first..=last.min(month.today),
        people: month.one_in(6).then(|| vec![month.rng.choice(PEOPLE).unwrap()]),
        form: month.rng.choice([Form::Csv, Form::Api]).unwrap(),
    }
}

fn each_their_own(month: &mut Month, agent: &str) -> JobSpec {
    // The form may still hold somebody's id.
    let user_id = if month.one_in(4) { month.team.user_id(PEOPLE[0]) } else { String::new() };
    let team = &month.team;
    let ids = team.maps_ids.then(|| IdMap(PEOPLE.map(|person| (person.into(), team.user_id(person))).into()));
    JobSpec {
        scope: Scope { team_id: TEAM_ID.into(), agent_id: agent.into(), user_id, task_id: None },
        people: People::EachTheirOwn { ids },
        profile: match team.has_agent_per_person {
            true => Profile::AgentPerPerson { template: None, agents: Default::default() },
            false => Profile::Shared,
        },
        ..JobSpec::default()
    }
}

fn write(store: StoreId, spec: JobSpec, File { name, text, offers }: File) -> Write {
    Write { store, spec, offers, ..Write::default() }.reading(vec![Rc::new(BytesInput::new(name, text))])
}
