//! A store that memories are read from or written to.

use std::rc::Rc;

use itertools::Itertools;

use super::MemoryStore;
use crate::store::{Destination, MemoryCore, Scope, Store};
use crate::task::Checkpoint;

#[derive(Clone)]
pub struct Site {
    pub(super) memories: Memories,
    pub(super) conversations: Rc<dyn Store>,
    /// What the user named. A blank agent or user was not named.
    pub(super) scope: Scope,
    known: Vec<Scope>,
}

#[derive(Clone)]
pub(super) enum Memories {
    Local(Rc<dyn MemoryStore>),
    MemoryCore(Rc<MemoryCore>),
}

impl Site {
    /// `scopes` are all those that hold conversations.
    pub fn local(memories: Rc<dyn MemoryStore>, conversations: Rc<dyn Store>, scopes: Vec<Scope>) -> Self {
        Self { memories: Memories::Local(memories), conversations, scope: Scope::default(), known: scopes }
    }

    /// Leave the scope's agent or user blank if none was named. An import then needs each record to name its
    /// user, and an export reads all that the checkpoint knows of.
    pub fn memory_core(client: MemoryCore, scope: Scope, checkpoint: &Checkpoint) -> Self {
        let client = Rc::new(client);
        let team = scope.normalized().team_id;
        let mut known = checkpoint.scopes(&client.destination());
        known.retain(|known| known.team_id == team);
        Self { memories: Memories::MemoryCore(client.clone()), conversations: client, scope, known }
    }

    pub fn destination(&self) -> Destination {
        self.conversations.destination()
    }

    pub(super) fn is_memory_core(&self) -> bool {
        matches!(self.memories, Memories::MemoryCore(_))
    }

    pub(super) fn label(&self) -> String {
        let Destination { address, service_id } = self.destination();
        if service_id.is_empty() { address } else { format!("{address} ({service_id})") }
    }

    /// The scopes that hold these users' rows or, with no users, everyone's that can be found.
    pub(super) fn scopes_of(&self, users: &[String]) -> Vec<Scope> {
        let wanted = |scope: &&Scope| users.is_empty() || users.contains(&scope.user_id);
        let known = self.known.iter().filter(wanted).map(|known| Scope { task_id: None, ..known.clone() });
        if !self.is_memory_core() {
            return known.sorted().dedup().collect::<Vec<_>>();
        }
        let home = Scope { task_id: None, ..self.scope.normalized() };
        let any_agent = self.scope.agent_id.trim().is_empty();
        let mut scopes: Vec<_> = known.filter(|known| any_agent || known.agent_id == home.agent_id).collect();
        scopes.extend(users.iter().map(|user| Scope { user_id: user.clone(), ..home.clone() }.normalized()));
        if users.is_empty() && (scopes.is_empty() || !self.scope.user_id.trim().is_empty()) {
            scopes.push(home);
        }
        scopes.into_iter().sorted().dedup().collect()
    }
}
