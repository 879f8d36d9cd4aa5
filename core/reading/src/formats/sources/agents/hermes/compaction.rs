//! A compaction writes the first few and the latest messages again, round a summary, in the same session or a child.
//! A fork begins with a copy of its parent. Copies have new ids and may have new times, so only their place tells.

use std::mem::take;

use hashbrown::HashMap;

use super::{ASIDE, COMPACTED, FORK, SESSION, SUMMARY};
use crate::extract::Reason;
use crate::formats::sources::agents::{leave_out, sort_logs};
use crate::formats::{Entry, Key, Log};

/// Hermes keeps three by default.
const LONGEST_HEAD: usize = 16;
const LONGEST_TAIL: usize = 1000;

/// A session, and the children that continue it.
struct Conversation {
    header: Entry,
    /// With no copies.
    said: Vec<Entry>,
    /// Copies, summaries and what was rewound.
    dropped: Vec<Entry>,
}

pub fn arrange(logs: &mut [Log]) {
    let mut sessions = split(logs);
    // Parents first. Of two exports of one session, the later has the higher ids.
    sort_logs(&mut sessions, &|log| {
        [log.entries[0].session.started.unwrap_or(0), last_row(log), log.entries.len() as i64]
    });
    let mut copies = drop_earlier_exports(&mut sessions);
    let mut conversations = Vec::<Conversation>::new();
    // For each session: its conversation, whether a child continues it, and the messages that a fork would copy.
    let mut known = HashMap::<Key, (usize, bool, Vec<Key>)>::new();
    for Log { mut entries, .. } in sessions.into_iter().filter(|session| !session.entries.is_empty()) {
        let header = entries.remove(0);
        let id = Key::of(&*header.session.key);
        let active =
            entries.iter().filter(|entry| is_message(entry) && entry.mark != COMPACTED).map(words).collect();
        let parent = header.parent.and_then(|parent| known.get(&parent));
        let continued =
            parent.filter(|parent| parent.1 && header.mark != FORK && header.session.skip.is_none());
        let at = known.get(&id).or(continued).map_or(conversations.len(), |session| session.0);
        let copied = parent.filter(|_| header.mark == FORK).map_or(0, |(parent, _, active)| {
            let whole = Vec::from_iter(
                conversations[*parent].said.iter().filter(|entry| is_message(entry)).map(words),
            );
            common_start(&entries, active).max(common_start(&entries, &whole))
        });
        known.insert(id, (at, header.note.as_deref() == Some("compression"), active));
        if at == conversations.len() {
            conversations.push(Conversation { header, said: Vec::new(), dropped: Vec::new() });
        }
        // The copy stays in place for now, since a later compaction of the fork repeats its start.
        entries[..copied].iter_mut().for_each(|entry| entry.parent = Some(id));
        conversations[at].add(entries);
    }
    let Some(log) = logs.first_mut() else { return };
    for Conversation { header, said, dropped } in conversations {
        log.entries.extend(said.into_iter().map(|mut entry| {
            if entry.parent.take().is_some() {
                leave_out(&mut entry, Reason::ResentHistory);
            }
            Entry { session: header.session.clone(), ..entry }
        }));
        copies.extend(dropped.into_iter().map(|entry| Entry { session: header.session.clone(), ..entry }));
    }
    copies.iter_mut().for_each(|entry| leave_out(entry, Reason::ResentHistory));
    log.entries.append(&mut copies);
}

/// A log for each session, which begins with its header.
fn split(logs: &mut [Log]) -> Vec<Log> {
    let mut sessions = Vec::<Log>::new();
    for log in logs {
        for entry in take(&mut log.entries) {
            match sessions.last_mut() {
                _ if matches!(entry.mark, SESSION | FORK) => {
                    sessions.push(Log { name: log.name.clone(), entries: vec![entry] });
                }
                Some(session) if entry.text.is_some() || entry.left_out.is_some() => {
                    session.entries.push(entry)
                }
                _ => {}
            }
        }
    }
    sessions
}

fn last_row(session: &Log) -> i64 {
    session.entries.last().map_or(0, |entry| entry.number)
}

/// An export lacks what a compaction summarised, so an earlier one still counts if there has been a compaction since.
fn drop_earlier_exports(sessions: &mut [Log]) -> Vec<Entry> {
    let (mut dropped, mut later) = (Vec::new(), HashMap::<Key, i64>::new());
    for session in sessions.iter_mut().rev() {
        let is_compacted = session.entries.iter().any(|entry| entry.mark == SUMMARY);
        let lacks_until = session.entries.get(1).filter(|_| is_compacted).map_or(0, |first| first.number);
        let id = Key::of(&*session.entries[0].session.key);
        if later.get(&id).is_some_and(|until| last_row(session) >= *until) {
            dropped.append(&mut session.entries);
        } else {
            later.insert(id, lacks_until);
        }
    }
    dropped
}

impl Conversation {
    fn add(&mut self, entries: Vec<Entry>) {
        let mut entries = entries.into_iter();
        while let Some(entry) = entries.next() {
            if entry.mark == SUMMARY {
                self.drop_head();
                let (count, start) = self.tail(entries.as_slice());
                self.merge_tail(start, entries.by_ref().take(count));
                self.dropped.push(entry);
            } else if entry.left_out.is_some() {
                self.dropped.push(entry);
            } else {
                self.said.push(entry);
            }
        }
    }

    /// The last messages before a summary are copies if they repeat the first of the conversation.
    fn drop_head(&mut self) {
        let messages = || self.said.iter().enumerate().filter(|(_, entry)| is_message(entry));
        let first = Vec::from_iter(messages().take(LONGEST_HEAD));
        let last = Vec::from_iter(messages().rev().take(LONGEST_HEAD));
        let repeats = |&count: &usize| {
            first[count - 1].0 < last[count - 1].0
                && first.iter().zip(last[..count].iter().rev()).all(|(a, b)| a.1.text == b.1.text)
        };
        if let Some(start) = (1..=first.len()).rev().find(repeats).map(|count| last[count - 1].0) {
            self.dropped.extend(self.said.drain(start..));
        }
    }

    /// How many of the entries after a summary repeat the latest messages, and where those begin.
    fn tail(&self, after: &[Entry]) -> (usize, usize) {
        let is_compared = |(_, entry): &(usize, &Entry)| entry.text.is_some() && entry.mark != ASIDE;
        let last = Vec::from_iter(self.said.iter().enumerate().filter(is_compared).rev().take(LONGEST_TAIL));
        let next = after.iter().take_while(|entry| entry.mark != SUMMARY).enumerate().filter(is_compared);
        let next = Vec::from_iter(next.take(last.len()));
        let repeated = |copied: usize| {
            let pairs = next.iter().zip(last[..copied].iter().rev());
            (copied, pairs.take_while(|(a, b)| a.1.text == b.1.text).count())
        };
        let whole = (1..=next.len()).rev().map(repeated).find(|(copied, count)| copied == count);
        // A retry or an undo may since have taken off the end of the copy.
        let in_part = || (1..=last.len()).rev().map(repeated).filter(|run| run.1 > 1).max_by_key(|run| run.1);
        let Some((copied, count)) = whole.or_else(in_part) else { return (0, self.said.len()) };
        let end = next[count - 1].0 + 1;
        (end + after[end..].iter().take_while(|entry| entry.mark == ASIDE).count(), last[copied - 1].0)
    }

    /// Words typed during a turn may be in the copy alone, since their row was first saved without them.
    fn merge_tail(&mut self, start: usize, tail: impl Iterator<Item = Entry>) {
        let asides_before = self.said[..start].iter().rev().take_while(|entry| entry.mark == ASIDE).count();
        let mut at = start - asides_before;
        for entry in tail {
            let asides = self.said[at..].iter().take_while(|original| original.mark == ASIDE).count();
            let original =
                self.said[at..].iter().take(asides + 1).position(|original| original.text == entry.text);
            if original.is_none() && entry.mark == ASIDE && entry.is_spoken() {
                self.said.insert(at, entry);
                at += 1;
            } else {
                at += original.map_or(0, |original| original + 1);
                self.dropped.push(entry);
            }
        }
    }
}

fn is_message(entry: &Entry) -> bool {
    entry.is_spoken() && entry.mark != ASIDE
}

fn words(entry: &Entry) -> Key {
    Key::of(entry.text)
}

/// How many entries it takes to repeat the start of these messages.
fn common_start(entries: &[Entry], messages: &[Key]) -> usize {
    let own = entries.iter().enumerate().filter(|(_, entry)| is_message(entry));
    own.zip(messages)
        .take_while(|((_, entry), other)| words(entry) == **other)
        .last()
        .map_or(0, |((at, _), _)| at + 1)
}
