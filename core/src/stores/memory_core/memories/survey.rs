//! Finds the users of a team.
//!
//! No route lists them, and writing a conversation registers nobody. The generation log names everyone of whom a memory
//! was ever made. Other lists name users or agents alone, so those are paired up, and each pair is asked for a count.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde::Deserialize;

use super::lists::{Item, Lists, is_refusal};
use crate::backup::NotHeld;
use crate::scope::Scope;
use crate::stores::memories::{Survey, SurveyRequest};
use crate::stores::memory_core::client::Client;
use crate::stores::memory_core::conversations::MemoryCore;
use crate::stores::memory_core::generations::{Depth, Generation, GenerationLog};
use crate::stores::memory_core::pipeline::is_temporary_scope;
use crate::stores::memory_core::request::Body;
use crate::time::Millis;
use crate::{ErrorCode, Result, Text, digest, text};

/// The start of 2026, before the first Gateway that kept a log.
const FIRST_LOG: Millis = 1_767_225_600_000;
/// The Gateway's clock may be ahead of ours.
const CLOCK_MARGIN_MS: Millis = 24 * 60 * 60 * 1000;
/// Up to this many, every user is tried with every agent. Past it, not with an agent that is one other user's alone.
const MOST_PAIRS: usize = 2_000;
const COUNTS_AT_ONCE: usize = 8;

/// The session that each memory came from, by the hash of the memory's id.
#[derive(Default)]
pub(super) struct Sources(HashMap<u64, Rc<str>>);

impl Sources {
    pub fn session_of(&self, memory_id: &str) -> Option<String> {
        self.0.get(&digest::of_id(memory_id)).map(|id| id.to_string())
    }

    /// The newest extraction comes first, and counts.
    fn add(&mut self, generation: &Generation) {
        let Some(session) = generation.session_id.as_deref().map(Rc::<str>::from) else { return };
        for memory in &generation.output_refs {
            self.0.entry(digest::of_id(&memory.record_id)).or_insert_with(|| session.clone());
        }
    }
}

/// The ids that the lists have named.
#[derive(Default)]
struct Named {
    users: BTreeSet<String>,
    /// Each with the users that it is known to have.
    agents: BTreeMap<String, BTreeSet<String>>,
    other_teams: BTreeSet<String>,
}

impl Named {
    fn add(&mut self, team_id: &str, item: Item) {
        let given = |id: Option<String>| id.filter(|id| !id.trim().is_empty());
        if let Some(other) = given(item.team_id).filter(|id| id != team_id) {
            self.other_teams.insert(other);
            return;
        }
        let user = given(item.user_id);
        if let Some(agent) = given(item.agent_id) {
            self.agents.entry(agent).or_default().extend(user.clone());
        }
        self.users.extend(user);
    }

    /// As agent and user.
    fn pairs(&self, usual_agents: &[&str]) -> BTreeSet<(String, String)> {
        let tries_all = self.users.len() * self.agents.len() <= MOST_PAIRS;
        let mut pairs = BTreeSet::new();
        for (agent, own) in &self.agents {
            let is_usual = usual_agents.contains(&agent.as_str());
            let users = if tries_all || is_usual || own.len() != 1 { &self.users } else { own };
            pairs.extend(users.iter().map(|user| (agent.clone(), user.clone())));
            // Where an import gives each person an agent, this is its name unless another was chosen.
            pairs.extend(
                users.iter().filter(|_| is_usual).map(|user| (format!("{agent}-{user}"), user.clone())),
            );
        }
        pairs
    }
}

pub(super) async fn run(gateway: &MemoryCore, request: &SurveyRequest<'_>) -> Result<(Survey, Sources)> {
    let (client, team_id) = (&gateway.client, request.team_id);
    let (mut named, mut sources, mut warnings) = (Named::default(), Sources::default(), Vec::new());
    let mut scopes: BTreeSet<_> = request.known.iter().cloned().collect();
    let mut elsewhere = BTreeSet::new();
    let visit = |generation: Generation| match generation.scope().of_all_tasks() {
        scope if is_temporary_scope(&scope) => {}
        scope if scope.team_id != team_id => {
            named.other_teams.insert(scope.team_id.clone());
            elsewhere.insert(scope);
        }
        scope => {
            sources.add(&generation);
            scopes.insert(scope);
        }
    };
    let window = (FIRST_LOG, request.now + CLOCK_MARGIN_MS);
    let has_log = match GenerationLog::new(client.clone()).read(window, Depth::All, visit).await {
        Err(error) if is_refusal(error.code) && error.code != ErrorCode::Auth => false,
        read => read.map(|()| true)?,
    };
    warnings.extend((!has_log).then(no_log));

    let lists = Lists { client, team_id };
    let (mut members, mut agents) = (None, None);
    if client.has_user_key() {
        (members, agents) = (lists.team_members().await?, lists.registered_agents().await?);
        warnings.extend(agents.is_none().then(user_key_refused));
    }
    let skills = lists.skills().await?;
    let count = |items: &Option<Vec<Item>>| items.as_ref().map(|items| items.len() as u64);
    let (prompts, knowledge) = (count(&lists.prompts().await?), count(&lists.knowledge().await?));
    let not_held = NotHeld { prompts, skills: count(&skills), knowledge, other_teams: Vec::new() };

    let listed = [lists.registered_users().await?, members, agents, skills, lists.prompt_settings().await?];
    listed.into_iter().flatten().flatten().for_each(|item| named.add(team_id, item));
    for Scope { agent_id, user_id, .. } in scopes.iter().cloned() {
        named.add(team_id, Item { team_id: None, agent_id: Some(agent_id), user_id: Some(user_id) });
    }
    named.users.extend(request.users.iter().map(|user| (*user).to_owned()));
    for agent in request.agents {
        named.agents.entry((*agent).to_owned()).or_default();
    }

    let scope_of =
        |(agent_id, user_id)| Scope { team_id: team_id.to_owned(), agent_id, user_id, task_id: None };
    let guesses = named.pairs(request.agents).into_iter().map(scope_of);
    let guesses = guesses.filter(|scope| !scopes.contains(scope) && !is_temporary_scope(scope)).collect_vec();
    let counted =
        stream::iter(guesses).map(async |scope| Ok(holds_anything(client, &scope).await?.then_some(scope)));
    let confirmed: Result<Vec<_>> = counted.buffered(COUNTS_AT_ONCE).try_collect().await;
    scopes.extend(confirmed?.into_iter().flatten());

    let survey = Survey {
        scopes: scopes.into_iter().collect(),
        elsewhere: elsewhere.into_iter().collect(),
        not_held: NotHeld { other_teams: named.other_teams.into_iter().collect(), ..not_held },
        limits: Vec::from_iter(has_log.then(who_cannot_be_found)),
        warnings,
    };
    Ok((survey, sources))
}

async fn holds_anything(client: &Client, scope: &Scope) -> Result<bool> {
    #[derive(Deserialize)]
    struct Count {
        total: u64,
    }
    for route in ["/v3/conversation/count", "/v3/atomic/count"] {
        match client.call::<Count>(route, &Body::of(scope)).await {
            Ok(Count { total: 0 }) => {}
            // A key may be good for some users only.
            Err(error) if error.code == ErrorCode::Auth => break,
            counted => return counted.map(|_| true),
        }
    }
    Ok(false)
}

fn who_cannot_be_found() -> Text {
    text!(
        "A user cannot be found if the Gateway's log has no memory of theirs, they are not registered, and no import in this checkpoint wrote for them; such a user must be named.",
        "如果某位用户在网关日志中没有任何记忆、未注册，且当前检查点中的导入也未涉及，则无法被发现；这类用户需要逐一指定。"
    )
}

fn no_log() -> Text {
    text!(
        "This Gateway's generation log cannot be read, and it is the only list of everyone who has memories. So users may be missing; check who is covered, and name any others.",
        "无法读取此网关的生成日志，而它是唯一能列出所有拥有记忆的用户的途径，因此可能遗漏用户；请核对已涵盖的用户，并逐一指定其余用户。"
    )
}

fn user_key_refused() -> Text {
    text!(
        "The Gateway did not list the team's agents for the user key that was given, so some may be missing; check that key.",
        "网关未接受所提供的用户密钥，无法列出团队的智能体，因此可能有遗漏；请检查该密钥。"
    )
}
