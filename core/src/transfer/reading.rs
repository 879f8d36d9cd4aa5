//! Reads rows from a store that pages by offset, is being written to, and may answer "none" when it fails.

use std::collections::HashSet;

use super::Transfer;
use crate::store::{Page, Query, Row, Scope};
use crate::time::Millis;
use crate::{Result, digest, error, net};

/// Times a listing is started again, whatever `--retries` says, since no request has failed.
const REREADS: u32 = 4;
/// For each page the Gateway sorts all the rows that match, so a longer listing is cut into spans of time.
const PAGES_A_SPAN: usize = 20;
/// From 1970 to 2109.
const ALL_TIMES: (Millis, Millis) = (0, 1 << 42);

impl Transfer {
    /// How many rows the scope holds. The Gateway also answers 0 when its database fails, so 0 is asked twice.
    pub(super) async fn count(&self, scope: &Scope) -> Result<usize> {
        let query = Query { limit: 1, ..Query::default() };
        match self.store.query(scope, &query).await?.total {
            0 => Ok(self.store.query(scope, &query).await?.total),
            total => Ok(total),
        }
    }

    /// A session's rows, oldest first.
    pub(super) async fn read_session<T>(
        &self,
        scope: &Scope,
        id: &str,
        keep: impl Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        self.read_surely(scope, &Query { session_id: Some(id.to_owned()), ..Query::default() }, keep).await
    }

    /// As with [`Self::count`], none is asked twice.
    pub(super) async fn read_surely<T>(
        &self,
        scope: &Scope,
        query: &Query,
        keep: impl Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        let rows = self.read(scope, query, &keep).await?;
        if rows.is_empty() { self.read(scope, query, &keep).await } else { Ok(rows) }
    }

    /// Deletes the rows that `find` gives until it gives none, and returns how many there were.
    pub(super) async fn delete_until_gone(
        &self,
        scope: &Scope,
        find: impl AsyncFn() -> Result<Vec<String>>,
    ) -> Result<u64> {
        let mut at_first = None;
        for _ in 0..self.options.patience.retries.max(REREADS) + 2 {
            let ids = find().await?;
            let removed = *at_first.get_or_insert(ids.len() as u64);
            if ids.is_empty() {
                return Ok(removed);
            }
            self.store.delete(scope, &ids).await?;
        }
        Err(error!(
            Mismatch,
            "Some rows are still there after the store said that it had deleted them; look at its log, then run this again.",
            "存储报告已删除，但仍有记录存在；请查看它的日志后再次运行。"
        ))
    }

    /// Every row that matches, oldest first.
    pub(super) async fn read<T>(
        &self,
        scope: &Scope,
        query: &Query,
        keep: impl Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        let first = self.first_page(scope, query).await?;
        if first.total > PAGES_A_SPAN * self.store.traits().page_rows {
            let rows = self.read_in_spans(scope, query, &keep).await?;
            // Unless rows were deleted meanwhile, or have times that no span holds.
            if rows.len() >= first.total {
                return Ok(rows);
            }
        }
        self.read_pages(scope, query, first, &keep).await
    }

    async fn read_in_spans<T>(
        &self,
        scope: &Scope,
        query: &Query,
        keep: &dyn Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        let (mut rows, mut spans) = (Vec::new(), vec![query.window.unwrap_or(ALL_TIMES)]);
        while let Some((from, to)) = spans.pop() {
            let span = Query { window: Some((from, to)), ..query.clone() };
            let mut first = self.first_page(scope, &span).await?;
            if first.total == 0 {
                first = self.first_page(scope, &span).await?;
            }
            if first.total > PAGES_A_SPAN * self.store.traits().page_rows && from < to {
                spans.extend([(from.midpoint(to) + 1, to), (from, from.midpoint(to))]);
            } else {
                rows.extend(self.read_pages(scope, &span, first, keep).await?);
            }
        }
        Ok(rows)
    }

    async fn first_page(&self, scope: &Scope, query: &Query) -> Result<Page> {
        let query = Query { limit: self.store.traits().page_rows, ..query.clone() };
        self.monitor.unless_cancelled(self.store.query(scope, &query)).await
    }

    /// Rows that are added meanwhile only make a page repeat, but a deletion can make it skip, so then it starts again.
    async fn read_pages<T>(
        &self,
        scope: &Scope,
        query: &Query,
        first: Page,
        keep: &dyn Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        let mut first = Some(first);
        let (mut rows, mut seen) = (Vec::new(), HashSet::new());
        for attempt in 0..=REREADS {
            // Other page edges each time, in case rows of equal time do not keep their order across one.
            let limit = self.store.traits().page_rows.saturating_sub(7 * attempt as usize).max(1);
            let (mut offset, mut at_first, mut total) = (0, None, 0);
            let shrank = loop {
                let query = Query { offset, limit, ..query.clone() };
                let page = match first.take() {
                    Some(page) => page,
                    None => self.monitor.unless_cancelled(self.store.query(scope, &query)).await?,
                };
                if page.total < total {
                    break true;
                }
                total = page.total;
                at_first.get_or_insert(total);
                let exhausted = page.rows.is_empty();
                offset += page.rows.len();
                rows.extend(
                    page.rows.into_iter().filter(|row| seen.insert(digest::of_id(&row.id))).map(keep),
                );
                if exhausted || offset >= total {
                    break false;
                }
            };
            if shrank {
                rows.clear();
                seen.clear();
            } else if Some(rows.len()) >= at_first {
                rows.reverse();
                return Ok(rows);
            }
            net::back_off(&*self.clock, attempt).await;
        }
        Err(error!(
            Service,
            "The store's rows keep changing while they are read; run this again when nothing else is deleting from it.",
            "读取期间存储中的记录不断变化；请在没有其他程序删除数据时再次运行。"
        ))
    }
}
