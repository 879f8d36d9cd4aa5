//! Which service gives this browser's memories their vectors. It has no field that could hold a key.

use memferry_core::Result;
use memferry_core::search::{EmbeddingService, Model};
use serde::{Deserialize, Serialize};

use super::Storage;
use super::database::{Change, Key, Keys, Table};
use super::encoding::{decode_all, encode};

const NAME: &str = "embeddings";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Embeddings {
    pub service: EmbeddingService,
    pub model: Model,
    /// The user gave a key, and must again after a reload.
    pub keyed: bool,
    pub paused: bool,
}

impl Storage {
    pub async fn embeddings(&self) -> Result<Option<Embeddings>> {
        Ok(decode_all(&self.database.values(Table::Settings, Keys::Group(NAME)).await?)?.pop())
    }

    pub async fn set_embeddings(&self, embeddings: Option<&Embeddings>) -> Result<()> {
        let change = match embeddings {
            Some(embeddings) => Change::put_bytes(Table::Settings, Key(NAME, 0), &encode(embeddings)),
            None => Change::Delete(Table::Settings, Keys::Group(NAME)),
        };
        self.database.commit(vec![change]).await
    }
}
