//! What the user has said about whose memory it is, and the check that is made when they have said nothing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::id_map::IdMap;
use crate::conversation::Conversation;
use crate::stores::Scope;
use crate::{Result, Text, error, text};

const PEOPLE_SHOWN: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "snake_case", deny_unknown_fields)]
pub enum People {
    /// Conversations go to the given user, provided that they name one end user at most. A memory goes to its own.
    #[default]
    Unsaid,
    /// Everything goes to the given user, whoever said it.
    OneUser,
    /// Each end user gets a scope of their own, under their own id or the one that `ids` gives them.
    EachTheirOwn { ids: Option<IdMap> },
}

impl People {
    pub(crate) fn ids(&self) -> Option<&IdMap> {
        if let Self::EachTheirOwn { ids } = self { ids.as_ref() } else { None }
    }
}

/// A group chat is nobody's own, even while only one of the group has spoken.
pub(super) fn expect_no_group(conversations: &[Conversation]) -> Result<()> {
    let Some(group) = conversations.iter().find(|conversation| conversation.group_chat) else {
        return Ok(());
    };
    let session = group.session_id.escape_debug();
    Err(error!(
        MixedPeople,
        "Session {session} is a group chat, and would become one user's memory; hold it back with {EachPerson}, or allow it with {OneUser}.",
        "会话 {session} 是群聊，却将成为某一个用户的记忆；请用 {EachPerson:#} 暂缓它，或用 {OneUser:#} 允许导入。"
    ))
}

/// Fails if these people, with those already sent to the scope, are more than one.
pub(super) fn expect_one_person<'a>(
    engine: &Engine,
    scope: &Scope,
    people: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    let (scope, ledger) = (scope.normalized(), engine.context.checkpoint.ledger());
    let mut everyone: BTreeSet<&str> = people.into_iter().map(|person| -> &str { person }).collect();
    let named_now = everyone.len();
    everyone
        .extend(ledger.place_id(&engine.destination(), &scope).into_iter().flat_map(|at| ledger.people(at)));
    if named_now == 0 || everyone.len() == 1 {
        return Ok(());
    }
    let mut names: Vec<_> =
        everyone.iter().take(PEOPLE_SHOWN).map(|name| name.escape_debug().to_string()).collect();
    names.extend((everyone.len() > PEOPLE_SHOWN).then(|| "…".to_owned()));
    let (count, names, user) = (everyone.len(), names.join(", "), scope.user_id.escape_debug());
    let earlier = if named_now < count {
        text!(", counting earlier imports", "，含此前的导入")
    } else {
        Text::default()
    };
    let (en, zh) = (earlier.en, earlier.zh);
    Err(error!(
        MixedPeople,
        "The words of {count} people ({names}{en}) would become the memory of user {user}; give each their own with {EachPerson}, or put them together with {OneUser}.",
        "{count} 个人（{names}{zh}）说的话都将成为用户 {user} 的记忆；请用 {EachPerson:#} 让每人各归其位，或用 {OneUser:#} 合并到一起。"
    ))
}
