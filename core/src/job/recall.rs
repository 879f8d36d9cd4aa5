//! Shows what a store remembers. It writes nothing.

use super::checks;
use super::ports::{Access, Ports};
use crate::monitor::Monitor;
use crate::stores::{Context, Destination, Recalled, Scope, WriteOptions};
use crate::sync::{self, Engine, MemoriesOfTask};
use crate::{Result, error};

/// Memory Core refuses a longer query, and no question needs one.
const LONGEST_QUERY: usize = 2048;

pub struct SearchSpec {
    pub store: Destination,
    /// Whose memories. No search spans users.
    pub scope: Scope,
    pub words: String,
    /// At most 100.
    pub limit: usize,
}

/// Asks the store's own search, so the result is what an agent would be given for these words.
pub async fn search(ports: &dyn Ports, spec: &SearchSpec) -> Result<Vec<Recalled>> {
    let (SearchSpec { store, scope, limit, .. }, words) = (spec, spec.words.trim());
    checks::ids_are_given(store, scope, true, true)?;
    if !(1..=LONGEST_QUERY).contains(&words.encode_utf16().count()) {
        return Err(error!(
            Usage,
            "Give some words to search for, of at most {LONGEST_QUERY} characters.",
            "请输入要搜索的词语，最多 {LONGEST_QUERY} 个字符。"
        ));
    }
    let found = ports.store(store).await?.conversations.recall(scope, words, *limit).await?;
    found.ok_or_else(|| {
        error!(
            Usage,
            "No agent reads this store, so it has no search of that kind; browse it instead.",
            "没有 Agent 读取这个存储，因此它没有这类搜索；请改用浏览。"
        )
    })
}

/// Each session that a task wrote to beside the memories that came from it, `limit` of them from `offset` on.
pub async fn memories_of_task(
    ports: &dyn Ports,
    task_id: &str,
    (offset, limit): (usize, usize),
    monitor: &Monitor,
) -> Result<MemoriesOfTask> {
    let checkpoint = ports.checkpoint(&Access::default(), monitor).await?.checkpoint;
    let stores = ports.store(&checkpoint.task(task_id)?.destination).await?;
    let options = WriteOptions { dry_run: true, ..WriteOptions::default() };
    let context = Context { checkpoint, clock: ports.clock(), monitor: monitor.clone(), options };
    sync::memories_of_task(&Engine { stores, context }, task_id, offset, limit).await
}
