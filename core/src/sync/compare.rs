//! Compares conversations with the rows that were just read, and plans what follows from that.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::align::{REPAIR_MS, align_but_for};
use super::doubles::{self, Double};
use super::engine::Engine;
use super::naming;
use super::plan::NewRows;
use super::remembered::Tally;
use super::routing::Router;
use super::rows::StoredRow;
use super::taken_back::{Matcher, TakenBack};
use super::wanted::{Group, Wanted};
use crate::checkpoint::{Change, Entry, Ledger, Owner, PlaceId, SessionLog};
use crate::conversation::Message;
use crate::monitor::{HeldBack, HoldReason};
use crate::stores::{BatchQueue, Context, Scope, SessionState, WritePolicy};

#[derive(Default)]
pub(super) struct Comparison {
    /// One for each conversation that lacks something.
    pub queues: Vec<BatchQueue>,
    /// What was learnt, to be recorded before anything is written.
    pub entries: Vec<Entry>,
    /// Rows of ours that are there twice.
    pub doubles: Vec<(Scope, Vec<Double>)>,
    /// The conversations that lack nothing.
    pub whole: Tally,
    pub held: u64,
    /// Of those, the ones that this task wrote.
    pub held_by_task: u64,
    pub missing: u64,
    /// Those that the missing messages came from.
    pub traces: u64,
    /// Captured live, or taken back.
    pub left_out: Vec<HeldBack>,
    /// A session has rows that the checkpoint does not account for.
    pub has_unknown_rows: bool,
}

/// What tells what the store holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    Store,
    /// For a dry run that cannot ask.
    Checkpoint,
}

/// Leaves in `groups` only the conversations that need something done.
pub(super) fn compare(
    engine: &Engine,
    policy: &dyn WritePolicy,
    task_id: &str,
    groups: &mut Vec<Group<'_>>,
    evidence: Evidence,
) -> Comparison {
    let (context, ledger) = (&engine.context, &*engine.context.checkpoint.ledger());
    let router = Router { ledger, options: &context.options, policy, taken: HashSet::new() };
    let mut comparer = Comparer {
        context,
        ledger,
        policy,
        router,
        evidence,
        task: ledger.owner(task_id),
        found: Comparison::default(),
    };
    for group in groups.iter_mut() {
        let taken_back = TakenBack::of(ledger, &engine.destination(), &group.scope);
        let taken_back = taken_back.matcher();
        let mut wanted = std::mem::take(&mut group.wanted);
        wanted.retain_mut(|item| comparer.needs_work(group, item, &taken_back));
        group.wanted = wanted;
        group.stored.clear();
    }
    groups.retain(|group| !group.wanted.is_empty());
    comparer.found
}

struct Comparer<'a> {
    context: &'a Context,
    ledger: &'a Ledger,
    policy: &'a dyn WritePolicy,
    router: Router<'a>,
    evidence: Evidence,
    /// `None` until it has written something.
    task: Option<Owner>,
    found: Comparison,
}

impl Comparer<'_> {
    fn needs_work(&mut self, group: &Group<'_>, item: &mut Wanted<'_>, taken_back: &Matcher<'_, '_>) -> bool {
        if item.was_captured_live(&group.stored) {
            self.found.left_out.push(HeldBack::new(item.conversation, HoldReason::CapturedLive));
            return false;
        }
        let remembered = self.remembered_rows(group, item);
        let mut rows = item.rows(&group.stored);
        rows.extend(&remembered);
        let doubles = doubles::take_out(&mut rows);
        let held = align_but_for(item, &rows, &item.elsewhere, self.context.clock.now());
        let mut held: Vec<_> = held.into_iter().map(|row| Some(rows[row?])).collect();
        let last_held = held[held.len() - 1].map(|row| &row.session);
        self.note_true_times(group, item, &held);
        for (position, row) in &item.elsewhere {
            held[*position].get_or_insert(row);
        }
        if self.stays_out(taken_back.sessions_of(item, &held, self.context.clock.now())) {
            self.found.left_out.push(HeldBack::new(item.conversation, HoldReason::TakenBack));
            return false;
        }
        let routes = self.router.route(group, item, &held);
        let last_session = routes.last().map(|route| &route.0).or(last_held);
        self.note_traces(group, item, last_session);

        let (ledger, unknown, mut queue) = (self.ledger, SessionLog::default(), BatchQueue::new());
        let untouched = item
            .sessions
            .iter()
            .filter(|id| !group.is_of_other_task(id) && routes.iter().all(|route| route.0 != **id));
        let sessions =
            untouched.map(|id| (id, &[][..])).chain(routes.iter().map(|(id, missing)| (id, &missing[..])));
        for (id, missing) in sessions {
            let (rows, log) = (group.rows_in(id), ledger.session(group.place, id).unwrap_or(&unknown));
            let has_late_write =
                rows.len() > log.rows && (!doubles.is_empty() || rows.iter().any(|row| row.unanswered));
            let session = SessionState { has_late_write, ..group.session(id, log) };
            self.plan(item, &session, missing, &held, &mut queue);
            let is_complete = routes.is_empty() && Some(id) == last_session;
            let digest = item.digests().take_while(|_| is_complete).last();
            self.note_seen(&session, digest.map(|digest| (held.len(), digest)));
        }

        let missing = routes.iter().flat_map(|route| &route.1);
        let traces = missing.clone().map(|position| item.messages[*position].trace).sorted().dedup().count();
        let (missing, all_traces) = (missing.count(), item.conversation.trace_ids.len());
        self.found.held += (held.len() - missing) as u64;
        let is_own = |row: &&&StoredRow| row.owner.is_some() && row.owner == self.task;
        self.found.held_by_task += held.iter().flatten().filter(is_own).count() as u64;
        self.found.missing += missing as u64;
        // A trace that adds no message of its own, as in a tool loop, still counts when all is new.
        self.found.traces += if missing == held.len() { all_traces } else { traces.min(all_traces) } as u64;
        item.sessions.extend(routes.into_iter().map(|route| route.0));

        let of = queue.iter().filter(|batch| batch.delivery.is_some()).count();
        for (delivery, number) in queue.iter_mut().filter_map(|batch| batch.delivery.as_mut()).zip(1..) {
            (delivery.report.number, delivery.report.of) = (number, of);
        }
        let needs_work = !queue.is_empty() || !doubles.is_empty();
        if !needs_work {
            self.found.whole.add(self.ledger, group.place, held.iter().flatten().copied());
        }
        self.found.queues.extend((!queue.is_empty()).then_some(queue));
        self.found.doubles.extend((!doubles.is_empty()).then(|| (group.whole_scope.clone(), doubles)));
        needs_work
    }

    fn plan(
        &mut self,
        item: &Wanted<'_>,
        session: &SessionState<'_>,
        missing: &[usize],
        held: &[Option<&StoredRow>],
        queue: &mut BatchQueue,
    ) {
        let messages: Vec<_> = missing.iter().map(|position| &item.messages[*position]).collect();
        let plan = self.policy.plan_session(session, &messages);
        plan.note.into_iter().for_each(|note| self.note(session.place, session.id, note));
        let rows = NewRows::new(item, session, missing, held, plan.after, self.context.clock.now());
        queue.extend(plan.first);
        queue.extend(plan.batches.into_iter().map(|batch| rows.batch(batch, self.context.options.dry_run)));
    }

    /// Stand-ins for the rows that the checkpoint says are there.
    fn remembered_rows(&self, group: &Group<'_>, item: &Wanted<'_>) -> Vec<StoredRow> {
        if self.evidence == Evidence::Store || !self.context.options.resume {
            return Vec::new();
        }
        let completed = item.digests().zip(1..).filter_map(|(digest, length)| {
            let id = self.ledger.session_completing(group.place, digest)?;
            let is_its_own = id.starts_with(&item.conversation.session_id);
            (is_its_own && self.ledger.session(group.place, id)?.completes == Some((length, digest)))
                .then_some((id, length))
        });
        let Some((id, length)) = completed.last() else { return Vec::new() };
        let session: Rc<str> = id.into();
        let stand_in = |(message, key): (&Message, &u64)| {
            StoredRow::stand_in(&session, message.role, *key, message.timestamp)
        };
        item.messages[..length].iter().zip(&item.keys).map(stand_in).collect()
    }

    fn note(&mut self, place: PlaceId, id: &str, change: Change) {
        self.found.entries.push(Entry::Session { place, id: id.to_owned(), change });
    }

    /// If it was taken back and is now asked for, that is noted instead.
    fn stays_out(&mut self, sessions: BTreeSet<(PlaceId, &str)>) -> bool {
        if !self.context.options.include_undone {
            return !sessions.is_empty();
        }
        sessions.into_iter().for_each(|(place, id)| self.note(place, id, Change::TakenBack(Vec::new())));
        false
    }

    /// Rows that a later trace brought as history have its time. With their own, they fit no other conversation.
    fn note_true_times(&mut self, group: &Group<'_>, item: &Wanted<'_>, held: &[Option<&StoredRow>]) {
        let end = item.messages[item.messages.len() - 1].timestamp + REPAIR_MS;
        let pairs = held.iter().zip(item.messages).filter_map(|(row, message)| Some(((*row)?, message)));
        let later = pairs.filter(|(row, _)| item.is_threadless() && row.said_at > end);
        for (id, rows) in &later.chunk_by(|(row, _)| &row.session) {
            let dated = rows.map(|(row, message)| (row.recorded_at, row.mark().text, message.timestamp));
            self.note(group.place, id, Change::Dated(dated.collect()));
        }
    }

    fn note_traces(&mut self, group: &Group<'_>, item: &Wanted<'_>, session: Option<&Rc<str>>) {
        let Some(id) = session.filter(|_| item.is_threadless()) else { return };
        let named_after = usize::from(naming::stem(id) == item.conversation.session_id);
        let traces = item.conversation.trace_ids[named_after..].iter();
        let new: Vec<_> = traces
            .filter(|trace| self.ledger.session_of_trace(group.place, trace).is_none())
            .cloned()
            .collect();
        if !new.is_empty() {
            self.note(group.place, id, Change::Traces(new));
        }
    }

    fn note_seen(&mut self, session: &SessionState<'_>, completes: Option<(usize, u64)>) {
        let SessionState { place, id, rows, newest, log, .. } = *session;
        self.found.has_unknown_rows |= rows > log.rows + log.unanswered.len();
        if rows != log.rows || newest > log.newest || completes.is_some() && completes != log.completes {
            self.note(place, id, Change::Seen { rows, newest, completes });
        }
    }
}
