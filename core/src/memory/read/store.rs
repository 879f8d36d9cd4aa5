//! Reads a store as the lines of its backup, and says how much of it that covers.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Pass;
use super::carried::CarriedScan;
use super::layers::Layers;
use super::rows::rows;
use crate::memory::Site;
use crate::memory::local::ordered_blocks;
use crate::memory::message::SavedMessage;
use crate::memory::site::Memories;
use crate::store::Scope;
use crate::{Result, Text, text, time};

const MESSAGES_AT_ONCE: usize = 1_000;
const NAMES_SHOWN: usize = 20;

pub(super) async fn read(
    site: &Site,
    users: &[String],
    with_conversations: bool,
    pass: &mut Pass<'_>,
) -> Result<()> {
    let scopes = site.scopes_of(users);
    match &site.memories {
        Memories::Local(store) => {
            let blocks = ordered_blocks(&**store).await?;
            if !with_conversations {
                pass.total = Some(blocks.iter().map(|block| u64::from(block.records)).sum());
            }
            for block in &blocks {
                pass.feed_made(store.lines(block).await?.lines().map(str::to_owned).collect()).await?;
            }
            for scope in scopes.iter().filter(|_| with_conversations) {
                let mut scan = CarriedScan::new(site, scope);
                while pass.monitor.unless_cancelled(scan.next()).await?.is_some() {}
                read_sessions(site, scope, &scan.other_sessions, pass).await?;
            }
        }
        Memories::MemoryCore(client) => {
            // The scopes have chosen the users already, and what they share belongs in their backup.
            pass.matcher.0.user_ids.clear();
            let mut layers = Layers::new(site, client);
            for scope in &scopes {
                let sessions = layers.read(scope, pass).await?;
                if with_conversations {
                    read_sessions(site, scope, &sessions, pass).await?;
                }
            }
            let read = scopes.iter().map(|scope| scope.user_id.as_str()).sorted().dedup().collect::<Vec<_>>();
            let agents =
                scopes.iter().map(|scope| scope.agent_id.as_str()).sorted().dedup().collect::<Vec<_>>();
            pass.coverage.notes.push(coverage_note(&site.scope.normalized().team_id, &agents, &read));
            pass.coverage.users = Some(read.into_iter().map(str::to_owned).collect());
            if layers.found_shared() {
                pass.coverage.notes.push(text!(
                    "The scenario files (L2) and the profile (L3) are shared by all users of an agent, so they have no actor_id and may speak of other users.",
                    "场景文件（L2）和画像（L3）由同一智能体的所有用户共用，因此没有 actor_id，内容也可能涉及其他用户。"
                ));
            }
        }
    }
    Ok(())
}

/// Each session whole and in order, so that a restore needs to hold only one at a time.
async fn read_sessions(
    site: &Site,
    scope: &Scope,
    sessions: &BTreeSet<String>,
    pass: &mut Pass<'_>,
) -> Result<()> {
    for session_id in sessions {
        if !pass.matcher.takes_session(session_id) {
            continue;
        }
        let rows = pass.monitor.unless_cancelled(rows(site, scope, Some(session_id)).oldest_first()).await?;
        for rows in rows.chunks(MESSAGES_AT_ONCE) {
            let messages = rows.iter().filter(|row| row.session_id == *session_id).map(|row| SavedMessage {
                session_id: session_id.into(),
                actor_id: Some((&scope.user_id).into()),
                assistant_id: Some((&scope.agent_id).into()),
                task_id: row.task_id.as_deref().filter(|id| !id.is_empty()).map(Into::into),
                role: row.role,
                content: (&row.content).into(),
                timestamp: time::parse(&row.timestamp).unwrap_or_default(),
            });
            let lines = messages
                .map(|message| serde_json::to_string(&message).expect("a message has only text keys"));
            pass.feed_made(lines.collect()).await?;
        }
    }
    Ok(())
}

fn coverage_note(team: &str, agents: &[&str], users: &[&str]) -> Text {
    let list = |names: &[&str]| {
        let shown = names.iter().copied().take(NAMES_SHOWN).collect::<Vec<_>>().join(", ");
        if names.len() > NAMES_SHOWN { format!("{shown}, … ({})", names.len()) } else { shown }
    };
    let (agents, users) = (list(agents), list(users));
    text!(
        "Memory Core cannot list its users, so this covers only team {team}, agent {agents} and user {users}; name any other users to include them.",
        "Memory Core 无法列出其用户，因此本次仅涵盖团队 {team}、智能体 {agents}、用户 {users}；如有其他用户，请逐一指定。"
    )
}
