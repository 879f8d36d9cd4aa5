//! "This browser" as a store of memories.

use async_trait::async_trait;
use futures::future::try_join_all;
use js_sys::Uint8Array;
use memferry_core::Result;
use memferry_core::stores::local::{Block, BlockInfo, BlockPart, BlockStorage};

use super::cache::Cache;
use super::database::{Change, Database, Key, Keys, Table};
use super::encoding::{damaged, decode, decode_all, encode};

/// A larger store would not fit in the cache.
const MOST_BLOCKS_READ_AHEAD: usize = 128;
const READS_AT_ONCE: usize = 16;

pub struct Blocks {
    database: Database,
    pub(super) cache: Cache<Uint8Array>,
}

impl Blocks {
    pub(super) fn new(database: Database) -> Self {
        Self { database, cache: Cache::for_searches() }
    }

    /// Reads what a search will need, while someone is yet to type it.
    pub async fn read_ahead(&self) -> Result<()> {
        let blocks = self.blocks().await?;
        if blocks.len() > MOST_BLOCKS_READ_AHEAD {
            return Ok(());
        }
        for part in [BlockPart::Index, BlockPart::Vectors, BlockPart::Lines] {
            for some in blocks.chunks(READS_AT_ONCE) {
                let read = |block| {
                    self.cache.hold(cache_key(block, part), self.database.array(table(part), key(block)))
                };
                try_join_all(some.iter().map(read)).await?;
            }
        }
        Ok(())
    }
}

fn table(part: BlockPart) -> Table {
    match part {
        BlockPart::Lines => Table::BlockLines,
        BlockPart::Index => Table::BlockIndexes,
        BlockPart::Vectors => Table::BlockVectors,
    }
}

/// It changes with the part, whichever tab changed that.
fn cache_key(BlockInfo { task, number, stamp, vectors, .. }: &BlockInfo, part: BlockPart) -> String {
    match (part, vectors) {
        (BlockPart::Vectors, Some(made)) => {
            format!("{task} {number} {stamp} {} {}", made.model, made.records)
        }
        _ => format!("{task} {number} {stamp} {}", part as u8),
    }
}

fn key(info: &BlockInfo) -> Key<'_> {
    Key(&info.task, info.number.into())
}

#[async_trait(?Send)]
impl BlockStorage for Blocks {
    async fn put(&self, block: Block) -> Result<()> {
        let key = key(&block.info);
        let changes = vec![
            Change::put_bytes(Table::BlockHeads, key, &encode(&block.info)),
            Change::put_bytes(Table::BlockLines, key, block.lines.as_bytes()),
            Change::put_bytes(Table::BlockIndexes, key, &block.index),
        ];
        self.database.commit(changes).await
    }

    async fn blocks(&self) -> Result<Vec<BlockInfo>> {
        decode_all(&self.database.values(Table::BlockHeads, Keys::All).await?)
    }

    async fn lines(&self, block: &BlockInfo) -> Result<String> {
        String::from_utf8(self.database.bytes(Table::BlockLines, key(block)).await?).map_err(|_| damaged())
    }

    async fn part(&self, block: &BlockInfo, part: BlockPart) -> Result<Vec<u8>> {
        self.cache.get_or(cache_key(block, part), self.database.array(table(part), key(block))).await
    }

    async fn update(&self, old: &BlockInfo, new: &BlockInfo, part: BlockPart, bytes: &[u8]) -> Result<bool> {
        let key = key(old);
        let changes = vec![
            Change::put_bytes(Table::BlockHeads, key, &encode(new)),
            Change::put_bytes(table(part), key, bytes),
        ];
        let is_unchanged = |head: &[u8]| decode::<BlockInfo>(head).is_ok_and(|head| head == *old);
        let updated = self.database.commit_if((Table::BlockHeads, key), &is_unchanged, changes).await;
        [old, new].iter().for_each(|block| self.cache.remove(&cache_key(block, part)));
        updated
    }

    async fn remove(&self, task: &str) -> Result<()> {
        let tables = [Table::BlockHeads, Table::BlockLines, Table::BlockIndexes, Table::BlockVectors];
        self.cache.clear();
        self.database.commit(tables.map(|table| Change::Delete(table, Keys::Group(task))).into()).await
    }
}
