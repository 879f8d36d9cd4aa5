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
/// What programs and spreadsheets write where they have no id. Letter case makes no difference.
const PLACEHOLDERS: [&str; 19] = [
    "anonymous",
    "anon",
    "anonymoususer",
    "anonymous_user",
    "guest",
    "unknown",
    "undefined",
    "none",
    "null",
    "(null)",
    "nil",
    "nan",
    "n/a",
    "<na>",
    "-",
    "[object object]",
    "匿名",
    "游客",
    "未知",
];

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
    let is_cell_error = id.starts_with('#') && (id == "#n/a" || id.ends_with(['!', '?']));
    PLACEHOLDERS.contains(&&*id) || is_cell_error || is_rounded(&id.replace(',', "."))
}

/// A number in scientific notation, or what a JSON reader makes of one: `1.38001e+11` becomes `138001000000.0`.
fn is_rounded(id: &str) -> bool {
    // Hexadecimal ids such as 12e45 parse as numbers too, but have neither a point nor a sign.
    let is_scientific = id.contains('e') && id.contains(['.', '+']);
    (is_scientific || id.len() > 12 && id.ends_with("00000.0")) && id.parse::<f64>().is_ok()
}
