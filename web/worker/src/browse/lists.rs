//! A store's scopes, sessions, messages and memories, a window at a time.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use itertools::Itertools;
use memferry_core::Result;
use memferry_core::backup::Record;
use memferry_core::conversation::Options;
use memferry_core::job::Ports;
use memferry_core::monitor::Monitor;
use memferry_core::ports::Output;
use memferry_core::search::{SessionRanking, SessionSummary};
use memferry_core::sources::records::{self, RecordSource, StoreSource};
use memferry_core::stores::{Destination, Query, Row, Scope, local, visit_rows};
use memferry_web_protocol::{ListMemories, ListSessions, ReadSession, Window};

use crate::app::App;

const MOST_HITS: usize = 100;

pub async fn scopes(app: &App, at: &Destination) -> Result<Vec<Scope>> {
    let store = app.ports.store(at).await?.conversations;
    if let Some(scopes) = store.scopes() {
        return Ok(scopes);
    }
    Ok(app.storage()?.checkpoint().await?.scopes(&store.destination()).into_iter().sorted().dedup().collect())
}

pub async fn sessions(app: &App, call: ListSessions) -> Result<Window<SessionSummary>> {
    let ListSessions { store, scope, search, span } = call;
    let scope = scope.normalized();
    let read = async {
        let (stores, mut ranking) = (app.ports.store(&store).await?, SessionRanking::new(&search));
        let add = |row: Row| ranking.add(row.session_id, &row.content, row.recorded_at);
        // The order does not matter here, and paging by time makes this browser's list a fifth slower.
        match store.is_local() {
            true => app.storage()?.messages.scan(&scope, add).await?,
            false => visit_rows(&*stores.conversations, &scope, add).await?,
        }
        Ok(ranking.finish())
    };
    let list = app.lists.sessions.get((store.clone(), scope.clone(), search.clone()), span, read).await?;
    Ok(span.of(list.iter(), Clone::clone))
}

/// A store pages from the newest row, and the page counts from the oldest.
pub async fn session(
    app: &App,
    ReadSession { store, scope, session_id, span }: ReadSession,
) -> Result<Window<Row>> {
    let (store, scope) = (app.ports.store(&store).await?.conversations, scope.normalized());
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
    let ListMemories { store, scope, mut filter, search, span } = call;
    let is_search = !search.trim().is_empty();
    if store.is_local() {
        let blocks = &*app.storage()?.blocks;
        if is_search {
            let hits = local::search(blocks, &search, &filter, MOST_HITS).await?;
            return Ok(span.of(hits.into_iter(), |hit| hit.record));
        }
        let page = local::browse(blocks, &filter, span.offset as u64, span.limit).await?;
        return Ok(Window { items: page.records, total: page.total as usize });
    }

    if !scope.user_id.trim().is_empty() {
        filter.user_ids = vec![scope.normalized().user_id];
    }
    // Memory Core's own search ranks before it applies the scope, so it would miss some.
    let read = async {
        let stores = app.ports.store(&store).await?;
        let known_scopes = app.storage()?.checkpoint().await?.scopes(&stores.conversations.destination());
        let source = StoreSource {
            stores,
            scope: scope.clone(),
            known_scopes,
            own_agents: BTreeSet::new(),
            with_conversations: false,
            search: None,
        };
        let (source, list) = (RecordSource::Store(Box::new(source)), RecordList::default());
        records::clean(&source, &filter, &Options::default(), Box::new(list.clone()), &Monitor::silent())
            .await?;
        Ok(list.0.take())
    };
    let all = app.lists.memories.get((store.clone(), scope.clone(), filter.clone()), span, read).await?;
    if !is_search {
        return Ok(span.of(all.iter(), Clone::clone));
    }
    let mut ranking = SessionRanking::new(&search);
    for (index, record) in all.iter().enumerate() {
        ranking.add(index, &record.content, record.created_at.unwrap_or_default());
    }
    Ok(span.of(ranking.finish().into_iter().take(MOST_HITS), |hit| all[hit.session_id].clone()))
}

/// Takes the lines of a backup, which the core writes whole.
#[derive(Clone, Default)]
struct RecordList(Rc<RefCell<Vec<Record<'static>>>>);

#[async_trait(?Send)]
impl Output for RecordList {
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
