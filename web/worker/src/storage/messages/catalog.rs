//! Where every stored message is, kept in memory so that only reading text costs a trip to IndexedDB.

use std::collections::HashMap;
use std::rc::Rc;

use memferry_core::stores::local::RowId;
use memferry_core::stores::{Query, Scope};
use memferry_core::time::Millis;

use super::segment::{Head, viewers};

type Entry = (Millis, RowId);

#[derive(Default)]
pub struct Catalog {
    by_scope: HashMap<Scope, ScopeRows>,
    pub next_segment: u32,
    /// Whether any row was written under a task.
    pub has_tasks: bool,
}

/// What one scope sees.
#[derive(Default)]
struct ScopeRows {
    all: Timeline,
    sessions: HashMap<String, Timeline>,
    /// Kept until a row comes or goes.
    listed: Option<Rc<[Session]>>,
}

pub struct Session {
    pub id: String,
    /// Oldest first.
    pub rows: Vec<RowId>,
    pub last: Millis,
}

/// Rows in order of time. Changes pile up until the next read, which keeps a long run of them linear.
#[derive(Default)]
struct Timeline {
    entries: Vec<Entry>,
    /// How many at the start are known to be in order.
    sorted: usize,
    removed: Vec<Entry>,
}

impl Timeline {
    fn len(&self) -> usize {
        self.entries.len() - self.removed.len()
    }

    fn read(&mut self) -> &[Entry] {
        if self.sorted < self.entries.len() {
            self.entries.sort();
        }
        if !self.removed.is_empty() {
            let mut removed = std::mem::take(&mut self.removed);
            removed.sort();
            self.entries.retain(|entry| removed.binary_search(entry).is_err());
        }
        self.sorted = self.entries.len();
        &self.entries
    }
}

impl Catalog {
    pub fn add(&mut self, head: &Head) {
        self.has_tasks |= head.scopes.iter().any(|scope| scope.task_id.is_some());
        self.next_segment = self.next_segment.max(head.number + 1);
        self.change(head, |rows, session, entries| {
            rows.all.entries.extend(&entries);
            rows.sessions.entry(session.to_owned()).or_default().entries.extend(entries);
        });
    }

    pub fn remove(&mut self, head: &Head) {
        self.change(head, |rows, session, entries| {
            rows.all.removed.extend(&entries);
            let Some(timeline) = rows.sessions.get_mut(session) else { return };
            timeline.removed.extend(entries);
            if timeline.len() == 0 {
                rows.sessions.remove(session);
            }
        });
    }

    fn change(&mut self, head: &Head, apply: impl Fn(&mut ScopeRows, &str, Vec<Entry>)) {
        let viewers: Vec<Vec<Scope>> = head.scopes.iter().map(|scope| viewers(scope).collect()).collect();
        for run in head.runs.iter().filter(|run| run.rows(head.number).next().is_some()) {
            for viewer in viewers.get(run.scope).into_iter().flatten() {
                if !self.by_scope.contains_key(viewer) {
                    self.by_scope.insert(viewer.clone(), ScopeRows::default());
                }
                if let Some(rows) = self.by_scope.get_mut(viewer) {
                    rows.listed = None;
                    apply(rows, &run.session, run.rows(head.number).collect());
                }
            }
        }
    }

    /// The rows of one page, newest first, and how many match in all.
    pub fn find(&mut self, scope: &Scope, query: &Query) -> (Vec<RowId>, usize) {
        let timeline = self.by_scope.get_mut(scope).and_then(|rows| match &query.session_id {
            Some(session) => rows.sessions.get_mut(session),
            None => Some(&mut rows.all),
        });
        let entries = timeline.map(Timeline::read).unwrap_or_default();
        let (from, until) = query.window.unwrap_or((Millis::MIN, Millis::MAX));
        let since = &entries[entries.partition_point(|(time, _)| *time < from)..];
        let within = &since[..since.partition_point(|(time, _)| *time <= until)];
        (within.iter().rev().skip(query.offset).take(query.limit).map(|(_, id)| *id).collect(), within.len())
    }

    /// Newest first.
    pub fn sessions(&mut self, scope: &Scope) -> Rc<[Session]> {
        let Some(ScopeRows { sessions, listed, .. }) = self.by_scope.get_mut(scope) else {
            return Rc::default();
        };
        let session = |(id, timeline): (&String, &mut Timeline)| {
            let entries = timeline.read();
            Some(Session {
                id: id.clone(),
                rows: entries.iter().map(|(_, id)| *id).collect(),
                last: entries.last()?.0,
            })
        };
        let list = || {
            let mut list: Vec<_> = sessions.iter_mut().filter_map(session).collect();
            list.sort_unstable_by(|a, b| b.last.cmp(&a.last).then_with(|| a.id.cmp(&b.id)));
            list.into()
        };
        listed.get_or_insert_with(list).clone()
    }

    /// Those with no task, which between them see every row once.
    fn owners(&self) -> impl Iterator<Item = (&Scope, &ScopeRows)> {
        self.by_scope.iter().filter(|(scope, rows)| scope.task_id.is_none() && rows.all.len() > 0)
    }

    pub fn scopes(&self) -> Vec<Scope> {
        let mut scopes: Vec<Scope> = self.owners().map(|(scope, _)| scope.clone()).collect();
        scopes.sort();
        scopes
    }

    /// Sessions and messages.
    pub fn counts(&self) -> (usize, usize) {
        self.owners().fold((0, 0), |(sessions, messages), (_, rows)| {
            (sessions + rows.sessions.len(), messages + rows.all.len())
        })
    }
}
