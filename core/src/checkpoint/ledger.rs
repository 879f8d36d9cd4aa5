//! The checkpoint's entries, added up.

use std::collections::{BTreeMap, HashMap};

use super::entry::{Change, Entry, PlaceId};
use super::session_log::{Owner, SessionLog};
use super::task::{Task, TaskKind};
use crate::digest;
use crate::scope::{Destination, Scope};

/// Its value, and the rows that some places held when it was set.
type SavedCursor = (String, Vec<(PlaceId, usize)>);

#[derive(Default)]
pub(crate) struct Ledger {
    /// The one saved last is last.
    pub tasks: Vec<Task>,
    pub cursors: HashMap<(PlaceId, String), SavedCursor>,
    places: Vec<(Destination, Scope)>,
    place_ids: HashMap<(Destination, Scope), PlaceId>,
    owners: Vec<String>,
    people: HashMap<PlaceId, Vec<(String, Owner)>>,
    /// Sorted, so that a session's suffixed forms follow it.
    sessions: BTreeMap<String, Vec<(PlaceId, SessionLog)>>,
    /// The session that a trace went to, by the hash of its id.
    traces: HashMap<(PlaceId, u64), String>,
    /// The session that completes a conversation, by its digest.
    conversations: HashMap<(PlaceId, u64), String>,
}

impl Ledger {
    pub fn apply(&mut self, entry: Entry) {
        match entry {
            Entry::Task(task) => {
                self.remove_task(&task.id);
                self.tasks.push(*task);
            }
            Entry::TaskDeleted(id) => self.remove_task(&id),
            Entry::Cursor { place, source, value, rows } => {
                self.cursors.insert((place, source), (value, rows));
            }
            Entry::Place { place, destination, scope } => {
                if place == self.next_place() {
                    self.place_ids.insert((destination.clone(), scope.clone()), place);
                    self.places.push((destination, scope));
                }
            }
            Entry::People { place, task, people } => {
                let owner = intern(&mut self.owners, &task);
                self.people
                    .entry(place)
                    .or_default()
                    .extend(people.into_iter().map(|person| (person, owner)));
            }
            Entry::Session { place, id, change } => self.change_session(place, id, change),
        }
    }

    fn remove_task(&mut self, id: &str) {
        if let Some(index) = self.tasks.iter().rposition(|task| task.id == id) {
            self.tasks.remove(index);
        }
    }

    fn change_session(&mut self, place: PlaceId, id: String, change: Change) {
        match &change {
            Change::Traces(traces) => {
                self.traces.extend(traces.iter().map(|trace| ((place, digest::of_id(trace)), id.clone())));
            }
            Change::Seen { completes: Some((_, digest)), .. } => {
                self.conversations.insert((place, *digest), id.clone());
            }
            // What was taken back lies behind the source's cursor, and must be read again.
            Change::Retired => self.cursors.clear(),
            _ => {}
        }
        let logs = self.sessions.entry(id).or_default();
        let index = logs.binary_search_by_key(&place, |log| log.0).unwrap_or_else(|index| {
            logs.reserve_exact(1);
            logs.insert(index, (place, SessionLog::default()));
            index
        });
        logs[index].1.apply(change, |task| intern(&mut self.owners, task));
    }

    pub fn next_place(&self) -> PlaceId {
        self.places.len() as PlaceId
    }

    pub fn place_id(&self, destination: &Destination, scope: &Scope) -> Option<PlaceId> {
        self.place_ids.get(&(destination.clone(), scope.clone())).copied()
    }

    pub fn scope(&self, place: PlaceId) -> Option<&Scope> {
        self.places.get(place as usize).map(|(_, scope)| scope)
    }

    pub fn scopes_at(&self, destination: &Destination) -> impl Iterator<Item = &Scope> {
        self.places.iter().filter(move |(at, _)| at == destination).map(|(_, scope)| scope)
    }

    /// A place, and then those that differ from it only in their user.
    pub fn siblings(&self, place: PlaceId) -> impl Iterator<Item = PlaceId> {
        let shared = |id: PlaceId| {
            let (destination, scope) = self.places.get(id as usize)?;
            Some((destination, &scope.team_id, &scope.agent_id, &scope.task_id))
        };
        let others = (0..self.next_place())
            .rev()
            .filter(move |other| *other != place && shared(*other) == shared(place));
        [place].into_iter().chain(others)
    }

    pub fn owner(&self, task: &str) -> Option<Owner> {
        self.owners.iter().rposition(|id| id == task).map(|index| index as Owner)
    }

    pub fn task_id(&self, owner: Owner) -> &str {
        &self.owners[owner as usize]
    }

    pub fn session(&self, place: PlaceId, id: &str) -> Option<&SessionLog> {
        let logs = self.sessions.get(id)?;
        logs.binary_search_by_key(&place, |log| log.0).ok().map(|index| &logs[index].1)
    }

    /// The sessions of a place whose ids start with this.
    pub fn sessions_from(&self, place: PlaceId, prefix: &str) -> Vec<&str> {
        let ids = self.sessions.range(prefix.to_owned()..).map(|(id, _)| id.as_str());
        ids.take_while(move |id| id.starts_with(prefix))
            .filter(move |id| self.session(place, id).is_some())
            .collect()
    }

    /// Whether rows have gone to this session id in another scope, or under another service id, at the same address.
    pub fn is_used_elsewhere(&self, place: PlaceId, destination: &Destination, id: &str) -> bool {
        let same_store = |other: PlaceId| {
            self.places.get(other as usize).is_some_and(|at| at.0.address == destination.address)
        };
        let mut logs = self.sessions.get(id).into_iter().flatten();
        logs.any(|(other, log)| *other != place && same_store(*other) && log.was_used())
    }

    /// The sessions of a store, in every scope.
    pub fn sessions_at(
        &self,
        destination: &Destination,
    ) -> impl Iterator<Item = (PlaceId, &str, &SessionLog)> {
        let is_here =
            move |place: PlaceId| self.places.get(place as usize).is_some_and(|at| at.0 == *destination);
        self.logs().filter(move |(place, ..)| is_here(*place))
    }

    fn logs(&self) -> impl Iterator<Item = (PlaceId, &str, &SessionLog)> {
        self.sessions
            .iter()
            .flat_map(|(id, logs)| logs.iter().map(move |(place, log)| (*place, id.as_str(), log)))
    }

    /// Every session in which a task may have rows.
    pub fn sessions_of(&self, task: &str) -> impl Iterator<Item = (PlaceId, &str)> {
        let owner = self.owner(task);
        let logs = self
            .logs()
            .take_while(move |_| owner.is_some())
            .filter(move |(_, _, log)| log.owners().any(|other| Some(other) == owner));
        logs.map(|(place, id, _)| (place, id))
    }

    pub fn session_of_trace(&self, place: PlaceId, trace_id: &str) -> Option<&str> {
        self.traces.get(&(place, digest::of_id(trace_id))).map(String::as_str)
    }

    pub fn session_completing(&self, place: PlaceId, digest: u64) -> Option<&str> {
        self.conversations.get(&(place, digest)).map(String::as_str)
    }

    /// The end users whose words were sent to a place and not taken back.
    pub fn people(&self, place: PlaceId) -> impl Iterator<Item = &str> {
        let undone =
            |owner| self.tasks.iter().rev().any(|task| task.undone && task.id == self.task_id(owner));
        let people = self.people.get(&place).into_iter().flatten();
        people.filter(move |(_, owner)| !undone(*owner)).map(|(person, _)| person.as_str())
    }

    pub fn last_import(&self) -> Option<&Task> {
        let mut imports = self.tasks.iter().rev().filter(|task| task.kind != TaskKind::Export);
        let newest = imports.clone().next();
        imports.find(|task| task.done > 0 || self.sessions_of(&task.id).next().is_some()).or(newest)
    }
}

fn intern(owners: &mut Vec<String>, task: &str) -> Owner {
    let index = owners.iter().rposition(|id| id == task).unwrap_or_else(|| {
        owners.push(task.to_owned());
        owners.len() - 1
    });
    index as Owner
}
