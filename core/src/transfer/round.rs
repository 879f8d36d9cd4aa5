//! One comparison of the conversations with what was just read, and all that follows from it.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::rc::Rc;

use super::align::align;
use super::plan::{Session, SessionPlan};
use super::routing::Router;
use super::rows::Stored;
use super::step::Sender;
use super::survey::{Group, Item};
use super::write::Lane;
use super::{HeldBack, HoldReason, Transfer, Unextracted, UnextractedCause, history, naming};
use crate::conversation::Message;
use crate::order::Order;
use crate::store::{Backlog, RUN_ROWS, Scope, never_extracts_session, never_extracts_text};
use crate::task::{Change, Entry, Ledger};
use crate::time::Millis;

#[derive(Default)]
pub(super) struct Round {
    /// One for each conversation that lacks something.
    pub lanes: VecDeque<Lane>,
    /// What was learnt, to be recorded before anything is written.
    pub entries: Vec<Entry>,
    /// Rows of ours that are there twice.
    pub doubles: Vec<(Scope, Vec<String>)>,
    pub held: u64,
    pub missing: u64,
    pub traces: u64,
    pub model_calls: u64,
    pub captured_live: Vec<HeldBack>,
    /// Of each session that is written to. A count of 0 withdraws an earlier one.
    pub unextracted: Vec<Unextracted>,
    pub on_timer: Vec<Rc<str>>,
}

/// What the store holds, or is taken to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    Shelves,
    /// For a dry run that cannot ask.
    Checkpoint,
}

impl Transfer {
    /// Leaves in `groups` only the conversations that lack something.
    pub(super) fn compare(&self, groups: &mut Vec<Group<'_>>, task_id: &str, evidence: Evidence) -> Round {
        let ledger = &*self.checkpoint.ledger();
        let router = Router {
            ledger,
            options: &self.options,
            destination: self.store.destination(),
            extracts: self.store.traits().extracts,
            now: self.clock.now(),
            taken: HashSet::new(),
        };
        let mut comparer = Comparer { router, ledger, task_id, evidence, round: Round::default() };
        for group in groups.iter_mut() {
            let mut items = std::mem::take(&mut group.items);
            items.retain_mut(|item| comparer.lacks_something(group, item));
            group.items = items;
            group.shelf.clear();
        }
        groups.retain(|group| !group.items.is_empty());
        comparer.round
    }
}

struct Comparer<'a> {
    router: Router<'a>,
    ledger: &'a Ledger,
    task_id: &'a str,
    evidence: Evidence,
    round: Round,
}

impl Comparer<'_> {
    fn lacks_something(&mut self, group: &Group<'_>, item: &mut Item<'_>) -> bool {
        if item.was_captured_live(&group.shelf) {
            self.round.captured_live.push(HeldBack::new(item.conversation, HoldReason::CapturedLive));
            return false;
        }
        let remembered = self.remembered_rows(group, item);
        let mut rows = item.rows(&group.shelf);
        rows.extend(&remembered);
        self.take_out_doubles(&group.scope, &mut rows);
        let held: Vec<_> =
            align(item, &rows, self.router.now).into_iter().map(|row| Some(rows[row?])).collect();
        let routes = self.router.route(group, item, &held);

        let last_session =
            routes.last().map(|route| &route.0).or(held[held.len() - 1].map(|row| &row.session));
        self.note_traces(group, item, last_session);
        for id in item.sessions.iter().filter(|id| routes.iter().all(|route| route.0 != **id)) {
            let complete = routes.is_empty() && Some(id) == last_session;
            self.note_untouched(
                group,
                id,
                item.digests().take_while(|_| complete).last().map(|digest| (held.len(), digest)),
            );
        }
        let mut steps = VecDeque::new();
        for (id, missing) in &routes {
            let rows = group.shelf.get(id).map_or(&[][..], Vec::as_slice);
            let session = Session { id, item, held: &held, rows, log: self.ledger.session(group.place, id) };
            let plan = session.plan(missing, self.router.extracts, self.router.now);
            self.note_plan(group, &session, &plan);
            let sender =
                Sender { task_id: self.task_id, ledger: self.ledger, dry_run: self.router.options.dry_run };
            steps.extend(plan.cut.batches.iter().map(|batch| sender.step(group, &session, &plan, batch)));
        }

        let missing = routes.iter().flat_map(|route| &route.1);
        let traces: BTreeSet<_> = missing.clone().map(|position| item.messages[*position].trace).collect();
        let (missing, all_traces) = (missing.count(), item.conversation.trace_ids.len());
        self.round.held += (held.len() - missing) as u64;
        self.round.missing += missing as u64;
        // A trace that adds no message of its own, as in a tool loop, still counts when all is new.
        self.round.traces +=
            if missing == held.len() { all_traces } else { traces.len().min(all_traces) } as u64;
        item.sessions.extend(routes.into_iter().map(|route| route.0));
        let of = steps.len();
        for (step, number) in steps.iter_mut().zip(1..) {
            (step.report.number, step.report.of) = (number, of);
        }
        self.round.lanes.extend((of > 0).then_some(Lane { steps, failures: 0, waited_ms: 0 }));
        of > 0
    }

    /// Stand-ins for the rows that the checkpoint says are there.
    fn remembered_rows(&self, group: &Group<'_>, item: &Item<'_>) -> Vec<Stored> {
        if self.evidence == Evidence::Shelves || !self.router.options.resume {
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
        let stand_in = |(message, key): (&Message, &u64)| Stored {
            id: String::new(),
            session: session.clone(),
            role: message.role,
            key: *key,
            recorded_at: message.timestamp,
            said_at: message.timestamp,
            owner: None,
            unanswered: false,
        };
        item.messages[..length].iter().zip(&item.keys).map(stand_in).collect()
    }

    /// A write that was given up for lost may land after it was sent again. Of rows with the same text and time, one
    /// that is not ours is kept, or else the one that was answered for.
    fn take_out_doubles(&mut self, scope: &Scope, rows: &mut Vec<&Stored>) {
        rows.order_by_key(|row| (row.said_at, row.key, row.owner.is_some(), row.unanswered));
        let mut ids = Vec::new();
        rows.dedup_by(|copy, kept| {
            let is_same = (copy.said_at, copy.key, &copy.session) == (kept.said_at, kept.key, &kept.session);
            let is_double = is_same && copy.owner.is_some();
            ids.extend(is_double.then(|| copy.id.clone()));
            is_double
        });
        self.round.doubles.extend((!ids.is_empty()).then(|| (scope.clone(), ids)));
    }

    fn note(&mut self, group: &Group<'_>, id: &str, change: Change) {
        self.round.entries.push(Entry::Session { place: group.place, id: id.to_owned(), change });
    }

    fn note_traces(&mut self, group: &Group<'_>, item: &Item<'_>, session: Option<&Rc<str>>) {
        let Some(id) = session.filter(|_| item.is_threadless()) else { return };
        let named_after = usize::from(naming::stem(id) == item.conversation.session_id);
        let traces = item.conversation.trace_ids[named_after..].iter();
        let new: Vec<_> = traces
            .filter(|trace| self.ledger.session_of_trace(group.place, trace).is_none())
            .cloned()
            .collect();
        if !new.is_empty() {
            self.note(group, id, Change::Traces(new));
        }
    }

    fn note_untouched(&mut self, group: &Group<'_>, id: &str, completes: Option<(usize, u64)>) {
        let (Some(rows), log) = (group.shelf.get(id), self.ledger.session(group.place, id)) else { return };
        let newest = rows.iter().map(|row| row.recorded_at).max().unwrap_or(Millis::MIN);
        let is_known = log.is_some_and(|log| {
            log.sent.is_empty()
                && log.newest >= Some(newest)
                && (completes.is_none() || log.completes == completes)
        });
        if !is_known {
            let backlogs = if self.router.extracts {
                history::backlogs(rows, log, &[], self.router.now)
            } else {
                Vec::new()
            };
            self.note(
                group,
                id,
                Change::Seen {
                    at: self.router.now,
                    newest: Some(newest),
                    backlogs,
                    leaving: Vec::new(),
                    completes,
                },
            );
        }
    }

    fn note_plan(&mut self, group: &Group<'_>, session: &Session<'_>, plan: &SessionPlan) {
        if plan.floor.is_some() || session.log.is_some() {
            self.note(
                group,
                session.id,
                Change::Seen {
                    at: self.router.now,
                    newest: plan.floor,
                    backlogs: plan.before.clone(),
                    leaving: plan.leaving.clone(),
                    completes: None,
                },
            );
        }
        if !self.router.extracts {
            return;
        }
        let commands = plan.rows.iter().filter(|outgoing| never_extracts_text(&outgoing.row.content)).count();
        let causes = match never_extracts_session(session.id) {
            true => vec![(UnextractedCause::IgnoredSession, plan.rows.len())],
            false => vec![
                (UnextractedCause::TooFewUserMessages, Backlog::stranded(&plan.cut.backlogs)),
                (UnextractedCause::Command, commands),
            ],
        };
        let could_withdraw = |cause| cause == UnextractedCause::TooFewUserMessages && session.log.is_some();
        for (cause, messages) in
            causes.into_iter().filter(|(cause, count)| *count > 0 || could_withdraw(*cause))
        {
            self.round.unextracted.push(Unextracted { session_id: session.id.to_owned(), messages, cause });
        }
        let on_timer = plan.cut.backlogs.iter().copied().any(Backlog::is_on_timer);
        self.round.on_timer.extend(on_timer.then(|| session.id.into()));
        self.round.model_calls += plan.rows.len().div_ceil(RUN_ROWS) as u64;
    }
}
