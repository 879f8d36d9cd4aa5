//! Makes a list of sessions from their rows, since no store lists them, and ranks it when there is a search.

use std::collections::HashMap;
use std::hash::Hash;

use serde::{Deserialize, Serialize};

use super::bm25::Bm25;
use super::excerpt::excerpt;
use super::words::{for_each_term, query_terms};
use crate::time::Millis;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionSummary<Id = String> {
    pub session_id: Id,
    /// The start of its first message or, in a search, a piece of the one that matches best.
    pub title: String,
    pub messages: usize,
    pub last: Millis,
}

/// It keeps no row, so a store of any size can pass through it. Each session counts as one document.
pub struct SessionRanking<Id = String> {
    terms: Vec<String>,
    sessions: HashMap<Id, Session>,
}

#[derive(Default)]
struct Session {
    messages: usize,
    last: Millis,
    title: String,
    /// Of the row that gave the title: how many of the terms it has, and how early it is.
    title_merit: Option<(u32, Millis)>,
    length: u32,
    /// Of each term. Empty if it has none of them.
    uses: Vec<u32>,
}

impl<Id: Hash + Ord> SessionRanking<Id> {
    pub fn new(search: &str) -> Self {
        Self { terms: query_terms(search), sessions: HashMap::new() }
    }

    pub fn add(&mut self, session_id: Id, text: &str, time: Millis) {
        let session = self.sessions.entry(session_id).or_default();
        session.messages += 1;
        session.last = session.last.max(time);
        // A bit for each term, of which a query has 64 at most.
        let mut found = 0u64;
        if !self.terms.is_empty() {
            for_each_term(text, |term| {
                session.length += 1;
                if let Some(at) = self.terms.iter().position(|wanted| wanted == term) {
                    session.uses.resize(self.terms.len(), 0);
                    session.uses[at] += 1;
                    found |= 1 << at;
                }
            });
        }
        let merit = Some((found.count_ones(), -time));
        if merit > session.title_merit && (found != 0 || self.terms.is_empty()) {
            session.title_merit = merit;
            session.title = excerpt(text.trim(), &self.terms);
        }
    }

    /// Those that match, best first. With no words to search for, all of them, newest first.
    pub fn finish(self) -> Vec<SessionSummary<Id>> {
        let total_length = self.sessions.values().map(|session| u64::from(session.length)).sum();
        let bm25 = Bm25::new(self.sessions.len(), total_length);
        let holders = |at| self.sessions.values().filter(|session| session.uses.get(at) > Some(&0)).count();
        let rarities: Vec<f32> = (0..self.terms.len()).map(|at| bm25.rarity(holders(at))).collect();
        let found = self.sessions.into_iter().filter(|(_, session)| session.title_merit.is_some());
        let mut ranked: Vec<(f32, SessionSummary<Id>)> = found
            .map(|(session_id, Session { messages, last, title, length, uses, .. })| {
                let scores =
                    uses.iter().zip(&rarities).map(|(&times, &rarity)| bm25.score(rarity, times, length));
                (scores.sum(), SessionSummary { session_id, title, messages, last })
            })
            .collect();
        ranked.sort_by(|(a_score, a), (b_score, b)| {
            b_score.total_cmp(a_score).then(b.last.cmp(&a.last)).then_with(|| a.session_id.cmp(&b.session_id))
        });
        ranked.into_iter().map(|(_, summary)| summary).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(search: &str) -> Vec<String> {
        let mut ranking = SessionRanking::new(search);
        let rows =
            [("a", "Hello"), ("a", "Is hiking by train possible?"), ("b", "Which train?"), ("c", "Bye")];
        rows.into_iter().zip(0..).for_each(|((id, text), time)| ranking.add(id, text, time));
        ranking.finish().into_iter().map(|session| session.title).collect()
    }

    #[test]
    fn lists_the_newest_first_under_their_first_messages() {
        assert_eq!(titles(""), ["Bye", "Which train?", "Hello"]);
    }

    #[test]
    fn ranks_the_matches_under_their_best_messages() {
        assert_eq!(titles("hikes trains"), ["Is hiking by train possible?", "Which train?"]);
    }

    #[test]
    fn counts_the_last_term_of_a_long_query() {
        let filler: String = (0..63).map(|n| format!("w{n} ")).collect();
        assert_eq!(titles(&format!("{filler} bye")), ["Bye"]);
    }
}
