//! Whose memory each record becomes.

use std::borrow::Cow;

use serde::Deserialize;

use super::{Import, Preview};
use crate::memory::Record;
use crate::memory::ids::short_id;
use crate::memory::read::{Entry, Item};
use crate::store::Scope;
use crate::{Result, Text, error, text};

pub(super) enum Owner {
    Scope(Scope),
    /// The store keeps the record whole, with whatever ids it has.
    AsGiven,
    /// An L2 or L3 text, drawn from several people, which Memory Core will build again.
    Shared,
}

pub(super) struct Owners<'a> {
    import: &'a Import,
    /// The user for a record that names none. There is one only if it cannot be someone else's.
    fallback: Option<String>,
}

/// What an export keeps in `extraction_meta`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Origin {
    source: String,
    layer: String,
    user_id: String,
    agent_id: String,
}

impl<'a> Owners<'a> {
    pub fn new(import: &'a Import, preview: &Preview) -> Result<Self> {
        let named = Some(import.destination.scope.user_id.trim()).filter(|user| !user.is_empty());
        let is_needed = import.options.one_user || (preview.people.is_empty() && preview.unowned > 0);
        if named.is_none() && is_needed {
            return Err(error!(
                Usage,
                "Nothing says whose memories these are; give the user with --user-id.",
                "无法确定这些记忆属于谁；请用 --user-id 指定用户。"
            ));
        }
        let is_alone = |user: &&str| {
            preview
                .people
                .keys()
                .all(|person| user_for(import, person).is_ok_and(|id| short_id(id) == short_id(user)))
        };
        let fallback = named.filter(|user| import.options.one_user || is_alone(user)).map(str::to_owned);
        Ok(Self { import, fallback })
    }

    pub fn passes_over_user(&self) -> bool {
        let destination = &self.import.destination;
        destination.is_memory_core()
            && !destination.scope.user_id.trim().is_empty()
            && self.fallback.is_none()
    }

    pub fn notes(&self, preview: &Preview) -> Vec<Text> {
        let (user, people) = (self.import.destination.scope.user_id.trim(), preview.people.len());
        let note = text!(
            "The records name {people} user(s), and each goes to its own actor_id, not to {user}; --one-user gives them all to {user}.",
            "这些记录涉及 {people} 位用户，每条都会写入各自的 actor_id，而不是 {user}；使用 --one-user 可全部归给 {user}。"
        );
        self.passes_over_user().then_some(note).into_iter().collect()
    }

    /// The error is the reason to skip the entry.
    pub fn of<'e>(&self, entry: &'e Entry<'e>) -> Result<(&'e Item<'e>, Owner), Text> {
        let item = entry.item.as_ref().map_err(Text::clone)?;
        Ok((item, self.owner(item)?))
    }

    fn owner(&self, item: &Item<'_>) -> Result<Owner, Text> {
        match item {
            Item::Message(message) => {
                let scope = self.scope(message.actor_id.as_deref(), message.assistant_id.as_deref())?;
                let task_id = scope.task_id.or_else(|| message.task_id.as_deref().map(str::to_owned));
                Ok(Owner::Scope(Scope { task_id, ..scope }))
            }
            Item::Memory(_) if !self.import.destination.is_memory_core() => Ok(Owner::AsGiven),
            Item::Memory(record) => {
                let user = record.actor_id.as_deref().map(|id| unshortened(id, || origin(record).user_id));
                let agent =
                    record.assistant_id.as_deref().map(|id| unshortened(id, || origin(record).agent_id));
                self.scope(user.as_deref(), agent.as_deref()).map(Owner::Scope).or_else(|reason| {
                    let Origin { source, layer, .. } = origin(record);
                    let is_shared = source == "memory_core" && matches!(layer.as_str(), "l2" | "l3");
                    if is_shared { Ok(Owner::Shared) } else { Err(reason) }
                })
            }
        }
    }

    fn scope(&self, user: Option<&str>, agent: Option<&str>) -> Result<Scope, Text> {
        let Import { destination, options, .. } = self.import;
        let own = user.filter(|_| !options.one_user).map(|user| user_for(self.import, user)).transpose()?;
        let user_id = own.or(self.fallback.as_deref()).ok_or_else(|| {
            text!(
                "There is no actor_id, while other records have one, so it may be anyone's; add it, or import such records by themselves with --user-id.",
                "这条记录没有 actor_id，而其他记录有，因此无法确定归属；请补上，或用 --user-id 单独导入这些记录。"
            )
        })?;
        let home = &destination.scope;
        let agent_id = agent.filter(|_| !options.one_agent).unwrap_or(&home.agent_id);
        Ok(Scope { user_id: user_id.to_owned(), agent_id: agent_id.to_owned(), ..home.clone() }.normalized())
    }
}

fn user_for<'a>(import: &'a Import, actor_id: &'a str) -> Result<&'a str, Text> {
    let Some(map) = &import.options.user_map else { return Ok(actor_id) };
    let mapped = map.0.get(actor_id).map(String::as_str);
    mapped.ok_or_else(|| {
        text!("The actor_id is not in the id map; add it there.", "ID 对照表中没有这个 actor_id；请补上。")
    })
}

/// The long id that an export had to shorten, if this is one.
fn unshortened(id: &str, original: impl FnOnce() -> String) -> Cow<'_, str> {
    const SHORTEST_SHORTENED: usize = 60;
    let original =
        (id.len() >= SHORTEST_SHORTENED).then(original).filter(|original| short_id(original) == id);
    original.map_or(Cow::Borrowed(id), Cow::Owned)
}

fn origin(record: &Record<'_>) -> Origin {
    #[derive(Deserialize)]
    struct Line {
        extraction_meta: Origin,
    }
    serde_json::from_str(&record.json).map(|Line { extraction_meta }| extraction_meta).unwrap_or_default()
}
