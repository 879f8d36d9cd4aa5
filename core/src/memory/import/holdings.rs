//! What the destination holds already, counted by content, to set the source against.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::Result;
use crate::memory::local::ordered_blocks;
use crate::memory::read::{CarriedScan, atoms};
use crate::memory::site::Memories;
use crate::memory::{Record, Site};
use crate::store::Scope;
use crate::task::Monitor;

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

pub(super) struct Holdings<'a> {
    site: &'a Site,
    /// What marks this import's records. With none, every import's count as its own.
    mark: Option<&'a str>,
    skip_existing: bool,
    /// Hashes of the scopes that have been read.
    read: HashSet<u64>,
    copies: HashMap<u64, Copies>,
}

impl<'a> Holdings<'a> {
    pub fn new(site: &'a Site, mark: Option<&'a str>, skip_existing: bool) -> Self {
        Self { site, mark, skip_existing, read: HashSet::default(), copies: HashMap::default() }
    }

    /// Each copy in the store accounts for one record of the source. Memory Core's come with their `scope`.
    pub async fn claim(
        &mut self,
        record: &Record<'_>,
        scope: Option<&Scope>,
        monitor: &Monitor,
    ) -> Result<Standing> {
        if self.read.insert(hash(scope)) {
            monitor.unless_cancelled(self.load(scope)).await?;
        }
        let key = scope.map_or_else(|| self.key_of(record), |scope| key_in(scope, &record.content));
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

    async fn load(&mut self, scope: Option<&Scope>) -> Result<()> {
        let site = self.site;
        match (&site.memories, scope) {
            (Memories::Local(store), _) => {
                for block in ordered_blocks(&**store).await? {
                    if self.skip_existing || self.is_own(&block.task) {
                        for record in
                            store.lines(&block).await?.lines().filter_map(|line| Record::parse(line).ok())
                        {
                            self.add(self.key_of(&record), self.is_own(&block.task));
                        }
                    }
                }
            }
            (Memories::MemoryCore(client), Some(scope)) => {
                let mut scan = CarriedScan::new(site, scope);
                while let Some(found) = scan.next().await? {
                    found
                        .iter()
                        .for_each(|one| self.add(key_in(scope, &one.content), self.is_own(&one.import)));
                }
                let mut distilled = atoms(client, scope);
                while self.skip_existing
                    && let Some(found) = distilled.next().await?
                {
                    found.iter().for_each(|one| self.add(key_in(scope, &one.content), false));
                }
            }
            (Memories::MemoryCore(_), None) => {}
        }
        Ok(())
    }

    fn is_own(&self, mark: &str) -> bool {
        self.mark.is_none_or(|own| own == mark)
    }

    fn add(&mut self, key: u64, is_own: bool) {
        if is_own {
            self.copies.entry(key).or_default().own += 1;
        } else if self.skip_existing {
            self.copies.entry(key).or_default().foreign = true;
        }
    }

    fn key_of(&self, record: &Record<'_>) -> u64 {
        match self.skip_existing {
            true => hash((&record.actor_id, &record.assistant_id, record.content.trim())),
            false => hash(&record.json),
        }
    }
}

fn key_in(scope: &Scope, content: &str) -> u64 {
    hash((scope, super::parcels::without_nuls(content).trim()))
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}
