//! Makes a list of sessions from their rows, for a store that cannot list them.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::excerpt::title;
use super::query::Search;
use crate::stores::Row;
use crate::time::Millis;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionSummary {
    pub session_id: String,
    /// The start of its first message or, in a search, a piece of the one that matches best.
    pub title: String,
    /// Where that message is in the session, counted from 0.
    pub position: usize,
    pub messages: usize,
    pub last: Millis,
}

/// It keeps no row's text, so a store of any size can pass through it.
pub struct SessionList {
    search: Option<Search>,
    sessions: HashMap<String, Session>,
}

#[derive(Default)]
struct Session {
    times: Vec<Millis>,
    title: String,
    /// Of the row that gave the title: how much of the search it has, and how early it is.
    merit: Option<(usize, Reverse<Millis>)>,
}

impl SessionList {
    pub fn new(search: Option<Search>) -> Self {
        Self { search, sessions: HashMap::new() }
    }

    pub fn add(&mut self, Row { session_id, content, recorded_at, .. }: Row) {
        let session = self.sessions.entry(session_id).or_default();
        session.times.push(recorded_at);
        let met = self.search.as_ref().map_or(1, |search| search.clauses_met(&content));
        let merit = Some((met, Reverse(recorded_at)));
        if met > 0 && merit > session.merit {
            session.merit = merit;
            session.title = title(&content, self.search.as_ref().unwrap_or(&Search::default()));
        }
    }

    /// Newest first or, of those that a search finds, best first.
    pub fn finish(self) -> Vec<SessionSummary> {
        let summary = |(session_id, Session { times, title, merit })| {
            let (met, Reverse(at)) = merit?;
            let (position, last) = (times.iter().filter(|time| **time < at).count(), *times.iter().max()?);
            Some((met, SessionSummary { session_id, title, position, messages: times.len(), last }))
        };
        let mut found: Vec<_> = self.sessions.into_iter().filter_map(summary).collect();
        found.sort_unstable_by(|(a_met, a), (b_met, b)| {
            (b_met, b.last, &a.session_id).cmp(&(a_met, a.last, &b.session_id))
        });
        found.into_iter().map(|(_, summary)| summary).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::Role;

    fn listed(search: Option<&str>) -> Vec<String> {
        let mut list = SessionList::new(search.map(Search::new));
        let rows =
            [("a", "Hiking by train?", 2), ("b", "Which train?", 3), ("a", "Hello", 1), ("c", "Bye", 4)];
        for (id, text, recorded_at) in rows {
            let (session_id, content) = (id.to_owned(), text.to_owned());
            list.add(Row {
                id: String::new(),
                session_id,
                task_id: None,
                role: Role::User,
                content,
                recorded_at,
            });
        }
        list.finish().into_iter().map(|one| format!("{} {}", one.position, one.title)).collect()
    }

    #[test]
    fn lists_the_newest_first_under_their_first_messages() {
        assert_eq!(listed(None), ["0 Bye", "0 Which train?", "0 Hello"]);
    }

    #[test]
    fn ranks_the_matches_under_their_best_messages() {
        assert_eq!(listed(Some("hikes trains")), ["1 Hiking by train?", "0 Which train?"]);
        assert!(listed(Some("?")).is_empty());
    }
}
