//! The task list, and the record of what each task wrote, kept in a [`Journal`].

use std::cell::{Ref, RefCell};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use futures::lock::{Mutex, OwnedMutexGuard};

use super::compaction::{self, Waste};
use super::entry::{self, Entry, PlaceId};
use super::ledger::Ledger;
use super::task::Task;
use super::unfinished::UnfinishedWork;
use crate::ports::{Journal, Marker};
use crate::scope::{Destination, Scope};
use crate::{Result, error};

/// Clones share their state. Open one for each journal, and again after another process may have written to it.
#[derive(Clone)]
pub struct Checkpoint(Rc<Shared>);

struct Shared {
    journal: Rc<dyn Journal>,
    ledger: RefCell<Ledger>,
    waste: RefCell<Waste>,
    unfinished_work: UnfinishedWork,
    was_cut_short: bool,
    /// Entries that count already, such as those of new places. They are saved with the first entry that may need them,
    /// so that reading never writes.
    unsaved: RefCell<Vec<String>>,
    appending: Mutex<()>,
    writers: RefCell<HashMap<Destination, Arc<Mutex<()>>>>,
}

impl Checkpoint {
    /// Accepts a journal that was cut short, or that starts with the original importer's state.
    pub async fn open(journal: Rc<dyn Journal>) -> Result<Self> {
        Self::open_with(journal, None).await
    }

    /// With the marker of the store that is to be written to.
    pub async fn open_with(journal: Rc<dyn Journal>, marker: Option<Rc<dyn Marker>>) -> Result<Self> {
        let (mut ledger, mut waste) = (Ledger::default(), Waste::default());
        let apply = |entry, text: &str| {
            waste.add(&entry, text);
            ledger.apply(entry);
        };
        let ends_whole = entry::read(&*journal, apply).await?;
        Ok(Self(Rc::new(Shared {
            journal,
            ledger: RefCell::new(ledger),
            waste: RefCell::new(waste),
            unfinished_work: UnfinishedWork::new(marker),
            was_cut_short: !ends_whole,
            unsaved: RefCell::default(),
            appending: Mutex::default(),
            writers: RefCell::default(),
        })))
    }

    /// Newest first.
    pub fn tasks(&self) -> Vec<Task> {
        let mut tasks: Vec<_> = self.ledger().tasks.iter().rev().cloned().collect();
        tasks.sort_by_key(|task| Reverse(task.created_at));
        tasks
    }

    pub fn task(&self, id: &str) -> Result<Task> {
        let shown = id.escape_debug();
        self.ledger().tasks.iter().rfind(|task| task.id == id).cloned().ok_or_else(|| {
            error!(
                NotFound,
                "There is no task {shown}; list the tasks to see their ids.",
                "没有 ID 为 {shown} 的任务；请在任务列表中查看任务 ID。"
            )
        })
    }

    /// How many of a task's rows a store has accepted. That is known even of a task whose run was cut off.
    pub fn rows_of(&self, task_id: &str) -> u64 {
        self.ledger().rows_of(task_id)
    }

    /// What `undo` means by default: the last import, passing over those that found nothing to write.
    pub fn last_import(&self) -> Option<Task> {
        self.ledger().last_import().cloned()
    }

    /// The last task of the same job, if it was interrupted or failed.
    pub fn unfinished(&self, job: &Task) -> Option<Task> {
        let ledger = self.ledger();
        ledger.tasks.iter().rfind(|task| task.is_same_job(job)).filter(|task| task.is_unfinished()).cloned()
    }

    pub async fn save(&self, task: &Task) -> Result<()> {
        self.record(vec![Entry::Task(Box::new(task.clone()))]).await
    }

    /// Says that a task which has succeeded is about to run again, so that its earlier runs do not pass for cut off.
    pub(crate) fn extend(&self, task: Option<&Task>) {
        let succeeded = task.filter(|task| !task.is_unfinished());
        self.0.ledger.borrow_mut().extended = succeeded.map(|task| task.id.clone());
    }

    /// Takes a task off the list. What it wrote stays in the store, and is never written twice.
    pub async fn delete(&self, id: &str) -> Result<()> {
        self.record(vec![Entry::TaskDeleted(self.task(id)?.id)]).await
    }

    /// Every scope of `destination` that an import has sent something to, or found it in.
    pub fn scopes(&self, destination: &Destination) -> Vec<Scope> {
        self.ledger().scopes_at(destination).cloned().collect()
    }

    /// Whether it ended in the middle of an entry when it was opened.
    pub(crate) fn was_cut_short(&self) -> bool {
        self.0.was_cut_short
    }

    pub(crate) fn unfinished_work(&self) -> &UnfinishedWork {
        &self.0.unfinished_work
    }

    pub(crate) fn ledger(&self) -> Ref<'_, Ledger> {
        self.0.ledger.borrow()
    }

    pub(crate) fn place(&self, destination: &Destination, scope: &Scope) -> PlaceId {
        let mut ledger = self.0.ledger.borrow_mut();
        ledger.place_id(destination, scope).unwrap_or_else(|| {
            let place = ledger.next_place();
            let entry = Entry::Place { place, destination: destination.clone(), scope: scope.clone() };
            self.0.unsaved.borrow_mut().push(entry.to_line());
            ledger.apply(entry);
            place
        })
    }

    /// Entries count only once the journal has them.
    pub(crate) async fn record(&self, entries: Vec<Entry>) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let _in_order = self.0.appending.lock().await;
        let mut lines = self.0.unsaved.borrow().clone();
        let places = lines.len();
        lines.extend(entries.iter().map(Entry::to_line));
        self.0.journal.append(&lines).await?;
        self.0.unsaved.borrow_mut().drain(..places);
        let (mut ledger, mut waste) = (self.0.ledger.borrow_mut(), self.0.waste.borrow_mut());
        for (entry, line) in entries.into_iter().zip(&lines[places..]) {
            waste.add(&entry, line);
            ledger.apply(entry);
        }
        Ok(())
    }

    /// Rewrites the journal without the entries that later ones have replaced, once they are a good part of it. Only
    /// a process that may append may call it.
    pub(crate) async fn compact_if_due(&self) -> Result<()> {
        let _in_order = self.0.appending.lock().await;
        if !self.0.journal.can_replace() || !self.0.waste.borrow().is_worth_removing() {
            return Ok(());
        }
        self.0.waste.borrow_mut().write_off();
        compaction::compact(&*self.0.journal).await
    }

    /// For what a dry run has learnt. They count at once, and are saved with the next entry that is recorded, if any.
    pub(crate) fn note(&self, entries: Vec<Entry>) {
        self.0.unsaved.borrow_mut().extend(entries.iter().map(Entry::to_line));
        let mut ledger = self.0.ledger.borrow_mut();
        entries.into_iter().for_each(|entry| ledger.apply(entry));
    }

    /// Keeps two tasks of one process from each finding the same messages missing.
    pub(crate) async fn sole_writer(&self, destination: Destination) -> OwnedMutexGuard<()> {
        let lock = self.0.writers.borrow_mut().entry(destination).or_default().clone();
        lock.lock_owned().await
    }
}
