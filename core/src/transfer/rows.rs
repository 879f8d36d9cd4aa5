//! Reads rows from a store, and tells which of them are ours.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Transfer;
use crate::conversation::Role;
use crate::store::{Query, Row, Scope};
use crate::task::{Mark, Owner, SessionLog};
use crate::time::Millis;
use crate::{Result, digest, error, net};

/// Times a listing is started again, whatever `--retries` says, since no request has failed.
const REREADS: u32 = 4;

/// A row without its text.
#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub id: String,
    pub session: Rc<str>,
    pub role: Role,
    /// See [`digest::of_message`].
    pub key: u64,
    pub recorded_at: Millis,
    /// As `recorded_at`, unless the checkpoint knows better.
    pub said_at: Millis,
    pub owner: Option<Owner>,
    /// It is ours by its time and text alone, since the reply that held its id was lost.
    pub unanswered: bool,
}

impl Stored {
    pub fn new(row: Row) -> Self {
        Self {
            key: digest::of_message(row.role, &row.content),
            id: row.id,
            session: row.session_id.into(),
            role: row.role,
            recorded_at: row.recorded_at,
            said_at: row.recorded_at,
            owner: None,
            unanswered: false,
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { recorded_at: self.recorded_at, text: self.key as u32 }
    }
}

/// Fills in what the checkpoint knows about a session's rows. A row that was sent accounts for one stored row
/// at most.
pub(super) fn recognise(rows: &mut [Stored], log: &SessionLog) {
    let owned: HashMap<_, _> = log.owned.iter().copied().collect();
    let retimed: HashMap<_, _> = log.retimed.iter().copied().collect();
    let mut unanswered: HashMap<Mark, Vec<Owner>> = HashMap::new();
    for (mark, owner) in &log.unanswered {
        unanswered.entry(*mark).or_default().push(*owner);
    }
    for row in rows {
        row.said_at = retimed.get(&row.mark()).copied().unwrap_or(row.recorded_at);
        row.owner = owned.get(&digest::of_id(&row.id)).copied();
        if row.owner.is_none() {
            row.owner = unanswered.get_mut(&row.mark()).and_then(Vec::pop);
            row.unanswered = row.owner.is_some();
        }
    }
}

impl Transfer {
    /// How many rows the scope holds. The Gateway also answers 0 when its database fails, so 0 is asked twice.
    pub(super) async fn count(&self, scope: &Scope) -> Result<usize> {
        let query = Query { limit: 1, ..Query::default() };
        match self.store.query(scope, &query).await?.total {
            0 => Ok(self.store.query(scope, &query).await?.total),
            total => Ok(total),
        }
    }

    /// A session's rows, oldest first. As with [`Self::count`], none is asked twice.
    pub(super) async fn read_session<T>(
        &self,
        scope: &Scope,
        id: &str,
        keep: impl Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        let query = Query { session_id: Some(id.to_owned()), ..Query::default() };
        let rows = self.read(scope, &query, &keep).await?;
        if rows.is_empty() { self.read(scope, &query, &keep).await } else { Ok(rows) }
    }

    /// Every row that matches, oldest first. Rows that are added meanwhile only make a page repeat, but a
    /// deletion can make it skip, so then it starts again.
    pub(super) async fn read<T>(
        &self,
        scope: &Scope,
        query: &Query,
        keep: impl Fn(Row) -> T,
    ) -> Result<Vec<T>> {
        let (mut rows, mut seen) = (Vec::new(), HashSet::new());
        for attempt in 0..=REREADS {
            // Other page edges each time, in case rows of equal time do not keep their order across one.
            let limit = self.store.traits().page_rows.saturating_sub(7 * attempt as usize).max(1);
            let (mut offset, mut at_first, mut total) = (0, None, 0);
            let shrank = loop {
                let query = Query { offset, limit, ..query.clone() };
                let page = self.monitor.unless_cancelled(self.store.query(scope, &query)).await?;
                if page.total < total {
                    break true;
                }
                total = page.total;
                at_first.get_or_insert(total);
                let exhausted = page.rows.is_empty();
                offset += page.rows.len();
                rows.extend(
                    page.rows.into_iter().filter(|row| seen.insert(digest::of_id(&row.id))).map(&keep),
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
