//! Decides whose memory each conversation becomes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{IdMap, Transfer};
use crate::conversation::Conversation;
use crate::store::Scope;
use crate::{Result, Text, error, text};

const PEOPLE_SHOWN: usize = 5;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "mode", rename_all = "snake_case", deny_unknown_fields)]
pub enum People {
    /// Everything goes to the given user, provided that it names one end user at most.
    #[default]
    Unsaid,
    /// Everything goes to the given user, whoever said it.
    OneUser,
    /// Each end user gets a scope of their own, under their own id or the one that `ids` gives them.
    EachTheirOwn { ids: Option<IdMap> },
}

/// A conversation and whose it is. One with no trace ids is taken as it stands: it is looked for under its own
/// session id only, and a message is there only if its time is the same too.
#[derive(Clone, Debug)]
pub struct Parcel<'a> {
    pub conversation: &'a Conversation,
    pub scope: Scope,
}

#[derive(Debug, Default)]
pub struct Addressed<'a> {
    pub parcels: Vec<Parcel<'a>>,
    pub held_back: Vec<HeldBack>,
}

/// A conversation that is not written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HeldBack {
    pub project_id: String,
    pub session_id: String,
    pub trace_ids: Vec<String>,
    pub people: Vec<String>,
    pub messages: usize,
    pub reason: HoldReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum HoldReason {
    NoUser,
    SeveralPeople,
    NotInMap,
    CapturedLive,
}

impl HeldBack {
    pub(super) fn new(conversation: &Conversation, reason: HoldReason) -> Self {
        Self {
            project_id: conversation.project_id.clone(),
            session_id: conversation.session_id.clone(),
            trace_ids: conversation.trace_ids.clone(),
            people: conversation.people.clone(),
            messages: conversation.messages.len(),
            reason,
        }
    }
}

impl HoldReason {
    pub fn label(self) -> Text {
        match self {
            Self::NoUser => {
                text!("Held back: its traces name no end user.", "已暂缓：它的 Trace 没有标明终端用户。")
            }
            Self::SeveralPeople => {
                text!(
                    "Held back: it is a group chat, or several people speak in it.",
                    "已暂缓：它是群聊，或其中有多人发言。"
                )
            }
            Self::NotInMap => {
                text!(
                    "Held back: its end user is not in the id map.",
                    "已暂缓：ID 对照表中没有它的终端用户。"
                )
            }
            Self::CapturedLive => text!(
                "Left out: MemoryProxy already captured this session live.",
                "已跳过：MemoryProxy 已实时记录了这个会话。"
            ),
        }
    }
}

/// Gives each conversation its scope, or holds it back.
pub fn address<'a>(conversations: &[&'a Conversation], scope: &Scope, people: &People) -> Addressed<'a> {
    let mut addressed = Addressed::default();
    for &conversation in conversations {
        let user = match (people, conversation.people.as_slice()) {
            (People::Unsaid | People::OneUser, _) => Ok(&scope.user_id),
            _ if conversation.group_chat => Err(HoldReason::SeveralPeople),
            (_, []) => Err(HoldReason::NoUser),
            (_, [person]) if person.trim().is_empty() => Err(HoldReason::NoUser),
            (People::EachTheirOwn { ids: None }, [person]) => Ok(person),
            (People::EachTheirOwn { ids: Some(ids) }, [person]) => {
                ids.0.get(person).ok_or(HoldReason::NotInMap)
            }
            _ => Err(HoldReason::SeveralPeople),
        };
        match user {
            Ok(user) => {
                let scope = Scope { user_id: user.clone(), ..scope.clone() };
                addressed.parcels.push(Parcel { conversation, scope });
            }
            Err(reason) => addressed.held_back.push(HeldBack::new(conversation, reason)),
        }
    }
    addressed
}

/// A group chat is nobody's own, even while only one of the group has spoken.
pub(super) fn expect_no_group(conversations: &[&Conversation]) -> Result<()> {
    let Some(group) = conversations.iter().find(|conversation| conversation.group_chat) else {
        return Ok(());
    };
    let session = group.session_id.escape_debug();
    Err(error!(
        MixedPeople,
        "Session {session} is a group chat, and would become one user's memory; hold it back with --user-from FIELD, or allow it with --one-user.",
        "会话 {session} 是群聊，却将成为某一个用户的记忆；请用 --user-from FIELD 暂缓它，或用 --one-user 允许导入。"
    ))
}

impl Transfer {
    /// Fails if these people, with those already sent to the scope, are more than one.
    pub fn expect_one_person<'a>(
        &self,
        scope: &Scope,
        people: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let (scope, ledger) = (scope.normalized(), self.checkpoint.ledger());
        let mut everyone: BTreeSet<&str> = people.into_iter().map(|person| -> &str { person }).collect();
        let named_now = everyone.len();
        everyone.extend(
            ledger.place_id(&self.store.destination(), &scope).into_iter().flat_map(|at| ledger.people(at)),
        );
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
            "The words of {count} people ({names}{en}) would become the memory of user {user}; give each their own with --user-from FIELD, or put them together with --one-user.",
            "{count} 个人（{names}{zh}）说的话都将成为用户 {user} 的记忆；请用 --user-from FIELD 让每人各归其位，或用 --one-user 合并到一起。"
        ))
    }
}
