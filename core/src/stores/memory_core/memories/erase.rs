//! Counts and removes all that the Gateway has made for a scope, whatever it was made from.

use super::{profile, scenarios};
use crate::scope::Scope;
use crate::stores::memories::Layer;
use crate::stores::memory_core::atoms::Atoms;
use crate::stores::memory_core::client::{Client, unless_absent};
use crate::stores::pager::{Pager, believed_page};
use crate::{Result, Text, text};

pub(super) async fn count(client: &Client, scope: &Scope, layer: Layer) -> Result<u64> {
    Ok(match layer {
        Layer::Memories => believed_page(&Atoms { client, scope }, None, 0, 1).await?.1,
        Layer::Summaries => {
            files(client, scope).await?.len() + usize::from(has_profile(client, scope).await?)
        }
    } as u64)
}

pub(super) async fn erase(client: &Client, scope: &Scope, layer: Layer) -> Result<()> {
    if layer == Layer::Memories {
        let atoms = Atoms { client, scope };
        return atoms.delete(&Pager::new(atoms, None).collect(|atom| atom.id).await?).await;
    }
    // The files go first, since the profile is made from them.
    for file in files(client, scope).await? {
        scenarios::remove(client, scope, &file).await?;
    }
    if has_profile(client, scope).await? { profile::write(client, scope, "").await } else { Ok(()) }
}

async fn files(client: &Client, scope: &Scope) -> Result<Vec<scenarios::File>> {
    unless_absent(scenarios::list(client, scope).await).map(Option::unwrap_or_default)
}

async fn has_profile(client: &Client, scope: &Scope) -> Result<bool> {
    Ok(profile::read(client, scope).await?.is_some_and(|text| !text.is_empty()))
}

pub(super) fn out_of_reach() -> Vec<Text> {
    vec![
        text!(
            "Their text in the Gateway's data folder: conversations/*.jsonl, records/*.jsonl, skill_buffer/, and the database's free pages and write-ahead log. Also in the server's own log.",
            "网关数据目录中的文本：conversations/*.jsonl、records/*.jsonl、skill_buffer/，以及数据库的空闲页和预写日志；还有服务端自身的日志。"
        ),
        text!(
            "Their ids in the Gateway's generation log, audit table and session cursors.",
            "网关的生成日志、审计表和会话游标中的 ID。"
        ),
        text!(
            "Any skills of theirs, their registered user, and what they have under another service id.",
            "他们的技能、已注册的用户，以及其他服务 ID 下的内容。"
        ),
    ]
}
