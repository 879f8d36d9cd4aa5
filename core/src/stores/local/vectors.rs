//! Gives a local store's memories their vectors. Each block says how far that has come, so the work can stop anywhere.

use serde::{Deserialize, Serialize};

use super::blocks::{BlockInfo, BlockPart, BlockStorage, BlockVectors, ordered_blocks};
use crate::Result;
use crate::backup::Record;
use crate::monitor::{Monitor, Stage};
use crate::ports::Clock;
use crate::search::{Embedder, Model};
use crate::time::Millis;

/// A closed tab loses no more work than this and the request under way. A save writes all of its block's vectors.
const MILLIS_BETWEEN_SAVES: Millis = 2_000;
/// Services refuse an empty text, and each record needs a vector for the next ones to keep their places.
const NO_TEXT: &str = "-";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    /// The memories that have a vector of the model.
    pub done: u64,
    pub total: u64,
}

impl Coverage {
    fn of(blocks: &[BlockInfo], model: &Model) -> Self {
        Self {
            done: blocks.iter().map(|block| u64::from(block.vectors_of(&model.id))).sum(),
            total: blocks.iter().map(|block| u64::from(block.records)).sum(),
        }
    }
}

pub async fn coverage(store: &dyn BlockStorage, model: &Model) -> Result<Coverage> {
    Ok(Coverage::of(&store.blocks().await?, model))
}

/// Goes on until every memory has a vector of this model, also those that are imported meanwhile.
pub async fn make_vectors(
    store: &dyn BlockStorage,
    embedder: &Embedder,
    model: &Model,
    clock: &dyn Clock,
    monitor: &Monitor,
) -> Result<()> {
    let maker = Maker { store, embedder, model, clock, monitor };
    loop {
        let blocks = ordered_blocks(store).await?;
        let coverage = Coverage::of(&blocks, model);
        monitor.progress(Stage::Writing, coverage.done, Some(coverage.total));
        match blocks.into_iter().find(|block| block.vectors_of(&model.id) < block.records) {
            Some(block) => maker.add_some(&block, coverage).await?,
            None => return Ok(()),
        }
    }
}

pub async fn remove_vectors(store: &dyn BlockStorage) -> Result<()> {
    while let Some(block) = store.blocks().await?.into_iter().find(|block| block.vectors.is_some()) {
        store.update(&block, &BlockInfo { vectors: None, ..block.clone() }, BlockPart::Vectors, &[]).await?;
    }
    Ok(())
}

struct Maker<'a> {
    store: &'a dyn BlockStorage,
    embedder: &'a Embedder,
    model: &'a Model,
    clock: &'a dyn Clock,
    monitor: &'a Monitor,
}

impl Maker<'_> {
    /// Saves what it has made even if it then fails. If the block has changed or gone meanwhile, nothing is saved.
    async fn add_some(&self, block: &BlockInfo, before: Coverage) -> Result<()> {
        let had = block.vectors_of(&self.model.id) as usize;
        let mut bytes = if had > 0 { self.store.part(block, BlockPart::Vectors).await? } else { Vec::new() };
        let lines = self.store.lines(block).await?;
        if lines.is_empty() && !self.store.blocks().await?.contains(block) {
            return Ok(());
        }
        let records: Vec<_> = lines.lines().skip(had).map(|line| Record::parse(line).ok()).collect();
        let mut texts: Vec<&str> =
            records.iter().map(|record| record.as_ref().map_or(NO_TEXT, |record| &record.content)).collect();
        texts.resize(block.records as usize - had, NO_TEXT);

        let (began, mut made) = (self.clock.now(), 0);
        let making = async {
            while made < texts.len() && (made == 0 || self.clock.now() - began < MILLIS_BETWEEN_SAVES) {
                let vectors = self.embedder.embed_some(self.model, &texts[made..]).await?;
                vectors.iter().for_each(|vector| bytes.extend_from_slice(vector.bytes()));
                made += vectors.len();
                self.monitor.progress(Stage::Writing, before.done + made as u64, Some(before.total));
            }
            Ok(())
        };
        let outcome = self.monitor.unless_cancelled(making).await;
        if made > 0 {
            let vectors = Some(BlockVectors { model: self.model.id.clone(), records: (had + made) as u32 });
            self.store
                .update(block, &BlockInfo { vectors, ..block.clone() }, BlockPart::Vectors, &bytes)
                .await?;
        }
        outcome
    }
}
