//! Knows a message in a row whose text differs from ours. The original importer neither cleans nor masks, so its
//! rows hold keys, wrappers and thoughts, and its long messages are cut in other places. An earlier import may have
//! cleaned or masked less than this one, or more.
//!
//! Such a row is given the key of its message. Whether it is that saying of the message is left to the alignment.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::clues::DISTINCTIVE_BYTES;
use super::masks::{is_masking_of, shows_more};
use super::rows::{RowsBySession, StoredRow};
use super::wanted::Wanted;
use crate::conversation::{MAX_MESSAGE_UNITS, Message, Role, split};
use crate::digest;
use crate::extract::{Dialect, Options, clean};
use crate::time::Millis;

/// How many rows of one trace a message is looked for in.
const CANDIDATES: usize = 64;

/// Texts by their keys.
pub(super) struct RawRows<'a> {
    said: HashMap<u64, &'a str>,
    /// Those of rows that are no message.
    unmatched: HashMap<u64, String>,
}

impl<'a> RawRows<'a> {
    pub fn of(items: &[Wanted<'a>]) -> Self {
        let from_traces = items.iter().filter(|item| !item.is_verbatim());
        let said = from_traces.flat_map(|item| item.keys.iter().zip(item.messages));
        Self {
            said: said.map(|(key, message)| (*key, &*message.content)).collect(),
            unmatched: HashMap::new(),
        }
    }

    pub fn note(&mut self, row: &StoredRow, content: String) {
        if !self.said.is_empty() && !self.said.contains_key(&row.key) {
            self.unmatched.insert(row.key, content);
        }
    }

    pub fn recognise(&self, items: &[Wanted<'_>], stored: &mut RowsBySession) {
        if self.unmatched.is_empty() {
            return;
        }
        let mut true_keys = HashMap::new();
        stored.values().for_each(|rows| self.by_cleaning(rows, &mut true_keys));
        self.rename(stored.values_mut(), &true_keys);
        for item in items.iter().filter(|item| !item.is_verbatim()) {
            let stems = item.stems();
            let mut rows: Vec<_> = stems.iter().filter_map(|stem| stored.get(&**stem)).flatten().collect();
            rows.sort_by_key(|row| row.said_at);
            let true_keys = self.by_time_and_words(item, &rows);
            stems.iter().for_each(|stem| self.rename(stored.get_mut(&**stem), &true_keys));
        }
        let true_keys = self.by_time_or_turn(items, stored);
        self.rename(stored.values_mut(), &true_keys);
    }

    fn rename<'s>(
        &self,
        sessions: impl IntoIterator<Item = &'s mut Vec<StoredRow>>,
        true_keys: &HashMap<u64, u64>,
    ) {
        for row in sessions.into_iter().flatten() {
            if let Some(key) = true_keys.get(&row.key) {
                (row.is_unmasked, row.key) = (shows_more(self.text(row), self.said[key]), *key);
            }
        }
    }

    /// Whether the row holds all of the message's words, such as the prompt that an app built around a question, or
    /// differs from it only in what is masked.
    fn is_form_of(&self, row: &StoredRow, message: &Message) -> bool {
        let (text, said) = (self.text(row), &*message.content);
        row.role == message.role
            && (is_masking_of(said, text)
                || is_masking_of(text, said)
                || words(text, row.role).contains(&words(said, row.role)))
    }

    /// For the messages that no row has yet: rows of any session that have their very time, or whose turn has the
    /// same other half.
    fn by_time_or_turn(&self, items: &[Wanted<'_>], stored: &RowsBySession) -> HashMap<u64, u64> {
        let (mut present, mut by_time) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
        // `None` for a stock reply, which stands beside several texts.
        let mut by_partner: HashMap<u64, Option<&StoredRow>> = HashMap::new();
        for rows in stored.values() {
            for (at, row) in rows.iter().enumerate() {
                if self.unmatched.contains_key(&row.key) {
                    by_time.entry(row.said_at).or_default().push(row);
                    if let Some(partner) = partner_of(at, row.role).and_then(|at| rows.get(at)) {
                        by_partner
                            .entry(partner.key)
                            .or_insert(Some(row))
                            .take_if(|first| first.key != row.key);
                    }
                } else {
                    present.insert(row.key);
                }
            }
        }
        let mut true_keys = HashMap::new();
        for Wanted { messages, keys, .. } in items.iter().filter(|item| !item.is_verbatim()) {
            for (at, message) in messages.iter().enumerate().filter(|(at, _)| !present.contains(&keys[*at])) {
                let is_telling =
                    |other: &Message| other.content.len().max(message.content.len()) >= DISTINCTIVE_BYTES;
                let partner =
                    partner_of(at, message.role).filter(|at| messages.get(*at).is_some_and(is_telling));
                let at_its_time =
                    by_time.get(&message.timestamp).into_iter().flatten().copied().take(CANDIDATES);
                let holder = (at_its_time.chain(partner.and_then(|at| *by_partner.get(&keys[at])?)))
                    .find(|row| !true_keys.contains_key(&row.key) && self.is_form_of(row, message));
                true_keys.extend(holder.map(|row| (row.key, keys[at])));
            }
        }
        true_keys
    }

    fn text(&self, row: &StoredRow) -> &str {
        let unmatched = self.unmatched.get(&row.key).map(String::as_str);
        unmatched.or_else(|| self.said.get(&row.key).copied()).unwrap_or_default()
    }

    /// Rows that give a message when they are joined, cleaned and split as a trace's text is.
    fn by_cleaning(&self, rows: &[StoredRow], true_keys: &mut HashMap<u64, u64>) {
        let is_cut = |row: &StoredRow| self.text(row).encode_utf16().nth(MAX_MESSAGE_UNITS - 2).is_some();
        let mut tried = HashSet::new();
        for pieces in rows.chunk_by(|piece, next| piece.role == next.role && is_cut(piece)) {
            let is_unmatched = |row: &StoredRow| self.unmatched.contains_key(&row.key);
            if !pieces.iter().any(|row| is_unmatched(row) && tried.insert(row.key)) {
                continue;
            }
            let (role, raw) = (pieces[0].role, pieces.iter().map(|row| self.text(row)).collect::<String>());
            for dialect in [Dialect::Plain, Dialect::Harness, Dialect::Fields] {
                let cleaned = clean(&raw, role, dialect, &Options::default()).text;
                let keys = split(&cleaned).map(|piece| digest::of_message(role, piece));
                for (row, key) in pieces.iter().zip(keys) {
                    if is_unmatched(row) && self.said.contains_key(&key) {
                        true_keys.entry(row.key).or_insert(key);
                    }
                }
            }
        }
    }

    /// Rows of its own sessions, from the time of a message's own trace.
    fn by_time_and_words(&self, item: &Wanted<'_>, rows: &[&StoredRow]) -> HashMap<u64, u64> {
        let mut true_keys = HashMap::new();
        let mut keys = item.keys.iter();
        for trace in item.messages.chunk_by(|before, after| before.trace == after.trace) {
            let rows = rows_during(trace, rows);
            let present: HashSet<_> = rows.iter().map(|row| row.key).collect();
            let is_open = |row: &&&StoredRow| self.unmatched.contains_key(&row.key);
            let open: Vec<_> = rows.iter().rev().filter(is_open).take(CANDIDATES).collect();
            for (message, key) in trace.iter().zip(&mut keys).filter(|(_, key)| !present.contains(*key)) {
                let holder = open
                    .iter()
                    .find(|row| !true_keys.contains_key(&row.key) && self.is_form_of(row, message));
                if let Some(row) = holder {
                    true_keys.insert(row.key, *key);
                }
            }
        }
        true_keys
    }
}

/// The original importer dates a trace's rows from its start and its end, a millisecond apart.
fn rows_during<'r>(trace: &[Message], rows: &'r [&'r StoredRow]) -> &'r [&'r StoredRow] {
    let from = trace[0].timestamp - trace.len() as Millis;
    let start = rows.partition_point(|row| row.said_at < from);
    let mut end = rows.partition_point(|row| row.said_at <= trace[trace.len() - 1].timestamp);
    while end > start && rows.get(end).is_some_and(|row| row.said_at - rows[end - 1].said_at == 1) {
        end += 1;
    }
    &rows[start..end]
}

/// Cleaned, with one space before and after each word, so that "ok" is not found in "took".
fn words(text: &str, role: Role) -> String {
    let cleaned = clean(text, role, Dialect::Plain, &Options::default()).text;
    let text = if cleaned.is_empty() { Cow::Borrowed(text) } else { cleaned };
    text.split_whitespace().fold(" ".to_owned(), |words, word| words + word + " ")
}

/// Where the other half of a turn would be.
fn partner_of(at: usize, role: Role) -> Option<usize> {
    if role == Role::User { Some(at + 1) } else { at.checked_sub(1) }
}
