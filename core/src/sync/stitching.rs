//! Joins a conversation with no thread to a session that holds another part of it, from an earlier or a later file.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::clues::DISTINCTIVE_BYTES;
use super::naming;
use super::rows::{RowsBySession, StoredRow};
use super::wanted::Wanted;
use crate::conversation::Role;
use crate::digest;
use crate::time::Millis;

/// How many sessions with the same two rows are compared. A canned exchange can be in thousands.
const CANDIDATES: usize = 16;
/// Likewise for histories, of which one chat can have several that end alike.
const HISTORIES: usize = 256;

/// The sessions that no conversation has a claim to by name, by their stems. Each is given to one conversation at most.
pub(super) struct LooseEnds<'s> {
    /// With the rows of all of a stem's sessions and parts.
    stored: HashMap<&'s str, Vec<&'s StoredRow>>,
    by_digest: HashMap<u64, BTreeMap<Millis, &'s str>>,
    by_row: BTreeSet<(u64, Millis, &'s str)>,
    /// By the keys of their last two rows.
    by_ending: HashMap<[u64; 2], BTreeMap<Millis, &'s str>>,
    /// Two rows that came as a trace's history: their keys, and the second one's time, session and position.
    by_history: BTreeSet<([u64; 2], Millis, &'s str, usize)>,
    taken_as_beginning: HashSet<&'s str>,
    /// A session can hold the history of several files, so here it is the rows that are given once.
    taken_as_history: HashSet<(&'s str, usize)>,
}

impl<'s> LooseEnds<'s> {
    pub fn new(stored: &'s RowsBySession, items: &[Wanted<'_>]) -> Self {
        let claimed: HashSet<&str> =
            items.iter().flat_map(|item| &item.sessions).map(|id| naming::stem(id)).collect();
        let mut stems = BTreeMap::<_, Vec<_>>::new();
        for (id, rows) in stored.iter().filter(|(id, _)| naming::is_imported(id) && !naming::is_pack(id)) {
            stems.entry(naming::stem(id)).or_default().extend(rows);
        }
        let (stored, by_digest, by_row, by_ending, by_history, taken_as_beginning, taken_as_history) =
            Default::default();
        let mut ends =
            Self { stored, by_digest, by_row, by_ending, by_history, taken_as_beginning, taken_as_history };
        for (id, mut rows) in stems.into_iter().filter(|(id, _)| !claimed.contains(id)) {
            rows.sort_by_key(|row| row.said_at);
            let digest = rows.iter().fold(0, |sequence, row| digest::then(sequence, row.key));
            ends.by_digest.entry(digest).or_default().insert(rows[rows.len() - 1].said_at, id);
            if let [.., before, last] = &rows[..] {
                ends.by_ending.entry([before.key, last.key]).or_default().insert(last.said_at, id);
            }
            let questions = rows.iter().filter(|row| row.role == Role::User);
            ends.by_row.extend(questions.map(|row| (row.key, row.said_at, id)));
            let history = rows.array_windows().zip(1..).filter(|([before, row, after], _)| {
                row.said_at - before.said_at == 1
                    && after.said_at - row.said_at == 1
                    && after.role == Role::User
            });
            ends.by_history
                .extend(history.map(|([before, row, _], at)| ([before.key, row.key], row.said_at, id, at)));
            ends.stored.insert(id, rows);
        }
        ends
    }

    /// The session that holds the first trace's own question, or else one that is exactly its history so far, or
    /// else one that ends as its history begins.
    pub fn take_beginning(&mut self, item: &Wanted<'_>, continuation: Option<&str>) -> Option<&'s str> {
        let question = Some(item.history_length()).filter(|length| *length > 0)?;
        let (key, asked_at, slack) =
            (item.keys[question], item.messages[question].timestamp, question as Millis + 1);
        let is_free = |id: &&str| item.may_be_in(id) && !self.taken_as_beginning.contains(*id);

        let holders =
            self.by_row.range((key, asked_at - slack, "")..(key, asked_at + slack + 1, "")).map(|row| row.2);
        let mut holders =
            holders.filter(|id| self.stored[*id].iter().any(|row| row.key == item.keys[question - 1]));
        let holder = holders.find(is_free);
        // If the session that continues it has its opening too, any other with that opening is another chat.
        let has_opening = |id: &str| {
            self.stored[id].array_windows().any(|[one, next]| item.keys[..2] == [one.key, next.key])
        };
        if holder.is_none() && continuation.is_some_and(has_opening) {
            return None;
        }
        let id = holder.or_else(|| {
            // The history may be stored with the question, if the call failed then and has been retried since.
            let digests: Vec<_> = item.digests().take(question + 1).skip(1).collect();
            let sessions = digests.iter().rev().filter_map(|digest| self.by_digest.get(digest));
            sessions.flat_map(|by_end| by_end.range(..=asked_at).rev()).map(|(_, id)| *id).find(is_free)
        });
        let id = id.or_else(|| self.before_window(&item.keys[..question], asked_at).find(is_free))?;
        self.taken_as_beginning.insert(id);
        Some(id)
    }

    /// Of the sessions in which a later trace brought this conversation's end as its history, the first that has the
    /// most of it.
    pub fn take_continuation(&mut self, item: &Wanted<'_>) -> Option<&'s str> {
        let (ending, ended_at) = (*item.keys.last_chunk()?, item.messages.last()?.timestamp);
        let is_greeting = item.messages.len() <= 2 && item.messages[0].content.len() < DISTINCTIVE_BYTES
            || item.messages.iter().map(|message| message.content.len()).sum::<usize>() < DISTINCTIVE_BYTES;
        let later = self.by_history.range((ending, ended_at + 1, "", 0)..(ending, Millis::MAX, "", 0));
        let free = later.map(|&(.., id, at)| (id, at)).filter(|end| !self.taken_as_history.contains(end));
        let mut best: Option<(usize, &str, usize)> = None;
        for (id, at) in free.take(HISTORIES) {
            let rows = &self.stored[id][..=at];
            let shared = rows.iter().rev().zip(item.keys.iter().rev());
            let length = shared.take_while(|(row, key)| row.key == **key).count();
            // A history that reaches further back than the conversation is of another one.
            let reaches_further =
                length <= at && rows[at + 1 - length].said_at - rows[at - length].said_at == 1;
            // So is one that shares only stock turns with it, after other ones.
            let is_telling = length == item.keys.len()
                || length > at
                || rows[at + 1 - length..].iter().any(|row| self.is_rare_question(row.key));
            if best.is_none_or(|(longest, ..)| length > longest)
                && !reaches_further
                && is_telling
                && item.may_be_in(id)
                && !(is_greeting && item.lacks_the_thread_of(id))
            {
                best = Some((length, id, at));
                if length == item.keys.len() {
                    break;
                }
            }
        }
        let (length, id, at) = best?;
        // All of its rows, or a chat that is only its opening would be given those too.
        self.taken_as_history.extend((at + 1 - length..=at).map(|at| (id, at)));
        Some(id)
    }

    fn is_rare_question(&self, key: u64) -> bool {
        self.by_row.range((key, Millis::MIN, "")..(key, Millis::MAX, "")).take(2).count() == 1
    }

    /// The sessions whose last rows are the start of this history, the longest overlap and the newest first.
    fn before_window(&self, history: &[u64], asked_at: Millis) -> impl Iterator<Item = &'s str> {
        (2..=history.len()).rev().flat_map(move |length| {
            let sessions = self.by_ending.get(&history[length - 2..length]).into_iter();
            let earlier = sessions.flat_map(move |by_end| by_end.range(..=asked_at).rev().take(CANDIDATES));
            earlier.map(|(_, id)| *id).filter(move |id| {
                let last_rows = self.stored[*id].iter().rev().take(length).map(|row| row.key);
                last_rows.eq(history[..length].iter().rev().copied())
            })
        })
    }
}
