//! Reads every row of a newest-first list that can only be paged by offset, while others write to it.
//!
//! An insert shifts rows down, which would repeat them; a delete shifts them up, which would skip them; and
//! an update moves a row to the top, behind the reader. So each page must begin with a row that was passed in
//! its present version, or the reader steps back; and after the last page it sweeps the top again, until
//! nothing has moved there meanwhile.

use std::hash::BuildHasher;

use async_trait::async_trait;
use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::{Result, error};

const PAGE: usize = 100;
/// Enough to ride out a few deletes without a step back.
const OVERLAP: usize = 2;
/// A store that is written to all the time always has something new on top.
const MOST_SWEEPS: u32 = 8;
const MOST_STEPS_BACK: u32 = 200;

#[async_trait(?Send)]
pub(in crate::memory) trait List {
    type Row;

    /// The rows, and how many the whole list has.
    async fn page(&self, offset: usize, limit: usize) -> Result<(Vec<Self::Row>, usize)>;

    /// A row's id, and something that changes when it moves.
    fn identity(row: &Self::Row) -> (&str, &str);
}

pub(in crate::memory) struct Pager<L> {
    list: L,
    /// None at the end.
    offset: Option<usize>,
    sweeps: u32,
    steps_back: u32,
    was_blank: bool,
    /// Hashes of the ids that have been handed on.
    given: HashSet<u64>,
    /// The versions on the very first page. Whatever has moved since lies above them.
    first_page: Vec<u64>,
    /// The version that was on top when this sweep began, and all that it has passed.
    top: Option<u64>,
    passed: HashSet<u64>,
}

impl<L: List> Pager<L> {
    pub fn new(list: L) -> Self {
        Self {
            list,
            offset: Some(0),
            sweeps: 0,
            steps_back: 0,
            was_blank: false,
            given: HashSet::default(),
            first_page: Vec::new(),
            top: None,
            passed: HashSet::default(),
        }
    }

    /// The rows of the next page that were not seen before. There may be none.
    pub async fn next(&mut self) -> Result<Option<Vec<L::Row>>> {
        let Some(offset) = self.offset else { return Ok(None) };
        let (mut rows, total) = self.list.page(offset, PAGE).await?;

        // A Gateway whose database fails answers that the list is empty, so that is believed only when said twice.
        let was_blank = std::mem::replace(&mut self.was_blank, total == 0);
        if total == 0 && !was_blank {
            return Ok(Some(Vec::new()));
        }
        if (total == 0 && !self.given.is_empty()) || self.steps_back > MOST_STEPS_BACK {
            return Err(error!(
                Service,
                "The store's list of rows kept changing or went blank while it was read; check the store and try again.",
                "读取过程中，存储返回的列表不断变化或突然为空；请检查存储后重试。"
            ));
        }
        let versions: Vec<_> = rows.iter().map(|row| hash(L::identity(row))).collect();
        let is_short = offset + rows.len() < total && rows.len() <= OVERLAP;
        if is_short || (offset > 0 && !versions.first().is_some_and(|first| self.passed.contains(first))) {
            self.steps_back += 1;
            self.offset = Some(offset.min(total).saturating_sub(PAGE - OVERLAP));
            return Ok(Some(Vec::new()));
        }
        self.offset = self.advance(offset, versions, total);
        rows.retain(|row| self.given.insert(hash((L::identity(row).0, ""))));
        if !rows.is_empty() {
            self.steps_back = 0;
        }
        Ok(Some(rows))
    }

    /// Where to read after a page that joins on to the last.
    fn advance(&mut self, offset: usize, versions: Vec<u64>, total: usize) -> Option<usize> {
        let (end, top) = (offset + versions.len(), versions.first().copied());
        let begins_sweep = self.passed.is_empty();
        let nothing_moved = begins_sweep && std::mem::replace(&mut self.top, top) == top;
        let caught_up = self.sweeps > 0 && versions.iter().any(|version| self.first_page.contains(version));
        if nothing_moved || (offset == 0 && (caught_up || end >= total)) {
            return None;
        }
        if !caught_up && end < total {
            self.passed.extend(&versions);
            if self.first_page.is_empty() {
                self.first_page = versions;
            }
            return Some(end - OVERLAP);
        }
        self.passed.clear();
        self.sweeps += 1;
        (self.sweeps <= MOST_SWEEPS).then_some(0)
    }

    /// The whole list, oldest first.
    pub async fn oldest_first(mut self) -> Result<Vec<L::Row>> {
        let mut all = Vec::new();
        loop {
            let from_top = self.offset == Some(0);
            let Some(rows) = self.next().await? else { break };
            let place = if from_top { 0 } else { all.len() };
            all.splice(place..place, rows);
        }
        all.reverse();
        Ok(all)
    }
}

fn hash(identity: (&str, &str)) -> u64 {
    FixedState::default().hash_one(identity)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::collections::BTreeSet;

    use futures::executor::block_on;

    use super::*;

    /// A list in which rows are added, updated and deleted before each of the first pages is read.
    struct Busy {
        rows: Vec<(String, String)>,
        deleted: BTreeSet<String>,
        random: fastrand::Rng,
        changes: u32,
        busy_pages: u32,
    }

    #[async_trait(?Send)]
    impl List for &RefCell<Busy> {
        type Row = (String, String);

        async fn page(&self, offset: usize, limit: usize) -> Result<(Vec<Self::Row>, usize)> {
            let Busy { rows, deleted, random, changes, busy_pages } = &mut *self.borrow_mut();
            *busy_pages = busy_pages.saturating_sub(1);
            let burst = [0, 1, 5, 150][random.usize(..4)].min(*busy_pages * 1_000);
            let kind = random.u8(..4);
            for _ in 0..burst {
                *changes += 1;
                let at = random.usize(..rows.len());
                match if kind == 3 { random.u8(..3) } else { kind } {
                    0 => rows.insert(0, (format!("new {changes}"), "0".into())),
                    1 => {
                        rows[at].1 = changes.to_string();
                        rows[..=at].rotate_right(1);
                    }
                    _ if rows.len() > 1 => drop(deleted.insert(rows.remove(at).0)),
                    _ => {}
                }
            }
            Ok((rows.iter().skip(offset).take(limit).cloned().collect(), rows.len()))
        }

        fn identity(row: &Self::Row) -> (&str, &str) {
            (&row.0, &row.1)
        }
    }

    #[test]
    fn every_row_that_lasts_is_read_once_while_the_list_changes() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let rows: Vec<_> = (0..random.usize(1..900)).map(|id| (id.to_string(), "0".to_owned())).collect();
            let list = RefCell::new(Busy {
                rows: rows.clone(),
                deleted: BTreeSet::new(),
                random,
                changes: 0,
                busy_pages: 14,
            });

            let read = block_on(Pager::new(&list).oldest_first()).unwrap();

            let ids: BTreeSet<_> = read.iter().map(|row| &row.0).collect();
            assert_eq!(ids.len(), read.len(), "seed {seed} repeats a row");
            let deleted = &list.borrow().deleted;
            let missed: Vec<_> =
                rows.iter().filter(|row| !ids.contains(&row.0) && !deleted.contains(&row.0)).collect();
            assert!(missed.is_empty(), "seed {seed} misses {missed:?}");
        }
    }
}
