//! Reads every row of a newest-first list that can only be paged by offset, while others write to it.
//!
//! For each page a database sorts all the rows that match, so a long list is read in spans of time, oldest first.
//!
//! Within a span, an insert shifts rows down, which would repeat them; a delete shifts them up, which would skip
//! them; and an update moves a row to the top, behind the reader. So each page must begin with a row that was passed
//! in its present version, or the reader steps back; and after the last page it reads the top again, until nothing
//! has moved there meanwhile.

use std::hash::BuildHasher;

use async_trait::async_trait;
use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::time::Millis;
use crate::{Error, Result, error};

const PAGES_A_SPAN: usize = 20;
/// From 1970 to 2109.
const ALL_TIMES: (Millis, Millis) = (0, 1 << 42);
/// Enough to ride out a few deletes without a step back.
const OVERLAP: usize = 2;
/// A store that is written to all the time always has something new on top.
const MOST_SWEEPS: u32 = 8;
const MOST_STEPS_BACK: u32 = 200;
/// Times that a span is read again because rows are missing from its pages.
const MOST_REREADS: usize = 4;

/// Both ends are included. `None` is all times.
pub(crate) type Window = Option<(Millis, Millis)>;
/// Some rows, and how many there are on all pages.
type Page<R> = (Vec<R>, usize);

#[async_trait(?Send)]
pub(crate) trait List {
    type Row;

    /// The largest `limit`.
    fn page_rows(&self) -> usize;

    async fn page(&self, window: Window, offset: usize, limit: usize) -> Result<Page<Self::Row>>;

    /// A row's id, and something that changes when it moves.
    fn identity(row: &Self::Row) -> (&str, &str);
}

/// A store whose database fails may answer that the list is empty, so that is believed only when said twice.
pub(crate) async fn believed_page<L: List>(
    list: &L,
    window: Window,
    offset: usize,
    limit: usize,
) -> Result<Page<L::Row>> {
    match list.page(window, offset, limit).await? {
        (_, 0) => list.page(window, offset, limit).await,
        page => Ok(page),
    }
}

pub(crate) struct Pager<L> {
    list: L,
    window: Window,
    /// Those that are still to be read, the oldest last.
    spans: Vec<Window>,
    /// How many rows the list had before it was cut into spans.
    total_before_spans: Option<usize>,
    /// Hashes of the ids that have been handed on.
    given: HashSet<u64>,
}

impl<L: List> Pager<L> {
    pub fn new(list: L, window: Window) -> Self {
        Self { list, window, spans: vec![window], total_before_spans: None, given: HashSet::default() }
    }

    /// The rows of the next span, oldest first. There may be none.
    pub async fn next(&mut self) -> Result<Option<Vec<L::Row>>> {
        while let Some(span) = self.spans.pop() {
            let first = self.first_page(span).await?;
            let (from, to) = span.unwrap_or(ALL_TIMES);
            if first.1 <= PAGES_A_SPAN * self.list.page_rows() || from >= to {
                return self.read_span(span, first).await.map(Some);
            }
            self.total_before_spans.get_or_insert(first.1);
            self.spans.extend([Some((from.midpoint(to) + 1, to)), Some((from, from.midpoint(to)))]);
        }
        // If the spans gave fewer rows than the list had or has, some may have times that no span holds.
        let Some(total_before) = self.total_before_spans.take() else { return Ok(None) };
        let first = self.first_page(self.window).await?;
        if self.given.len() < first.1.max(total_before) {
            return self.read_span(self.window, first).await.map(Some);
        }
        Ok(None)
    }

    pub async fn collect<T>(mut self, keep: impl Fn(L::Row) -> T) -> Result<Vec<T>> {
        let mut all = Vec::new();
        while let Some(rows) = self.next().await? {
            all.extend(rows.into_iter().map(&keep));
        }
        Ok(all)
    }

    async fn first_page(&self, span: Window) -> Result<Page<L::Row>> {
        believed_page(&self.list, span, 0, self.list.page_rows()).await
    }

    async fn read_span(&mut self, span: Window, first: Page<L::Row>) -> Result<Vec<L::Row>> {
        let (mut least_total, mut first) = (first.1, Some(first));
        let (mut newest_first, mut seen) = (Vec::new(), HashSet::default());
        for reread in 0..=MOST_REREADS {
            // Other page edges each time, in case rows of equal time do not keep their order across one.
            let mut walk = Walk::new(self.list.page_rows().saturating_sub(7 * reread).max(OVERLAP + 1));
            while let Some(offset) = walk.offset {
                let (mut rows, total) = match first.take() {
                    Some(page) => page,
                    None => believed_page(&self.list, span, offset, walk.limit).await?,
                };
                if total == 0 && !seen.is_empty() {
                    return Err(unsteady_list());
                }
                least_total = least_total.min(total);
                if walk.accepts(rows.iter().map(|row| hash(L::identity(row))).collect(), total)? {
                    let id = |row: &L::Row| hash((L::identity(row).0, ""));
                    rows.retain(|row| seen.insert(id(row)) && self.given.insert(id(row)));
                    let place = if offset == 0 { 0 } else { newest_first.len() };
                    newest_first.splice(place..place, rows);
                }
            }
            if seen.len() >= least_total {
                newest_first.reverse();
                return Ok(newest_first);
            }
        }
        Err(unsteady_list())
    }
}

/// Chooses the offsets for one reading of a span. It knows a row by the hash of its id and version.
#[derive(Default)]
struct Walk {
    limit: usize,
    /// `None` at the end.
    offset: Option<usize>,
    sweeps: u32,
    steps_back: u32,
    /// The rows of the very first page. Whatever has moved since lies above them.
    first_page: Vec<u64>,
    /// The row that was on top when this sweep began, and all that the sweep has passed.
    top: Option<u64>,
    passed: HashSet<u64>,
}

impl Walk {
    fn new(limit: usize) -> Self {
        Self { limit, offset: Some(0), ..Self::default() }
    }

    /// Takes in the page at the present offset, and says whether it joins on to the last.
    fn accepts(&mut self, rows: Vec<u64>, total: usize) -> Result<bool> {
        let offset = self.offset.unwrap_or(0);
        let is_short = offset + rows.len() < total && rows.len() <= OVERLAP;
        if is_short || (offset > 0 && !rows.first().is_some_and(|first| self.passed.contains(first))) {
            self.steps_back += 1;
            self.offset = Some(offset.min(total).saturating_sub(self.limit - OVERLAP));
            return if self.steps_back > MOST_STEPS_BACK { Err(unsteady_list()) } else { Ok(false) };
        }
        if rows.iter().any(|row| !self.passed.contains(row)) {
            self.steps_back = 0;
        }
        self.offset = self.offset_after(offset, rows, total);
        Ok(true)
    }

    fn offset_after(&mut self, offset: usize, rows: Vec<u64>, total: usize) -> Option<usize> {
        let (end, top) = (offset + rows.len(), rows.first().copied());
        let begins_sweep = self.passed.is_empty();
        let nothing_moved = begins_sweep && std::mem::replace(&mut self.top, top) == top;
        let caught_up = self.sweeps > 0 && rows.iter().any(|row| self.first_page.contains(row));
        if nothing_moved || (offset == 0 && (caught_up || end >= total)) {
            return None;
        }
        if !caught_up && end < total {
            self.passed.extend(&rows);
            if self.first_page.is_empty() {
                self.first_page = rows;
            }
            return Some(end - OVERLAP);
        }
        self.passed.clear();
        self.sweeps += 1;
        (self.sweeps <= MOST_SWEEPS).then_some(0)
    }
}

fn unsteady_list() -> Error {
    error!(
        Service,
        "The store's list of rows kept changing or went blank while it was read; run this again when nothing else is deleting from it.",
        "读取过程中，存储返回的列表不断变化或突然为空；请在没有其他程序删除数据时再次运行。"
    )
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
        only_grows: bool,
    }

    #[async_trait(?Send)]
    impl List for &RefCell<Busy> {
        type Row = (String, String);

        fn page_rows(&self) -> usize {
            100
        }

        async fn page(&self, window: Window, offset: usize, limit: usize) -> Result<Page<Self::Row>> {
            let Busy { rows, deleted, random, changes, busy_pages, only_grows } = &mut *self.borrow_mut();
            *busy_pages = busy_pages.saturating_sub(1);
            let burst = [0, 1, 5, 150][random.usize(..4)].min(*busy_pages * 1_000);
            let kind = if *only_grows { 0 } else { random.u8(..4) };
            for _ in 0..burst {
                *changes += 1;
                let at = random.usize(..rows.len());
                match if kind == 3 { random.u8(..3) } else { kind } {
                    0 => rows.insert(0, (format!("new {changes}"), changes.to_string())),
                    1 => {
                        rows[at].1 = changes.to_string();
                        rows[..=at].rotate_right(1);
                    }
                    _ if rows.len() > 1 => drop(deleted.insert(rows.remove(at).0)),
                    _ => {}
                }
            }
            // A row's version is also its time.
            let (from, to) = window.unwrap_or((Millis::MIN, Millis::MAX));
            let within = || rows.iter().filter(|row| (from..=to).contains(&row.1.parse().unwrap()));
            Ok((within().skip(offset).take(limit).cloned().collect(), within().count()))
        }

        fn identity(row: &Self::Row) -> (&str, &str) {
            (&row.0, &row.1)
        }
    }

    #[test]
    fn every_row_that_lasts_is_read_once_while_the_list_changes() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            // Every tenth list is cut into spans, and some of its rows are older than any span.
            let count = if seed % 10 == 0 { random.i64(2_001..5_000) } else { random.i64(1..900) };
            let oldest = if seed % 20 == 0 { -5 } else { 0 };
            let rows: Vec<_> =
                (0..count).rev().map(|id| (id.to_string(), (oldest + id).to_string())).collect();
            let list = RefCell::new(Busy {
                rows: rows.clone(),
                deleted: BTreeSet::new(),
                random,
                changes: 5_000,
                only_grows: oldest < 0,
                busy_pages: if count > 2_000 { 120 } else { 14 },
            });

            let read = block_on(Pager::new(&list, None).collect(|row| row)).unwrap();

            let ids: BTreeSet<_> = read.iter().map(|row| &row.0).collect();
            assert_eq!(ids.len(), read.len(), "seed {seed} repeats a row");
            let deleted = &list.borrow().deleted;
            let missed: Vec<_> =
                rows.iter().filter(|row| !ids.contains(&row.0) && !deleted.contains(&row.0)).collect();
            assert!(missed.is_empty(), "seed {seed} misses {missed:?}");
        }
    }
}
