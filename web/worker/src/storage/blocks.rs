//! "This browser" as a store of memories.

use async_trait::async_trait;
use memferry_core::Result;
use memferry_core::stores::local::{Block, BlockInfo, BlockStorage};

use super::database::{Change, Database, Key, Keys, Table};
use super::encoding::{damaged, decode_all, encode};

pub struct Blocks(pub(super) Database);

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
        self.0.commit(changes).await
    }

    async fn blocks(&self) -> Result<Vec<BlockInfo>> {
        decode_all(&self.0.values(Table::BlockHeads, Keys::All).await?)
    }

    async fn lines(&self, block: &BlockInfo) -> Result<String> {
        String::from_utf8(self.0.bytes(Table::BlockLines, key(block)).await?).map_err(|_| damaged())
    }

    async fn index(&self, block: &BlockInfo) -> Result<Vec<u8>> {
        self.0.bytes(Table::BlockIndexes, key(block)).await
    }

    async fn remove(&self, task: &str) -> Result<()> {
        let tables = [Table::BlockHeads, Table::BlockLines, Table::BlockIndexes];
        self.0.commit(tables.map(|table| Change::Delete(table, Keys::Group(task))).into()).await
    }
}
