//! What the core's first plan leaves to be asked, and what the person has answered.

use std::collections::BTreeMap;

use leptos::prelude::*;
use memferry_core::ErrorCode;
use memferry_core::stores::Profile;
use memferry_core::sync::{IdMap, People};
use memferry_web_protocol::{Import, ImportPlan};

use crate::app::App;
use crate::screens::Step;

/// How things stand before anything is answered.
#[derive(Clone)]
pub struct Situation {
    pub import: Import,
    pub plan: ImportPlan,
    pub has_traces: bool,
}

impl Situation {
    pub fn new(app: App, import: Import, plan: ImportPlan) -> Self {
        Self { import, plan, has_traces: app.draft.step.get_untracked() == Step::Traces }
    }

    /// It would mix people, or an earlier import has answered and that answer is to be shown.
    pub fn asks_whose(&self) -> bool {
        self.has_traces
            && (self.plan.people != People::Unsaid || is_refused(&self.plan, ErrorCode::MixedPeople))
    }

    /// An agent was given, and the records name others.
    pub fn asks_which_agent(&self) -> bool {
        let given = self.import.scope.agent_id.trim();
        !self.import.store.is_local()
            && !given.is_empty()
            && self.plan.named_agents.items.iter().any(|agent| agent != given)
    }

    pub fn has_open_question(&self) -> bool {
        is_question(&self.plan) || self.asks_which_agent()
    }

    /// It costs nothing, and there is nothing to warn of.
    pub fn is_plain(&self) -> bool {
        self.import.store.is_local() && self.plan.notes.is_empty() && self.plan.held_back.total == 0
    }
}

pub fn is_refused(plan: &ImportPlan, code: ErrorCode) -> bool {
    plan.refusal.as_ref().is_some_and(|refusal| refusal.code == code)
}

/// Whether it is refused over something that the dialog asks about.
pub fn is_question(plan: &ImportPlan) -> bool {
    is_refused(plan, ErrorCode::MixedPeople) || is_refused(plan, ErrorCode::SharedProfile)
}

/// `None` is not yet answered.
#[derive(Clone, Copy)]
pub struct Answers {
    pub separate: RwSignal<Option<bool>>,
    /// For records, which otherwise each go to their own user.
    pub one_user: RwSignal<bool>,
    pub ids: RwSignal<Option<IdMap>>,
    pub merge_people: RwSignal<bool>,
    pub agent_per_person: RwSignal<Option<bool>>,
    pub template: RwSignal<String>,
    /// By user id, from an id map. They come before the template.
    pub agents: RwSignal<BTreeMap<String, String>>,
    pub keeps_agents: RwSignal<Option<bool>>,
    pub keeps_profile: RwSignal<Option<bool>>,
    pub extract_history: RwSignal<bool>,
    pub new_sessions: RwSignal<bool>,
    pub include_undone: RwSignal<bool>,
}

impl Answers {
    /// For traces they start as earlier imports chose, so that the task itself records what the dialog showed.
    pub fn new(Situation { import, plan, has_traces }: &Situation) -> Self {
        let (separate, ids) = match &plan.people {
            People::EachTheirOwn { ids } if *has_traces => (Some(true), ids.clone()),
            People::OneUser => (Some(false), None),
            _ => (None, None),
        };
        let (agent_per_person, template, agents) = match plan.profile.clone() {
            Profile::AgentPerPerson { template, agents } if *has_traces => (Some(true), template, agents),
            Profile::Shared if *has_traces => (Some(false), None, BTreeMap::new()),
            _ => (None, None, BTreeMap::new()),
        };
        Self {
            separate: RwSignal::new(separate),
            one_user: RwSignal::new(false),
            ids: RwSignal::new(ids),
            merge_people: RwSignal::new(*has_traces && plan.merges_people),
            agent_per_person: RwSignal::new(agent_per_person),
            template: RwSignal::new(template.unwrap_or_default()),
            agents: RwSignal::new(agents),
            keeps_agents: RwSignal::new(None),
            keeps_profile: RwSignal::new(None),
            extract_history: RwSignal::new(false),
            new_sessions: RwSignal::new(import.new_sessions),
            include_undone: RwSignal::new(false),
        }
    }

    pub fn is_one_user(self) -> bool {
        self.one_user.get() || self.separate.get() == Some(false)
    }

    /// Whether the plan is refused for want of one of these answers.
    pub fn are_awaited_by(self, plan: &ImportPlan) -> bool {
        is_refused(plan, ErrorCode::MixedPeople) && self.separate.get().is_none()
            || is_refused(plan, ErrorCode::SharedProfile) && self.agent_per_person.get().is_none()
    }

    pub fn applied_to(self, import: Import) -> Import {
        let is_separate = self.separate.get() == Some(true);
        let people = match is_separate {
            true => People::EachTheirOwn { ids: self.ids.get() },
            false if self.is_one_user() => People::OneUser,
            false => People::Unsaid,
        };
        let template = Some(self.template.read().trim().to_owned()).filter(|template| !template.is_empty());
        let profile = match self.agent_per_person.get().filter(|_| !self.is_one_user()) {
            Some(true) => Profile::AgentPerPerson { template, agents: self.agents.get() },
            Some(false) => Profile::Shared,
            None => Profile::Unsaid,
        };
        Import {
            people,
            merge_people: is_separate && self.merge_people.get(),
            profile,
            one_agent: self.keeps_agents.get() == Some(false),
            replace_profile: self.keeps_profile.get().map(|keeps| !keeps),
            extract_history: self.extract_history.get().then_some(true),
            new_sessions: self.new_sessions.get(),
            include_undone: self.include_undone.get(),
            ..import
        }
    }
}
