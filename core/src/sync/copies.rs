//! Whether a row that repeats a message is surely a copy, which a replacement may delete. Chats with no thread that
//! open alike can be given each other's traces and sessions, so for them more is asked.

use std::collections::{HashMap, HashSet};

use super::naming;
use super::rows::StoredRow;
use super::wanted::{Group, Wanted};

/// For each key, how many of a scope's rows have it.
pub(super) struct Holders(HashMap<u64, usize>);

impl Holders {
    pub fn of(group: &Group<'_>) -> Self {
        let mut counts = HashMap::new();
        if group.wanted.iter().any(Wanted::is_threadless) {
            group.stored.values().flatten().for_each(|row| *counts.entry(row.key).or_default() += 1);
        }
        Self(counts)
    }
}

#[derive(Default)]
pub(super) struct Copies<'a> {
    /// Sessions that go on with other turns, and lack some of the conversation's. Each needs its own opening.
    other_chats: HashSet<&'a str>,
    /// Texts that are also in sessions which have nothing to do with the conversation.
    common: HashSet<u64>,
    stems: Vec<String>,
}

impl<'a> Copies<'a> {
    pub fn new(group: &Group<'_>, item: &'a Wanted<'_>, holders: &Holders) -> Self {
        let mut copies = Self::default();
        if !item.is_threadless() {
            return copies;
        }
        let mut counts: HashMap<u64, usize> = item.keys.iter().map(|key| (*key, 0)).collect();
        let elsewhere = item.elsewhere.iter().map(|(_, row)| &row.session);
        for id in item.sessions.iter().chain(elsewhere).map(|id| &**id).collect::<HashSet<_>>() {
            let (mut shared, mut goes_on) = (HashSet::new(), false);
            for row in group.rows_in(id) {
                if let Some(count) = counts.get_mut(&row.key) {
                    *count += 1;
                    shared.insert(row.key);
                } else {
                    goes_on |= !shared.is_empty();
                }
            }
            copies.other_chats.extend((goes_on && shared.len() < counts.len()).then_some(id));
        }
        let common = counts.iter().filter(|(key, count)| holders.0.get(key) > Some(count));
        Self { common: common.map(|(key, _)| *key).collect(), stems: item.stems(), ..copies }
    }

    /// `kept` is the row that counts as the message.
    pub fn is_copy(&self, row: &StoredRow, kept: Option<&StoredRow>) -> bool {
        let Some(kept) =
            kept.filter(|kept| kept.said_at != row.said_at && naming::is_imported(&kept.session))
        else {
            return true;
        };
        // The original importer stores the history again with each trace, in a session named after that trace.
        let is_of_own_trace = row.owner.is_none() && self.stems.iter().any(|stem| **stem == *row.session);
        let is_in_other_chat = |row: &StoredRow| self.other_chats.contains(&*row.session);
        (is_of_own_trace || !self.common.contains(&row.key))
            && (kept.session == row.session || !is_in_other_chat(kept) && !is_in_other_chat(row))
    }
}
