//! What a destination holds, read back from it.

mod sessions;

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;

use async_trait::async_trait;
use bytes::Bytes;
use memferry_core::Result;
use memferry_core::memory::{self, Filter, Record};
use memferry_core::monitor::Monitor;
use memferry_core::ports::{Clock, Output};
use memferry_core::stores::{Query, Row, Scope, Store};
use memferry_core::time::Millis;
use memferry_web_ports::Timers;
use memferry_web_protocol::{ListMemories, ListSessions, ReadSession, SessionRow, Site, Span, Window};

use self::sessions::Listing;
use crate::app::App;

const MOST_HITS: usize = 100;
/// A list that is opened again after this long is read again.
const FRESH_MS: Millis = 3_000;

#[derive(Default)]
pub struct Browser {
    sessions: Recent<(Site, Scope, String), SessionRow>,
    memories: Recent<(Site, Scope, Filter), Record<'static>>,
}

impl Browser {
    /// For when a store has changed.
    pub fn forget(&self) {
        self.sessions.0.take();
        self.memories.0.take();
    }
}

/// The last list that took reading a whole scope, kept while the user scrolls it.
struct Recent<K, T>(RefCell<Option<Kept<K, T>>>);

struct Kept<K, T> {
    key: K,
    used_at: Millis,
    list: Rc<[T]>,
}

impl<K, T> Default for Recent<K, T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<K: PartialEq, T> Recent<K, T> {
    async fn get(&self, key: K, span: Span, read: impl Future<Output = Result<Vec<T>>>) -> Result<Rc<[T]>> {
        if let Some(Kept { key: last, used_at, list }) = &mut *self.0.borrow_mut()
            && *last == key
            && (span.offset > 0 || Timers.now() - *used_at < FRESH_MS)
        {
            *used_at = Timers.now();
            return Ok(list.clone());
        }
        let list: Rc<[T]> = read.await?.into();
        self.0.replace(Some(Kept { key, used_at: Timers.now(), list: list.clone() }));
        Ok(list)
    }
}

pub async fn scopes(app: &App, site: &Site) -> Result<Vec<Scope>> {
    let (store, storage) = (app.store(site).await?, app.storage()?);
    if *site == Site::Browser {
        return Ok(storage.messages.scopes());
    }
    Ok(storage.checkpoint().await?.scopes(&store.destination()).into_iter().sorted().dedup().collect())
}

pub async fn sessions(app: &App, call: ListSessions) -> Result<Window<SessionRow>> {
    let ListSessions { site, scope, search, span } = call;
    let scope = scope.normalized();
    let read = async {
        let (store, mut listing) = (app.store(&site).await?, Listing::new(&search));
        let mut add = |row: Row| listing.add(row.session_id, &row.content, row.recorded_at);
        match site {
            Site::Browser => app.storage()?.messages.scan(&scope, &mut add).await?,
            Site::MemoryCore(_) => page_through(&*store, &scope, &mut add).await?,
        }
        Ok(listing.finish())
    };
    let list = app.browser.sessions.get((site.clone(), scope.clone(), search.clone()), span, read).await?;
    Ok(span.of(list.iter(), Clone::clone))
}

async fn page_through(store: &dyn Store, scope: &Scope, visit: &mut dyn FnMut(Row)) -> Result<()> {
    let mut query = Query { limit: store.traits().page_rows, ..Query::default() };
    loop {
        let page = store.query(scope, &query).await?;
        query.offset += page.rows.len();
        let is_last = page.rows.is_empty() || query.offset >= page.total;
        page.rows.into_iter().for_each(&mut *visit);
        if is_last {
            return Ok(());
        }
    }
}

/// A store pages from the newest row, and the page counts from the oldest.
pub async fn session(
    app: &App,
    ReadSession { site, scope, session_id, span }: ReadSession,
) -> Result<Window<Row>> {
    let (store, scope) = (app.store(&site).await?, scope.normalized());
    let mut query = Query { session_id: Some(session_id), limit: 1, ..Query::default() };
    let total = store.query(&scope, &query).await?.total;
    let end = total.saturating_sub(span.offset);
    query.offset = end.saturating_sub(span.limit);
    let mut items = Vec::new();
    while query.offset < end {
        query.limit = (end - query.offset).min(store.traits().page_rows);
        items.extend(store.query(&scope, &query).await?.rows);
        query.offset += query.limit;
    }
    items.reverse();
    Ok(Window { items, total })
}

pub async fn memories(app: &App, call: ListMemories) -> Result<Window<Record<'static>>> {
    let ListMemories { site, scope, filter, search, span } = call;
    let is_search = !search.trim().is_empty();
    if site == Site::Browser {
        let store = &*app.storage()?.blocks;
        if is_search {
            let hits = memory::search(store, &search, &filter, MOST_HITS).await?;
            return Ok(span.of(hits.into_iter(), |hit| hit.record));
        }
        let page = memory::browse(store, &filter, span.offset as u64, span.limit).await?;
        return Ok(Window { items: page.records, total: page.total as usize });
    }

    // Memory Core's own search ranks before it applies the scope, so it would miss some.
    let read = async {
        let source =
            memory::Source::Store { site: app.memory_site(&site, &scope).await?, with_conversations: false };
        let records = Records::default();
        memory::clean(&source, &filter, Box::new(records.clone()), &Monitor::silent()).await?;
        Ok(records.0.take())
    };
    let all = app.browser.memories.get((site.clone(), scope.clone(), filter.clone()), span, read).await?;
    if !is_search {
        return Ok(span.of(all.iter(), Clone::clone));
    }
    let mut listing = Listing::new(&search);
    for (place, record) in all.iter().enumerate() {
        listing.add(place.to_string(), &record.content, record.created_at.unwrap_or_default());
    }
    let hits = listing.finish().into_iter().take(MOST_HITS);
    let hits: Vec<_> = hits.filter_map(|hit| all.get(hit.session_id.parse::<usize>().ok()?)).collect();
    Ok(span.of(hits.into_iter(), Clone::clone))
}

/// Takes the lines of a backup, which the core writes whole.
#[derive(Clone, Default)]
struct Records(Rc<RefCell<Vec<Record<'static>>>>);

#[async_trait(?Send)]
impl Output for Records {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let text = String::from_utf8_lossy(&bytes);
        self.0
            .borrow_mut()
            .extend(text.lines().filter_map(|line| Record::parse(line).ok()).map(Record::into_owned));
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        Ok(String::new())
    }
}
