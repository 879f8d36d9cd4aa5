//! "This browser" as a store of conversations.

mod catalog;
mod search;
mod segment;

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use futures::lock::{Mutex, MutexGuard};
use js_sys::Uint8Array;
use memferry_core::Result;
use memferry_core::ports::Clock;
use memferry_core::stores::local::RowId;
use memferry_core::stores::{Batch, Destination, Outcome, Page, Query, Scope, Store, Traits};
use memferry_web_ports::{Timers, give_way};

use self::catalog::Catalog;
use self::segment::{Body, Head, Segment};
use super::cache::Cache;
use super::database::{Change, Database, Key, Keys, Table, to_bytes};
use super::encoding::{decode, encode};

const SEGMENTS: &str = "segment";
/// Changes with every write, so that another tab knows when its catalog is out of date.
const REVISION: Key<'static> = Key("revision", 0);
const SEGMENTS_A_COMMIT: usize = 32;
/// Sessions are seldom asked for in the order of their segments.
const CACHE_BYTES: usize = 256 << 20;
const CACHE_IDLE_MS: u64 = 10_000;

/// Only the tab that holds the [`TabLock`](super::TabLock) may write, and only after a [`Messages::refresh`].
pub struct Messages {
    database: Database,
    catalog: RefCell<Catalog>,
    /// The one that the catalog shows. Locked while either is changing.
    revision: Mutex<Option<Vec<u8>>>,
    /// Filled by reads alone, so that reading back does read back.
    cache: Mutex<Cache<Rc<Body>>>,
    indexes: Cache<Uint8Array>,
}

fn key(segment: u32) -> Key<'static> {
    Key(SEGMENTS, segment.into())
}

impl Messages {
    pub(super) fn new(database: Database) -> Self {
        Self {
            database,
            catalog: RefCell::default(),
            revision: Mutex::default(),
            cache: Mutex::new(Cache::new(CACHE_BYTES, CACHE_IDLE_MS)),
            indexes: Cache::for_searches(),
        }
    }

    /// Takes in what other tabs have written.
    pub async fn refresh(&self) -> Result<()> {
        let mut revision = self.revision.lock().await;
        let stored = Some(self.database.bytes(Table::SegmentHeads, REVISION).await?);
        if *revision != stored {
            let mut catalog = Catalog::default();
            let heads = self.database.values(Table::SegmentHeads, Keys::Group(SEGMENTS)).await?;
            for head in &heads {
                catalog.add(&decode(&to_bytes(head))?);
            }
            self.cache.lock().await.clear();
            self.indexes.clear();
            self.catalog.replace(catalog);
            *revision = stored;
        }
        Ok(())
    }

    /// Sessions and messages.
    pub fn counts(&self) -> (usize, usize) {
        self.catalog.borrow().counts()
    }

    async fn body(&self, segment: u32) -> Result<Rc<Body>> {
        let cache = self.cache.lock().await;
        if let Some(body) = cache.get(&segment.to_string()) {
            return Ok(body);
        }
        let mut tasks = Vec::new();
        if self.catalog.borrow().has_tasks {
            tasks = decode::<Head>(&self.database.bytes(Table::SegmentHeads, key(segment)).await?)?.tasks();
        }
        let body = Rc::new(Body::new(self.database.array(Table::Segments, key(segment)).await?, tasks));
        cache.put(segment.to_string(), body.clone(), body.size());
        Ok(body)
    }

    async fn save(&self, segments: &[Segment], revision: &mut Option<Vec<u8>>) -> Result<()> {
        let next = Timers.random().to_le_bytes();
        let mut changes = vec![Change::put_bytes(Table::SegmentHeads, REVISION, &next)];
        for Segment { head, body } in segments {
            changes.push(Change::put_bytes(Table::SegmentHeads, key(head.number), &encode(head)));
            changes.push(Change::put_bytes(Table::Segments, key(head.number), body));
            changes.push(Change::put_bytes(Table::SegmentIndexes, key(head.number), &segment::index(body)?));
        }
        // Should this future be dropped, the commit may still happen, and the catalog must be read again.
        let before = revision.take();
        let saved = self.database.commit(changes).await;
        *revision = if saved.is_ok() { Some(next.into()) } else { before };
        saved
    }

    /// Rows are numbered from the catalog, so nothing is written while that is in doubt.
    async fn sole_writer(&self) -> Result<MutexGuard<'_, Option<Vec<u8>>>> {
        loop {
            let revision = self.revision.lock().await;
            if revision.is_some() {
                return Ok(revision);
            }
            drop(revision);
            self.refresh().await?;
        }
    }

    async fn write(&self, batches: &[Batch]) -> Result<Vec<Outcome>> {
        let mut revision = self.sole_writer().await?;
        let mut segments = Vec::new();
        let mut open = Segment::new(self.catalog.borrow().next_segment);
        let mut outcomes = Vec::new();
        for batch in batches {
            if open.is_full() {
                let next = Segment::new(open.head.number + 1);
                segments.push(std::mem::replace(&mut open, next));
            }
            outcomes.push(Outcome::Accepted(open.push(batch)));
        }
        segments.push(open);
        self.save(&segments, &mut revision).await?;
        segments.iter().for_each(|segment| self.catalog.borrow_mut().add(&segment.head));
        Ok(outcomes)
    }
}

#[async_trait(?Send)]
impl Store for Messages {
    fn destination(&self) -> Destination {
        Destination::local()
    }

    fn traits(&self) -> Traits {
        Traits { requests_at_once: 1024, page_rows: 4_000 }
    }

    fn scopes(&self) -> Option<Vec<Scope>> {
        Some(self.catalog.borrow().scopes())
    }

    async fn check(&self, _: &Scope) -> Result<()> {
        self.refresh().await
    }

    async fn add(&self, batches: &[Batch]) -> Vec<Outcome> {
        // A transaction that fails has stored nothing.
        self.write(batches).await.unwrap_or_else(|error| vec![Outcome::Refused(error); batches.len()])
    }

    async fn query(&self, scope: &Scope, query: &Query) -> Result<Page> {
        give_way().await;
        let (ids, total) = self.catalog.borrow_mut().find(scope, query);
        let mut by_segment: Vec<(RowId, usize)> = ids.into_iter().zip(0..).collect();
        by_segment.sort();
        let mut rows = vec![None; by_segment.len()];
        for neighbours in by_segment.chunk_by(|a, b| a.0.segment == b.0.segment) {
            let ids: Vec<RowId> = neighbours.iter().map(|(id, _)| *id).collect();
            self.body(ids[0].segment).await?.rows(&ids, &mut |at, row| rows[neighbours[at].1] = Some(row))?;
        }
        Ok(Page { rows: rows.into_iter().flatten().collect(), total })
    }

    async fn delete(&self, scope: &Scope, ids: &[String]) -> Result<()> {
        let mut revision = self.sole_writer().await?;
        let mut ids: Vec<RowId> = ids.iter().filter_map(|id| RowId::parse(id)).collect();
        ids.retain(|id| id.segment < self.catalog.borrow().next_segment);
        ids.sort();
        let by_segment: Vec<&[RowId]> = ids.chunk_by(|a, b| a.segment == b.segment).collect();
        for some in by_segment.chunks(SEGMENTS_A_COMMIT) {
            let (mut segments, mut removed) = (Vec::new(), Vec::new());
            for ids in some {
                let key = key(ids[0].segment);
                let head: Head = decode(&self.database.bytes(Table::SegmentHeads, key).await?)?;
                let mut segment = Segment { head, body: self.database.bytes(Table::Segments, key).await? };
                removed.push(segment.remove(scope, &ids.iter().map(|id| id.line).collect::<Vec<_>>()));
                segments.push(segment);
            }
            self.save(&segments, &mut revision).await?;
            removed.iter().rev().for_each(|head| self.catalog.borrow_mut().remove(head));
        }
        Ok(())
    }
}
