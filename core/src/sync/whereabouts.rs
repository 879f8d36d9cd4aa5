//! Finds every scope in which a store holds something of one person, and whose the summaries of their agents are.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::aliases::Aliases;
use super::engine::Engine;
use super::naming;
use super::people::some_of;
use crate::stores::{Layer, Rows, Scope, Survey, SurveyRequest};
use crate::{Result, Text, error, text};

const SCOPES_AT_ONCE: usize = 4;

/// Whom to forget, and where to look.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ForgetSelection {
    /// Their user id in the store, or the name that traces give them.
    pub person: String,
    /// A team and an agent to try, besides all that can be found.
    pub team_id: String,
    pub agent_id: String,
    /// Erases only in that team; and only with that agent and the person's own.
    pub only_team: bool,
    pub only_agent: bool,
}

/// What forgetting a person would remove, for the user to confirm.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ForgetPlan {
    pub person: String,
    /// Also those that are empty by now.
    pub scopes: Vec<PersonScope>,
    pub messages: u64,
    pub memories: u64,
    /// The scenario files and profiles of the agents that are theirs alone.
    pub own_summaries: u64,
    /// Those of other agents that they used. They are everyone's, and go only on a consent of their own.
    pub shared_summaries: u64,
    /// Imports that this checkpoint has no record of wrote for them, and would do so again.
    pub is_imported_elsewhere: bool,
    /// What may be missed.
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PersonScope {
    pub scope: Scope,
    pub messages: u64,
    pub memories: u64,
    /// Of its agent. Where the person is two users of one agent, the first has them.
    pub summaries: u64,
    pub is_own_agent: bool,
}

impl ForgetPlan {
    pub fn is_empty(&self) -> bool {
        self.messages + self.memories + self.own_summaries + self.shared_summaries == 0
    }

    /// For a checkpoint that nobody chose, as when a command is run from the wrong folder.
    pub fn expect_kept_out(&self) -> Result<()> {
        if !self.is_imported_elsewhere {
            return Ok(());
        }
        Err(error!(
            Usage,
            "Nothing was erased, since the next import would bring them back; give the saved job or the {CheckpointFile} of those imports. If they have ended, any {CheckpointFile} will do.",
            "没有删除任何内容，因为下一次导入会把他们带回来；请指定那些导入所用的作业文件或 {CheckpointFile:#}。如果那些导入已不再运行，指定任意 {CheckpointFile:#} 即可。"
        ))
    }
}

pub(crate) async fn plan_forgetting(engine: &Engine, chosen: &ForgetSelection) -> Result<ForgetPlan> {
    let person = chosen.person.trim();
    let aliases = Aliases::of(person, &engine.context.checkpoint.ledger().sent_people(&engine.destination()));
    let home =
        Scope { team_id: chosen.team_id.clone(), agent_id: chosen.agent_id.clone(), ..Scope::default() }
            .normalized();
    // An agent that is making its first memory is on none of the store's lists yet.
    engine.stores.memories.until_idle(&engine.context).await?;
    let (known, Survey { warnings, .. }) = known_scopes(engine, &home, &aliases).await?;
    let is_theirs = |scope: &Scope| aliases.users.contains(&scope.user_id);

    // The survey has tried them with the agents of one team. A store may hold rows of which it has made nothing.
    let mut sought: BTreeSet<_> = known.iter().filter(|scope| is_theirs(scope)).cloned().collect();
    for other in
        known.iter().filter(|scope| scope.team_id != home.team_id && !engine.destination().is_local())
    {
        sought.extend(aliases.users.iter().map(|user| Scope { user_id: user.clone(), ..other.clone() }));
    }
    let counted = stream::iter(sought).map(|scope| count(engine, scope)).buffered(SCOPES_AT_ONCE);
    let counted: Vec<_> = counted.try_collect().await?;

    let mut plan = ForgetPlan { person: person.to_owned(), ..ForgetPlan::default() };
    let mut passed_over = BTreeSet::new();
    for mut found in counted {
        let (scope, holds_something) = (&found.scope, found.messages + found.memories > 0);
        let has_same_agent =
            |other: &Scope| (&other.team_id, &other.agent_id) == (&scope.team_id, &scope.agent_id);
        let named_after_them =
            scope.agent_id.strip_suffix(&scope.user_id).and_then(|rest| rest.strip_suffix('-'));
        let is_given = aliases.agents.contains(&scope.agent_id);
        let is_chosen = (!chosen.only_team || scope.team_id == home.team_id)
            && (!chosen.only_agent
                || scope.agent_id == home.agent_id
                || named_after_them.map_or(is_given, |usual| usual == home.agent_id));
        if !is_chosen {
            passed_over.extend(holds_something.then(|| format!("{}/{}", scope.team_id, scope.agent_id)));
        }
        if !is_chosen || !holds_something && !known.contains(scope) {
            continue;
        }
        // A name proves little where the store cannot tell who else has used the agent.
        found.is_own_agent = (is_given || named_after_them.is_some() && warnings.is_empty())
            && known.iter().all(|other| is_theirs(other) || !has_same_agent(other));
        if !plan.scopes.iter().any(|earlier| has_same_agent(&earlier.scope)) {
            found.summaries = engine.stores.memories.count_of(scope, Layer::Summaries).await?;
        }
        plan.messages += found.messages;
        plan.memories += found.memories;
        *if found.is_own_agent { &mut plan.own_summaries } else { &mut plan.shared_summaries } +=
            found.summaries;
        plan.scopes.push(found);
    }
    plan.is_imported_elsewhere = is_imported_elsewhere(engine, &plan.scopes).await?;
    plan.notes.extend(plan.is_imported_elsewhere.then(|| {
        text!(
            "Their conversations were imported with another state file or browser, which will not keep them out until you forget them there too.",
            "他们的对话是用另一个状态文件或浏览器导入的；必须在那里也执行遗忘，之后的导入才会跳过他们。"
        )
    }));
    plan.notes.extend((!warnings.is_empty()).then(lists_are_incomplete));
    plan.notes.extend(listed(&passed_over).map(|places| {
        text!(
            "What they have under {places} (team/agent) stays, since it is outside what was chosen.",
            "他们在 {places}（团队/智能体）下的内容不在所选范围内，将会保留。"
        )
    }));
    plan.notes.extend(listed(&aliases.other_users).map(|users| {
        text!(
            "Imports also put their words under user(s) {users}, who may be other people too, so those stay; undo those conversations, or forget that user as well.",
            "导入时他们说的话还写给了用户 {users}，而这些用户可能也代表其他人，因此会保留；请撤销那些对话，或一并遗忘该用户。"
        )
    }));
    plan.notes.extend((plan.is_empty() && plan.notes.is_empty()).then(|| {
        let person = person.escape_debug();
        text!(
            "Nothing of {person} was found; unless they were erased before, check the spelling, the letter case and the store.",
            "没有找到 {person} 的任何内容；如果此前没有删除过，请检查拼写、大小写和所选的存储。"
        )
    }));
    let has_imported = !engine.context.checkpoint.scopes(&engine.destination()).is_empty();
    plan.notes.extend((!has_imported && !engine.destination().is_local()).then(|| {
        text!(
            "No import into this store is on record here. They stay out only of imports that use this state file or this browser; forget them wherever else you import from, too.",
            "这里没有导入到该存储的记录。只有使用此状态文件或此浏览器的导入才会跳过他们；请在其他执行导入的地方也遗忘他们。"
        )
    }));
    Ok(plan)
}

/// Everyone's, in every team, as far as the store and the checkpoint tell.
async fn known_scopes(engine: &Engine, home: &Scope, aliases: &Aliases) -> Result<(BTreeSet<Scope>, Survey)> {
    let context = &engine.context;
    let listed = engine.store().scopes().unwrap_or_else(|| context.checkpoint.scopes(&engine.destination()));
    let mut known: BTreeSet<_> = listed.iter().map(Scope::of_all_tasks).collect();
    let request = SurveyRequest {
        team_id: &home.team_id,
        known: &known.iter().filter(|scope| scope.team_id == home.team_id).cloned().collect::<Vec<_>>(),
        users: &aliases.users.iter().map(String::as_str).collect::<Vec<_>>(),
        agents: &[&home.agent_id],
        now: context.clock.now(),
        monitor: &context.monitor,
    };
    let mut survey = engine.stores.memories.survey(&request).await?;
    known.extend(survey.scopes.drain(..).chain(survey.elsewhere.drain(..)));
    Ok((known, survey))
}

async fn is_imported_elsewhere(engine: &Engine, theirs: &[PersonScope]) -> Result<bool> {
    let written_to = engine.context.checkpoint.scopes(&engine.destination());
    for PersonScope { scope, .. } in theirs {
        if written_to.iter().all(|known| known.of_all_tasks() != *scope) {
            let rows = Rows::of_scope(engine.store(), scope);
            if rows.read(None, |row| naming::is_imported(&row.session_id)).await?.contains(&true) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

async fn count(engine: &Engine, scope: Scope) -> Result<PersonScope> {
    engine.context.monitor.proceed().await?;
    let messages = Rows::of_scope(engine.store(), &scope).count().await? as u64;
    let memories = engine.stores.memories.count_of(&scope, Layer::Memories).await?;
    Ok(PersonScope { scope, messages, memories, ..PersonScope::default() })
}

fn listed(ids: &BTreeSet<String>) -> Option<String> {
    (!ids.is_empty()).then(|| some_of(ids.iter().map(String::as_str).collect()))
}

fn lists_are_incomplete() -> Text {
    text!(
        "The store's lists of users and agents could not all be read, so some of theirs may be missed; forget them again with each further team and agent that they may have used.",
        "无法完整读取存储中的用户和智能体列表，因此可能有遗漏；请指定他们可能用过的其他团队和智能体，再次执行遗忘。"
    )
}
