//! What an import would cost a store that holds none of it yet. A dry run tells the same of just what is missing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, Role};
use crate::sources::records::RecordPreview;
use crate::stores::{Cost, Scope, SessionLoad, WritePolicy, memory_core};
use crate::sync::Assigned;

/// Records are not held in memory, so their sessions and sizes are guessed.
const RECORDS_A_SESSION: u64 = 10;
const BYTES_A_RECORD: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate {
    pub conversations: u64,
    /// Or records.
    pub messages: u64,
    pub cost: Cost,
}

impl Estimate {
    /// Until a store is chosen, the cost is that of one agent in Memory Core.
    pub fn of<'a>(conversations: impl IntoIterator<Item = &'a Conversation>) -> Self {
        let mut estimate = Self::default();
        let mut sessions =
            conversations.into_iter().map(|conversation| estimate.count(conversation, ("", "")));
        let cost = memory_core::cost(&mut sessions);
        Self { cost, ..estimate }
    }

    pub(super) fn of_assigned(assigned: &[Assigned<'_>], policy: &dyn WritePolicy) -> Self {
        let mut estimate = Self::default();
        let cost = policy
            .cost(&mut assigned.iter().map(|one| estimate.count(one.conversation, agent_of(&one.scope))));
        Self { cost, ..estimate }
    }

    /// So many of them are `extracted`. `scopes` says where each person's go.
    pub(super) fn of_records(
        preview: &RecordPreview,
        extracted: u64,
        scopes: &BTreeSet<(String, Scope)>,
        policy: &dyn WritePolicy,
    ) -> Self {
        let messages = preview.memories + preview.messages;
        let people = scopes.iter().collect::<Vec<_>>();
        let people = people.chunk_by(|one, next| one.0 == next.0).map(|scopes| scopes[0]);
        let mut sessions = people.flat_map(|(person, scope)| {
            let records = preview.people.get(person).copied().unwrap_or(preview.unowned);
            let records = (records * extracted).div_ceil(messages.max(1));
            (0..records).step_by(RECORDS_A_SESSION as usize).map(move |first| {
                let rows = (records - first).min(RECORDS_A_SESSION) as usize;
                SessionLoad { agent: agent_of(scope), rows, questions: rows, bytes: rows * BYTES_A_RECORD }
            })
        });
        Self { conversations: 0, messages, cost: policy.cost(&mut sessions) }
    }

    fn count<'a>(
        &mut self,
        Conversation { messages, .. }: &Conversation,
        agent: (&'a str, &'a str),
    ) -> SessionLoad<'a> {
        (self.conversations, self.messages) = (self.conversations + 1, self.messages + messages.len() as u64);
        SessionLoad {
            agent,
            rows: messages.len(),
            questions: messages.iter().filter(|message| message.role == Role::User).count(),
            bytes: messages.iter().map(|message| message.content.len()).sum(),
        }
    }
}

fn agent_of(scope: &Scope) -> (&str, &str) {
    (&scope.team_id, &scope.agent_id)
}
