//! What the host keeps of a local store's memories: blocks.
//!
//! A block is up to 1,024 records with a search index of their own, written in
//! one step, so a write is cheap, is searchable at once, and either happened or did not.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::index;
use crate::Result;
use crate::backup::Record;
use crate::time::Millis;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockInfo {
    /// The task that wrote it. With `number`, this is the block's key.
    pub task: String,
    pub number: u32,
    /// When that task began, which orders the blocks of different tasks.
    pub began_at: Millis,
    pub records: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub info: BlockInfo,
    /// The records, as JSONL.
    pub lines: String,
    pub index: Vec<u8>,
}

#[async_trait(?Send)]
pub trait BlockStorage {
    /// Stores all three parts or none, in place of any block with the same key.
    async fn put(&self, block: Block) -> Result<()>;

    /// Every block, in any order.
    async fn blocks(&self) -> Result<Vec<BlockInfo>>;

    /// Empty if the block has gone since it was listed.
    async fn lines(&self, block: &BlockInfo) -> Result<String>;

    /// Empty if the block has gone since it was listed.
    async fn index(&self, block: &BlockInfo) -> Result<Vec<u8>>;

    /// Removes every block of one task.
    async fn remove(&self, task: &str) -> Result<()>;
}

/// Oldest first.
pub(super) async fn ordered_blocks(store: &dyn BlockStorage) -> Result<Vec<BlockInfo>> {
    let mut blocks = store.blocks().await?;
    blocks.sort_by(|a, b| (a.began_at, &a.task, a.number).cmp(&(b.began_at, &b.task, b.number)));
    Ok(blocks)
}

/// Gathers records into the next block.
#[derive(Default)]
pub(super) struct BlockBuilder {
    lines: String,
    index: index::Builder,
}

impl BlockBuilder {
    const MOST_BYTES: usize = 1 << 20;

    pub fn push(&mut self, record: &Record<'_>) {
        self.lines.push_str(&record.json);
        self.lines.push('\n');
        self.index.push(record);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.index.records() == index::MOST_RECORDS || self.lines.len() >= Self::MOST_BYTES
    }

    pub fn finish(self, task: &str, began_at: Millis, number: u32) -> Block {
        let info =
            BlockInfo { task: task.to_owned(), number, began_at, records: self.index.records() as u32 };
        Block { info, lines: self.lines, index: self.index.finish() }
    }
}
