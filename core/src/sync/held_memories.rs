//! Compares memories with what a store holds. They have no order, so equal ones are counted: each copy in the store
//! accounts for one record of the source.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::engine::Engine;
use crate::backup::Record;
use crate::conversation::{Role, split};
use crate::stores::{Held, Scope};
use crate::time::Millis;
use crate::{Result, digest};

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

/// Of the copies in the store, those that no record of the source has accounted for yet.
#[derive(Clone, Copy, Default)]
struct Copies {
    own: u32,
    /// Other imports' that fit any date.
    others: u32,
    /// How many records of the source have had this key.
    wanted: u32,
}

pub(super) struct HeldMemories<'a> {
    engine: &'a Engine,
    /// What marks this task's records.
    mark: &'a str,
    repeats: Repeats,
    scopes_read: HashSet<Option<Scope>>,
    /// By the store's key for a record.
    copies: HashMap<u64, Copies>,
    /// Other imports' copies that fit only some dates, counted by key, last date and first date.
    dated: BTreeMap<(u64, Millis, Millis), u32>,
    /// The digests of what was taken back from each scope.
    taken_back: HashMap<Scope, HashSet<u64>>,
}

impl<'a> HeldMemories<'a> {
    pub fn new(engine: &'a Engine, mark: &'a str, repeats: Repeats) -> Self {
        let (scopes_read, copies, dated, taken_back) = Default::default();
        Self { engine, mark, repeats, scopes_read, copies, dated, taken_back }
    }

    /// With `asks_store` false, the store is taken to hold nothing.
    pub async fn claim(
        &mut self,
        record: &Record<'_>,
        scope: &Option<Scope>,
        asks_store: bool,
    ) -> Result<Standing> {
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
        Ok(if take_one(&mut copies.own) {
            Standing::Written
        } else if by_text && (copies.others > 0 || before > 0) {
            Standing::Existing
        } else if take_one(&mut copies.others) || self.take_dated(key, record.created_at) {
            Standing::AlreadyThere
        } else if self.was_taken_back(record, scope) {
            Standing::TakenBack
        } else {
            Standing::Missing(before)
        })
    }

    /// Once the whole source has been claimed: this task's copies of its records that are too many, and this task's
    /// records that it does not have.
    pub fn doubled_and_surplus(&self) -> (u64, u64) {
        let left = |is_wanted| {
            self.copies.values().filter(|at| (at.wanted > 0) == is_wanted).map(|at| u64::from(at.own)).sum()
        };
        (left(true), left(false))
    }

    /// A record with no date, or one that no store would take, was given that of its import: so it takes the newest.
    fn take_dated(&mut self, key: u64, date: Option<Millis>) -> bool {
        let date = date.filter(|date| (1000..self.engine.context.clock.now()).contains(date));
        let copies = self
            .dated
            .range_mut((key, date.unwrap_or(Millis::MIN), Millis::MIN)..=(key, Millis::MAX, Millis::MAX));
        let mut left =
            copies.filter(|((.., first), count)| **count > 0 && date.is_none_or(|date| *first <= date));
        let found = if date.is_some() { left.next() } else { left.next_back() };
        found.is_some_and(|(_, count)| take_one(count))
    }

    fn was_taken_back(&self, record: &Record<'_>, scope: &Option<Scope>) -> bool {
        let digests = scope.as_ref().and_then(|scope| self.taken_back.get(scope));
        digests.is_some_and(|all| {
            split(&record.content).any(|piece| all.contains(&digest::of_message(Role::User, piece)))
        })
    }

    async fn read(&mut self, scope: Option<&Scope>) -> Result<()> {
        let Engine { stores, context } = self.engine;
        if let Some(scope) = scope.filter(|_| !context.options.include_undone) {
            let ledger = context.checkpoint.ledger();
            let places = ledger.task_variants(&self.engine.destination(), scope).iter();
            let rows =
                places.flat_map(|place| ledger.taken_back(*place)).flat_map(|(_, log)| &log.taken_back);
            let digests: HashSet<_> = rows.map(|(_, digest, _)| *digest).collect();
            self.taken_back.extend((!digests.is_empty()).then(|| (scope.clone(), digests)));
        }
        // The same records were imported under a mark that differs only in its number. Their dates need no comparing.
        let own_source = self.mark.rfind('.').map(|dot| &self.mark[..=dot]);
        let by_text = self.repeats == Repeats::SkipSameText;
        let mut add = |Held { key, mark, dates: dates @ (first, last) }: Held<'_>| {
            let is_same_source = mark.zip(own_source).is_some_and(|(mark, own)| mark.starts_with(own));
            match self.repeats {
                _ if mark == Some(self.mark) => self.copies.entry(key).or_default().own += 1,
                Repeats::Write => {}
                _ if by_text || is_same_source || dates == Held::ANY_DATE => {
                    self.copies.entry(key).or_default().others += 1
                }
                _ => *self.dated.entry((key, last, first)).or_default() += 1,
            }
        };
        stores.memories.each_held(scope, by_text, &mut add).await
    }
}

fn take_one(count: &mut u32) -> bool {
    count.checked_sub(1).inspect(|rest| *count = *rest).is_some()
}
