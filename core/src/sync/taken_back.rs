//! Knows a conversation that someone chose to take back, in whatever form it comes again.

use std::collections::{BTreeSet, HashMap};

use super::naming;
use super::rows::spans;
use super::wanted::Wanted;
use crate::checkpoint::{Ledger, PlaceId};
use crate::stores::{Destination, Scope};
use crate::time::Millis;

type Session<'l> = (PlaceId, &'l str);

/// Two rows that followed each other, or a session's only row.
struct Turn<'l> {
    session: Session<'l>,
    /// Of the first.
    span: (Millis, Millis),
    is_history: bool,
    is_last: bool,
}

/// What was taken back from one user and agent.
#[derive(Default)]
pub(super) struct TakenBack<'l> {
    by_stem: HashMap<&'l str, Vec<Session<'l>>>,
    by_keys: HashMap<(u64, Option<u64>), Vec<Turn<'l>>>,
}

impl<'l> TakenBack<'l> {
    pub fn of(ledger: &'l Ledger, destination: &Destination, scope: &Scope) -> Self {
        let mut all = Self::default();
        for &place in ledger.task_variants(destination, scope) {
            for (id, log) in ledger.taken_back(place) {
                let (session, rows) = ((place, id), &log.taken_back);
                [id, naming::stem(id)]
                    .into_iter()
                    .for_each(|name| all.by_stem.entry(name).or_default().push(session));
                let spans = spans(&rows.iter().map(|row| row.0).collect::<Vec<_>>());
                for (at, &span) in spans.iter().enumerate().take(rows.len().max(2) - 1) {
                    let (is_history, is_last) = (spans.get(at + 2) == Some(&span), at + 2 >= rows.len());
                    let keys = (rows[at].1, rows.get(at + 1).map(|row| row.1));
                    all.by_keys.entry(keys).or_default().push(Turn { session, span, is_history, is_last });
                }
            }
        }
        all
    }

    /// The sessions from which it was taken back: by their names, or by a turn that it is now missing.
    pub fn sessions_of(
        &self,
        item: &Wanted<'_>,
        is_missing: impl Fn(usize) -> bool,
    ) -> BTreeSet<Session<'l>> {
        // Memories are left out one by one, before they are put in sessions.
        if self.by_stem.is_empty() || item.by_text_alone {
            return BTreeSet::new();
        }
        let stems = item.stems();
        let names = stems.iter().map(String::as_str).chain(item.sessions.iter().map(|id| &**id));
        let mut sessions: BTreeSet<_> =
            names.filter_map(|name| self.by_stem.get(name)).flatten().copied().collect();
        let spans = spans(&item.messages.iter().map(|message| message.timestamp).collect::<Vec<_>>());
        let history = item.history_length();
        for (at, (first, last)) in spans.into_iter().enumerate().filter(|(at, _)| is_missing(*at)) {
            let keys = [item.keys.get(at + 1).copied(), None].map(|next| (item.keys[at], next));
            let is_the_same = |turn: &&Turn<'_>| match turn.span {
                (from, _) if from > last + 1 => {
                    turn.is_history && item.is_threadless() && at + 2 == item.keys.len()
                }
                (_, to) if to + 1 < first => turn.is_last && at + 1 < history,
                _ => true,
            };
            let turns = keys.iter().filter_map(|keys| self.by_keys.get(keys)).flatten();
            sessions.extend(turns.filter(is_the_same).map(|turn| turn.session));
        }
        sessions
    }
}
