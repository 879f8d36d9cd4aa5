//! Finds items that are kept in a list by their hash, in eight bytes for each.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// One seed serves the whole process, so that one list can take another's items without reading them.
static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Hash(u32);

impl Hash {
    pub fn of(item: impl std::hash::Hash) -> Self {
        let hash = HASHER.hash_one(item);
        Self((hash ^ hash >> 32) as u32)
    }

    fn spread(self) -> u64 {
        u64::from(self.0) << 32 | u64::from(self.0)
    }
}

/// It holds the hashes itself, so it grows without reading the items.
#[derive(Default)]
pub struct Index(HashTable<(Hash, u32)>);

impl Index {
    pub fn find(&self, hash: Hash, is_it: impl Fn(usize) -> bool) -> Option<usize> {
        let found = self.0.find(hash.spread(), |&(known, at)| known == hash && is_it(at as usize));
        found.map(|&(_, at)| at as usize)
    }

    pub fn insert(&mut self, hash: Hash, at: usize) {
        self.0.insert_unique(hash.spread(), (hash, at as u32), |(hash, _)| hash.spread());
    }
}
