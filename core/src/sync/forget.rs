//! Erases one person from a store, whoever wrote their words there, and keeps them out.

use serde::{Deserialize, Serialize};

use super::aliases::Aliases;
use super::engine::Engine;
use super::settle::settle_leftovers;
use super::whereabouts::{ForgetPlan, PersonScope};
use crate::checkpoint::{Alias, Change, Entry, Forgotten};
use crate::monitor::Stage;
use crate::stores::{Layer, Rows, Scope, delete_until_gone};
use crate::{Result, Text, digest, error, text};

/// How often something may turn up again before the store is given up on.
const MOST_ROUNDS: u32 = 6;

/// What was removed, and then found to be gone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Erased {
    /// The id of the record that keeps them out.
    pub record: String,
    pub messages: u64,
    pub memories: u64,
    pub summaries: u64,
    /// Summaries that others share, and that may still speak of them.
    pub summaries_kept: u64,
    /// Why it may have to be done again.
    pub warnings: Vec<Text>,
    /// Where they may still be, beyond any call that the store offers.
    pub out_of_reach: Vec<Text>,
}

/// Carries out a plan that the user has confirmed, and reads back. It is safe to interrupt and to repeat.
pub(crate) async fn forget(engine: &Engine, plan: &ForgetPlan, with_shared: bool) -> Result<Erased> {
    let (store, context) = (&engine.stores.memories, &engine.context);
    let mut erased = Erased {
        record: format!("{:016x}", digest::of_id(&plan.person)),
        summaries_kept: if with_shared { 0 } else { plan.shared_summaries },
        out_of_reach: [store.out_of_reach(), beyond_any_store()].concat(),
        ..Erased::default()
    };
    if context.options.dry_run {
        return Ok(erased);
    }
    let _sole_writer = engine.sole_writer().await?;
    settle_leftovers(engine, &*engine.new_policy()).await?;
    // First, so that they stay out even if this is cut off.
    context.checkpoint.record(entries(engine, plan, erased.record.clone())).await?;

    // Each layer is made from the one before, so it goes once that is gone and the store has finished with it.
    for PersonScope { scope, .. } in &plan.scopes {
        context.monitor.proceed().await?;
        let find = async || Rows::of_scope(engine.store(), scope).read(None, |row| row.id).await;
        erased.messages += delete_until_gone(engine.store(), scope, find).await?;
        context.monitor.progress(Stage::Removing, erased.messages, Some(plan.messages.max(erased.messages)));
    }
    let mut was_idle = plan.scopes.is_empty() || store.until_idle(context).await?;
    for PersonScope { scope, .. } in &plan.scopes {
        erased.memories += erase_until_gone(engine, scope, Layer::Memories).await?;
    }
    was_idle &= erased.memories == 0 || store.until_idle(context).await?;
    for PersonScope { scope, .. } in plan.scopes.iter().filter(|one| one.is_own_agent || with_shared) {
        erased.summaries += erase_until_gone(engine, scope, Layer::Summaries).await?;
    }
    erased.warnings.extend((!was_idle).then(|| {
        text!(
            "The store was not seen to be idle, so it may yet finish a memory or a summary of theirs; forget them once more in a few minutes.",
            "未能确认存储已空闲，它可能还会生成与他们有关的记忆或摘要；请几分钟后再执行一次遗忘。"
        )
    }));
    Ok(erased)
}

/// The record, and for each of their sessions that its rows are going.
fn entries(engine: &Engine, plan: &ForgetPlan, id: String) -> Vec<Entry> {
    let (ledger, store) = (engine.context.checkpoint.ledger(), engine.destination());
    let mut hashes = Aliases::of(&plan.person, &ledger.sent_people(&store)).hashes();
    let own_agents = plan.scopes.iter().filter(|one| one.is_own_agent);
    hashes.extend(own_agents.map(|one| Alias::Agent(&one.scope.agent_id).hash()));
    let mut entries =
        vec![Entry::Forgotten { person: Forgotten { id, at: engine.context.clock.now() }, hashes }];
    for &place in plan.scopes.iter().flat_map(|one| ledger.task_variants(&store, &one.scope)) {
        let sessions = ledger.sessions_from(place, "").into_iter();
        entries.extend(sessions.map(|id| Entry::Session {
            place,
            id: id.to_owned(),
            change: Change::Retired,
        }));
    }
    entries
}

/// Returns how many there were.
async fn erase_until_gone(engine: &Engine, scope: &Scope, layer: Layer) -> Result<u64> {
    let (store, mut at_first) = (&engine.stores.memories, None);
    for _ in 0..MOST_ROUNDS {
        engine.context.monitor.proceed().await?;
        let left = store.count_of(scope, layer).await?;
        let removed = *at_first.get_or_insert(left);
        if left == 0 {
            return Ok(removed);
        }
        store.erase(scope, layer).await?;
    }
    let agent = scope.agent_id.escape_debug();
    Err(error!(
        Mismatch,
        "Agent {agent} still has memories or summaries after the store said that it had deleted them; stop whatever writes for this person, look at the store's log, then run this again.",
        "存储报告已删除，但智能体 {agent} 下仍有记忆或摘要；请先停止为该用户写入的程序，查看存储的日志后再次运行。"
    ))
}

fn beyond_any_store() -> Vec<Text> {
    vec![
        text!(
            "Backups, snapshots and other stores. Restoring an older snapshot brings them back.",
            "备份、快照和其他存储。恢复较早的快照会让他们重新出现。"
        ),
        text!(
            "Imports that use another state file or browser. They bring them back unless you forget them there too.",
            "使用其他状态文件或浏览器的导入。除非在那里也执行遗忘，否则这些导入会让他们重新出现。"
        ),
        text!(
            "The traces and logs that were imported, and whatever the agent itself writes from now on.",
            "被导入的 Trace 和日志，以及智能体今后自行写入的内容。"
        ),
        text!(
            "Their user and session ids, but none of their text, in memferry's record of earlier tasks.",
            "memferry 的历史任务记录中的用户 ID 和会话 ID（不含任何文本）。"
        ),
    ]
}
