//! Lists and searches a local store's memories.

use serde::{Deserialize, Serialize};

use super::blocks::{BlockStorage, ordered_blocks};
use super::index::{Index, Kind, MOST_RECORDS, key};
use crate::Result;
use crate::backup::{Filter, Record};
use crate::search::{Bm25, for_each_term, query_terms};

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
pub async fn search(
    store: &dyn BlockStorage,
    query: &str,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Hit>> {
    let terms = query_terms(query);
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
        let bm25 = Bm25::new(self.records, self.length);
        let mut scores = vec![0.0; blocks * MOST_RECORDS];
        for uses in &self.uses {
            let rarity = bm25.rarity(uses.len());
            for one in uses {
                scores[one.record as usize] += bm25.score(rarity, one.times.into(), one.length.into());
            }
        }
        let mut ranked: Vec<_> = scores.into_iter().enumerate().filter(|(_, score)| *score > 0.0).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

/// A window on the memories that match a filter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    pub records: Vec<Record<'static>>,
    pub total: u64,
}

/// Lists memories in the order that they were imported.
pub async fn browse(store: &dyn BlockStorage, filter: &Filter, offset: u64, limit: usize) -> Result<Page> {
    let matcher = filter.matcher();
    let mut page = Page::default();
    for block in ordered_blocks(store).await? {
        let wanted = limit - page.records.len();
        let skip = offset.saturating_sub(page.total) as usize;
        if *filter == Filter::default() && (wanted == 0 || skip >= block.records as usize) {
            page.total += u64::from(block.records);
            continue;
        }
        let lines = store.lines(&block).await?;
        let records = lines.lines().filter_map(|line| Record::parse(line).ok());
        let matching: Vec<_> = records.filter(|record| matcher.takes(record)).collect();
        page.total += matching.len() as u64;
        page.records.extend(matching.into_iter().skip(skip).take(wanted).map(Record::into_owned));
    }
    Ok(page)
}
