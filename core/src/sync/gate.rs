//! The one ownership gate. Every conversation, saved message and memory gets its scope here, or is held back.

use std::slice;

use super::engine::Engine;
use super::people::{People, expect_no_group, expect_one_person};
use super::wanted::Assigned;
use crate::backup::{Entry, Item, Origin, Record, SavedMessage, short_id};
use crate::conversation::Conversation;
use crate::monitor::{HeldBack, HoldReason};
use crate::sources::records::RecordPreview;
use crate::stores::Scope;
use crate::{Result, Text, error, text};

pub(crate) struct Gate<'a> {
    /// The ids that were given.
    home: &'a Scope,
    people: &'a People,
    /// Whatever names its user goes to that user, not to the given one.
    is_per_person: bool,
    /// What names nobody goes to the given user. That is so only if it cannot be someone else's.
    takes_unnamed: bool,
    /// Everything goes to the given agent, whichever it names.
    one_agent: bool,
    /// The store keeps a memory with whatever ids it has, so it needs no scope.
    keeps_records_whole: bool,
}

/// A line of a backup that has passed the gate.
pub(crate) enum Admitted<'e> {
    Memory(Option<Scope>, &'e Record<'e>),
    Message(Scope, &'e SavedMessage<'e>),
    /// A summary that was drawn from several people, and so is nobody's.
    Shared,
}

impl<'a> Gate<'a> {
    pub fn for_conversations(home: &'a Scope, people: &'a People) -> Self {
        let is_per_person = matches!(people, People::EachTheirOwn { .. });
        Self {
            home,
            people,
            is_per_person,
            takes_unnamed: false,
            one_agent: true,
            keeps_records_whole: false,
        }
    }

    pub fn for_records(
        engine: &Engine,
        home: &'a Scope,
        people: &'a People,
        one_agent: bool,
        preview: &RecordPreview,
    ) -> Result<Self> {
        let mut gate = Self {
            is_per_person: *people != People::OneUser,
            one_agent,
            keeps_records_whole: engine.stores.memories.keeps_records_whole(),
            ..Self::for_conversations(home, people)
        };
        let changes_ids = one_agent || !gate.is_per_person || people.ids().is_some();
        if gate.keeps_records_whole && changes_ids && preview.memories > 0 {
            return Err(error!(
                Usage,
                "This store keeps each memory with the ids that it has; import them as they are, or change the ids in the file.",
                "该存储会原样保留每条记忆自带的 ID；请按原样导入，或先在文件中修改 ID。"
            ));
        }
        let given = home.user_id.trim();
        if given.is_empty() && (!gate.is_per_person || preview.people.is_empty() && preview.unowned > 0) {
            return Err(error!(
                Usage,
                "Nothing says whose memories these are; give the user with {UserId}.",
                "无法确定这些记忆属于谁；请用 {UserId:#} 指定用户。"
            ));
        }
        let is_given =
            |person| gate.user_for(slice::from_ref(person)).is_ok_and(|id| short_id(id) == short_id(given));
        gate.takes_unnamed = !given.is_empty() && preview.people.keys().all(is_given);
        Ok(gate)
    }

    /// Fails if the conversations would put several people's words under one id, and nobody has said that they may.
    pub fn check(&self, engine: &Engine, conversations: &[Conversation]) -> Result<()> {
        if *self.people != People::Unsaid {
            return Ok(());
        }
        expect_one_person(
            engine,
            self.home,
            conversations.iter().flat_map(|each| &each.people).map(String::as_str),
        )?;
        expect_no_group(conversations)
    }

    /// If a user was given, and the records go to others: what to say about that.
    pub fn passed_over_user(&self, preview: &RecordPreview) -> Option<Text> {
        let (user, people) = (self.home.user_id.trim(), preview.people.len());
        (!self.keeps_records_whole && !user.is_empty() && !self.takes_unnamed).then(|| {
            text!(
                "The records name {people} user(s), and each goes to its own actor_id, not to {user}; {OneUser} gives them all to {user}.",
                "这些记录涉及 {people} 位用户，每条都会写入各自的 actor_id，而不是 {user}；使用 {OneUser:#} 可全部归给 {user}。"
            )
        })
    }

    pub fn assign<'c>(&self, conversations: &'c [Conversation]) -> (Vec<Assigned<'c>>, Vec<HeldBack>) {
        let (mut assigned, mut held_back) = (Vec::new(), Vec::new());
        for conversation in conversations {
            let scope = match conversation.group_chat && self.is_per_person {
                true => Err(HoldReason::SeveralPeople),
                false => self.scope_for(&conversation.people, None),
            };
            match scope {
                Ok(scope) => assigned.push(Assigned { conversation, scope, by_text_alone: false }),
                Err(reason) => held_back.push(HeldBack::new(conversation, reason)),
            }
        }
        (assigned, held_back)
    }

    /// The error is the reason to skip the line.
    pub fn admit<'e>(&self, entry: &'e Entry<'e>) -> Result<Admitted<'e>, Text> {
        let admitted = match entry.item.as_ref().map_err(Text::clone)? {
            Item::Message(message) => {
                self.scope_for(message.actor_id.as_slice(), message.assistant_id.as_deref()).map(|scope| {
                    let task_id = scope.task_id.or_else(|| message.task_id.as_deref().map(str::to_owned));
                    Admitted::Message(Scope { task_id, ..scope }, message)
                })
            }
            Item::Memory(record) if self.keeps_records_whole => Ok(Admitted::Memory(None, record)),
            Item::Memory(record) => {
                let [user, agent] = Origin::user_and_agent(record);
                match self.scope_for(user.as_slice(), agent.as_deref()) {
                    Err(_) if Origin::is_shared(record) => Ok(Admitted::Shared),
                    scope => scope.map(|scope| Admitted::Memory(Some(scope), record)),
                }
            }
        };
        admitted.map_err(how_to_mend_record)
    }

    fn scope_for(&self, people: &[impl AsRef<str>], agent: Option<&str>) -> Result<Scope, HoldReason> {
        let user_id = self.user_for(people)?.to_owned();
        let agent_id = agent.filter(|_| !self.one_agent).unwrap_or(&self.home.agent_id).to_owned();
        Ok(Scope { user_id, agent_id, ..self.home.clone() }.normalized())
    }

    fn user_for<'p>(&'p self, people: &'p [impl AsRef<str>]) -> Result<&'p str, HoldReason> {
        match (people, self.people.ids()) {
            _ if !self.is_per_person => Ok(&self.home.user_id),
            ([], _) if self.takes_unnamed => Ok(&self.home.user_id),
            ([], _) => Err(HoldReason::NoUser),
            ([person], _) if person.as_ref().trim().is_empty() => Err(HoldReason::NoUser),
            ([person], None) => Ok(person.as_ref()),
            ([person], Some(ids)) => {
                ids.0.get(person.as_ref()).map(String::as_str).ok_or(HoldReason::NotInMap)
            }
            _ => Err(HoldReason::SeveralPeople),
        }
    }
}

fn how_to_mend_record(reason: HoldReason) -> Text {
    match reason {
        HoldReason::NotInMap => {
            text!(
                "The actor_id is not in the id map; add it there.",
                "ID 对照表中没有这个 actor_id；请补上。"
            )
        }
        _ => text!(
            "There is no actor_id, while other records have one, so it may be anyone's; add it, or import such records by themselves with {UserId}.",
            "这条记录没有 actor_id，而其他记录有，因此无法确定归属；请补上，或用 {UserId:#} 单独导入这些记录。"
        ),
    }
}
