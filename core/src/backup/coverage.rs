//! How much of a store a backup holds, where the store cannot simply be asked for all that it has.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Text, text};

const NAMES_SHOWN: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct StoreCoverage {
    pub team_id: String,
    /// The agent that the export was narrowed to.
    pub only_agent: Option<String>,
    /// The agents that were read.
    pub agents: Vec<String>,
    pub not_held: NotHeld,
}

/// What the store holds and the backup does not. A count is `None` if the store would not tell.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct NotHeld {
    pub prompts: Option<u64>,
    pub skills: Option<u64>,
    pub knowledge: Option<u64>,
    pub other_teams: Vec<String>,
}

impl StoreCoverage {
    pub(crate) fn describe(&self, users: &[String]) -> Vec<Text> {
        let Self { team_id: team, agents, not_held, .. } = self;
        let (user_count, users, agents) = (users.len(), some_of(users), some_of(agents));
        let covered = text!(
            "This covers {user_count} user(s) of team {team}: {users}. Their agent(s): {agents}.",
            "本次涵盖团队 {team} 的 {user_count} 位用户：{users}。涉及的智能体：{agents}。"
        );
        let teams = some_of(&not_held.other_teams);
        let teams = (!teams.is_empty()).then(|| {
            text!(
                "The store also holds team(s) {teams}; each needs an export of its own.",
                "存储中还有团队 {teams}；每个团队需要单独导出。"
            )
        });
        [covered].into_iter().chain(teams).chain([not_held.describe()]).collect()
    }
}

impl NotHeld {
    fn describe(&self) -> Text {
        let kinds = [
            (self.prompts, text!("prompt(s)", "个提示词")),
            (self.skills, text!("skill(s)", "个技能")),
            (self.knowledge, text!("knowledge source(s)", "个知识源")),
        ];
        let found = kinds.iter().filter_map(|(count, name)| Some((count.filter(|count| *count > 0)?, name)));
        let en = found.clone().map(|(count, name)| format!("{count} {}", name.en)).join(", ");
        let zh = found.map(|(count, name)| format!("{count} {}", name.zh)).join("、");
        let Text { en, zh } = match en.is_empty() {
            true => text!("none were found", "未发现此类内容"),
            false => text!("the store has {en}", "存储中有 {zh}"),
        };
        text!(
            "Prompts, skills and knowledge are not included ({en}). For an exact copy of everything, use memferry snapshot.",
            "提示词、技能和知识不包含在内（{zh}）。如需完整、精确的副本，请使用 memferry snapshot。"
        )
    }
}

fn some_of(names: &[String]) -> String {
    let shown = names.iter().take(NAMES_SHOWN).join(", ");
    if names.len() > NAMES_SHOWN { format!("{shown}, …") } else { shown }
}
