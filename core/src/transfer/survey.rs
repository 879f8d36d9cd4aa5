//! Finds what the store already holds of some conversations, in as few requests as it can.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};

use super::rows::{Stored, recognise};
use super::variants::Variants;
use super::{Parcel, Transfer, kinship, naming};
use crate::conversation::{Conversation, Message};
use crate::store::{Query, Row, Scope};
use crate::task::{PlaceId, Stage};
use crate::time::Millis;
use crate::{Result, digest};

/// The whole scope is read while that takes no more requests than asking for each session would.
const ROWS_WORTH_A_REQUEST: usize = 100;

/// A scope's rows by session, each in the order in which they were said.
pub(super) type Shelf = BTreeMap<Rc<str>, Vec<Stored>>;

/// The conversations of one scope.
pub(super) struct Group<'a> {
    pub scope: Scope,
    pub place: PlaceId,
    pub items: Vec<Item<'a>>,
    pub shelf: Shelf,
}

pub(super) struct Item<'a> {
    pub conversation: &'a Conversation,
    pub messages: &'a [Message],
    /// The digest of each message.
    pub keys: Vec<u64>,
    /// Every session in which its rows have been found, or to which they were sent.
    pub sessions: BTreeSet<Rc<str>>,
}

impl Item<'_> {
    /// It did not come from traces, so its session id and times are all that it can be known by.
    pub fn is_verbatim(&self) -> bool {
        self.conversation.trace_ids.is_empty()
    }

    pub fn is_threadless(&self) -> bool {
        self.conversation.thread.is_none() && !self.is_verbatim()
    }

    /// The digest of its first message, of its first two, and so on.
    pub fn digests(&self) -> impl Iterator<Item = u64> {
        self.keys.iter().scan(0, |sequence, key| {
            *sequence = digest::then(*sequence, *key);
            Some(*sequence)
        })
    }

    /// Its sessions' rows, in the order in which they were said.
    pub fn rows<'s>(&self, shelf: &'s Shelf) -> Vec<&'s Stored> {
        let mut rows: Vec<_> = self.sessions.iter().filter_map(|id| shelf.get(id)).flatten().collect();
        rows.sort_by_key(|row| row.said_at);
        rows
    }

    /// MemoryProxy's rows are too unlike the clean text to be compared, so any at all count.
    pub fn was_captured_live(&self, shelf: &Shelf) -> bool {
        self.sessions.is_empty()
            && self.conversation.live_session_id.as_deref().is_some_and(|id| shelf.contains_key(id))
    }
}

impl Transfer {
    pub(super) fn group<'a>(&self, parcels: &[Parcel<'a>]) -> Result<Vec<Group<'a>>> {
        let destination = self.store.destination();
        let (mut groups, mut indices) = (Vec::new(), HashMap::new());
        for &Parcel { conversation, ref scope } in parcels {
            let messages = self.options.wanted(conversation)?;
            if messages.is_empty() {
                continue;
            }
            let index = *indices.entry(scope.normalized()).or_insert_with_key(|scope| {
                let place = self.checkpoint.place(&destination, scope);
                groups.push(Group { scope: scope.clone(), place, items: Vec::new(), shelf: Shelf::new() });
                groups.len() - 1
            });
            let keys =
                messages.iter().map(|message| digest::of_message(message.role, &message.content)).collect();
            groups[index].items.push(Item { conversation, messages, keys, sessions: BTreeSet::new() });
        }
        Ok(groups)
    }

    /// Fills the shelves, and finds each conversation's sessions.
    pub(super) async fn survey(&self, groups: &mut [Group<'_>], stage: Stage) -> Result<()> {
        self.fill(groups, stage, true).await?;
        let ledger = self.checkpoint.ledger();
        groups.iter_mut().for_each(|group| kinship::find_sessions(group, &ledger, self.options.stitch));
        Ok(())
    }

    /// Fills the shelves again, with the sessions that are already known.
    pub(super) async fn read_back(&self, groups: &mut [Group<'_>]) -> Result<()> {
        self.fill(groups, Stage::Verifying, false).await
    }

    async fn fill(&self, groups: &mut [Group<'_>], stage: Stage, searching: bool) -> Result<()> {
        let total = groups.iter().map(|group| group.items.len() as u64).sum();
        let done = &Cell::new(0);
        self.monitor.progress(stage, 0, Some(total));
        let fill_one = async |group: &mut Group<'_>| {
            self.monitor.proceed().await?;
            group.shelf = self.shelf(group, searching).await?;
            done.set(done.get() + group.items.len() as u64);
            self.monitor.progress(stage, done.get(), Some(total));
            Ok(())
        };
        let fills = stream::iter(groups).map(fill_one);
        fills.buffer_unordered(self.store.traits().batches_at_once).try_collect().await
    }

    async fn shelf(&self, group: &Group<'_>, searching: bool) -> Result<Shelf> {
        let held = self.monitor.unless_cancelled(self.count(&group.scope)).await?;
        if held == 0 {
            return Ok(Shelf::new());
        }
        let worth_reading: usize =
            group.items.iter().map(|item| ROWS_WORTH_A_REQUEST + item.messages.len()).sum();
        // Its beginning may be in any session, at any earlier time.
        let has_stray = self.options.stitch && kinship::has_stray(group, &self.checkpoint.ledger());
        let from_traces = group.items.iter().filter(|item| !item.is_verbatim());
        let stems: HashSet<String> = from_traces.flat_map(kinship::stems).collect();
        let variants = RefCell::new(Variants::of(&group.items));
        let keep = |row: Row| {
            let may_vary = has_stray || stems.contains(naming::stem(&row.session_id));
            let content = may_vary.then(|| row.content.clone());
            let row = Stored::new(row);
            if let Some(content) = content {
                variants.borrow_mut().note(&row, content);
            }
            row
        };
        let mut rows = Vec::new();
        if held <= worth_reading || has_stray && searching {
            rows = self.read(&group.scope, &Query::default(), &keep).await?;
        }
        if rows.is_empty() {
            rows = self.read_sessions(group, searching, &keep).await?;
        }
        let mut shelf = Shelf::new();
        for row in rows {
            shelf.entry(row.session.clone()).or_default().push(row);
        }
        let ledger = self.checkpoint.ledger();
        for (id, rows) in &mut shelf {
            rows.iter_mut().for_each(|row| row.session = id.clone());
            ledger.session(group.place, id).into_iter().for_each(|log| recognise(rows, log));
            rows.sort_by_key(|row| row.said_at);
        }
        variants.borrow().recognise(&group.items, &mut shelf);
        Ok(shelf)
    }

    async fn read_sessions(
        &self,
        group: &Group<'_>,
        searching: bool,
        keep: &impl Fn(Row) -> Stored,
    ) -> Result<Vec<Stored>> {
        let mut ids: BTreeSet<Rc<str>> =
            group.items.iter().flat_map(|item| item.sessions.iter().cloned()).collect();
        if searching {
            ids.extend(kinship::expected_sessions(group, &self.checkpoint.ledger()));
            ids.extend(self.sessions_in_spans(group).await?);
        }
        let reads = stream::iter(&ids).map(|id| self.read_session(&group.scope, id, keep));
        reads.buffered(self.store.traits().batches_at_once).try_concat().await
    }

    /// An empty session does not prove that a conversation is absent: it may be under a suffix, or under the id of
    /// another of its traces. Whatever it is under has rows within its span of time.
    async fn sessions_in_spans(&self, group: &Group<'_>) -> Result<BTreeSet<Rc<str>>> {
        let items = || group.items.iter().filter(|item| !item.is_verbatim());
        let stems: HashSet<String> = items().flat_map(kinship::stems).collect();
        let keys: HashSet<_> =
            items().filter(|item| item.is_threadless()).flat_map(|item| &item.keys).collect();
        let mut spans: Vec<(Millis, Millis)> = items()
            .map(|item| {
                let (first, last) = (&item.messages[0], &item.messages[item.messages.len() - 1]);
                let slack = item.messages.len() as Millis;
                ((first.timestamp - slack).max(0), last.timestamp + slack)
            })
            .collect();
        spans.sort();
        spans.dedup_by(|next, span| {
            let overlaps = next.0 <= span.1;
            if overlaps {
                span.1 = span.1.max(next.1);
            }
            overlaps
        });
        let mut ids = BTreeSet::new();
        for span in spans {
            let rows = self
                .read(&group.scope, &Query { window: Some(span), ..Query::default() }, Stored::new)
                .await?;
            let related =
                |row: &Stored| keys.contains(&row.key) || stems.contains(naming::stem(&row.session));
            ids.extend(rows.into_iter().filter(related).map(|row| row.session));
        }
        Ok(ids)
    }
}
