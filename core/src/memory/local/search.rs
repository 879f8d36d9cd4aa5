//! Ranks memories against a query, by BM25.

use serde::{Deserialize, Serialize};

use super::index::{Index, Kind, MOST_RECORDS, key};
use super::words::for_each_term;
use super::{MemoryStore, ordered_blocks};
use crate::Result;
use crate::memory::{Filter, Record};

/// A longer query is cut, since each term costs a pass over every index.
const MOST_TERMS: usize = 64;
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub record: Record<'static>,
    pub score: f32,
}

/// One record's use of one term.
struct Use {
    /// The block's place times [`MOST_RECORDS`], plus the record's number.
    record: u32,
    times: u16,
    length: u16,
}

/// The best `limit` memories that hold any term of `query`, best first.
pub async fn search(store: &dyn MemoryStore, query: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
    let mut terms = Vec::new();
    for_each_term(query, |term| {
        if terms.len() < MOST_TERMS && !terms.iter().any(|known| known == term) {
            terms.push(term.to_owned());
        }
    });
    let matcher = filter.matcher();
    let blocks = ordered_blocks(store).await?;
    let mut tally = Tally { uses: terms.iter().map(|_| Vec::new()).collect(), records: 0, length: 0 };
    for (place, block) in blocks.iter().enumerate() {
        tally.add(place, &Index::read(&store.index(block).await?)?, &terms, &matcher.0);
    }

    // The index knows no dates and may confuse two terms, so each candidate is checked against its text.
    // Rounds grow, and read each block once, in case most candidates fail.
    let mut ranked = &mut tally.ranked(blocks.len())[..];
    let (mut hits, mut round_size) = (Vec::new(), limit);
    while hits.len() < limit && !ranked.is_empty() {
        let round;
        (round, ranked) = ranked.split_at_mut(round_size.min(ranked.len()));
        round_size = round_size.saturating_mul(8);
        round.sort_by_key(|(record, _)| *record);
        for candidates in round.chunk_by(|a, b| a.0 / MOST_RECORDS == b.0 / MOST_RECORDS) {
            let lines = store.lines(&blocks[candidates[0].0 / MOST_RECORDS]).await?;
            let lines: Vec<_> = lines.lines().collect();
            hits.extend(candidates.iter().filter_map(|&(record, score)| {
                let record = Record::parse(lines.get(record % MOST_RECORDS)?).ok()?;
                (matcher.takes(&record) && holds_any(&record.content, &terms))
                    .then(|| Hit { record: record.into_owned(), score })
            }));
            hits.sort_by(|a: &Hit, b| b.score.total_cmp(&a.score));
            hits.truncate(limit);
        }
    }
    Ok(hits)
}

fn holds_any(content: &str, terms: &[String]) -> bool {
    let mut found = false;
    for_each_term(content, |term| found |= terms.iter().any(|wanted| wanted == term));
    found
}

/// What the indexes say of the records that the filter lets through.
struct Tally {
    /// For each term.
    uses: Vec<Vec<Use>>,
    records: usize,
    length: u64,
}

impl Tally {
    fn add(&mut self, place: usize, index: &Index<'_>, terms: &[String], filter: &Filter) {
        let mut lengths: Vec<_> = index.lengths().map(Some).collect();
        let conditions = [
            (Kind::User, &filter.user_ids),
            (Kind::Session, &filter.session_ids),
            (Kind::Strategy, &filter.strategy_types),
        ];
        for (kind, values) in conditions.into_iter().filter(|(_, values)| !values.is_empty()) {
            let mut met = [false; MOST_RECORDS];
            values.iter().flat_map(|value| index.uses(key(kind, value))).for_each(|(at, _)| met[at] = true);
            lengths.iter_mut().zip(met).filter(|(_, met)| !met).for_each(|(length, _)| *length = None);
        }
        self.records += lengths.iter().flatten().count();
        self.length += lengths.iter().flatten().map(|length| u64::from(*length)).sum::<u64>();
        for (term, uses) in terms.iter().zip(&mut self.uses) {
            uses.extend(index.uses(key(Kind::Word, term)).filter_map(|(at, times)| {
                let length = (*lengths.get(at)?)? as u16;
                Some(Use { record: (place * MOST_RECORDS + at) as u32, times: times as u16, length })
            }));
        }
    }

    /// Records and their scores, best first.
    fn ranked(self, blocks: usize) -> Vec<(usize, f32)> {
        let usual_length = self.length as f32 / self.records as f32;
        let mut scores = vec![0.0; blocks * MOST_RECORDS];
        for uses in &self.uses {
            let rarity = ((self.records as f32 + 1.0) / (uses.len() as f32 + 0.5)).ln();
            for one in uses {
                let (times, length) = (f32::from(one.times), f32::from(one.length));
                let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / usual_length);
                scores[one.record as usize] += rarity * times * (SATURATION + 1.0) / (times + damping);
            }
        }
        let mut ranked: Vec<_> = scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}
