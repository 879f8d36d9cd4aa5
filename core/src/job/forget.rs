//! Forgets a person: first a plan for the user to confirm, and then that plan. Also lists and lifts the records of that.

use std::any::Any;

use super::checks;
use super::ports::{Access, OpenCheckpoint, Ports};
use crate::checkpoint::{Alias, Checkpoint, Entry, Forgotten};
use crate::monitor::Monitor;
use crate::stores::{Context, Destination, Scope, WriteOptions};
use crate::sync::{self, Engine, Erased, ForgetPlan, ForgetSelection};
use crate::{Result, error};

#[derive(Clone, Debug, Default)]
pub struct ForgetSpec {
    pub store: Destination,
    pub selection: ForgetSelection,
    pub writing: WriteOptions,
}

pub struct Forget {
    engine: Engine,
    selection: ForgetSelection,
    _locks: Box<dyn Any>,
}

impl Forget {
    pub async fn open(spec: ForgetSpec, ports: &dyn Ports, monitor: &Monitor) -> Result<Self> {
        let ForgetSpec { store, selection, writing: options } = spec;
        if selection.person.trim().is_empty() {
            return Err(error!(
                Usage,
                "Nobody was named; give the user id of the person to forget.",
                "没有指定任何人；请提供要遗忘的用户的 ID。"
            ));
        }
        // An agent is one team's, so it cannot be chosen without that.
        let named = Scope {
            team_id: selection.team_id.clone(),
            agent_id: selection.agent_id.clone(),
            ..Scope::default()
        };
        checks::ids_are_given(
            &store,
            &if selection.only_agent { named } else { Scope::default() },
            true,
            false,
        )?;
        let (stores, is_real) = (ports.store(&store).await?, !options.dry_run);
        let writes = is_real.then(|| stores.conversations.destination());
        let OpenCheckpoint { checkpoint, locks } =
            ports.checkpoint(&Access { writes, reads: None, records: is_real }, monitor).await?;
        let context = Context { checkpoint, clock: ports.clock(), monitor: monitor.clone(), options };
        Ok(Self { engine: Engine { stores, context }, selection, _locks: locks })
    }

    /// It changes nothing.
    pub async fn plan(&self) -> Result<ForgetPlan> {
        sync::plan_forgetting(&self.engine, &self.selection).await
    }

    /// Empties the scopes that a plan showed, and reads back. `with_shared` is the consent to remove the summaries that
    /// others share too. It is safe to interrupt and to repeat.
    pub async fn run(&self, plan: &ForgetPlan, with_shared: bool) -> Result<Erased> {
        sync::forget(&self.engine, plan, with_shared).await
    }
}

/// Oldest first. With an id, which is a person's or a record's, only those that it matches.
pub fn forgotten(checkpoint: &Checkpoint, id: Option<&str>) -> Vec<Forgotten> {
    let ledger = checkpoint.ledger();
    let matches = |(person, hashes): &&(Forgotten, Vec<u64>)| {
        id.is_none_or(|id| {
            person.id == id.trim()
                || [Alias::User(id), Alias::Name(id)].iter().any(|alias| hashes.contains(&alias.hash()))
        })
    };
    ledger.forgotten.list().iter().filter(matches).map(|(person, _)| person.clone()).collect()
}

/// Lets later imports bring a person in again, and gives the records that kept them out. It writes to no store.
pub async fn lift(checkpoint: &Checkpoint, id: &str) -> Result<Vec<Forgotten>> {
    let lifted = forgotten(checkpoint, Some(id));
    if lifted.is_empty() {
        let id = id.escape_debug();
        return Err(error!(
            NotFound,
            "{id} is not among the forgotten people; check the spelling, or give the id of a record from their list.",
            "{id} 不在已遗忘的用户之列；请检查拼写，或提供名单中某条记录的 ID。"
        ));
    }
    checkpoint.record(lifted.iter().map(|person| Entry::Lifted(person.id.clone())).collect()).await?;
    Ok(lifted)
}
