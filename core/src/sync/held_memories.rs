//! Compares memories with what a store holds. They have no order, so equal ones are counted: each copy in the store
//! accounts for one record of the source.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::engine::Engine;
use super::naming;
use crate::backup::{Record, session_uuid};
use crate::checkpoint::Task;
use crate::conversation::{Role, split};
use crate::stores::{Held, Scope};
use crate::time::Millis;
use crate::{Result, digest};

/// A store may date a memory's row a little early, to keep the rows of one session apart.
const DATE_SLACK_MS: Millis = 60 * 60 * 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    /// With the number of equal records that came before it in the source.
    Missing(u32),
    /// An earlier run of this task wrote it.
    Written,
    /// Another import wrote the same record.
    AlreadyThere,
    /// The same person has the same text, and existing memories are to be skipped.
    Existing,
    /// Someone chose to take it back.
    TakenBack,
}

/// When a record of the source counts as being in the store, besides that this task has written it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Repeats {
    /// Another import has written the same record.
    SkipSameRecord,
    /// Its owner has the same text, from anywhere.
    SkipSameText,
    Write,
}

/// Of the copies in the store that fit any date, those that no record of the source has accounted for yet.
#[derive(Clone, Copy, Default)]
struct Copies {
    own: u32,
    others: u32,
    /// How many records of the source have had this key.
    wanted: u32,
}

/// Likewise those that fit only some dates, counted by key, last date and first date.
#[derive(Default)]
struct DatedCopies(BTreeMap<(u64, Millis, Millis), u32>);

impl DatedCopies {
    fn add(&mut self, key: u64, (first, last): (Millis, Millis)) {
        *self.0.entry((key, last, first)).or_default() += 1;
    }

    /// A record with no date was given that of its import, so it takes the newest.
    fn take(&mut self, key: u64, date: Option<Millis>) -> bool {
        let from = (key, date.unwrap_or(Millis::MIN), Millis::MIN);
        let mut copies = self.0.range_mut(from..=(key, Millis::MAX, Millis::MAX));
        let found = match date {
            Some(date) => copies.find(|((.., first), _)| *first <= date),
            None => copies.next_back(),
        };
        let Some((&at, count)) = found else { return false };
        *count -= 1;
        if *count == 0 {
            self.0.remove(&at);
        }
        true
    }
}

pub(super) struct HeldMemories<'a> {
    engine: &'a Engine,
    task: &'a Task,
    repeats: Repeats,
    scopes_read: HashSet<Option<Scope>>,
    /// By the store's key for a record.
    copies: HashMap<u64, Copies>,
    own_dated: DatedCopies,
    others_dated: DatedCopies,
    /// Those that the store made itself, by owner and text. They are what its own backup holds.
    made_by_store: DatedCopies,
    /// The digests of what was taken back from each scope, each with its latest time.
    taken_back: HashMap<Scope, HashMap<u64, Millis>>,
    /// The conversations that were taken back from each scope, by the UUID that their memories have in a backup.
    undone_sessions: HashMap<Scope, HashSet<String>>,
}

impl<'a> HeldMemories<'a> {
    pub fn new(engine: &'a Engine, task: &'a Task, repeats: Repeats) -> Self {
        let (scopes_read, copies, taken_back, undone_sessions) = Default::default();
        let (own_dated, others_dated, made_by_store) = Default::default();
        Self {
            engine,
            task,
            repeats,
            scopes_read,
            copies,
            own_dated,
            others_dated,
            made_by_store,
            taken_back,
            undone_sessions,
        }
    }

    /// With `asks_store` false, the store is taken to hold nothing.
    pub async fn claim(
        &mut self,
        record: &Record<'_>,
        scope: &Option<Scope>,
        asks_store: bool,
    ) -> Result<Standing> {
        let all_tasks = scope.as_ref().filter(|scope| scope.task_id.is_some()).map(Scope::of_all_tasks);
        let scope = if all_tasks.is_some() { &all_tasks } else { scope };
        if asks_store && !self.scopes_read.contains(scope) {
            self.engine.context.monitor.unless_cancelled(self.read(scope.as_ref())).await?;
            self.scopes_read.insert(scope.clone());
        }
        let by_text = self.repeats == Repeats::SkipSameText;
        let key = self.engine.stores.memories.key(record, scope.as_ref(), by_text);
        // A store that keeps records whole needs no count of the equal ones, which spares holding every key.
        let (mut none, is_counted) = (Copies::default(), by_text || scope.is_some());
        let copies = if is_counted {
            self.copies.entry(key).or_default()
        } else {
            self.copies.get_mut(&key).unwrap_or(&mut none)
        };
        let before = copies.wanted;
        copies.wanted += 1;
        // No store takes a date in the future, or in the first second of 1970.
        let date = record.created_at.filter(|date| (1000..self.task.created_at).contains(date));
        Ok(if take_one(&mut copies.own) || self.own_dated.take(key, date) {
            Standing::Written
        } else if by_text && (copies.others > 0 || before > 0) {
            Standing::Existing
        } else if take_one(&mut copies.others)
            || self.others_dated.take(key, date)
            || self.take_made_by_store(record, scope)
        {
            Standing::AlreadyThere
        } else if self.was_taken_back(record, date, scope) || self.is_of_undone_session(record, scope) {
            Standing::TakenBack
        } else {
            Standing::Missing(before)
        })
    }

    /// Once the whole source has been claimed: this task's copies of its records that are too many, and this task's
    /// records that it does not have.
    pub fn doubled_and_surplus(&self) -> (u64, u64) {
        let own = self.copies.iter().map(|(key, copies)| (key, copies.own));
        let own = own.chain(self.own_dated.0.iter().map(|((key, ..), count)| (key, *count)));
        let left = |is_wanted| {
            let chosen = own
                .clone()
                .filter(|(key, _)| self.copies.get(key).is_some_and(|at| at.wanted > 0) == is_wanted);
            chosen.map(|(_, count)| u64::from(count)).sum()
        };
        (left(true), left(false))
    }

    fn take_made_by_store(&mut self, record: &Record<'_>, scope: &Option<Scope>) -> bool {
        let key = || self.engine.stores.memories.key(record, scope.as_ref(), true);
        record.created_at.is_some()
            && !self.made_by_store.0.is_empty()
            && self.made_by_store.take(key(), record.created_at)
    }

    fn is_of_undone_session(&self, record: &Record<'_>, scope: &Option<Scope>) -> bool {
        let undone = scope.as_ref().and_then(|scope| self.undone_sessions.get(scope));
        undone.zip(record.session_id.as_deref()).is_some_and(|(undone, id)| undone.contains(id))
    }

    /// The same text with a later date is another memory.
    fn was_taken_back(&self, record: &Record<'_>, date: Option<Millis>, scope: &Option<Scope>) -> bool {
        let Some(all) = scope.as_ref().and_then(|scope| self.taken_back.get(scope)) else { return false };
        split(&record.content)
            .filter_map(|piece| all.get(&digest::of_message(Role::User, piece)))
            .any(|latest| date.is_none_or(|date| date <= latest + DATE_SLACK_MS))
    }

    async fn read(&mut self, scope: Option<&Scope>) -> Result<()> {
        let Engine { stores, context } = self.engine;
        if let Some(scope) = scope.filter(|_| !context.options.include_undone) {
            let ledger = context.checkpoint.ledger();
            let places = ledger.task_variants(&self.engine.destination(), scope).iter();
            let sessions: Vec<_> = places.flat_map(|place| ledger.taken_back(*place)).collect();
            let ids = sessions.iter().flat_map(|(id, _)| [*id, naming::stem(id)]).map(session_uuid);
            self.undone_sessions.extend((!sessions.is_empty()).then(|| (scope.clone(), ids.collect())));
            let rows = sessions.iter().flat_map(|(_, log)| &log.taken_back);
            let mut digests = HashMap::default();
            for &(time, digest, _) in rows {
                let latest = digests.entry(digest).or_insert(time);
                *latest = time.max(*latest);
            }
            self.taken_back.extend((!digests.is_empty()).then(|| (scope.clone(), digests)));
        }
        let by_text = self.repeats == Repeats::SkipSameText;
        let (own_mark, owner) =
            (stores.memories.mark(self.task), context.checkpoint.ledger().owner(&self.task.id));
        let places = scope.map(|scope| {
            context.checkpoint.ledger().task_variants(&self.engine.destination(), scope).to_vec()
        });
        // The mark outlives a lost checkpoint, but what was written before that is no longer this task's to undo.
        let is_in_checkpoint = |id: &str| {
            let ledger = context.checkpoint.ledger();
            let mut logs = places.iter().flatten().filter_map(|place| ledger.session(*place, id));
            logs.any(|log| log.owners().any(|one| Some(one) == owner))
        };
        let mut add = |Held { key, mark, session_id, dates }: Held<'_>| {
            let has_own_mark = mark == Some(own_mark);
            match (
                has_own_mark && session_id.is_none_or(is_in_checkpoint),
                by_text || dates == Held::ANY_DATE,
            ) {
                (true, true) => self.copies.entry(key).or_default().own += 1,
                (true, false) => self.own_dated.add(key, dates),
                _ if self.repeats == Repeats::Write && !has_own_mark => {}
                (false, false) if mark.is_none() => self.made_by_store.add(key, dates),
                (false, true) => self.copies.entry(key).or_default().others += 1,
                (false, false) => self.others_dated.add(key, dates),
            }
        };
        stores.memories.each_held(scope, by_text, &mut add).await
    }
}

fn take_one(count: &mut u32) -> bool {
    count.checked_sub(1).inspect(|rest| *count = *rest).is_some()
}
