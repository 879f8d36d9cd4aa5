//! The search index of one block.
//!
//! It is a list of little-endian `u32`s: the format's version, the number of records, each record's length
//! in terms, and then one sorted entry for each use of a term, with the term's hash above the record's
//! number. Two terms may share a hash, so the index only proposes records, and their text decides.

use crate::backup::{Record, strategy_key};
use crate::search::for_each_term;
use crate::{Result, error};

const VERSION: u32 = 1;
const RECORD_BITS: u32 = 10;
pub(super) const MOST_RECORDS: usize = 1 << RECORD_BITS;

/// What a term stands for, so that a user named "tea" is not found by a search for tea.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Word,
    User,
    Session,
    Strategy,
}

/// FNV-1a, which unlike the hashers of maps will never change under a stored index.
pub(super) fn key(kind: Kind, term: &str) -> u32 {
    let bytes = [kind as u8].into_iter().chain(term.bytes());
    let hash = bytes.fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    hash.wrapping_mul(0x9e37_79b1) >> RECORD_BITS
}

#[derive(Default)]
pub(super) struct Builder {
    lengths: Vec<u32>,
    entries: Vec<u32>,
}

impl Builder {
    pub fn records(&self) -> usize {
        self.lengths.len()
    }

    pub fn push(&mut self, record: &Record<'_>) {
        let (number, before) = (self.records() as u32, self.entries.len());
        let entry = |kind, term: &str| key(kind, term) << RECORD_BITS | number;
        for_each_term(&record.content, |term| self.entries.push(entry(Kind::Word, term)));
        self.lengths.push((self.entries.len() - before) as u32);
        self.entries.push(entry(Kind::Strategy, strategy_key(&record.strategy_type)));
        self.entries.extend(record.actor_id.as_deref().map(|id| entry(Kind::User, id)));
        self.entries.extend(record.session_id.as_deref().map(|id| entry(Kind::Session, id)));
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.entries.sort_unstable();
        let words = [VERSION, self.records() as u32].into_iter().chain(self.lengths).chain(self.entries);
        words.map(u32::to_le_bytes).collect::<Vec<_>>().into_flattened()
    }
}

#[derive(Default)]
pub(super) struct Index<'a> {
    lengths: &'a [[u8; 4]],
    entries: &'a [[u8; 4]],
}

impl<'a> Index<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let [version, records, rest @ ..] = bytes.as_chunks().0 else { return Ok(Self::default()) };
        if u32::from_le_bytes(*version) > VERSION {
            return Err(error!(
                Storage,
                "These memories were stored by a newer memferry; update it to search them.",
                "这些记忆由更新版本的 memferry 保存；请升级后再搜索。"
            ));
        }
        let (lengths, entries) =
            rest.split_at_checked(u32::from_le_bytes(*records) as usize).unwrap_or_default();
        Ok(Self { lengths, entries })
    }

    pub fn lengths(&self) -> impl Iterator<Item = u32> {
        self.lengths.iter().map(|length| u32::from_le_bytes(*length))
    }

    /// The records that may hold a term, in order, each with how often.
    pub fn uses(&self, key: u32) -> impl Iterator<Item = (usize, usize)> {
        let key_of = |entry: &[u8; 4]| u32::from_le_bytes(*entry) >> RECORD_BITS;
        let start = self.entries.partition_point(|entry| key_of(entry) < key);
        let end = self.entries.partition_point(|entry| key_of(entry) <= key);
        let runs = self.entries.get(start..end).unwrap_or_default().chunk_by(|a, b| a == b);
        runs.map(|run| (u32::from_le_bytes(run[0]) as usize % MOST_RECORDS, run.len()))
    }
}
