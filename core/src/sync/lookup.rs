//! Finds what the store already holds of some conversations, in as few requests as it can.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};

use super::elsewhere::{self, Search};
use super::engine::Engine;
use super::packs::{self, PackSizes};
use super::raw_rows::RawRows;
use super::rows::{RowsBySession, StoredRow, date_displaced, note_clues, recognise};
use super::sought::Sought;
use super::wanted::{Group, Wanted};
use super::{naming, sessions};
use crate::Result;
use crate::monitor::Stage;
use crate::stores::{Context, Row, Rows};
use crate::time::{Millis, merge_spans};

/// The whole scope is read while that takes no more requests than asking for each session would.
const ROWS_WORTH_A_REQUEST: usize = 100;

/// Reads the rows, and finds each conversation's sessions.
pub(super) async fn look_up(engine: &Engine, groups: &mut [Group<'_>], search: Search) -> Result<()> {
    let stage = if search == Search::Missing { Stage::Comparing } else { Stage::Verifying };
    read_groups(engine, groups, stage, true).await?;
    let Context { checkpoint, clock, options, .. } = &engine.context;
    for group in groups.iter_mut() {
        sessions::find_sessions(group, &checkpoint.ledger(), options.stitch);
    }
    elsewhere::find(groups, search, options.stitch, clock.now());
    Ok(())
}

/// Reads the rows again, of the sessions that are already known.
pub(super) async fn read_back(engine: &Engine, groups: &mut [Group<'_>]) -> Result<()> {
    read_groups(engine, groups, Stage::Verifying, false).await
}

async fn read_groups(engine: &Engine, groups: &mut [Group<'_>], stage: Stage, searching: bool) -> Result<()> {
    let total = groups.iter().map(|group| group.wanted.len() as u64).sum();
    let done = &Cell::new(0);
    engine.context.monitor.progress(stage, 0, Some(total));
    let read_one = async |group: &mut Group<'_>| {
        engine.context.monitor.proceed().await?;
        let read = async {
            group.scope_rows = Rows::of_scope(engine.store(), &group.whole_scope).count().await?;
            rows_of(engine, group, searching).await
        };
        (group.stored, group.packs) = engine.context.monitor.unless_cancelled(read).await?;
        done.set(done.get() + group.wanted.len() as u64);
        engine.context.monitor.progress(stage, done.get(), Some(total));
        Ok(())
    };
    let reads = stream::iter(groups).map(read_one);
    reads.buffer_unordered(engine.requests_at_once()).try_collect().await
}

async fn rows_of(engine: &Engine, group: &Group<'_>, searching: bool) -> Result<(RowsBySession, PackSizes)> {
    if group.scope_rows == 0 {
        return Ok(Default::default());
    }
    let worth_reading: usize =
        group.wanted.iter().map(|item| ROWS_WORTH_A_REQUEST + item.messages.len()).sum();
    // Its beginning may be in any session, at any earlier time.
    let lacks_a_beginning = engine.context.options.stitch
        && sessions::lacks_a_beginning(group, &engine.context.checkpoint.ledger());
    let raw_rows = RefCell::new(RawRows::of(&group.wanted));
    let keep = |row: Row| {
        let (is_of_other_task, content) = (row.task_id != group.scope.task_id, row.content.clone());
        let row = StoredRow { is_of_other_task, ..StoredRow::new(row) };
        raw_rows.borrow_mut().note(&row, content);
        row
    };
    let mut rows = Vec::new();
    if group.scope_rows <= worth_reading || lacks_a_beginning && searching {
        rows = Rows::of_scope(engine.store(), &group.whole_scope).read(None, &keep).await?;
    }
    if rows.is_empty() {
        rows = read_sessions(engine, group, searching, &keep).await?;
    }
    let mut stored = RowsBySession::new();
    for row in rows {
        stored.entry(row.session.clone()).or_default().push(row);
    }
    let ledger = engine.context.checkpoint.ledger();
    let other_tasks = ledger.task_variants(&engine.destination(), &group.scope);
    for (id, rows) in &mut stored {
        rows.iter_mut().for_each(|row| row.session = id.clone());
        ledger.session(group.place, id).into_iter().for_each(|log| recognise(rows, log));
        // A store need not tell a row's task.
        rows.iter_mut().for_each(|row| row.is_of_other_task &= row.owner.is_none());
        let logs = other_tasks
            .iter()
            .filter(|place| **place != group.place)
            .filter_map(|place| ledger.session(*place, id));
        logs.for_each(|log| recognise(rows, log));
        date_displaced(rows);
        rows.sort_by_key(|row| row.said_at);
    }
    let saved_packs = group.wanted.iter().filter(|item| item.is_pack());
    let saved_packs: HashSet<_> =
        saved_packs.map(|item| naming::stem(&item.conversation.session_id)).collect();
    let packs = packs::take_apart(&mut stored, &ledger, other_tasks, |id| saved_packs.contains(id));
    raw_rows.borrow().recognise(&group.wanted, &mut stored);
    note_clues(&mut stored);
    Ok((stored, packs))
}

async fn read_sessions(
    engine: &Engine,
    group: &Group<'_>,
    searching: bool,
    keep: &impl Fn(Row) -> StoredRow,
) -> Result<Vec<StoredRow>> {
    let in_store = |id: &Rc<str>| Rc::from(naming::in_store(id));
    let mut ids: BTreeSet<_> = group.wanted.iter().flat_map(|item| &item.sessions).map(in_store).collect();
    if !searching {
        return read_each(engine, group, &ids, keep).await;
    }
    ids.extend(sessions::expected_sessions(group, &engine.context.checkpoint.ledger()).iter().map(in_store));
    let mut rows = read_each(engine, group, &ids, keep).await?;
    let others = sessions_in_spans(engine, group, &rows).await?;
    rows.extend(read_each(engine, group, &(&others - &ids), keep).await?);
    Ok(rows)
}

async fn read_each(
    engine: &Engine,
    group: &Group<'_>,
    ids: &BTreeSet<Rc<str>>,
    keep: &impl Fn(Row) -> StoredRow,
) -> Result<Vec<StoredRow>> {
    let reads =
        stream::iter(ids).map(|id| Rows::of_session(engine.store(), &group.whole_scope, id).read(None, keep));
    reads.buffered(engine.requests_at_once()).try_concat().await
}

/// An empty session does not prove that a conversation is absent: it may be under a suffix, or under any other id.
/// Whatever it is under has rows within its span of time. But what has not been `found` yet may have come as a later
/// trace's history and, if it is history here, from an earlier trace.
async fn sessions_in_spans(
    engine: &Engine,
    group: &Group<'_>,
    found: &[StoredRow],
) -> Result<BTreeSet<Rc<str>>> {
    let (found, now): (HashSet<_>, _) =
        (found.iter().map(|row| row.key).collect(), engine.context.clock.now());
    let is_whole = |item: &Wanted<'_>| item.keys.iter().all(|key| found.contains(key));
    let is_sought = |item: &&Wanted<'_>| {
        !item.is_verbatim() || group.may_hold_others && !item.by_text_alone && !is_whole(item)
    };
    let items = || group.wanted.iter().filter(is_sought);
    let stems: HashSet<String> = items().flat_map(Wanted::stems).collect();
    let keys: HashSet<_> = items().flat_map(|item| &item.keys).collect();
    // A row that was cleaned or masked otherwise has another key.
    let times: HashSet<_> = items().flat_map(|item| item.messages).map(|message| message.timestamp).collect();
    let span = |item: &Wanted<'_>| {
        let (sought, slack) = (Sought::new(item, now), item.messages.len() as Millis);
        let missing = item.keys.iter().zip(&sought.earliest).filter(|(key, _)| !found.contains(key));
        let start = missing.filter_map(|(_, earliest)| *earliest).fold(sought.time(0) - slack, Millis::min);
        (start.max(0), (sought.end() + slack).max(if is_whole(item) { 0 } else { now }))
    };
    let spans = merge_spans(items().map(span).collect());
    let mut ids = BTreeSet::new();
    for span in spans {
        let rows =
            Rows::of_scope(engine.store(), &group.whole_scope).read(Some(span), StoredRow::new).await?;
        let related = |row: &StoredRow| {
            keys.contains(&row.key)
                || times.contains(&row.recorded_at)
                || stems.contains(naming::stem(&row.session))
        };
        ids.extend(rows.into_iter().filter(related).map(|row| row.session));
    }
    Ok(ids)
}
