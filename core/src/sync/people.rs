//! What the user has said about whose memory it is, and what is refused where they have said too little.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::engine::Engine;
use super::id_map::IdMap;
use super::owners::is_unusable;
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
    let ledger = engine.context.checkpoint.ledger();
    let mut everyone: BTreeSet<&str> = people.into_iter().map(|person| -> &str { person }).collect();
    let named_now = everyone.len();
    everyone.extend(ledger.people(&engine.destination(), scope));
    if named_now == 0 || everyone.len() == 1 {
        return Ok(());
    }
    let (count, names, user) = (everyone.len(), some_of(everyone), scope.user_id.escape_debug());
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

/// Fails if one of these people has a user id of their own from earlier imports, and would now go to another.
pub(super) fn expect_no_move<'a>(
    earlier: &BTreeMap<String, Scope>,
    scope: &Scope,
    mut people: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let moved = people
        .find_map(|person| earlier.get_key_value(person).filter(|(_, own)| own.user_id != scope.user_id));
    let Some((person, own)) = moved else { return Ok(()) };
    let (person, own, user) =
        (person.escape_debug(), own.user_id.escape_debug(), scope.user_id.escape_debug());
    Err(error!(
        MixedPeople,
        "Earlier imports gave the words of {person} to user {own}, and this one would give them to {user}; keep each person's own with {EachPerson}, or allow it with {OneUser}.",
        "此前的导入把 {person} 说的话写给了用户 {own}，而本次会写给 {user}；请用 {EachPerson:#} 让每人各归其位，或用 {OneUser:#} 允许这样做。"
    ))
}

/// Fails if earlier imports gave one of these people another id through a map, and there is none now.
pub(super) fn expect_no_map<'a>(
    earlier: &BTreeMap<String, Scope>,
    mut people: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let mapped = people
        .find_map(|person| earlier.get_key_value(person).filter(|(_, own)| own.user_id != person.trim()));
    let Some((person, own)) = mapped else { return Ok(()) };
    let (person, own) = (person.escape_debug(), own.user_id.escape_debug());
    Err(error!(
        MixedPeople,
        "An earlier import's id map gave the words of {person} to user {own}, and with no map they would be written again under {person}; give the map, or undo that import.",
        "此前导入所用的 ID 对照表把 {person} 说的话写给了用户 {own}，没有对照表时它们会再写给 {person}；请提供对照表，或先撤销那次导入。"
    ))
}

/// Fails if a remembered choice would be applied to people who are named by another field.
pub(super) fn expect_same_field(earlier: Option<&str>, now: Option<&str>) -> Result<()> {
    let Some(field) = earlier.filter(|_| earlier != now).map(str::escape_debug) else { return Ok(()) };
    Err(error!(
        MixedPeople,
        "The last import here told people apart by {field}, and this one does not; name that field again and use {EachPerson}, or put everyone together with {OneUser}.",
        "此处上一次导入按 {field} 区分用户，而本次没有；请再次指定该字段并使用 {EachPerson:#}，或用 {OneUser:#} 合并到一起。"
    ))
}

/// Fails if these users, who would go into one agent, are more than one.
pub(super) fn expect_one_profile(users: BTreeSet<&str>, agent: &str) -> Result<()> {
    if users.len() < 2 {
        return Ok(());
    }
    let (count, names, agent) = (users.len(), some_of(users), agent.escape_debug());
    Err(error!(
        SharedProfile,
        "{count} people ({names}) would go into agent {agent}, and the store sums up all the users of an agent in one profile that each of them is given; keep them private with {AgentPerPerson}, or allow it with {SharedProfile}.",
        "{count} 个人（{names}）将写入 Agent {agent}，而存储会把同一 Agent 的所有用户汇总成一份画像，供其中每个人使用；请用 {AgentPerPerson:#} 保持隔离，或用 {SharedProfile:#} 允许共用。"
    ))
}

/// Fails if a table that cannot tell people apart would put several threads under one id.
pub(super) fn expect_user_column(conversations: &[Conversation], scope: &Scope) -> Result<()> {
    let (count, user) = (conversations.len(), scope.user_id.escape_debug());
    if count < 2 || !conversations.iter().any(|conversation| conversation.lacks_user_column) {
        return Ok(());
    }
    Err(error!(
        MixedPeople,
        "The table has no Metadata column or user id to name people, so its {count} conversations may be several people's, and would become the memory of user {user}; export the Traces table with that column on (from Langfuse, give the traces too), or say that they are one person's with {OneUser}.",
        "表格中没有标明用户的 Metadata 列或用户 ID，这 {count} 个对话可能来自多人，却都将成为用户 {user} 的记忆；请勾选该列后重新导出 Traces 表格（Langfuse 请一并提供 trace 数据），或用 {OneUser:#} 确认它们属于同一个人。"
    ))
}

/// Fails if several threads, counting those of earlier imports, would go under one id because they share a placeholder.
pub(super) fn expect_no_placeholder(
    engine: &Engine,
    conversations: &[Conversation],
    scope: &Scope,
) -> Result<()> {
    let mut unnamed =
        conversations.iter().filter_map(|each| Some((each, each.people.iter().find(|id| is_unusable(id))?)));
    let Some((first, id)) = unnamed.next() else { return Ok(()) };
    let ledger = engine.context.checkpoint.ledger();
    let is_known = ledger.places_with_rows(&first.session_id, |at| at == scope).next().is_some();
    let joins_earlier = !is_known && ledger.people(&engine.destination(), scope).contains(id.as_str());
    if unnamed.next().is_none() && !joins_earlier {
        return Ok(());
    }
    let (id, user) = (id.escape_debug(), scope.user_id.escape_debug());
    Err(error!(
        MixedPeople,
        "Several conversations have the user id {id}, a placeholder or a rounded number that several people may share, and would become the memory of user {user}; mend the ids, or say that they are one person's with {OneUser}.",
        "多个对话的用户 ID 都是 {id}，它是占位值或被舍入的数字，可能由多人共用，而这些对话都将成为用户 {user} 的记忆；请修正这些 ID，或用 {OneUser:#} 确认它们属于同一个人。"
    ))
}

/// Fails on a map whose columns are swapped, or that is for other people altogether. One that has served for the
/// `earlier` people is neither, whoever speaks tonight.
pub(super) fn expect_map_fits<'a>(
    ids: &IdMap,
    people: impl Iterator<Item = &'a String>,
    earlier: &BTreeMap<String, Scope>,
) -> Result<()> {
    let (mapped, others): (BTreeSet<_>, BTreeSet<_>) =
        people.map(String::as_str).partition(|person| ids.0.contains_key(*person));
    if others.is_empty() || earlier.keys().any(|person| ids.0.contains_key(person)) {
        return Ok(());
    }
    let swapped: BTreeSet<_> = ids.0.values().map(String::as_str).filter(|id| others.contains(id)).collect();
    if swapped.len() > mapped.len() {
        let names = some_of(swapped);
        return Err(error!(
            BadInput,
            "The id map has the source's people ({names}) in its second column; swap the columns, so that the source's id comes first and the store's second.",
            "ID 对照表把数据源中的用户（{names}）放在了第二列；请对调两列，第一列填写数据源中的 ID，第二列填写存储中的 ID。"
        ));
    }
    if !mapped.is_empty() {
        return Ok(());
    }
    let (names, keys) = (some_of(others), some_of(ids.0.keys().map(String::as_str).collect()));
    Err(error!(
        BadInput,
        "The id map matches nobody: the source has {names}, and the map's first column has {keys}; check the file, the letter case and which field names people.",
        "ID 对照表没有匹配到任何人：数据源中是 {names}，而对照表第一列是 {keys}；请检查文件、大小写，以及标明用户的字段。"
    ))
}

/// Fails if an agent that is meant to be one user's own is given to several.
pub(super) fn expect_own_agents(agents: &BTreeMap<String, String>) -> Result<()> {
    let Some(shared) = agents.values().duplicates().next() else { return Ok(()) };
    let users = agents.iter().filter(|(_, agent)| *agent == shared).map(|(user, _)| user.as_str());
    let (names, agent) = (some_of(users.collect()), shared.escape_debug());
    Err(error!(
        SharedProfile,
        "Agent {agent} would be given to several users ({names}), who would share its profile; give each their own in the id map, or use {SharedProfile} in place of {AgentPerPerson}.",
        "Agent {agent} 将被分给多位用户（{names}），他们会共用一份画像；请在 ID 对照表中为每人指定各自的 Agent，或用 {SharedProfile:#} 代替 {AgentPerPerson:#}。"
    ))
}

pub(super) fn some_of(names: BTreeSet<&str>) -> String {
    let shown = names.iter().take(PEOPLE_SHOWN).map(|name| name.escape_debug().to_string());
    shown.chain((names.len() > PEOPLE_SHOWN).then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
}
