//! From the name that a trace or record gives its person to the user and agent in the store.

use std::cell::RefCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::engine::Engine;
use super::id_map::IdMap;
use crate::monitor::HoldReason;
use crate::stores::{Profile, Scope};
use crate::{Result, error};

const USUAL_TEMPLATE: &str = "{agent}-{user}";
/// What programs and spreadsheets write where they have no id. Letter case and punctuation make no difference, nor
/// does a following "user".
const PLACEHOLDERS: [&str; 20] = [
    "anonymous",
    "anon",
    "guest",
    "unknown",
    "undefined",
    "none",
    "null",
    "nil",
    "nan",
    "notset",
    "false",
    "redacted",
    "objectobject",
    "userid",
    "匿名",
    "游客",
    "访客",
    "未知",
    "未登录",
    "无",
];
/// Those that would be someone's id without their punctuation.
const EXACT_PLACEHOLDERS: [&str; 6] = ["n/a", "#n/a", "n.a.", "<na>", "\\n", "-1"];
const NIL_UUID: &str = "00000000-0000-0000-0000-000000000000";

/// Gives each person their own ids.
pub(super) struct Owners {
    pub ids: Option<IdMap>,
    pub merges_people: bool,
    pub profile: Profile,
    /// The user ids that the map gives to several people.
    shared_ids: Vec<String>,
    /// For each person, whether earlier imports gave their scope to someone else.
    is_taken: RefCell<HashMap<String, bool>>,
}

impl Owners {
    pub fn new(ids: Option<IdMap>, merges_people: bool, profile: Profile) -> Result<Self> {
        if let Profile::AgentPerPerson { template: Some(template), .. } = &profile
            && !template.contains("{user}")
        {
            return Err(error!(
                Usage,
                "The template for {AgentPerPerson} would give everyone the same agent; put {{user}} in it, as in {USUAL_TEMPLATE}.",
                "{AgentPerPerson:#} 的模板会让所有人使用同一个 Agent；请在其中加入 {{user}}，例如 {USUAL_TEMPLATE}。"
            ));
        }
        let shared_ids = ids.iter().flat_map(|ids| ids.0.values()).duplicates().cloned().sorted().collect();
        Ok(Self { ids, merges_people, profile, shared_ids, is_taken: RefCell::default() })
    }

    /// A name is `trusted` if it was a user id in a store, and so is one person's whatever it looks like.
    pub fn user_of<'p>(&'p self, person: &'p str, is_trusted: bool) -> Result<&'p str, HoldReason> {
        match self.ids.as_ref().map(|ids| ids.0.get(person)) {
            _ if person.trim().is_empty() => Err(HoldReason::NoUser),
            None if !is_trusted && is_unusable(person) => Err(HoldReason::UnusableId),
            None => Ok(person),
            Some(None) => Err(HoldReason::NotInMap),
            // A lookup that failed leaves such an id. Only a placeholder is mapped to one on purpose.
            Some(Some(id)) if is_unusable(id) && !is_unusable(person) => Err(HoldReason::UnusableId),
            Some(Some(id)) if !self.merges_people && self.shared_ids.binary_search(id).is_ok() => {
                Err(HoldReason::SharedId)
            }
            Some(Some(id)) => Ok(id),
        }
    }

    /// The agent for a user who would otherwise get `agent`.
    pub fn agent_of(&self, user: &str, agent: &str) -> String {
        let Profile::AgentPerPerson { template, agents } = &self.profile else { return agent.to_owned() };
        // In this order, so that braces in a user id stay as they are.
        let templated = || {
            template.as_deref().unwrap_or(USUAL_TEMPLATE).replace("{agent}", agent).replace("{user}", user)
        };
        agents.get(user).cloned().unwrap_or_else(templated)
    }

    /// Whether this person would join the words of another, such as through yesterday's map.
    pub fn would_merge(&self, person: &str, scope: &Scope, engine: &Engine) -> bool {
        let is_taken = || {
            let ledger = engine.context.checkpoint.ledger();
            let others = ledger.people(&engine.destination(), scope);
            !others.is_empty() && !others.contains(person)
        };
        !self.merges_people && *self.is_taken.borrow_mut().entry(person.to_owned()).or_insert_with(is_taken)
    }
}

pub(super) fn is_unusable(id: &str) -> bool {
    let id = id.trim().to_lowercase();
    let is_cell_error = id.starts_with('#') && id.ends_with(['!', '?']) || id.starts_with("err:5");
    let is_masked_or_template = ["***", "{{", "${"].iter().any(|mark| id.contains(mark));
    is_placeholder(&id) || is_cell_error || is_masked_or_template || is_rounded(&id.replace(',', "."))
}

fn is_placeholder(id: &str) -> bool {
    let word = id.replace(|letter: char| letter.is_ascii_punctuation() || letter == ' ', "");
    let adjective = word.strip_suffix("user").or(word.strip_suffix("用户")).unwrap_or(&word);
    word.is_empty() || PLACEHOLDERS.contains(&adjective) || EXACT_PLACEHOLDERS.contains(&id) || id == NIL_UUID
}

/// A number in scientific notation, or what a JSON reader makes of one: `1.38001e+11` becomes `138001000000.0`.
fn is_rounded(id: &str) -> bool {
    // Hexadecimal ids such as 12e45 parse as numbers too, but have neither a point nor a sign.
    let is_scientific = id.contains('e') && id.contains(['.', '+']);
    (is_scientific || id.len() > 12 && id.ends_with("00000.0")) && id.parse::<f64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::is_unusable;

    #[test]
    fn a_placeholder_is_known_in_any_spelling_and_a_name_like_it_is_not_one() {
        let unusable = "Anonymous User|unknown_user|<null>|(not set)|[object Object]|N.A.|\\N|#####|Err:502|--|-1|\
            匿名用户|{{ user.id }}|{user_id}|[REDACTED]|138****1234|00000000-0000-0000-0000-000000000000";
        for id in unusable.split('|') {
            assert!(is_unusable(id), "{id}");
        }
        for id in ["user", "default", "Na", "n", "0", "1", "guest-17", "anon_3f2a", "#general", "用户", "🐱"]
        {
            assert!(!is_unusable(id), "{id}");
        }
    }
}
