//! The one ownership gate. Every conversation, saved message and memory gets its scope here, or is held back. It
//! knows how earlier imports assigned people.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use super::engine::Engine;
use super::id_map::IdMap;
use super::owners::Owners;
use super::people::{
    People, expect_map_fits, expect_no_group, expect_no_map, expect_no_move, expect_no_placeholder,
    expect_one_person, expect_one_profile, expect_own_agents, expect_same_field, expect_user_column,
};
use super::wanted::Assigned;
use crate::backup::{self, Item, Origin, Record, SavedMessage, short_id};
use crate::checkpoint::{Alias, Assignment, Entry};
use crate::conversation::Conversation;
use crate::monitor::{HeldBack, HoldReason};
use crate::sources::records::RecordPreview;
use crate::stores::{Profile, Scope};
use crate::{Result, Text, error, text};

/// What a job says about whose memory it becomes.
pub(crate) struct Ownership<'a> {
    /// The ids that were given.
    pub home: &'a Scope,
    pub people: &'a People,
    /// The field that names people, unless it is found by itself.
    pub field: Option<&'a str>,
    pub merge_people: bool,
    pub profile: &'a Profile,
    pub mapped_agents: &'a BTreeMap<String, String>,
    /// Records go to the given agent, whichever they name.
    pub one_agent: bool,
}

pub(crate) struct Gate<'a> {
    engine: &'a Engine,
    said: Ownership<'a>,
    home: Scope,
    /// `None` if everything goes to the given user.
    owners: Option<Owners>,
    /// Where earlier imports under this agent sent each person.
    earlier: BTreeMap<String, Scope>,
    /// What names nobody goes to the given user. That is so only if it cannot be someone else's.
    takes_unnamed: bool,
    is_for_records: bool,
    /// The agents under which the records have forgotten people, of whom their summaries may speak.
    agents_of_forgotten: BTreeSet<String>,
}

/// A line of a backup that has passed the gate.
pub(crate) enum Admitted<'e> {
    Memory(Option<Scope>, &'e Record<'e>),
    Message(Scope, &'e SavedMessage<'e>),
    /// A summary that was drawn from several people, and so is nobody's.
    Shared,
    /// It is of a forgotten person, or may speak of one.
    Forgotten,
}

impl<'a> Gate<'a> {
    /// Where nothing is said, a scope whose last import gave each person their own id does so again.
    pub fn for_conversations(engine: &'a Engine, said: Ownership<'a>) -> Result<Self> {
        Self::new(engine, said, false)
    }

    pub fn for_records(engine: &'a Engine, said: Ownership<'a>, preview: &RecordPreview) -> Result<Self> {
        let changes_ids = said.one_agent
            || *said.people == People::OneUser
            || said.people.ids().is_some()
            || matches!(said.profile, Profile::AgentPerPerson { .. });
        if engine.stores.memories.keeps_records_whole() && changes_ids && preview.memories > 0 {
            return Err(error!(
                Usage,
                "This store keeps each memory with the ids that it has; import them as they are, or change the ids in the file.",
                "该存储会原样保留每条记忆自带的 ID；请按原样导入，或先在文件中修改 ID。"
            ));
        }
        let given = said.home.user_id.trim();
        let mut gate = Self::new(engine, said, true)?;
        if given.is_empty() && (gate.owners.is_none() || preview.people.is_empty() && preview.unowned > 0) {
            return Err(error!(
                Usage,
                "Nothing says whose memories these are; give the user with {UserId}.",
                "无法确定这些记忆属于谁；请用 {UserId:#} 指定用户。"
            ));
        }
        let is_given = |person| {
            gate.user_for(slice::from_ref(person), true).is_ok_and(|id| short_id(id) == short_id(given))
        };
        gate.takes_unnamed = !given.is_empty() && preview.people.keys().all(is_given);
        for (person, agents) in &preview.agents {
            if gate.is_forgotten_actor(Some(person)) {
                gate.agents_of_forgotten.extend(agents.iter().map(|agent| short_id(agent).into_owned()));
            }
        }
        Ok(gate)
    }

    fn new(engine: &'a Engine, said: Ownership<'a>, is_for_records: bool) -> Result<Self> {
        let home = said.home.normalized();
        let earlier = engine.context.checkpoint.ledger().earlier_assignments(&engine.destination(), &home);
        let mut profile = earlier.profile.followed_by(said.profile);
        if let Profile::AgentPerPerson { agents, .. } = &mut profile {
            agents.extend(said.mapped_agents.clone());
            expect_own_agents(agents)?;
        }
        let owners = match (said.people, earlier.last_under_same_user) {
            (People::EachTheirOwn { ids }, _) => Some(Owners::new(ids.clone(), said.merge_people, profile)?),
            (People::Unsaid, _) if is_for_records => Some(Owners::new(None, true, profile)?),
            (People::Unsaid, Some(Assignment { is_mapped, merges_people, field, .. })) => {
                expect_same_field(field.as_deref(), said.field)?;
                let pairs =
                    earlier.scopes.iter().map(|(person, scope)| (person.clone(), scope.user_id.clone()));
                Some(Owners::new(is_mapped.then(|| IdMap(pairs.collect())), merges_people, profile)?)
            }
            _ if matches!(said.profile, Profile::AgentPerPerson { .. }) => {
                return Err(error!(
                    Usage,
                    "{AgentPerPerson} would be ignored, since everything goes to one user; add {EachPerson}, or leave it out.",
                    "所有内容都会写给同一位用户，{AgentPerPerson:#} 不会生效；请加上 {EachPerson:#}，或去掉它。"
                ));
            }
            _ => None,
        };
        Ok(Self {
            engine,
            said,
            home,
            owners,
            earlier: earlier.scopes,
            takes_unnamed: false,
            is_for_records,
            agents_of_forgotten: BTreeSet::new(),
        })
    }

    /// How people are assigned, once what earlier imports chose is filled in.
    pub fn choices(&self) -> (People, Profile) {
        match &self.owners {
            Some(Owners { ids, profile, .. }) => (People::EachTheirOwn { ids: ids.clone() }, profile.clone()),
            None => (self.said.people.clone(), Profile::Unsaid),
        }
    }

    /// Whether several people may get one id, as was said now or for the id map that is remembered.
    pub fn merges_people(&self) -> bool {
        self.owners.as_ref().is_some_and(|owners| owners.merges_people)
    }

    /// What lets later imports do as this task does.
    pub fn entry(&self, task_id: &str) -> Option<Entry> {
        let Owners { ids, merges_people, profile, .. } = self.owners.as_ref()?;
        let (is_of_traces, profile) = (!self.is_for_records, profile.clone());
        let field = self.said.field.map(str::to_owned);
        let how = Assignment {
            is_of_traces,
            is_mapped: ids.is_some(),
            field,
            merges_people: *merges_people,
            profile,
        };
        Some(Entry::Assignment { place: self.engine.place(&self.home), task: task_id.to_owned(), how })
    }

    /// Fails if the conversations would mix people in a way that nobody has allowed.
    pub fn check_conversations(
        &self,
        conversations: &[Conversation],
        assigned: &[Assigned<'_>],
    ) -> Result<()> {
        let people = conversations.iter().flat_map(|each| &each.people);
        if self.owners.is_none() && *self.said.people == People::Unsaid {
            expect_one_person(self.engine, &self.home, people.clone().map(String::as_str))?;
            expect_no_group(conversations)?;
            expect_user_column(conversations, &self.home)?;
            expect_no_placeholder(self.engine, conversations, &self.home)?;
            expect_no_move(&self.earlier, &self.home, people.clone())?;
        }
        if *self.said.people == (People::EachTheirOwn { ids: None }) {
            expect_no_map(&self.earlier, people.clone())?;
        }
        self.check(people, assigned.iter().map(|one| one.scope.clone()).collect(), true)
    }

    /// Records that keep their agent ids were under those agents already, and are not asked about.
    pub fn check_records(&self, preview: &RecordPreview) -> Result<()> {
        let moved = preview
            .people
            .keys()
            .filter(|person| self.said.one_agent || preview.with_no_agent.contains(*person));
        let scopes = moved.filter_map(|person| self.scope_for(slice::from_ref(person), None, true).ok());
        self.check(preview.people.keys(), scopes.collect(), self.said.people.ids().is_some())
    }

    /// `scopes` are those that the people would get with the given agent.
    fn check<'p>(
        &self,
        people: impl Iterator<Item = &'p String>,
        scopes: BTreeSet<Scope>,
        joins_earlier_people: bool,
    ) -> Result<()> {
        self.said.people.ids().map_or(Ok(()), |ids| expect_map_fits(ids, people, &self.earlier))?;
        scopes.iter().try_for_each(|scope| self.engine.store().check_ids(scope))?;
        if let Some(Owners { profile: Profile::AgentPerPerson { .. }, .. }) = &self.owners {
            let own =
                self.earlier.values().filter(|scope| scope.agent_id != self.home.agent_id).chain(&scopes);
            let mut agents = BTreeMap::new();
            agents.extend(own.map(|scope| (scope.user_id.clone(), scope.agent_id.clone())));
            expect_own_agents(&agents)?;
        }
        let is_unsaid = self.owners.as_ref().is_some_and(|owners| owners.profile == Profile::Unsaid);
        if !is_unsaid || scopes.is_empty() || !self.engine.store().shares_profile() {
            return Ok(());
        }
        let earlier = self.earlier.values().filter(|_| joins_earlier_people);
        expect_one_profile(
            scopes.iter().chain(earlier).map(|scope| &*scope.user_id).collect(),
            &self.home.agent_id,
        )
    }

    /// If a user was given, and the records go to others: what to say about that.
    pub fn passed_over_user(&self, preview: &RecordPreview) -> Option<Text> {
        let (user, people) = (self.said.home.user_id.trim(), preview.people.len());
        (!self.engine.stores.memories.keeps_records_whole() && !user.is_empty() && !self.takes_unnamed).then(|| {
            text!(
                "The records name {people} user(s), and each goes to its own actor_id, not to {user}; {OneUser} gives them all to {user}.",
                "这些记录涉及 {people} 位用户，每条都会写入各自的 actor_id，而不是 {user}；使用 {OneUser:#} 可全部归给 {user}。"
            )
        })
    }

    pub fn assign<'c>(&self, conversations: &'c [Conversation]) -> (Vec<Assigned<'c>>, Vec<HeldBack>) {
        let (mut assigned, mut held_back) = (Vec::new(), Vec::new());
        for conversation in conversations {
            match self.scope_of(conversation) {
                Ok(scope) => assigned.push(Assigned { conversation, scope, by_text_alone: false }),
                Err(reason) => held_back.push(HeldBack::new(conversation, reason)),
            }
        }
        (assigned, held_back)
    }

    fn scope_of(&self, conversation: &Conversation) -> Result<Scope, HoldReason> {
        let scope = self.scope_for(&conversation.people, None, false);
        let is_forgotten = conversation.people.iter().any(|name| self.is_forgotten(Alias::Name(name)))
            || scope.as_ref().is_ok_and(|scope| self.is_forgotten(Alias::User(&scope.user_id)));
        match (&self.owners, &scope) {
            _ if is_forgotten => Err(HoldReason::Forgotten),
            (Some(_), _) if conversation.group_chat => Err(HoldReason::SeveralPeople),
            (Some(owners), Ok(scope)) if owners.would_merge(&conversation.people[0], scope, self.engine) => {
                Err(HoldReason::SharedId)
            }
            (Some(_), Ok(scope)) if self.was_anothers(conversation, scope) => Err(HoldReason::SeveralPeople),
            _ => scope,
        }
    }

    fn is_forgotten(&self, alias: Alias<'_>) -> bool {
        self.engine.context.checkpoint.ledger().forgotten.has(alias)
    }

    /// Under the id that a record names, or the one that it would get.
    fn is_forgotten_actor(&self, actor: Option<&str>) -> bool {
        let actor = actor.filter(|actor| !actor.is_empty());
        let given = self.user_for(actor.as_slice(), true).ok();
        actor.into_iter().chain(given).any(|user| self.is_forgotten(Alias::User(user)))
    }

    fn may_speak_of_forgotten(&self, agent: &str) -> bool {
        self.agents_of_forgotten.contains(&*short_id(agent)) || self.is_forgotten(Alias::Agent(agent))
    }

    fn is_forgotten_item(&self, item: &Item<'_>) -> bool {
        match item {
            _ if self.engine.context.checkpoint.ledger().forgotten.list().is_empty() => false,
            Item::Message(message) => self.is_forgotten_actor(message.actor_id.as_deref()),
            Item::Memory(record) if record.actor_id.is_none() && Origin::is_shared(record) => {
                record.assistant_id.as_deref().is_some_and(|agent| self.may_speak_of_forgotten(agent))
            }
            Item::Memory(record) => self.is_forgotten_actor(Origin::user_and_agent(record)[0].as_deref()),
        }
    }

    /// If the records have forgotten people: what to say about that.
    pub fn forgotten_note(&self, preview: &RecordPreview) -> Option<Text> {
        let forgotten = preview.people.iter().filter(|(person, _)| self.is_forgotten_actor(Some(person)));
        let records: u64 = forgotten.map(|(_, records)| records).sum();
        (records > 0).then(|| {
            text!(
                "{records} record(s) are of forgotten people, and are left out with the summaries of their agents.",
                "{records} 条记录属于已被遗忘的用户，将连同其智能体的摘要一并跳过。"
            )
        })
    }

    /// Whether an earlier import gave this thread to someone else, whose words its history may resend.
    fn was_anothers(&self, conversation: &Conversation, own: &Scope) -> bool {
        let (ledger, store) = (self.engine.context.checkpoint.ledger(), self.engine.destination());
        let is_anothers = |scope: &Scope| {
            let people = ledger.people(&store, scope);
            !people.contains(&*conversation.people[0])
                && people.iter().any(|person| self.earlier.get(*person) == Some(scope))
        };
        conversation.thread.is_some()
            && ledger
                .places_with_rows(&conversation.session_id, |scope| scope.user_id != own.user_id)
                .any(|(at, scope)| *at == store && is_anothers(scope))
    }

    /// The error is the reason to skip the line.
    pub fn admit<'e>(&self, entry: &'e backup::Entry<'e>) -> Result<Admitted<'e>, Text> {
        let admitted = match entry.item.as_ref().map_err(Text::clone)? {
            item if self.is_forgotten_item(item) => Admitted::Forgotten,
            Item::Message(message) => {
                let scope = self.scope_for(
                    message.actor_id.as_slice(),
                    message.assistant_id.as_deref(),
                    message.is_ours,
                );
                let scope = scope.map_err(how_to_mend_record)?;
                let task_id = scope.task_id.or_else(|| message.task_id.as_deref().map(str::to_owned));
                Admitted::Message(Scope { task_id, ..scope }, message)
            }
            Item::Memory(record) if self.engine.stores.memories.keeps_records_whole() => {
                Admitted::Memory(None, record)
            }
            Item::Memory(record) if record.actor_id.is_none() && Origin::is_shared(record) => {
                Admitted::Shared
            }
            Item::Memory(record) => {
                let [user, agent] = Origin::user_and_agent(record);
                let scope = match self.scope_for(user.as_slice(), agent.as_deref(), false) {
                    Err(HoldReason::UnusableId) if Origin::is_our_export(record) => {
                        self.scope_for(user.as_slice(), agent.as_deref(), true)
                    }
                    scope => scope,
                };
                let scope = scope.map_err(how_to_mend_record)?;
                let task_id = scope.task_id.or_else(|| Origin::task_of(record));
                Admitted::Memory(Some(Scope { task_id, ..scope }), record)
            }
        };
        if let Admitted::Message(scope, _) | Admitted::Memory(Some(scope), _) = &admitted {
            self.engine.store().check_ids(scope).map_err(|error| error.into_message())?;
        }
        Ok(admitted)
    }

    /// Where an agent's profile goes. It speaks of all that agent's users, so it goes only where just they do.
    pub fn scope_of_profile(&self, agent: &str, preview: &RecordPreview) -> Option<Scope> {
        let regroups = *self.said.people == People::OneUser
            || self.said.people.ids().is_some()
            || matches!(self.said.profile, Profile::AgentPerPerson { .. })
            || self.engine.stores.memories.keeps_records_whole();
        let mut scope = Scope { agent_id: agent.to_owned(), ..self.home.of_all_tasks() };
        if self.said.one_agent {
            let mut named = preview.agents.values().flatten().chain(preview.profiles.keys());
            let is_only_agent = named.all(|other| short_id(other) == short_id(agent));
            let has_own_agents = matches!(self.choices().1, Profile::AgentPerPerson { .. });
            scope.agent_id = (is_only_agent && !has_own_agents).then(|| self.home.agent_id.clone())?;
        }
        (!regroups && !self.may_speak_of_forgotten(agent) && self.engine.store().check_ids(&scope).is_ok())
            .then_some(scope)
    }

    /// The scopes that each person's records get. Records that name nobody are under the empty name.
    pub fn scopes_of_records(&self, preview: &RecordPreview) -> BTreeSet<(String, Scope)> {
        let has_unnamed = preview.unowned > 0 && !preview.agents.contains_key("");
        let agentless = preview.with_no_agent.iter().map(String::as_str).chain(has_unnamed.then_some(""));
        let with_agent = preview
            .agents
            .iter()
            .flat_map(|(person, agents)| agents.iter().map(|agent| (person.as_str(), Some(agent.as_str()))));
        let scope = |(person, agent): (&str, Option<&str>)| {
            if self.is_forgotten_actor(Some(person)) {
                return None;
            }
            let people = Some(person).filter(|person| !person.is_empty());
            Some((person.to_owned(), self.scope_for(people.as_slice(), agent, true).ok()?))
        };
        agentless.map(|person| (person, None)).chain(with_agent).filter_map(scope).collect()
    }

    fn scope_for(
        &self,
        people: &[impl AsRef<str>],
        agent: Option<&str>,
        is_trusted: bool,
    ) -> Result<Scope, HoldReason> {
        let user = self.user_for(people, is_trusted)?.trim();
        let agent_id = match (agent.filter(|_| !self.said.one_agent), &self.owners) {
            // A choice that is only remembered does not move records that name their agent.
            (Some(own), _) if !matches!(self.said.profile, Profile::AgentPerPerson { .. }) => own.to_owned(),
            (named, Some(owners)) => owners.agent_of(user, named.unwrap_or(&self.home.agent_id)),
            (_, None) => self.home.agent_id.clone(),
        };
        Ok(Scope { user_id: user.to_owned(), agent_id, ..self.home.clone() }.normalized())
    }

    fn user_for<'p>(
        &'p self,
        people: &'p [impl AsRef<str>],
        is_trusted: bool,
    ) -> Result<&'p str, HoldReason> {
        match (people, &self.owners) {
            (_, None) => Ok(&self.home.user_id),
            ([], _) if self.takes_unnamed => Ok(&self.home.user_id),
            ([], _) => Err(HoldReason::NoUser),
            ([person], Some(owners)) => owners.user_of(person.as_ref(), is_trusted),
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
        HoldReason::UnusableId | HoldReason::SharedId => reason.label(),
        _ => text!(
            "There is no actor_id, while other records have one, so it may be anyone's; add it, or import such records by themselves with {UserId}.",
            "这条记录没有 actor_id，而其他记录有，因此无法确定归属；请补上，或用 {UserId:#} 单独导入这些记录。"
        ),
    }
}
