//! The search index of one block: its records' words, and labels for what a filter asks about.

use super::blocks::{BlockInfo, BlockPart, BlockStorage};
use crate::Result;
use crate::backup::{Filter, Record, strategy_key};
use crate::search::{Index, IndexBuilder, is_current_index};
use crate::stores::memories::key_of;

const USER: char = '@';
const SESSION: char = '#';
const STRATEGY: char = '$';

pub(super) fn push(index: &mut IndexBuilder, record: &Record<'_>) {
    index.push(&record.content, record.created_at);
    let labels = [
        (USER, record.actor_id.as_deref()),
        (SESSION, record.session_id.as_deref()),
        (STRATEGY, Some(strategy_key(&record.strategy_type))),
    ];
    for (kind, value) in labels {
        if let Some(value) = value {
            index.label(&format!("{kind}{value}"));
        }
    }
}

/// A line that cannot be read still takes its number.
pub(super) fn push_line(index: &mut IndexBuilder, line: &str) {
    match Record::parse(line) {
        Ok(record) => push(index, &record),
        Err(_) => index.push("", None),
    }
}

/// The numbers of the records that a filter lets through.
pub(super) fn taken(index: &Index<'_>, filter: &Filter) -> Vec<usize> {
    let matcher = filter.matcher();
    let Filter { user_ids, session_ids, strategy_types, .. } = &matcher.0;
    let mut records: Vec<_> = (0..index.texts()).filter(|at| matcher.takes_time(index.time(*at))).collect();
    for (kind, values) in [(USER, user_ids), (SESSION, session_ids), (STRATEGY, strategy_types)] {
        if !values.is_empty() {
            let mut labelled = Vec::new();
            values.iter().for_each(|value| labelled.extend(index.holders(&format!("{kind}{value}"))));
            labelled.sort_unstable();
            records.retain(|at| labelled.binary_search(at).is_ok());
        }
    }
    records
}

/// An index in an older format is built again from the records, the first time that it is needed.
pub(super) async fn read(store: &dyn BlockStorage, block: &BlockInfo) -> Result<Vec<u8>> {
    let stored = store.part(block, BlockPart::Index).await?;
    if is_current_index(&stored) {
        return Ok(stored);
    }
    let (lines, mut index) = (store.lines(block).await?, IndexBuilder::default());
    lines.lines().for_each(|line| push_line(&mut index, line));
    let (index, renewed) = (index.finish(), BlockInfo { stamp: key_of(&lines), ..block.clone() });
    // With no room to keep it, the search is only slower.
    drop(store.update(block, &renewed, BlockPart::Index, &index).await);
    Ok(index)
}
