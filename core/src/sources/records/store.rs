//! Reads a store as the lines of its backup, and says how much of it that covers.

use std::collections::BTreeSet;
use std::rc::Rc;

use async_once_cell::OnceCell;
use itertools::Itertools;

use super::pass::Pass;
use crate::Result;
use crate::backup::StoreCoverage;
use crate::monitor::Monitor;
use crate::stores::{ReadRequest, Rows, Scope, Stores, Survey, SurveyRequest, save_session, visit_rows};
use crate::time::Millis;

#[derive(Clone)]
pub struct StoreSource {
    pub stores: Stores,
    /// What the user named. A blank agent or user was not named.
    pub scope: Scope,
    /// The scopes that the checkpoint has for this store, in case it cannot list them itself.
    pub known_scopes: Vec<Scope>,
    /// The agents that people were given in place of the one that is named.
    pub own_agents: BTreeSet<String>,
    pub with_conversations: bool,
    /// With none, only the scopes that are named or known are read.
    pub search: Option<Rc<UserSearch>>,
}

/// A search for the users of a store that cannot list them. It is made once, so that every pass reads the same ones.
pub struct UserSearch {
    /// Ids to try besides those that the store tells of.
    hint: Scope,
    now: Millis,
    found: OnceCell<Survey>,
}

impl UserSearch {
    pub(crate) fn new(hint: Scope, now: Millis) -> Self {
        Self { hint, now, found: OnceCell::new() }
    }
}

impl StoreSource {
    pub(super) async fn read(&self, users: &[String], pass: &mut Pass<'_>) -> Result<()> {
        let (Stores { conversations, memories }, monitor) = (&self.stores, pass.monitor);
        let listed = conversations.scopes();
        let is_listed = listed.is_some();
        let survey = if is_listed { None } else { self.survey(users, monitor).await? };
        let found = survey.iter().flat_map(|survey| &survey.scopes);
        let known: Vec<_> = self.known_scopes.iter().chain(found).map(Scope::of_all_tasks).collect();
        let scopes = self.scopes_of(users, listed, &known);
        if !memories.keeps_records_whole() {
            // The scopes have chosen the users already, and what they share belongs in their backup.
            pass.matcher.0.user_ids.clear();
            pass.coverage.has_all_memories = true;
        } else if !self.with_conversations {
            pass.total = Some(memories.count(None).await?);
        }
        let team_id = self.scope.normalized().team_id;
        let is_unread = |known: &&Scope| known.team_id == team_id && scopes.binary_search(known).is_err();
        let partly_read_agents: &Vec<_> = &known.iter().filter(is_unread).map(|at| &*at.agent_id).collect();
        let (with_conversations, needs_session_ids) =
            (self.with_conversations, !pass.matcher.0.session_ids.is_empty());
        let request = ReadRequest {
            scopes: &scopes,
            with_conversations,
            partly_read_agents,
            needs_session_ids,
            monitor,
        };
        let listing = memories.read(&request, pass).await?;

        if !is_listed {
            let covered = || scopes.iter().filter(|at| !listing.empty.contains(at));
            let read: Vec<_> =
                covered().map(|at| &at.user_id).chain(users).cloned().sorted().dedup().collect();
            let of_store = StoreCoverage {
                team_id,
                only_agent: self.only_agent().map(str::to_owned),
                agents: covered().map(|at| at.agent_id.clone()).sorted().dedup().collect(),
                not_held: survey.map(|survey| survey.not_held.clone()).unwrap_or_default(),
            };
            pass.coverage.remarks.extend(of_store.describe(&read));
            (pass.coverage.users, pass.coverage.of_store) = (Some(read), Some(of_store));
        }
        if let Some(survey) = survey.filter(|_| users.is_empty()) {
            pass.coverage.remarks.extend_from_slice(&survey.limits);
            pass.coverage.notes.extend_from_slice(&survey.warnings);
        }
        pass.coverage.remarks.extend(listing.notes);
        pass.coverage.notes.extend(listing.warnings);

        let mut listed = listing.sessions.into_iter().flatten();
        for scope in scopes.iter().filter(|_| self.with_conversations) {
            let sessions = match listed.next() {
                Some(sessions) => sessions,
                None => monitor.unless_cancelled(self.sessions_in(scope)).await?,
            };
            for id in sessions {
                if pass.matcher.takes_session(&id) {
                    self.read_session(scope, &id, pass).await?;
                }
            }
        }
        Ok(())
    }

    fn only_agent(&self) -> Option<&str> {
        Some(self.scope.agent_id.trim()).filter(|agent| !agent.is_empty())
    }

    async fn survey(&self, named: &[String], monitor: &Monitor) -> Result<Option<&Survey>> {
        let Some(UserSearch { hint, now, found }) = self.search.as_deref() else { return Ok(None) };
        let (home, hint) = (self.scope.normalized(), hint.normalized());
        let known = self.known_scopes.iter().filter(|at| at.team_id == home.team_id).map(Scope::of_all_tasks);
        let users = named.iter().map(String::as_str).chain([&*home.user_id, &hint.user_id]);
        let request = SurveyRequest {
            team_id: &home.team_id,
            known: &known.collect::<Vec<_>>(),
            users: &users.collect::<Vec<_>>(),
            agents: &[&home.agent_id, &hint.agent_id],
            now: *now,
            monitor,
        };
        found.get_or_try_init(self.stores.memories.survey(&request)).await.map(Some)
    }

    /// The scopes that hold these users' rows or, with no users, everyone's that can be found.
    fn scopes_of(&self, users: &[String], listed: Option<Vec<Scope>>, known: &[Scope]) -> Vec<Scope> {
        let (home, is_listed) = (self.scope.normalized().of_all_tasks(), listed.is_some());
        let mut scopes = listed.unwrap_or_else(|| {
            let takes_agent = |Scope { agent_id, user_id, .. }: &Scope| {
                self.only_agent().is_none_or(|only| {
                    agent_id == only
                        || self.own_agents.contains(agent_id)
                        || *agent_id == format!("{only}-{user_id}")
                })
            };
            known.iter().filter(|at| at.team_id == home.team_id && takes_agent(at)).cloned().collect()
        });
        scopes.retain(|scope| users.is_empty() || users.contains(&scope.user_id));
        if !is_listed {
            let is_found =
                |user: &&String| self.search.is_some() && scopes.iter().any(|at| at.user_id == **user);
            let others = users.iter().filter(|user| !is_found(user));
            let others: Vec<_> =
                others.map(|user| Scope { user_id: user.clone(), ..home.clone() }.normalized()).collect();
            scopes.extend(others);
            if users.is_empty() && (scopes.is_empty() || !self.scope.user_id.trim().is_empty()) {
                scopes.push(home);
            }
        }
        scopes.into_iter().map(|scope| Scope { task_id: None, ..scope }).sorted().dedup().collect()
    }

    async fn sessions_in(&self, scope: &Scope) -> Result<BTreeSet<String>> {
        let mut ids = BTreeSet::new();
        visit_rows(&*self.stores.conversations, scope, |row| ids.extend([row.session_id])).await?;
        Ok(ids)
    }

    /// Whole and in order, so that a restore needs to hold only one session at a time.
    async fn read_session(&self, scope: &Scope, id: &str, pass: &mut Pass<'_>) -> Result<()> {
        let rows = Rows::of_session(&*self.stores.conversations, scope, id).read(None, |row| row);
        let mut rows = pass.monitor.unless_cancelled(rows).await?;
        rows.retain(|row| row.session_id == id);
        save_session(rows, scope, pass).await
    }
}
