//! What an import would cost a store that holds none of it yet. A dry run tells the same of just what is missing.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::conversation::{Conversation, Role};
use crate::sources::records::RecordPreview;
use crate::stores::{Cost, Scope, SessionLoad, WritePolicy, memory_core};
use crate::sync::{Assigned, packed_sessions};

/// Records are not held in memory, so their sessions and sizes are guessed.
const RECORDS_A_SESSION: u64 = 10;
const BYTES_A_RECORD: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate {
    pub conversations: u64,
    /// Or records.
    pub messages: u64,
    /// With a session for each conversation.
    pub cost: Cost,
    /// If packing would save calls.
    pub packed: Option<Cost>,
}

impl Estimate {
    /// Until a store is chosen, the cost is that of one agent in Memory Core, with each person as a user.
    pub fn of<'a>(conversations: impl IntoIterator<Item = &'a Conversation>) -> Self {
        let owned =
            conversations.into_iter().map(|conversation| ((("", ""), &conversation.people), conversation));
        Self::of_owned(owned.collect(), memory_core::cost)
    }

    pub(super) fn of_assigned(assigned: &[Assigned<'_>], policy: &dyn WritePolicy) -> Self {
        let owned = assigned.iter().map(|one| ((agent_of(&one.scope), &one.scope), one.conversation));
        Self::of_owned(owned.collect(), |sessions| policy.cost(sessions))
    }

    /// Each conversation comes with its agent, and whatever tells its user.
    fn of_owned<'a, User: Copy + Ord>(
        owned: Vec<((Agent<'a>, User), &'a Conversation)>,
        cost: impl Fn(&mut dyn Iterator<Item = SessionLoad<'a>>) -> Cost,
    ) -> Self {
        let plain = cost(&mut owned.iter().map(|((agent, _), conversation)| load(*agent, &[conversation])));
        let mut agents = BTreeMap::<_, Vec<_>>::new();
        owned.iter().for_each(|((agent, user), one)| agents.entry(*agent).or_default().push((*user, *one)));
        let packs = |(agent, owned)| packed_sessions(owned).into_iter().map(move |pack| load(agent, &pack));
        let packed = cost(&mut agents.into_iter().flat_map(packs));
        Self {
            conversations: owned.len() as u64,
            messages: owned.iter().map(|(_, conversation)| conversation.messages.len() as u64).sum(),
            cost: plain,
            packed: (packed.model_calls < plain.model_calls).then_some(packed),
        }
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
        Self { conversations: 0, messages, cost: policy.cost(&mut sessions), packed: None }
    }
}

type Agent<'a> = (&'a str, &'a str);

/// Of conversations that share a session.
fn load<'a>(agent: Agent<'a>, conversations: &[&Conversation]) -> SessionLoad<'a> {
    let messages = || conversations.iter().flat_map(|conversation| &conversation.messages);
    SessionLoad {
        agent,
        rows: messages().count(),
        questions: messages().filter(|message| message.role == Role::User).count(),
        bytes: messages().map(|message| message.content.len()).sum(),
    }
}

fn agent_of(scope: &Scope) -> Agent<'_> {
    (&scope.team_id, &scope.agent_id)
}
