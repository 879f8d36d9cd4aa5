//! The lists of users, agents, skills, prompts and knowledge, and the route that writes a profile.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::routes::{Call, Reply};
use super::{Gateway, State};

pub const USERS: &str = "/v3/internal/meta/user/list-by-instance";
pub const MEMBERS: &str = "/v3/meta/user/list";
pub const AGENTS: &str = "/v3/meta/agent/list";
pub const SKILLS: &str = "/v3/skill/list";
pub const KNOWLEDGE: &str = "/v3/knowledge/list";
pub const PROMPTS: &str = "/v3/memory-prompt/get";
pub const PROMPT_SETTINGS: &str = "/v3/memory-prompt/setting/list";
/// The only `x-tdai-user-key` that it takes.
pub const USER_KEY: &str = "user-key-5d21e0";

/// By route.
pub type Lists = HashMap<&'static str, Vec<Value>>;

impl Gateway {
    /// Adds to the list of one of this module's routes.
    pub fn add_to_list(&self, route: &'static str, item: Value) {
        self.state().lists.entry(route).or_default().push(item);
    }

    /// Deletes L1 items, as a person would who wants them forgotten.
    pub fn forget_memories(&self, is_chosen: impl Fn(&Value) -> bool) {
        self.state().memories.items.retain(|item| !is_chosen(item));
    }

    /// The L3 profile of a team and an agent.
    pub fn profile(&self, team_id: &str, agent_id: &str) -> Option<String> {
        let call =
            Call { service_id: String::new(), body: json!({ "team_id": team_id, "agent_id": agent_id }) };
        self.state().memories.file(&call, None)["content"].as_str().map(str::to_owned)
    }
}

impl State {
    /// `None` for any other route.
    pub(super) fn list(&mut self, method: &str, path: &str, call: &Call, user_key: &str) -> Option<Reply> {
        let page = match (method, path) {
            ("POST", "/v3/core/write") => return Some(self.write_profile(call)),
            ("POST", MEMBERS | AGENTS) if user_key != USER_KEY => {
                return Some(Err((401, "unauthorized: missing_user_key".into())));
            }
            ("POST", SKILLS) if !self.lists.contains_key(SKILLS) => {
                return Some(Err((404, "Skill module not enabled".into())));
            }
            ("POST", USERS | MEMBERS | AGENTS) | ("GET", PROMPTS | PROMPT_SETTINGS) => &call.body,
            ("POST", SKILLS | KNOWLEDGE) => &call.body["pagination"],
            _ => return None,
        };
        let number = |field: &str| page[field].to_string().trim_matches('"').parse::<usize>().ok();
        let is_of_team = |item: &&Value| call.text("team_id").is_none_or(|team| item["team_id"] == team);
        let items = self.lists.get(path).into_iter().flatten().filter(is_of_team);
        let items: Vec<_> =
            items.skip(number("offset").unwrap_or(0)).take(number("limit").unwrap_or(20)).collect();
        Some(Ok(json!({ "items": items })))
    }

    fn write_profile(&mut self, call: &Call) -> Reply {
        let content = call.body["content"].as_str().ok_or((400, "content: expected string".to_owned()))?;
        let content = content.split("---\n## 🗺️ Scene Navigation (Scene Index)").next().unwrap_or_default();
        let now = self.now();
        self.memories.set_file(
            call.id_or_default("team_id"),
            call.id_or_default("agent_id"),
            None,
            content.trim(),
            now,
        );
        Ok(json!({ "version": 1 }))
    }
}
