//! What the host keeps of a local store's memories: blocks.
//!
//! A block is up to 1,024 records with a search index of their own, written in
//! one step, so a write is cheap, is searchable at once, and either happened or did not. Its records change only when someone is
//! forgotten. Their vectors, if any, are added later.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::index;
use crate::Result;
use crate::backup::Record;
use crate::search::IndexBuilder;
use crate::stores::memories::key_of;
use crate::time::Millis;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockInfo {
    /// The task that wrote it. With `number`, this is the block's key.
    pub task: String,
    pub number: u32,
    /// When that task began, which orders the blocks of different tasks.
    pub began_at: Millis,
    pub records: u32,
    /// Tells it from an earlier block under the same key. 0 in a block whose index is that of memferry 0.1.0.
    #[serde(default)]
    pub stamp: u64,
    #[serde(default)]
    pub vectors: Option<BlockVectors>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockVectors {
    /// The id of the model that made them.
    pub model: String,
    /// So many of the block's first records have one.
    pub records: u32,
}

impl BlockInfo {
    /// How many of its records have a vector of this model.
    pub(super) fn vectors_of(&self, model: &str) -> u32 {
        self.vectors.as_ref().filter(|vectors| vectors.model == model).map_or(0, |vectors| vectors.records)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockPart {
    Lines,
    Index,
    Vectors,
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

    /// The same, for searching. The host may answer from what it read before for an equal [`BlockInfo`].
    async fn part(&self, block: &BlockInfo, part: BlockPart) -> Result<Vec<u8>>;

    /// Stores `new` and one part in one step, unless the block is no longer as `old` says. Gives whether it did.
    async fn update(&self, old: &BlockInfo, new: &BlockInfo, part: BlockPart, bytes: &[u8]) -> Result<bool>;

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
    index: IndexBuilder,
}

impl BlockBuilder {
    const MOST_RECORDS: usize = 1_024;
    const MOST_BYTES: usize = 1 << 20;

    pub fn push(&mut self, record: &Record<'_>) {
        self.lines.push_str(&record.json);
        self.lines.push('\n');
        index::push(&mut self.index, record);
    }

    /// One that a block held before.
    pub fn push_line(&mut self, line: &str) {
        self.lines.push_str(line);
        self.lines.push('\n');
        index::push_line(&mut self.index, line);
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.index.texts() == Self::MOST_RECORDS || self.lines.len() >= Self::MOST_BYTES
    }

    pub fn finish(self, task: &str, began_at: Millis, number: u32) -> Block {
        let (records, stamp) = (self.index.texts() as u32, key_of(&self.lines));
        let info = BlockInfo { task: task.to_owned(), number, began_at, records, stamp, vectors: None };
        Block { info, lines: self.lines, index: self.index.finish() }
    }
}
