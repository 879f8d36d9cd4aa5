//! Finds and removes one person's records, or one agent's summaries, whichever tasks wrote them.
//!
//! A record has a user and an agent but no team, so its scope has a blank one.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::blocks::{BlockBuilder, BlockInfo, BlockPart, BlockStorage, BlockVectors};
use super::index;
use crate::Result;
use crate::backup::{Filter, Origin, Record, short_id};
use crate::scope::Scope;
use crate::search::Index;
use crate::stores::memories::Layer;

pub(super) async fn scopes(store: &dyn BlockStorage) -> Result<Vec<Scope>> {
    let mut scopes = BTreeSet::new();
    for block in store.blocks().await? {
        for record in store.lines(&block).await?.lines().filter_map(|line| Record::parse(line).ok()) {
            let [Some(user), agent] = Origin::user_and_agent(&record) else { continue };
            let (user_id, agent_id) = (user.into_owned(), agent.unwrap_or_default().into_owned());
            scopes.insert(Scope { team_id: String::new(), agent_id, user_id, task_id: None });
        }
    }
    Ok(scopes.into_iter().collect())
}

pub(super) async fn count(store: &dyn BlockStorage, scope: &Scope, layer: Layer) -> Result<u64> {
    let mut count = 0;
    for block in store.blocks().await? {
        count += find(store, &block, scope, layer).await?.1.len() as u64;
    }
    Ok(count)
}

/// Each block is written again without them, index and all. The other records keep their vectors.
pub(super) async fn erase(store: &dyn BlockStorage, scope: &Scope, layer: Layer) -> Result<()> {
    for old in store.blocks().await? {
        let (lines, going) = find(store, &old, scope, layer).await?;
        if going.is_empty() {
            continue;
        }
        let stays = |at: &usize| going.binary_search(at).is_err();
        let mut block = BlockBuilder::default();
        lines.lines().enumerate().filter(|(at, _)| stays(at)).for_each(|(_, line)| block.push_line(line));
        let block = block.finish(&old.task, old.began_at, old.number);
        let Some(BlockVectors { model, records }) = old.vectors.clone() else {
            store.put(block).await?;
            continue;
        };
        let vectors = store.part(&old, BlockPart::Vectors).await?;
        // First, so that no vector outlives its record. If the block has changed meanwhile, the next round has it.
        if !store.update(&old, &BlockInfo { vectors: None, ..old.clone() }, BlockPart::Vectors, &[]).await? {
            continue;
        }
        let new = block.info.clone();
        store.put(block).await?;
        let each = vectors.chunks((vectors.len() / records.max(1) as usize).max(1));
        let kept: Vec<_> = each.enumerate().filter(|(at, _)| stays(at)).map(|(_, vector)| vector).collect();
        let vectors = Some(BlockVectors { model, records: kept.len() as u32 });
        store.update(&new, &BlockInfo { vectors, ..new.clone() }, BlockPart::Vectors, &kept.concat()).await?;
    }
    Ok(())
}

/// The block's lines and the numbers of those that are sought, or nothing if its index shows that it has none.
async fn find(
    store: &dyn BlockStorage,
    block: &BlockInfo,
    scope: &Scope,
    layer: Layer,
) -> Result<(String, Vec<usize>)> {
    let filter = match layer {
        Layer::Memories => Filter { user_ids: vec![scope.user_id.clone()], ..Filter::default() },
        Layer::Summaries => Filter { strategy_types: vec!["summary".into()], ..Filter::default() },
    };
    if !scope.team_id.is_empty()
        || index::taken(&Index::read(&index::read(store, block).await?)?, &filter).is_empty()
    {
        return Ok(Default::default());
    }
    let is_sought = |record: Record<'_>| {
        let is = |id: &Option<Cow<'_, str>>, wanted: &str| {
            short_id(id.as_deref().unwrap_or_default()) == short_id(wanted)
        };
        is(&record.assistant_id, &scope.agent_id)
            && match layer {
                Layer::Memories => is(&record.actor_id, &scope.user_id),
                Layer::Summaries => record.actor_id.is_none() && Origin::is_shared(&record),
            }
    };
    let lines = store.lines(block).await?;
    let sought = lines.lines().enumerate().filter(|(_, line)| Record::parse(line).is_ok_and(is_sought));
    let numbers = sought.map(|(at, _)| at).collect();
    Ok((lines, numbers))
}
