//! Compares memories with what a store holds. They have no order, so equal ones are simply counted.

use foldhash::{HashMap, HashSet};

use super::engine::Engine;
use crate::Result;
use crate::backup::Record;
use crate::stores::{HeldQuery, Scope};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Standing {
    Missing,
    /// An earlier run of this import wrote it.
    Written,
    /// The same person has the same text, and existing memories are to be skipped.
    Existing,
}

#[derive(Clone, Copy, Default)]
struct Copies {
    /// Those of this import that no record of the source has accounted for yet.
    own: u32,
    foreign: bool,
    wanted: bool,
}

pub(super) struct HeldMemories<'a> {
    engine: &'a Engine,
    /// What marks this import's records. With none, every import's count as its own.
    mark: Option<&'a str>,
    skip_existing: bool,
    scopes_read: HashSet<Option<Scope>>,
    /// By the store's key for a record.
    copies: HashMap<u64, Copies>,
}

impl<'a> HeldMemories<'a> {
    pub fn new(engine: &'a Engine, mark: Option<&'a str>, skip_existing: bool) -> Self {
        Self { engine, mark, skip_existing, scopes_read: HashSet::default(), copies: HashMap::default() }
    }

    /// Each copy in the store accounts for one record of the source.
    pub async fn claim(&mut self, record: &Record<'_>, scope: &Option<Scope>) -> Result<Standing> {
        if !self.scopes_read.contains(scope) {
            self.engine.context.monitor.unless_cancelled(self.read(scope.as_ref())).await?;
            self.scopes_read.insert(scope.clone());
        }
        let key = self.engine.stores.memories.key(record, scope.as_ref(), self.skip_existing);
        let mut none = Copies::default();
        let copies = match self.skip_existing {
            true => self.copies.entry(key).or_default(),
            false => self.copies.get_mut(&key).unwrap_or(&mut none),
        };
        let is_repeat = std::mem::replace(&mut copies.wanted, true);
        Ok(if copies.own > 0 {
            copies.own -= 1;
            Standing::Written
        } else if self.skip_existing && (copies.foreign || is_repeat) {
            Standing::Existing
        } else {
            Standing::Missing
        })
    }

    /// Once the whole source has been claimed: the copies of its records that are too many, and the records
    /// that it does not have.
    pub fn doubled_and_surplus(&self) -> (u64, u64) {
        let left =
            |wanted| self.copies.values().filter(|at| at.wanted == wanted).map(|at| u64::from(at.own)).sum();
        (left(true), left(false))
    }

    async fn read(&mut self, scope: Option<&Scope>) -> Result<()> {
        let query = HeldQuery { scope, mark: self.mark, by_text: self.skip_existing };
        let mut add = |key, has_mark| match has_mark {
            true => self.copies.entry(key).or_default().own += 1,
            false if query.by_text => self.copies.entry(key).or_default().foreign = true,
            false => {}
        };
        self.engine.stores.memories.each_held(&query, &mut add).await
    }
}
