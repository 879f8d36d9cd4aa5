//! Compares conversations with the rows that were just read, and plans what follows from that.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;

use super::align::{REPAIR_MS, align_but_for};
use super::doubles::{self, Double};
use super::engine::Engine;
use super::naming;
use super::packing::{Pack, Packing};
use super::plan::{Missing, NewRows, dated};
use super::remembered::Tally;
use super::routing::Router;
use super::rows::StoredRow;
use super::taken_back::{Found, Matcher, TakenBack};
use super::wanted::{Group, Wanted};
use crate::checkpoint::{Change, Entry, Ledger, Owner, PlaceId, SessionLog};
use crate::conversation::Message;
use crate::monitor::{HeldBack, HoldReason};
use crate::stores::{BatchQueue, Context, Scope, SessionState, WritePolicy};

#[derive(Default)]
pub(super) struct Comparison {
    /// One for each conversation or pack that lacks something.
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
        task_id,
        task: ledger.owner(task_id),
        found: Comparison::default(),
    };
    let anyones = TakenBack::of_anyone(ledger, &engine.destination());
    let anyones = &anyones.index();
    for group in groups.iter_mut() {
        let taken_back = TakenBack::of(ledger, &engine.destination(), &group.scope);
        let taken_back = Matcher { own: taken_back.index(), anyones };
        let outcomes = comparer.compare_group(group, &taken_back);
        let mut outcomes = outcomes.into_iter();
        group.wanted.retain_mut(|item| {
            outcomes.next().flatten().map(|sessions| item.sessions.extend(sessions)).is_some()
        });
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
    task_id: &'a str,
    /// `None` until it has written something.
    task: Option<Owner>,
    found: Comparison,
}

/// What the store holds of one conversation.
struct Holding<'a> {
    item: &'a Wanted<'a>,
    /// The row of each message that is not missing.
    held: Vec<Option<&'a StoredRow>>,
    /// How many of those only stand for rows that were taken back.
    left_out: usize,
    /// The session of its own that holds its last message.
    last_held: Option<&'a Rc<str>>,
    doubles: Vec<Double>,
}

impl Comparer<'_> {
    /// For each conversation that needs something done, the sessions to which it is about to go.
    fn compare_group(
        &mut self,
        group: &Group<'_>,
        taken_back: &Matcher<'_, '_>,
    ) -> Vec<Option<Vec<Rc<str>>>> {
        let remembered: Vec<_> = group.wanted.iter().map(|item| self.remembered_rows(group, item)).collect();
        let items = group.wanted.iter().zip(&remembered);
        let holdings: Vec<_> =
            items.map(|(item, rows)| self.holding(group, item, rows, taken_back)).collect();

        let items = holdings.iter().flatten().map(|holding| (holding.item, &holding.held[..]));
        let Packing { packs, routes } = Packing::plan(group, items, &self.router, self.context.clock.now());
        let doubles = holdings.iter().flatten().flat_map(|holding| &holding.doubles);
        let has_doubles = doubles.count() > 0;
        let busy: HashSet<_> = (packs.into_iter())
            .filter_map(|(id, pack)| self.plan_pack(group, &id, pack, has_doubles).then_some(id))
            .collect();

        let mut routes = routes.into_iter();
        let outcome = |holding: &Option<Holding<'_>>| {
            let holding = holding.as_ref()?;
            let (sessions, needs_work) = self.plan_conversation(group, holding, routes.next()?);
            let mut packs =
                holding.item.sessions.iter().chain(&sessions).filter_map(|id| naming::pack_of(id));
            if needs_work || packs.any(|id| busy.contains(&*id)) {
                return Some(sessions);
            }
            self.found.whole.add(self.ledger, group.place, holding.held.iter().flatten().copied());
            None
        };
        holdings.iter().map(outcome).collect()
    }

    /// `None` if the conversation is left out.
    fn holding<'a>(
        &mut self,
        group: &'a Group<'_>,
        item: &'a Wanted<'_>,
        remembered: &'a [StoredRow],
        taken_back: &Matcher<'a, '_>,
    ) -> Option<Holding<'a>> {
        if item.was_captured_live(&group.stored) {
            self.found.left_out.push(HeldBack::new(item.conversation, HoldReason::CapturedLive));
            return None;
        }
        let mut rows = item.rows(&group.stored);
        rows.extend(remembered);
        let doubles = doubles::take_out(&mut rows);
        let held = align_but_for(item, &rows, &item.elsewhere, self.context.clock.now());
        let mut held: Vec<_> = held.into_iter().map(|row| Some(rows[row?])).collect();
        let last_held = held[held.len() - 1].map(|row| &row.session);
        self.note_true_times(group, item, &held);
        for (position, row) in &item.elsewhere {
            held[*position].get_or_insert(row);
        }
        let (Found { sessions, rows }, mut left_out) =
            (taken_back.find(item, &held, self.context.clock.now()), 0);
        if self.context.options.include_undone {
            // One conversation does not ask for the others of a pack.
            for (place, id) in sessions.into_iter().filter(|(_, id)| item.is_pack() || !naming::is_pack(id)) {
                self.note(place, id, Change::TakenBack(Vec::new()));
            }
        } else if !sessions.is_empty() {
            let whole = HeldBack::new(item.conversation, HoldReason::TakenBack);
            if !item.is_pack() {
                self.found.left_out.push(whole);
                return None;
            }
            left_out = rows.len();
            self.found.left_out.push(HeldBack { messages: left_out, ..whole });
            rows.into_iter().for_each(|(position, row)| held[position] = Some(row));
        }
        Some(Holding { item, held, left_out, last_held, doubles })
    }

    /// Returns whether anything is to be sent to it.
    fn plan_pack(&mut self, group: &Group<'_>, id: &Rc<str>, pack: Pack<'_>, has_doubles: bool) -> bool {
        if !pack.parts.is_empty() {
            self.note(group.place, id, Change::Packed { task: self.task_id.to_owned(), parts: pack.parts });
        } else if self.ledger.session(group.place, id).is_none() {
            // It is under another of the store's task ids.
            return false;
        }
        let mut queue = BatchQueue::new();
        self.plan_session(group, id, &pack.missing, has_doubles, None, &mut queue);
        self.enqueue(queue)
    }

    /// Returns the sessions that get some of it, and whether anything is to be done outside packs.
    fn plan_conversation(
        &mut self,
        group: &Group<'_>,
        Holding { item, held, left_out, last_held, doubles }: &Holding<'_>,
        packed: Vec<(Rc<str>, Vec<usize>)>,
    ) -> (Vec<Rc<str>>, bool) {
        let routes = self.router.route(group, item, held, packed);
        let last_session = routes.last().map(|route| &route.0).or(*last_held);
        self.note_traces(group, item, last_session);

        let mut queue = BatchQueue::new();
        let untouched = item
            .sessions
            .iter()
            .filter(|id| !group.is_of_other_task(id) && routes.iter().all(|route| route.0 != **id));
        let sessions =
            untouched.map(|id| (id, &[][..])).chain(routes.iter().map(|(id, missing)| (id, &missing[..])));
        for (id, missing) in sessions {
            let is_complete = routes.is_empty() && Some(id) == last_session;
            let completes =
                item.digests().take_while(|_| is_complete).last().map(|digest| (held.len(), digest));
            if naming::is_part(id) {
                self.note_completed_part(group.place, id, completes);
            } else {
                let missing = dated(item, id, missing, held, self.context.clock.now());
                self.plan_session(group, id, &missing, !doubles.is_empty(), completes, &mut queue);
            }
        }

        let missing = routes.iter().flat_map(|route| &route.1);
        let traces = missing.clone().map(|position| item.messages[*position].trace).sorted().dedup().count();
        let (missing, all_traces) = (missing.count(), item.conversation.trace_ids.len());
        self.found.held += (held.len() - missing - left_out) as u64;
        let is_own = |row: &&&StoredRow| row.owner.is_some() && row.owner == self.task;
        self.found.held_by_task += held.iter().flatten().filter(is_own).count() as u64;
        self.found.missing += missing as u64;
        // A trace that adds no message of its own, as in a tool loop, still counts when all is new.
        self.found.traces += if missing == held.len() { all_traces } else { traces.min(all_traces) } as u64;
        self.found
            .doubles
            .extend((!doubles.is_empty()).then(|| (group.whole_scope.clone(), doubles.clone())));
        (routes.into_iter().map(|route| route.0).collect(), self.enqueue(queue) || !doubles.is_empty())
    }

    fn plan_session(
        &mut self,
        group: &Group<'_>,
        id: &Rc<str>,
        missing: &[Missing<'_>],
        has_doubles: bool,
        completes: Option<(usize, u64)>,
        queue: &mut BatchQueue,
    ) {
        let unknown = SessionLog::default();
        let log = self.ledger.session(group.place, id).unwrap_or(&unknown);
        let mut session = group.session(id, log);
        let mut holders = log.parts.iter().map(|part| &*part.id).chain([&**id]);
        session.has_late_write = session.rows > log.rows
            && (has_doubles || holders.any(|id| group.rows_in(id).iter().any(|row| row.unanswered)));

        let plan = self.policy.plan_session(&session, &missing.iter().map(Missing::message).collect_vec());
        plan.note.into_iter().for_each(|note| self.note(session.place, id, note));
        let rows = NewRows::new(&session, missing, plan.after, self.context.clock.now());
        queue.extend(plan.first);
        queue.extend(plan.batches.into_iter().map(|batch| rows.batch(batch, self.context.options.dry_run)));
        self.note_seen(&session, completes);
    }

    /// Returns whether it holds anything.
    fn enqueue(&mut self, mut queue: BatchQueue) -> bool {
        let of = queue.iter().filter(|batch| batch.delivery.is_some()).count();
        for (delivery, number) in queue.iter_mut().filter_map(|batch| batch.delivery.as_mut()).zip(1..) {
            (delivery.report.number, delivery.report.of) = (number, of);
        }
        let holds_some = !queue.is_empty();
        self.found.queues.extend(holds_some.then_some(queue));
        holds_some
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

    fn note_completed_part(&mut self, place: PlaceId, id: &str, completes: Option<(usize, u64)>) {
        if completes.is_some() && completes != self.ledger.session(place, id).and_then(|log| log.completes) {
            self.note(place, id, Change::Seen { rows: 0, newest: None, completes });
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
