//! Carries what the generation log proves into the checkpoint, where it outlasts the log.

use std::collections::{HashMap, HashSet};

use super::notices;
use crate::checkpoint::{Change, Entry, ExtractionChange, Ledger, PlaceId, RowTag, SeenExtraction, row_tag};
use crate::scope::Destination;
use crate::stores::context::Context;
use crate::stores::memory_core::client::Client;
use crate::stores::memory_core::generations::{Depth, Generation, GenerationLog};
use crate::time::Millis;
use crate::{ErrorCode, Result, digest};

/// How far the Gateway's clock may be from ours, for extractions that happen while we watch.
const LARGEST_SKEW_MS: Millis = 2 * 60 * 60 * 1000;
/// An entry is dated before its memories are compared with older ones, and filed after that.
const LATEST_FILING_MS: Millis = 10 * 60 * 1000;

/// A session in one scope.
pub(super) type Session = (PlaceId, String);

pub(super) fn entry((place, id): &Session, change: ExtractionChange) -> Entry {
    Entry::Session { place: *place, id: id.clone(), change: Change::Extraction(change) }
}

/// What one reading found.
#[derive(Default)]
pub(super) struct News {
    /// The model has worked since the task began, for anyone.
    pub has_success: bool,
    /// Those of ours that gave a memory.
    pub sessions: HashSet<Session>,
}

pub(super) struct Evidence {
    log: GenerationLog,
    context: Context,
    destination: Destination,
    /// False once it has failed, which fails no import.
    pub is_readable: bool,
    /// By the Gateway's clock: when the last extraction before this task ended, and the newest since.
    times: Option<(Millis, Millis)>,
    /// The rows that each temporary session has copies of.
    copies: HashMap<String, (Session, Vec<RowTag>)>,
    /// The hashes of the ids of all memories in the entries that were read.
    pub memories: HashSet<u64>,
    /// The quickest and the slowest that the model has been.
    pub latency_ms: Option<(u64, u64)>,
}

impl Evidence {
    pub fn new(client: Client, context: Context) -> Self {
        Self {
            destination: client.destination(),
            log: GenerationLog::new(client),
            context,
            is_readable: true,
            times: None,
            copies: HashMap::new(),
            memories: HashSet::new(),
            latency_ms: None,
        }
    }

    /// Notes where the log ends. Call it before anything is written.
    pub async fn open(&mut self) -> Result<()> {
        if self.times.is_none() {
            let newest = self.log.newest().await;
            let newest = self.unless_unreadable(newest)?.flatten();
            let start = newest.unwrap_or(0).max(self.context.clock.now() - LARGEST_SKEW_MS);
            self.times = Some((start, start));
        }
        Ok(())
    }

    pub fn expect_copy(&mut self, copy_id: &str, original: &Session, rows: &[RowTag]) {
        self.copies.insert(copy_id.to_owned(), (original.clone(), rows.to_vec()));
    }

    pub async fn read_new(&mut self, depth: Depth) -> Result<News> {
        self.open().await?;
        let (start, newest) = self.times.unwrap_or_default();
        let end = newest.max(self.context.clock.now()) + LARGEST_SKEW_MS;
        self.read((start.max(newest - LATEST_FILING_MS), end), depth).await
    }

    pub async fn read(&mut self, window: (Millis, Millis), depth: Depth) -> Result<News> {
        let (mut news, mut found) = (News::default(), Vec::new());
        if self.is_readable {
            let read = self.log.read(window, depth, |generation| found.push(generation));
            let read = self.context.monitor.unless_cancelled(read).await;
            self.unless_unreadable(read)?;
        }
        let mut entries = Vec::new();
        for generation in found {
            let (at, millis) = (generation.finished_at_ms, generation.latency_ms);
            if let Some((start, newest)) = &mut self.times {
                *newest = at.max(*newest);
                news.has_success |= at > *start;
            }
            let (least, most) = self.latency_ms.unwrap_or((millis, millis));
            self.latency_ms = Some((least.min(millis), most.max(millis)));
            self.memories.extend(memories_of(&generation));
            if let Some((session, seen)) = self.unless_known(&self.context.checkpoint.ledger(), &generation) {
                entries.push(entry(&session, ExtractionChange::Seen(seen)));
                news.sessions.insert(session);
            }
        }
        news.has_success |= !news.sessions.is_empty();
        self.record(entries).await.map(|()| news)
    }

    /// A dry run learns as much, and saves nothing.
    pub async fn record(&self, entries: Vec<Entry>) -> Result<()> {
        let Context { checkpoint, options, .. } = &self.context;
        if options.dry_run {
            checkpoint.note(entries);
            return Ok(());
        }
        checkpoint.record(entries).await
    }

    /// `None` also if it is of no session of ours.
    fn unless_known(&self, ledger: &Ledger, generation: &Generation) -> Option<(Session, SeenExtraction)> {
        let id = generation.session_id.as_ref()?;
        let (session, rows) = self.copies.get(id).cloned().or_else(|| {
            let places = ledger.task_variants(&self.destination, &generation.scope());
            let is_ours =
                |place: &&PlaceId| ledger.session(**place, id).is_some_and(|log| log.made.sent.is_some());
            let rows = generation.input_refs.iter().map(|row| row_tag(&row.record_id));
            Some(((*places.iter().find(is_ours)?, id.clone()), rows.collect()))
        })?;
        let seen = SeenExtraction {
            at: generation.finished_at_ms,
            rows,
            memories: memories_of(generation).collect(),
            is_of_copies: self.copies.contains_key(id),
        };
        let is_known = ledger.session(session.0, &session.1)?.made.knows(&seen);
        (!is_known).then_some((session, seen))
    }

    fn unless_unreadable<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if !matches!(error.code, ErrorCode::Cancelled | ErrorCode::Unreachable) => {
                self.is_readable = false;
                self.context.monitor.warn(notices::no_log(error.into_message()));
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

fn memories_of(generation: &Generation) -> impl Iterator<Item = u64> {
    generation.output_refs.iter().map(|memory| digest::of_id(&memory.record_id))
}
