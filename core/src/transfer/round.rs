//! One comparison of the conversations with what was just read, and all that follows from it.

use std::collections::{HashSet, VecDeque};
use std::rc::Rc;

use itertools::Itertools;

use super::align::align;
use super::doubles::{self, Double};
use super::plan::{Session, SessionPlan};
use super::routing::Router;
use super::rows::Stored;
use super::step::{Sender, Step};
use super::survey::{Group, Item};
use super::write::Lane;
use super::{HeldBack, HoldReason, Run, Unextracted, UnextractedCause, naming, nudge};
use crate::conversation::Message;
use crate::store::{RUN_ROWS, Scope, never_extracts_session, never_extracts_text};
use crate::task::{Change, Entry, Ledger, Nudging, SessionLog};

#[derive(Default)]
pub(super) struct Round {
    /// One for each conversation that lacks something.
    pub lanes: VecDeque<Lane>,
    /// What was learnt, to be recorded before anything is written.
    pub entries: Vec<Entry>,
    /// Rows of ours that are there twice.
    pub doubles: Vec<(Scope, Vec<Double>)>,
    pub held: u64,
    pub missing: u64,
    pub traces: u64,
    pub model_calls: u64,
    pub captured_live: Vec<HeldBack>,
    pub unextracted: Vec<Unextracted>,
    /// The sessions that get their first nudge.
    pub nudged: Vec<Rc<str>>,
    /// A session has rows that the checkpoint does not account for.
    pub has_unknown_rows: bool,
}

/// What the store holds, or is taken to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    Shelves,
    /// For a dry run that cannot ask.
    Checkpoint,
}

impl Run<'_> {
    /// Leaves in `groups` only the conversations that need something done.
    pub(super) fn compare(&self, groups: &mut Vec<Group<'_>>, evidence: Evidence) -> Round {
        let transfer = self.transfer;
        let ledger = &*transfer.checkpoint.ledger();
        let router = Router {
            ledger,
            options: &transfer.options,
            destination: transfer.store.destination(),
            extracts: transfer.store.traits().extracts,
            now: transfer.clock.now(),
            taken: HashSet::new(),
        };
        let sender = Sender { task_id: &self.report.task_id, dry_run: transfer.options.dry_run };
        let (nudged, blank) = (&self.nudged, &SessionLog::default());
        let mut comparer =
            Comparer { router, ledger, sender, evidence, nudged, blank, round: Round::default() };
        for group in groups.iter_mut() {
            let mut items = std::mem::take(&mut group.items);
            items.retain_mut(|item| comparer.needs_work(group, item));
            group.items = items;
            group.shelf.clear();
        }
        groups.retain(|group| !group.items.is_empty());
        self.stall_crowded_timers(&mut comparer.round);
        comparer.round
    }
}

struct Comparer<'a> {
    router: Router<'a>,
    ledger: &'a Ledger,
    sender: Sender<'a>,
    evidence: Evidence,
    /// The sessions that this run has nudged.
    nudged: &'a HashSet<Rc<str>>,
    /// Of a session that the checkpoint does not know.
    blank: &'a SessionLog,
    round: Round,
}

impl Comparer<'_> {
    fn needs_work(&mut self, group: &Group<'_>, item: &mut Item<'_>) -> bool {
        if item.was_captured_live(&group.shelf) {
            self.round.captured_live.push(HeldBack::new(item.conversation, HoldReason::CapturedLive));
            return false;
        }
        let remembered = self.remembered_rows(group, item);
        let mut rows = item.rows(&group.shelf);
        rows.extend(&remembered);
        let doubles = doubles::take_out(&mut rows);
        let held: Vec<_> =
            align(item, &rows, self.router.now).into_iter().map(|row| Some(rows[row?])).collect();
        let routes = self.router.route(group, item, &held);

        let last_session =
            routes.last().map(|route| &route.0).or(held[held.len() - 1].map(|row| &row.session));
        self.note_traces(group, item, last_session);
        let (ledger, blank) = (self.ledger, self.blank);
        let session = |id| {
            let rows = group.shelf.get(id).map_or(&[][..], Vec::as_slice);
            Session { id, item, rows, log: ledger.session(group.place, id).unwrap_or(blank) }
        };
        let mut steps = VecDeque::new();
        for id in item.sessions.iter().filter(|id| routes.iter().all(|route| route.0 != **id)) {
            let (session, is_complete) = (session(id), routes.is_empty() && Some(id) == last_session);
            let digest = item.digests().take_while(|_| is_complete).last();
            let stalls = self.was_disturbed(&session, !doubles.is_empty());
            steps.extend(self.nudge_if(stalls, group, &session));
            self.note_seen(group, &session, digest.map(|digest| (held.len(), digest)));
        }
        for (id, missing) in &routes {
            let session = session(id);
            let plan = session.plan(missing, self.router.extracts, self.router.now);
            steps.extend(self.nudge_if(plan.cut.stalls, group, &session));
            self.note_seen(group, &session, None);
            self.note_unextracted(&session, &plan);
            steps
                .extend(plan.cut.batches.iter().map(|batch| self.sender.step(group, &session, &plan, batch)));
        }

        let missing = routes.iter().flat_map(|route| &route.1);
        let traces = missing
            .clone()
            .map(|position| item.messages[*position].trace)
            .sorted()
            .dedup()
            .collect::<Vec<_>>();
        let (missing, all_traces) = (missing.count(), item.conversation.trace_ids.len());
        self.round.held += (held.len() - missing) as u64;
        self.round.missing += missing as u64;
        // A trace that adds no message of its own, as in a tool loop, still counts when all is new.
        self.round.traces +=
            if missing == held.len() { all_traces } else { traces.len().min(all_traces) } as u64;
        item.sessions.extend(routes.into_iter().map(|route| route.0));
        let of = steps.iter().filter(|step| step.delivery.is_some()).count();
        for (delivery, number) in steps.iter_mut().filter_map(|step| step.delivery.as_mut()).zip(1..) {
            (delivery.report.number, delivery.report.of) = (number, of);
        }
        let needs_work = !steps.is_empty() || !doubles.is_empty();
        self.round.lanes.extend((!steps.is_empty()).then(|| Lane::new(steps)));
        self.round.doubles.extend((!doubles.is_empty()).then(|| (group.scope.clone(), doubles)));
        needs_work
    }

    /// Whether a write of ours landed when nobody expected it, and may have left rows of a whole session unread.
    fn was_disturbed(&self, session: &Session<'_>, has_doubles: bool) -> bool {
        let Session { id, rows, log, .. } = session;
        let is_read = self.router.extracts && !never_extracts_session(id);
        is_read && rows.len() > log.rows && (has_doubles || rows.iter().any(|row| row.unanswered))
    }

    /// The first nudge of a session that stalls now, or did earlier.
    fn nudge_if(&mut self, stalls: bool, group: &Group<'_>, session: &Session<'_>) -> Option<Step> {
        let is_owed = session.log.nudging == Nudging::Owed;
        if stalls && !is_owed {
            self.note(group, session.id, Change::Stalled);
        }
        ((stalls || is_owed) && !self.nudged.contains(session.id)).then(|| {
            self.round.nudged.push(session.id.clone());
            nudge::step(&group.scope, session.id)
        })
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

    fn note_seen(&mut self, group: &Group<'_>, session: &Session<'_>, completes: Option<(usize, u64)>) {
        let (log, rows, newest) = (session.log, session.rows.len(), session.newest());
        self.round.has_unknown_rows |= rows > log.rows + log.unanswered.len();
        if rows != log.rows || newest > log.newest || completes.is_some() && completes != log.completes {
            self.note(group, session.id, Change::Seen { rows, newest, completes });
        }
    }

    fn note_unextracted(&mut self, session: &Session<'_>, plan: &SessionPlan) {
        if !self.router.extracts {
            return;
        }
        let commands = plan.rows.iter().filter(|outgoing| never_extracts_text(&outgoing.row.content)).count();
        let (cause, messages) = match never_extracts_session(session.id) {
            true => (UnextractedCause::IgnoredSession, plan.rows.len()),
            false => (UnextractedCause::Command, commands),
        };
        let found = || Unextracted { session_id: session.id.to_string(), messages, cause };
        self.round.unextracted.extend((messages > 0).then(found));
        self.round.model_calls += plan.rows.len().div_ceil(RUN_ROWS) as u64;
    }
}
