//! Counts, lists and deletes a store's rows, though it may answer "none" when it fails.

use async_trait::async_trait;

use super::memories::LineSink;
use super::model::{Query, Row};
use super::packer::put_in_order;
use super::pager::{List, Pager, Window, believed_page};
use super::store::Store;
use crate::scope::Scope;
use crate::time::Millis;
use crate::{Result, error};

/// How often rows are deleted before the store is given up on, whatever the patience, since no request has failed.
const MOST_DELETES: u32 = 6;
const LINES_AT_ONCE: usize = 1_000;

/// The rows of a scope, or of one of its sessions.
pub(crate) struct Rows<'a> {
    pub store: &'a dyn Store,
    pub scope: &'a Scope,
    pub session_id: Option<&'a str>,
}

impl<'a> Rows<'a> {
    pub fn of_scope(store: &'a dyn Store, scope: &'a Scope) -> Self {
        Self { store, scope, session_id: None }
    }

    pub fn of_session(store: &'a dyn Store, scope: &'a Scope, id: &'a str) -> Self {
        Self { store, scope, session_id: Some(id) }
    }

    pub async fn count(&self) -> Result<usize> {
        Ok(believed_page(self, None, 0, 1).await?.1)
    }

    /// Oldest first, each as `keep` makes it, so that their text need not all be held.
    pub async fn read<T>(self, window: Window, keep: impl Fn(Row) -> T) -> Result<Vec<T>> {
        Pager::new(self, window).collect(keep).await
    }
}

#[async_trait(?Send)]
impl List for Rows<'_> {
    type Row = Row;

    fn page_rows(&self) -> usize {
        self.store.traits().page_rows
    }

    async fn page(&self, window: Window, offset: usize, limit: usize) -> Result<(Vec<Row>, usize)> {
        let query = Query { session_id: self.session_id.map(str::to_owned), window, offset, limit };
        self.store.query(self.scope, &query).await.map(|page| (page.rows, page.total))
    }

    fn identity(row: &Row) -> (&str, &str) {
        (&row.id, "")
    }
}

/// A store lists rows in the order in which they were said, but tells only when they were recorded. Given those times,
/// oldest row first, says of each row whether it was recorded after one that was said later.
pub(crate) fn recorded_late(times: impl DoubleEndedIterator<Item = Millis>) -> Vec<bool> {
    let mut least_after = Millis::MAX;
    let is_late = |time: Millis| {
        least_after = least_after.min(time);
        time > least_after
    };
    let mut late: Vec<_> = times.rev().map(is_late).collect();
    late.reverse();
    late
}

/// Gives `sink` the rows of one session, oldest first, as a backup holds them. One that was recorded late is dated as a
/// restore would date it, so that the next backup is the same.
pub(crate) async fn save_session(mut rows: Vec<Row>, scope: &Scope, sink: &mut dyn LineSink) -> Result<()> {
    if !rows.is_sorted_by_key(|row| row.recorded_at) {
        put_in_order(rows.iter_mut().map(|row| (&mut row.recorded_at, row.role)));
    }
    for rows in rows.chunks(LINES_AT_ONCE) {
        sink.take(rows.iter().map(|row| row.saved(scope).to_line()).collect()).await?;
    }
    Ok(())
}

/// Shows every row of a scope to `visit`, oldest first.
pub async fn visit_rows(store: &dyn Store, scope: &Scope, mut visit: impl FnMut(Row)) -> Result<()> {
    let mut pager = Pager::new(Rows::of_scope(store, scope), None);
    while let Some(rows) = pager.next().await? {
        rows.into_iter().for_each(&mut visit);
    }
    Ok(())
}

/// Deletes the rows that `find` gives until it gives none, and returns how many there were.
pub(crate) async fn delete_until_gone(
    store: &dyn Store,
    scope: &Scope,
    find: impl AsyncFn() -> Result<Vec<String>>,
) -> Result<u64> {
    let mut at_first = None;
    for _ in 0..MOST_DELETES {
        let ids = find().await?;
        let removed = *at_first.get_or_insert(ids.len() as u64);
        if ids.is_empty() {
            return Ok(removed);
        }
        store.delete(scope, &ids).await?;
    }
    Err(error!(
        Mismatch,
        "Some rows are still there after the store said that it had deleted them; look at its log, then run this again.",
        "存储报告已删除，但仍有记录存在；请查看它的日志后再次运行。"
    ))
}
