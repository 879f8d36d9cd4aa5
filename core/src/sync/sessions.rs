//! Tells which stored sessions belong to which conversation.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Bound;
use std::rc::Rc;

use super::naming::{self, Suffix};
use super::rows::StoredRow;
use super::wanted::{Group, RowsBySession, Wanted};
use crate::checkpoint::{Ledger, PlaceId};
use crate::conversation::Role;
use crate::digest;
use crate::time::Millis;

/// How many sessions with the same last two rows are compared. A canned exchange can end thousands.
const CANDIDATES: usize = 16;

/// The sessions that are worth asking for by name.
pub(super) fn expected_sessions(group: &Group<'_>, ledger: &Ledger) -> BTreeSet<Rc<str>> {
    let mut ids = BTreeSet::new();
    for item in &group.wanted {
        let conversation = item.conversation;
        let continued = item.digests().take(history_length(item));
        let continued = continued.filter_map(|digest| ledger.session_completing(group.place, digest));
        let own = conversation.session_id.as_str();
        for stem in
            remembered(item, ledger, group.place).into_iter().chain(continued.map(naming::stem)).chain([own])
        {
            let suffixed = ledger.sessions_from(group.place, &format!("{stem}:"));
            ids.extend(
                suffixed.into_iter().filter(|id| Suffix::of(id, stem).is_some()).chain([stem]).map(Rc::from),
            );
        }
        ids.extend(conversation.live_session_id.as_deref().map(Rc::from));
    }
    ids
}

/// Whether a conversation continues traces that are not here, and the checkpoint does not say where they went.
pub(super) fn lacks_a_beginning(group: &Group<'_>, ledger: &Ledger) -> bool {
    group.wanted.iter().any(|item| {
        let history = history_length(item);
        let mut continued = item.digests().take(history);
        history > 0
            && remembered(item, ledger, group.place).is_empty()
            && !continued.any(|digest| ledger.session_completing(group.place, digest).is_some())
    })
}

pub(super) fn find_sessions(group: &mut Group<'_>, ledger: &Ledger, stitch: bool) {
    let Group { wanted: items, stored, place, .. } = group;
    for item in items.iter_mut() {
        let (stems, remembered) = (item.stems(), remembered(item, ledger, *place));
        let stems = stems.iter().map(String::as_str).chain(remembered);
        item.sessions = stems.flat_map(|stem| sessions_of(stem, item, stored)).collect();
    }
    let lacks_beginning = |item: &Wanted<'_>| stitch && item.sessions.is_empty() && history_length(item) > 0;
    if !items.iter().any(lacks_beginning) {
        return;
    }
    let mut unclaimed = UnclaimedSessions::new(stored, items);
    for item in items.iter_mut().filter(|item| lacks_beginning(item)) {
        if let Some(id) = unclaimed.adopt(item) {
            item.sessions = sessions_of(naming::stem(id), item, stored).into_iter().collect();
        }
    }
}

/// The stems under which the checkpoint says that its traces went.
fn remembered<'l>(item: &Wanted<'_>, ledger: &'l Ledger, place: PlaceId) -> BTreeSet<&'l str> {
    let traces = item.conversation.trace_ids.iter().filter(|_| item.is_threadless());
    traces.filter_map(|trace| ledger.session_of_trace(place, trace)).map(naming::stem).collect()
}

fn sessions_of(stem: &str, item: &Wanted<'_>, stored: &RowsBySession) -> Vec<Rc<str>> {
    let prefix = format!("{stem}:");
    let suffixed = stored.range::<str, _>((Bound::Included(&*prefix), Bound::Unbounded));
    let suffixed = suffixed.take_while(|(id, _)| id.starts_with(&prefix)).filter(|(id, rows)| {
        // `chat:2` may be a suffix of ours, or another session that was always called that.
        let is_message = |row: &StoredRow| {
            let position = item.messages.binary_search_by_key(&row.said_at, |message| message.timestamp);
            position.is_ok_and(|position| item.keys[position] == row.key)
        };
        !item.is_verbatim() || Suffix::of(id, stem).is_some() && rows.iter().any(is_message)
    });
    stored.get_key_value(stem).into_iter().chain(suffixed).map(|(id, _)| id.clone()).collect()
}

/// How many messages of a threadless conversation came before the question of its first trace. If a reply is among
/// them, it continues traces that are not here.
fn history_length(item: &Wanted<'_>) -> usize {
    let first_trace =
        &item.messages[..item.messages.iter().take_while(|m| m.trace == item.messages[0].trace).count()];
    let question = first_trace.iter().rposition(|message| message.role == Role::User).unwrap_or(0);
    let has_reply = first_trace[..question].iter().any(|message| message.role == Role::Assistant);
    if item.is_threadless() && has_reply { question } else { 0 }
}

/// The sessions that no conversation has a claim to by name.
struct UnclaimedSessions<'s> {
    stored: &'s RowsBySession,
    by_digest: HashMap<u64, BTreeMap<Millis, &'s str>>,
    by_row: BTreeSet<(u64, Millis, &'s str)>,
    /// By the keys of their last two rows.
    by_ending: HashMap<[u64; 2], BTreeMap<Millis, &'s str>>,
    adopted: HashSet<&'s str>,
}

impl<'s> UnclaimedSessions<'s> {
    fn new(stored: &'s RowsBySession, items: &[Wanted<'_>]) -> Self {
        let claimed: HashSet<&str> = items.iter().flat_map(|item| &item.sessions).map(|id| &**id).collect();
        let mut unclaimed = Self {
            stored,
            by_digest: HashMap::new(),
            by_row: BTreeSet::new(),
            by_ending: HashMap::new(),
            adopted: HashSet::new(),
        };
        for (id, rows) in stored.iter().filter(|(id, _)| !claimed.contains(&***id)) {
            let digest = rows.iter().fold(0, |sequence, row| digest::then(sequence, row.key));
            unclaimed.by_digest.entry(digest).or_default().insert(rows[rows.len() - 1].said_at, id);
            if let [.., before, last] = &rows[..] {
                unclaimed.by_ending.entry([before.key, last.key]).or_default().insert(last.said_at, id);
            }
            let questions = rows.iter().filter(|row| row.role == Role::User);
            unclaimed.by_row.extend(questions.map(|row| (row.key, row.said_at, &**id)));
        }
        unclaimed
    }

    /// The session that holds the first trace's own question, or else one that is exactly its history so far, or
    /// else one that ends as its history begins.
    fn adopt(&mut self, item: &Wanted<'_>) -> Option<&'s str> {
        let question = history_length(item);
        let (key, asked_at, slack) =
            (item.keys[question], item.messages[question].timestamp, question as Millis + 1);
        let project = format!("{}:{}:", item.conversation.namespace(), item.conversation.project_id);
        let is_free = |id: &&str| id.starts_with(&project) && !self.adopted.contains(*id);

        let holders =
            self.by_row.range((key, asked_at - slack, "")..(key, asked_at + slack + 1, "")).map(|row| row.2);
        let mut holders =
            holders.filter(|id| self.stored[*id].iter().any(|row| row.key == item.keys[question - 1]));
        let id = holders.find(is_free).or_else(|| {
            // The history may be stored with the question, if the call failed then and has been retried since.
            let digests: Vec<_> = item.digests().take(question + 1).skip(1).collect();
            let sessions = digests.iter().rev().filter_map(|digest| self.by_digest.get(digest));
            sessions.flat_map(|by_end| by_end.range(..=asked_at).rev()).map(|(_, id)| *id).find(is_free)
        });
        let id = id.or_else(|| self.before_window(&item.keys[..question], asked_at).find(is_free))?;
        self.adopted.insert(id);
        Some(id)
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
