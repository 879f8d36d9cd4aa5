//! Reads a store as the lines of its backup, and says how much of it that covers.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::pass::Pass;
use crate::Result;
use crate::stores::{LineSink, ReadRequest, Rows, Scope, Stores, visit_rows};

const MESSAGES_AT_ONCE: usize = 1_000;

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
}

impl StoreSource {
    pub(super) async fn read(&self, users: &[String], pass: &mut Pass<'_>) -> Result<()> {
        let Stores { conversations, memories } = &self.stores;
        let (scopes, monitor) = (self.scopes_of(users), pass.monitor);
        if conversations.scopes().is_none() {
            pass.coverage.users =
                Some(scopes.iter().map(|scope| scope.user_id.clone()).sorted().dedup().collect());
        }
        if !memories.keeps_records_whole() {
            // The scopes have chosen the users already, and what they share belongs in their backup.
            pass.matcher.0.user_ids.clear();
        } else if !self.with_conversations {
            pass.total = Some(memories.count(None).await?);
        }
        let is_unread = |known: &&Scope| {
            scopes.iter().any(|read| read.team_id == known.team_id)
                && scopes.binary_search(&known.of_all_tasks()).is_err()
        };
        let partly_read_agents: &Vec<_> =
            &self.known_scopes.iter().filter(is_unread).map(|at| &*at.agent_id).collect();
        let needs_session_ids = !pass.matcher.0.session_ids.is_empty();
        let listing = memories
            .read(&ReadRequest { scopes: &scopes, partly_read_agents, needs_session_ids, monitor }, pass)
            .await?;
        pass.coverage.notes.extend(listing.notes);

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

    /// The scopes that hold these users' rows or, with no users, everyone's that can be found.
    fn scopes_of(&self, users: &[String]) -> Vec<Scope> {
        let home = Scope { task_id: None, ..self.scope.normalized() };
        let listed = self.stores.conversations.scopes();
        let is_listed = listed.is_some();
        let mut scopes = listed.unwrap_or_else(|| {
            let any_agent = self.scope.agent_id.trim().is_empty();
            let takes_agent =
                |agent: &String| any_agent || *agent == home.agent_id || self.own_agents.contains(agent);
            let is_near = |at: &&Scope| at.team_id == home.team_id && takes_agent(&at.agent_id);
            self.known_scopes.iter().filter(is_near).cloned().collect()
        });
        scopes.retain(|scope| users.is_empty() || users.contains(&scope.user_id));
        if !is_listed {
            scopes.extend(
                users.iter().map(|user| Scope { user_id: user.clone(), ..home.clone() }.normalized()),
            );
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
        for rows in pass.monitor.unless_cancelled(rows).await?.chunks(MESSAGES_AT_ONCE) {
            let rows = rows.iter().filter(|row| row.session_id == id);
            pass.take(rows.map(|row| row.saved(scope).to_line()).collect()).await?;
        }
        Ok(())
    }
}
