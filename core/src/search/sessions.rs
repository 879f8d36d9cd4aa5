//! Makes a list of sessions from their rows, for a store that cannot list them.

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

/// It keeps no row, so a store of any size can pass through it.
#[derive(Default)]
pub struct SessionList(HashMap<String, (Millis, SessionSummary)>);

impl SessionList {
    pub fn add(&mut self, row: Row) {
        let (first, session) =
            self.0.entry(row.session_id).or_insert((Millis::MAX, SessionSummary::default()));
        session.messages += 1;
        session.last = session.last.max(row.recorded_at);
        if row.recorded_at < *first {
            (*first, session.title) = (row.recorded_at, title(&row.content, &Search::default()));
        }
    }

    /// Newest first.
    pub fn finish(self) -> Vec<SessionSummary> {
        let named = self.0.into_iter().map(|(session_id, (_, rest))| SessionSummary { session_id, ..rest });
        let mut sessions: Vec<_> = named.collect();
        sessions.sort_by(|a, b| b.last.cmp(&a.last).then_with(|| a.session_id.cmp(&b.session_id)));
        sessions
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::Role;

    #[test]
    fn lists_the_newest_first_under_their_first_messages() {
        let mut list = SessionList::default();
        for (id, text, recorded_at) in [("a", "Later", 3), ("b", "Which train?", 2), ("a", "Hello", 1)] {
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
        let listed: Vec<_> = list.finish().into_iter().map(|one| (one.title, one.messages)).collect();
        assert_eq!(listed, [("Hello".to_owned(), 2), ("Which train?".to_owned(), 1)]);
    }
}
