//! The checkpoint's entries, added up.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::entry::{Assignment, Change, Entry, PlaceId};
use super::forgotten::ForgottenPeople;
use super::session_log::{Owner, SessionLog};
use super::task::{Task, TaskKind};
use crate::conversation::Patterns;
use crate::digest;
use crate::scope::{Destination, Profile, Scope};

/// Its value, and the rows that some places held when it was set.
type SavedCursor = (String, Vec<(PlaceId, usize)>);

type Sessions = BTreeMap<String, Vec<(PlaceId, SessionLog)>>;

/// How earlier imports assigned people, under one team and agent.
#[derive(Default)]
pub(crate) struct EarlierAssignments {
    /// The last choice that was made.
    pub profile: Profile,
    /// Where each person's words last went.
    pub scopes: BTreeMap<String, Scope>,
    /// Of the last such import of traces that was given the same user id.
    pub last_under_same_user: Option<Assignment>,
}

/// An end user whose words a task sent to a scope.
pub(crate) struct SentPerson<'l> {
    pub name: &'l str,
    pub scope: &'l Scope,
    pub task: Owner,
    /// The task gave each person their own.
    pub has_own_user: bool,
    pub has_own_agent: bool,
}

struct Place {
    destination: Destination,
    scope: Scope,
    /// The destination's address in its one spelling.
    address: String,
    /// Its own number, unless the same place had one already, under another spelling.
    first_id: PlaceId,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// The one saved last is last.
    pub tasks: Vec<Task>,
    pub cursors: HashMap<(PlaceId, String), SavedCursor>,
    pub patterns: Patterns,
    pub forgotten: ForgottenPeople,
    /// The profiles that restores wrote, each with its task and the hash of its text.
    pub profiles: Vec<(PlaceId, String, u64)>,
    places: Vec<Place>,
    place_ids: HashMap<(Destination, Scope), PlaceId>,
    /// The places that differ at most in their task, by the one with none.
    task_variants: HashMap<(Destination, Scope), Vec<PlaceId>>,
    /// Oldest first.
    assignments: Vec<(PlaceId, Owner, Assignment)>,
    /// The sessions of which something was ever taken back by choice.
    taken_back: BTreeSet<(PlaceId, String)>,
    /// The task that had succeeded, and is running only because this process has more for it. No entry holds it.
    pub(super) extended: Option<String>,
    /// The ids of `tasks`.
    listed: HashSet<String>,
    /// Numbered in order of first mention.
    owners: HashMap<String, Owner>,
    /// Those of the listed tasks that are undone.
    undone: HashSet<Owner>,
    people: HashMap<PlaceId, Vec<(String, Owner)>>,
    /// Sorted, so that a session's suffixed forms follow it.
    sessions: Sessions,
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
                if task.undone {
                    self.undone.insert(intern(&mut self.owners, &task.id));
                }
                self.listed.insert(task.id.clone());
                self.tasks.push(*task);
            }
            Entry::TaskDeleted(id) => self.remove_task(&id),
            Entry::Cursor { place, source, value, rows } => {
                self.cursors.insert((self.first_id(place), source), (value, rows));
            }
            Entry::Place { place, destination, scope } if place == self.next_place() => {
                let first_id = *self.place_ids.entry((destination.clone(), scope.clone())).or_insert(place);
                if first_id == place {
                    self.task_variants
                        .entry((destination.clone(), scope.of_all_tasks()))
                        .or_default()
                        .push(place);
                }
                self.places.push(Place { address: destination.identity().0, destination, scope, first_id });
            }
            Entry::Place { .. } => {}
            Entry::Profile { place, task, text } => self.profiles.push((self.first_id(place), task, text)),
            Entry::Forgotten { person, hashes } => self.forgotten.add(person, hashes),
            Entry::Lifted(id) => {
                self.forgotten.lift(&id);
                // What was left out lies behind the sources' cursors.
                self.cursors.clear();
            }
            Entry::Patterns(patterns) => self.patterns.add(&patterns),
            Entry::People { place, task, people } => {
                let (place, owner) = (self.first_id(place), intern(&mut self.owners, &task));
                self.people
                    .entry(place)
                    .or_default()
                    .extend(people.into_iter().map(|person| (person, owner)));
            }
            Entry::Assignment { place, task, how } => {
                self.assignments.push((self.first_id(place), intern(&mut self.owners, &task), how));
            }
            Entry::Session { place, id, change } => self.change_session(self.first_id(place), id, change),
        }
    }

    fn first_id(&self, place: PlaceId) -> PlaceId {
        self.places.get(place as usize).map_or(place, |at| at.first_id)
    }

    /// The places of a store, each once.
    pub fn places_at(&self, destination: &Destination) -> impl Iterator<Item = (PlaceId, &Scope)> {
        let (address, service_id) = destination.identity();
        let is_here = move |at: &Place| at.address == address && at.destination.service_id == service_id;
        (0..)
            .zip(&self.places)
            .filter(move |(id, at)| at.first_id == *id && is_here(at))
            .map(|(id, at)| (id, &at.scope))
    }

    fn remove_task(&mut self, id: &str) {
        if self.listed.remove(id)
            && let Some(index) = self.tasks.iter().rposition(|task| task.id == id)
            && let Some(owner) = self.tasks.remove(index).undone.then(|| self.owner(id)).flatten()
        {
            self.undone.remove(&owner);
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
            Change::TakenBack(_) => {
                self.taken_back.insert((place, id.clone()));
            }
            Change::Packed { task, parts } => {
                let owner = Some(intern(&mut self.owners, task));
                parts
                    .iter()
                    .for_each(|part| log_of(&mut self.sessions, place, part.id.clone()).packed_by = owner);
            }
            // What was taken back lies behind the source's cursor, and must be read again.
            Change::Retired => self.cursors.clear(),
            _ => {}
        }
        log_of(&mut self.sessions, place, id).apply(change, |task| intern(&mut self.owners, task));
    }

    pub fn next_place(&self) -> PlaceId {
        self.places.len() as PlaceId
    }

    pub fn place_id(&self, destination: &Destination, scope: &Scope) -> Option<PlaceId> {
        self.place_ids.get(&(destination.clone(), scope.clone())).copied()
    }

    pub fn scope(&self, place: PlaceId) -> Option<&Scope> {
        self.places.get(place as usize).map(|at| &at.scope)
    }

    /// Not those whose ids were only given to an import that sent each person to their own.
    pub fn scopes_at(&self, destination: &Destination) -> impl Iterator<Item = &Scope> {
        let used: HashSet<_> =
            self.logs().map(|(place, ..)| place).chain(self.people.keys().copied()).collect();
        self.places_at(destination).filter(move |(place, _)| used.contains(place)).map(|(_, scope)| scope)
    }

    /// A place, and then the others of its store and team, the newest first.
    pub fn siblings(&self, place: PlaceId) -> Vec<PlaceId> {
        let Some(Place { destination, scope, .. }) = self.places.get(place as usize) else {
            return Vec::new();
        };
        let others =
            self.places_at(destination).filter(|(id, other)| *id != place && other.team_id == scope.team_id);
        let mut ids: Vec<_> = others.map(|(id, _)| id).chain([place]).collect();
        ids.reverse();
        ids
    }

    /// The places that hold one user's rows with one agent, under any task.
    pub fn task_variants(&self, destination: &Destination, scope: &Scope) -> &[PlaceId] {
        self.task_variants.get(&(destination.clone(), scope.of_all_tasks())).map_or(&[], Vec::as_slice)
    }

    /// As [`Self::task_variants`], of a place's scope.
    pub fn variants_of(&self, place: PlaceId) -> &[PlaceId] {
        self.places.get(place as usize).map_or(&[], |at| self.task_variants(&at.destination, &at.scope))
    }

    pub fn owner(&self, task: &str) -> Option<Owner> {
        self.owners.get(task).copied()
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

    /// Among the wanted scopes, those to which a task that is not undone wrote under this session id, with any suffix.
    pub fn places_with_rows(
        &self,
        stem: &str,
        is_wanted: impl Fn(&Scope) -> bool,
    ) -> impl Iterator<Item = (&Destination, &Scope)> {
        let sessions = self.sessions.range(stem.to_owned()..).take_while(move |(id, _)| id.starts_with(stem));
        sessions.flat_map(|(_, logs)| logs).filter_map(move |(place, log)| {
            let at = self.places.get(*place as usize).filter(|at| is_wanted(&at.scope))?;
            log.owners()
                .chain(log.packed_by)
                .any(|owner| !self.undone.contains(&owner))
                .then_some((&at.destination, &at.scope))
        })
    }

    /// Whether rows have gone to this session id in another scope, or under another service id, at the same address.
    pub fn is_used_elsewhere(&self, place: PlaceId, id: &str) -> bool {
        let address = |place: PlaceId| self.places.get(place as usize).map(|at| &at.address);
        let same_store = |other: PlaceId| address(other) == address(place);
        let mut logs = self.sessions.get(id).into_iter().flatten();
        logs.any(|(other, log)| *other != place && same_store(*other) && log.was_used())
    }

    /// The sessions of a store, in every scope.
    pub fn sessions_at(
        &self,
        destination: &Destination,
    ) -> impl Iterator<Item = (PlaceId, &str, &SessionLog)> {
        let here: HashSet<_> = self.places_at(destination).map(|(id, _)| id).collect();
        self.logs().filter(move |(place, ..)| here.contains(place))
    }

    fn logs(&self) -> impl Iterator<Item = (PlaceId, &str, &SessionLog)> {
        self.sessions
            .iter()
            .flat_map(|(id, logs)| logs.iter().map(move |(place, log)| (*place, id.as_str(), log)))
    }

    /// Every session in which a task may have rows.
    pub fn sessions_of(&self, task: &str) -> impl Iterator<Item = (PlaceId, &str)> {
        let owner = self.owner(task);
        let logs = self.logs().take_while(move |_| owner.is_some()).filter(move |(_, _, log)| {
            log.packed_by.is_none() && log.owners().any(|other| Some(other) == owner)
        });
        logs.map(|(place, id, _)| (place, id))
    }

    /// How many rows the store accepted from a task, in the sessions from which none has been deleted.
    pub fn rows_of(&self, task: &str) -> u64 {
        let (owner, logs) = (self.owner(task), self.logs().filter(|(.., log)| !log.retired));
        logs.flat_map(|(.., log)| &log.owned).filter(|row| Some(row.1) == owner).count() as u64
    }

    pub fn session_of_trace(&self, place: PlaceId, trace_id: &str) -> Option<&str> {
        self.traces.get(&(place, digest::of_id(trace_id))).map(String::as_str)
    }

    pub fn session_completing(&self, place: PlaceId, digest: u64) -> Option<&str> {
        self.conversations.get(&(place, digest)).map(String::as_str)
    }

    /// The sessions of a place from which rows were taken back by choice, and not asked for since.
    pub fn taken_back(&self, place: PlaceId) -> impl Iterator<Item = (&str, &SessionLog)> {
        let ids = self.taken_back.range((place, String::new())..(place + 1, String::new()));
        ids.filter_map(|(place, id)| Some((&**id, self.session(*place, id)?)))
            .filter(|(_, log)| !log.taken_back.is_empty())
    }

    /// The end users whose words were sent to a scope, under any of its tasks, and not taken back.
    pub fn people(&self, destination: &Destination, scope: &Scope) -> BTreeSet<&str> {
        let people = self.task_variants(destination, scope).iter().filter_map(|place| self.people.get(place));
        let standing = people.flatten().filter(|(_, owner)| !self.undone.contains(owner));
        standing.map(|(person, _)| person.as_str()).collect()
    }

    /// Whose words went to which scope of a store and were not taken back, in no order.
    pub fn sent_people(&self, destination: &Destination) -> Vec<SentPerson<'_>> {
        let mut assignments = HashMap::new();
        assignments.extend(self.assignments.iter().map(|(_, owner, how)| (*owner, how)));
        let mut sent = Vec::new();
        for (place, scope) in self.places_at(destination) {
            let people = self.people.get(&place).into_iter().flatten();
            for (name, task) in people.filter(|(_, owner)| !self.undone.contains(owner)) {
                let how = assignments.get(task);
                // The first release recorded no assignments, but a task's people went elsewhere than to its own user.
                let went_elsewhere = || {
                    let is_it = |listed: &&Task| self.owner(&listed.id) == Some(*task);
                    self.tasks
                        .iter()
                        .find(is_it)
                        .is_some_and(|task| task.scope.user_id.trim() != scope.user_id)
                };
                sent.push(SentPerson {
                    name,
                    scope,
                    task: *task,
                    has_own_user: how.is_some() || went_elsewhere(),
                    has_own_agent: how
                        .is_some_and(|how| matches!(how.profile, Profile::AgentPerPerson { .. })),
                });
            }
        }
        sent
    }

    /// What is known of the imports that gave each person their own id, under the team and agent of `home`.
    pub fn earlier_assignments(&self, destination: &Destination, home: &Scope) -> EarlierAssignments {
        let (undone, mut found) = (&self.undone, EarlierAssignments::default());
        let is_near = |scope: &Scope| (&scope.team_id, &scope.agent_id) == (&home.team_id, &home.agent_id);
        let near: HashMap<_, _> = self.places_at(destination).filter(|(_, scope)| is_near(scope)).collect();
        let mut given: HashMap<Owner, (&Scope, Assignment)> = HashMap::new();
        for (place, owner, how) in self.assignments.iter().filter(|(_, owner, _)| !undone.contains(owner)) {
            if let Some(scope) = near.get(place) {
                found.profile = found.profile.followed_by(&how.profile);
                given.insert(*owner, (scope, how.clone()));
            }
        }
        // The first release recorded no assignments, but a task's people went elsewhere than to its own user.
        let tasks = self
            .tasks
            .iter()
            .filter(|task| !task.undone && is_near(&task.scope) && task.destination == *destination);
        let homes: HashMap<_, _> =
            tasks.filter_map(|task| Some((self.owner(&task.id)?, &task.scope))).collect();
        let sent = || {
            self.people
                .iter()
                .flat_map(|(place, people)| people.iter().map(move |one| (one, self.scope(*place))))
        };
        for ((person, owner), scope) in sent() {
            if let Some((home, scope)) =
                homes.get(owner).zip(scope).filter(|(home, at)| home.user_id != at.user_id)
            {
                let how = || Assignment {
                    is_of_traces: true,
                    is_mapped: *person != scope.user_id,
                    ..Assignment::default()
                };
                given.entry(*owner).or_insert_with(|| (home, how()));
            }
        }
        let mut sent: Vec<_> = sent().filter(|((_, owner), _)| given.contains_key(owner)).collect();
        sent.sort_by_key(|((_, owner), _)| *owner);
        found.scopes.extend(
            sent.into_iter().filter_map(|((person, _), scope)| Some((person.clone(), scope?.clone()))),
        );
        let under_home =
            given.into_iter().filter(|(_, (at, how))| how.is_of_traces && at.user_id == home.user_id);
        found.last_under_same_user = under_home.max_by_key(|(owner, _)| *owner).map(|(_, (_, how))| how);
        found
    }

    /// The tasks of which a run failed, was stopped or may still be under way.
    pub fn cut_off(&self) -> HashSet<Owner> {
        let is_cut_off = |task: &&Task| task.is_unfinished() && self.extended.as_ref() != Some(&task.id);
        self.tasks.iter().filter(is_cut_off).filter_map(|task| self.owner(&task.id)).collect()
    }

    pub fn last_import(&self) -> Option<&Task> {
        let mut imports = self.tasks.iter().rev().filter(|task| task.kind != TaskKind::Export);
        let newest = imports.clone().next();
        let logs = self.logs().filter(|(.., log)| log.packed_by.is_none());
        let with_rows: HashSet<_> = logs.flat_map(|(.., log)| log.owners()).collect();
        let has_rows = |task: &Task| self.owner(&task.id).is_some_and(|owner| with_rows.contains(&owner));
        imports.find(|task| !task.wrote_nothing() || has_rows(task)).or(newest)
    }
}

fn log_of(sessions: &mut Sessions, place: PlaceId, id: String) -> &mut SessionLog {
    let logs = sessions.entry(id).or_default();
    let index = logs.binary_search_by_key(&place, |log| log.0).unwrap_or_else(|index| {
        logs.reserve_exact(1);
        logs.insert(index, (place, SessionLog::default()));
        index
    });
    &mut logs[index].1
}

fn intern(owners: &mut HashMap<String, Owner>, task: &str) -> Owner {
    let next = owners.len() as Owner;
    *owners.entry(task.to_owned()).or_insert(next)
}
