//! One line of a backup's conversations file.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::conversation::Role;
use crate::extract::end_user;
use crate::json::Json;
use crate::source::read_date;
use crate::time::{self, Millis};
use crate::{Text, text};

/// An L0 message, under the store's own ids: this file is not for AgentArts, whose limits do not apply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SavedMessage<'a> {
    pub session_id: Cow<'a, str>,
    pub actor_id: Option<Cow<'a, str>>,
    pub assistant_id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<Cow<'a, str>>,
    pub role: Role,
    pub content: Cow<'a, str>,
    #[serde(serialize_with = "as_text")]
    pub timestamp: Millis,
    /// memferry saved it from a store, so it is restored as it stands. Any other is cleaned and masked first.
    #[serde(skip)]
    pub is_ours: bool,
}

fn as_text<S: serde::Serializer>(millis: &Millis, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&time::format(*millis))
}

#[derive(Deserialize)]
struct Fields<'a> {
    #[serde(borrow)]
    session_id: Cow<'a, str>,
    #[serde(alias = "actorId")]
    actor_id: Option<Cow<'a, str>>,
    assistant_id: Option<Cow<'a, str>>,
    /// Other programs' name for that. The first release wrote it too, with `team_id`, `user_id` and `id`, in the file
    /// that it saved before a replacement.
    #[serde(alias = "agentId")]
    agent_id: Option<Cow<'a, str>>,
    team_id: Option<IgnoredAny>,
    id: Option<IgnoredAny>,
    task_id: Option<Cow<'a, str>>,
    role: Role,
    #[serde(borrow)]
    content: Cow<'a, str>,
    #[serde(borrow)]
    timestamp: &'a serde_json::value::RawValue,
}

impl<'a> SavedMessage<'a> {
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("a message has only text keys")
    }

    /// None if the line is not meant as a message.
    pub fn parse(json: &'a str) -> Option<Result<Self, Text>> {
        let Ok(line) = serde_json::from_str::<Fields<'_>>(json) else {
            let object = Json::parse(json).ok()?;
            let reason = text!(
                "A message needs session_id, content, timestamp, and the role user or assistant; mend it.",
                "消息必须包含 session_id、content、timestamp，且 role 为 user 或 assistant；请修正。"
            );
            return (object.get("role").is_some() && object.get("strategy_type").is_none())
                .then_some(Err(reason));
        };
        if line.session_id.trim().is_empty() || line.content.trim_matches('\0').is_empty() {
            return Some(Err(text!(
                "The message has an empty session_id or content; fill it in.",
                "这条消息的 session_id 或 content 为空；请补上。"
            )));
        }
        let given = |id: Option<Cow<'a, str>>| id.filter(|id| !id.trim().is_empty());
        let timestamp = read_date(line.timestamp.get().trim_matches('"')).map_err(crate::Error::into_message);
        let named_otherwise = || Some(end_user(&Json::parse(json).ok()?)?.into_owned().into());
        let was_replaced = line.id.and(line.team_id).is_some() && line.agent_id.is_some();
        Some(timestamp.map(|timestamp| {
            let message = Self {
                session_id: line.session_id,
                actor_id: given(line.actor_id).or_else(named_otherwise),
                assistant_id: given(line.assistant_id).or(given(line.agent_id)),
                task_id: given(line.task_id),
                role: line.role,
                content: line.content,
                timestamp,
                is_ours: false,
            };
            let is_complete = message.actor_id.is_some() && message.assistant_id.is_some();
            Self { is_ours: is_complete && (was_replaced || message.to_line() == json.trim()), ..message }
        }))
    }
}
