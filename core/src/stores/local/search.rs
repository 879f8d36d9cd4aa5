//! Lists and searches a local store's memories.

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::blocks::{BlockInfo, BlockPart, BlockStorage, ordered_blocks};
use super::index;
use crate::Result;
use crate::backup::{Filter, Record};
use crate::search::{Index, Model, Search, Tally, Vector};

/// Every memory is somewhat close to a search, so only this many are found by their meaning alone.
const NEAREST: usize = 20;
/// A browser spends most of a read waiting for a file.
const READS_AT_ONCE: usize = 16;

/// A window on the memories that match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub records: Vec<Record<'static>>,
    pub total: u64,
}

/// What a model made of a search.
#[derive(Clone, Copy)]
pub struct Meaning<'a> {
    pub model: &'a Model,
    pub vector: &'a Vector,
}

/// Which block, and which record of it.
type Place = (u32, u32);

/// Lists memories in the order that they were imported.
pub async fn browse(store: &dyn BlockStorage, filter: &Filter, offset: usize, limit: usize) -> Result<Page> {
    let blocks = ordered_blocks(store).await?;
    let (mut places, mut total) = (Vec::new(), 0);
    for (block, number) in blocks.iter().zip(0..) {
        let taken = match *filter == Filter::default() {
            true => (0..block.records as usize).collect(),
            false => index::taken(&Index::read(&index::read(store, block).await?)?, filter),
        };
        let shown = taken.iter().skip(offset.saturating_sub(total)).take(limit - places.len());
        places.extend(shown.map(|record| (number, *record as u32)));
        total += taken.len();
    }
    Ok(Page { records: records_at(store, &blocks, &places).await?, total: total as u64 })
}

/// Finds every memory that has a word of the search and, with its `meaning`, those nearest to that. The best come first.
pub async fn search(
    store: &dyn BlockStorage,
    words: &Search,
    meaning: Option<Meaning<'_>>,
    filter: &Filter,
    (offset, limit): (usize, usize),
) -> Result<Page> {
    if !words.has_words() {
        return Ok(Page::default());
    }
    let blocks = ordered_blocks(store).await?;
    let read = async |block: &BlockInfo| {
        let vectors = match meaning.is_some_and(|meaning| block.vectors_of(&meaning.model.id) > 0) {
            true => store.part(block, BlockPart::Vectors).await?,
            false => Vec::new(),
        };
        Ok::<_, crate::Error>((index::read(store, block).await?, vectors))
    };
    let mut parts = stream::iter(&blocks).map(read).buffered(READS_AT_ONCE);

    // The memories that the filter lets through are numbered in the order of `places`.
    let (mut tally, mut places, mut cosines, mut block) = (Tally::new(words), Vec::new(), Vec::new(), 0);
    while let Some((index, vectors)) = parts.try_next().await? {
        let index = Index::read(&index)?;
        let taken: Vec<_> = index::taken(&index, filter).into_iter().zip(places.len()..).collect();
        tally.add(&index, &taken);
        places.extend(taken.iter().map(|(record, _)| (block, *record as u32)));
        if let Some(Meaning { vector, .. }) = meaning {
            let size = vector.bytes().len();
            let cosine =
                |record: usize| Some(vector.cosine(vectors.get(record * size..(record + 1) * size)?));
            cosines.extend(taken.iter().filter_map(|&(record, memory)| Some((cosine(record)?, memory))));
        }
        block += 1;
    }

    let mut found = fuse(&tally.scores(), cosines);
    let total = found.len() as u64;
    keep_best(&mut found, offset.saturating_add(limit));
    let shown: Vec<Place> = found.iter().skip(offset).map(|(_, memory)| places[*memory]).collect();
    Ok(Page { records: records_at(store, &blocks, &shown).await?, total })
}

/// Gives the memories that are found, each with a score that adds its words' to its meaning's.
///
/// Models differ in how their cosines spread, so the nearest memory's meaning counts 1 and the average one's 0. The
/// words' score is squared: all the words count as much as the nearest meaning, and one word of several counts little.
fn fuse(word_scores: &[f32], mut cosines: Vec<(f32, usize)>) -> Vec<(f32, usize)> {
    let mut scores: Vec<f32> = word_scores.iter().map(|score| score * score).collect();
    let mut is_found: Vec<bool> = word_scores.iter().map(|score| *score > 0.0).collect();
    let mean =
        (cosines.iter().map(|(cosine, _)| f64::from(*cosine)).sum::<f64>() / cosines.len() as f64) as f32;
    let best = cosines.iter().fold(f32::MIN, |best, (cosine, _)| best.max(*cosine));
    cosines.retain(|(cosine, _)| *cosine >= mean.min(best));
    for (cosine, memory) in &cosines {
        scores[*memory] += if best > mean { (cosine - mean) / (best - mean) } else { 1.0 };
    }
    keep_best(&mut cosines, NEAREST);
    cosines.iter().for_each(|(_, memory)| is_found[*memory] = true);
    scores.into_iter().zip(0..).filter(|(_, memory)| is_found[*memory]).collect()
}

/// Sorts the highest first, and equal ones by their numbers, so that pages neither overlap nor leave gaps.
fn keep_best(scored: &mut Vec<(f32, usize)>, count: usize) {
    let order = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    if count < scored.len() {
        scored.select_nth_unstable_by(count, order);
        scored.truncate(count);
    }
    scored.sort_unstable_by(order);
}

/// Reads each block once, and leaves out the records of one that has gone since it was listed.
async fn records_at(
    store: &dyn BlockStorage,
    blocks: &[BlockInfo],
    places: &[Place],
) -> Result<Vec<Record<'static>>> {
    let mut wanted: Vec<(Place, usize)> = places.iter().copied().zip(0..).collect();
    wanted.sort_unstable();
    let mut reads = stream::iter(wanted.chunk_by(|a, b| a.0.0 == b.0.0))
        .map(|some| async move { (some, store.part(&blocks[some[0].0.0 as usize], BlockPart::Lines).await) })
        .buffered(READS_AT_ONCE);
    let mut records = vec![None; places.len()];
    while let Some((some, lines)) = reads.next().await {
        let (lines, ((_, last), _)) = (lines?, some[some.len() - 1]);
        let ends: Vec<usize> = memchr::memchr_iter(b'\n', &lines).take(last as usize + 1).collect();
        let record = |at: usize| {
            let (end, start) = (*ends.get(at)?, at.checked_sub(1).map_or(0, |before| ends[before] + 1));
            Record::parse(str::from_utf8(&lines[start..end]).ok()?).ok().map(Record::into_owned)
        };
        some.iter().for_each(|((_, at), rank)| records[*rank] = record(*at as usize));
    }
    Ok(records.into_iter().flatten().collect())
}
