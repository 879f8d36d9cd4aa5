//! A store's scopes, sessions, messages and memories, a window at a time.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use async_trait::async_trait;
use bytes::Bytes;
use itertools::Itertools;
use memferry_core::backup::Record;
use memferry_core::conversation::Options;
use memferry_core::job::{self, Ports, SearchSpec};
use memferry_core::monitor::Monitor;
use memferry_core::ports::Output;
use memferry_core::search::{Search, SessionList, SessionSummary};
use memferry_core::sources::records::{self, RecordSource, StoreSource};
use memferry_core::stores::{Destination, Query, Row, Scope, local, memory_core, visit_rows};
use memferry_core::{Result, Text, text};
use memferry_web_protocol::{ListMemories, ListSessions, MemoryList, ReadSession, Window};
use wasm_bindgen_futures::spawn_local;

use crate::app::App;
use crate::vectors;

/// Memory Core's search gives no more, and has no pages.
const MOST_RECALLED: usize = 100;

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
    let (stores, words) = (app.ports.store(&store).await?, words(&search));
    if store.is_local() {
        return app.storage()?.messages.sessions(&scope, words.as_ref(), span).await;
    }
    // Memory Core's search of messages does not say which session each is in.
    let read = async {
        let mut list = SessionList::new(words);
        visit_rows(&*stores.conversations, &scope, |row| list.add(row)).await?;
        Ok(list.finish())
    };
    let list = app.lists.sessions.get((store.clone(), scope.clone(), search), span, read).await?;
    Ok(span.of(list.iter(), Clone::clone))
}

/// `None` if nothing was typed.
fn words(typed: &str) -> Option<Search> {
    (!typed.trim().is_empty()).then(|| Search::new(typed))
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

pub async fn memories(app: &Rc<App>, call: ListMemories) -> Result<MemoryList> {
    if call.store.is_local() {
        return local_memories(app, call).await;
    }
    if !call.search.trim().is_empty() {
        return recalled(app, call).await;
    }
    let ListMemories { store, scope, mut filter, search, span } = call;
    if !scope.user_id.trim().is_empty() {
        filter.user_ids = vec![scope.normalized().user_id];
    }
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
    let Window { items, total } = span.of(all.iter(), Clone::clone);
    Ok(MemoryList { items, total, search, note: None })
}

async fn recalled(
    app: &App,
    ListMemories { store, scope, filter, search, span }: ListMemories,
) -> Result<MemoryList> {
    let spec = SearchSpec { store, scope: scope.normalized(), words: search.clone(), limit: MOST_RECALLED };
    let found = job::search(&app.ports, &spec).await?;
    let note = (found.len() == MOST_RECALLED).then(|| {
        text!(
            "Memory Core gives only its best {MOST_RECALLED}.",
            "Memory Core 只返回最相关的 {MOST_RECALLED} 条。"
        )
    });
    let records = found.into_iter().map(|memory| Record {
        strategy_type: memory_core::strategy_of(&memory.kind).to_owned().into(),
        content: memory.content.into(),
        actor_id: Some(spec.scope.user_id.clone().into()),
        assistant_id: Some(spec.scope.agent_id.clone().into()),
        session_id: None,
        created_at: memory.created_at,
        date_problem: None,
        json: "".into(),
    });
    let Window { items, total } =
        span.of(records.filter(|record| filter.takes(record)).collect_vec().into_iter(), |record| record);
    Ok(MemoryList { items, total, search, note })
}

async fn local_memories(
    app: &Rc<App>,
    ListMemories { filter, search, span, .. }: ListMemories,
) -> Result<MemoryList> {
    let (blocks, mut note) = (&*app.storage()?.blocks, None);
    let page = match words(&search) {
        None => {
            let page = local::browse(blocks, &filter, span.offset, span.limit).await?;
            let blocks = app.storage()?.blocks.clone();
            // If it fails, so will the search, and that says why.
            spawn_local(async move { drop(blocks.read_ahead().await) });
            page
        }
        Some(words) => {
            let embedded =
                if words.has_words() { vectors::embed_search(app, search.trim()).await } else { Ok(None) };
            let embedded = embedded.unwrap_or_else(|error| {
                let Text { en, zh } = error.message;
                note = Some(text!("Only words were matched. {en}", "本次只按关键词匹配。{zh}"));
                None
            });
            let meaning = embedded.as_ref().map(|(model, vector)| local::Meaning { model, vector });
            local::search(blocks, &words, meaning, &filter, (span.offset, span.limit)).await?
        }
    };
    Ok(MemoryList { items: page.records, total: page.total as usize, search, note })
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
