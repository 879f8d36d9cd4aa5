//! Compares, writes and reads back until nothing is missing.

use std::collections::HashSet;

use itertools::Itertools;

use super::compare::{Comparison, Evidence, compare};
use super::defer::defer_unaffordable;
use super::doubles::Double;
use super::elsewhere::Search;
use super::engine::Engine;
use super::lookup::{look_up, read_back};
use super::remembered::Tally;
use super::report::Report;
use super::send::Sender;
use super::settle::{let_writes_land, settle_leftovers};
use super::wanted::{Assigned, Group, group};
use crate::checkpoint::{Entry, PlaceId};
use crate::monitor::{Event, HeldBack, Stage};
use crate::stores::{BatchQueue, Context, Cost, Extraction, LateWrites, Scope, WritePolicy};
use crate::{ErrorCode, Result, Text, error, text};

/// Repairs that may leave no fewer messages missing, whatever the patience, since no request has failed.
const FEWEST_REPAIRS: u32 = 3;
/// Long enough for an import on another machine to remove the copies that are its to remove.
const OTHER_WRITERS_TURN_MS: u64 = 3000;

/// The writing of one task. It takes conversations in chunks, so that they need not all be held at once.
pub(super) struct Writer<'a> {
    engine: &'a Engine,
    policy: Box<dyn WritePolicy>,
    /// So far. It stays true after a failure.
    pub report: &'a mut Report,
    may_wait_for_unknown_writes: bool,
    /// Decided once, at the start.
    evidence: Option<Evidence>,
    /// The places that hold only what this run has written.
    found_empty: HashSet<PlaceId>,
    /// The conversations that have been found whole.
    pub tally: Tally,
}

impl<'a> Writer<'a> {
    pub fn new(engine: &'a Engine, report: &'a mut Report) -> Self {
        let policy = engine.new_policy();
        let may_wait_for_unknown_writes = policy.late_writes() != LateWrites::default() && !report.dry_run;
        Self {
            engine,
            policy,
            report,
            may_wait_for_unknown_writes,
            evidence: None,
            found_empty: HashSet::new(),
            tally: Tally::default(),
        }
    }

    /// Settles what an earlier run left or, in a dry run, finds out whether the store can be asked. Only the
    /// store's sole writer may call it.
    pub async fn start(&mut self, scope: &Scope) -> Result<Evidence> {
        let Context { monitor, options, .. } = &self.engine.context;
        let evidence = match self.evidence {
            Some(evidence) => evidence,
            None if !options.dry_run => {
                self.engine.store().expect_writable(scope).await?;
                settle_leftovers(self.engine, &*self.policy).await?;
                self.policy.start().await.map(|()| Evidence::Store)?
            }
            None if options.offline => Evidence::Checkpoint,
            None => match self.engine.store().check(scope).await {
                Ok(()) => self.engine.store().expect_writable(scope).await.map(|()| Evidence::Store)?,
                Err(error) => {
                    monitor.warn(could_not_ask(error.into_message()));
                    Evidence::Checkpoint
                }
            },
        };
        Ok(*self.evidence.insert(evidence))
    }

    /// Returns once reading back has found every message of these conversations. Each must come whole, in one chunk.
    pub async fn write(&mut self, assigned: &[Assigned<'_>]) -> Result<()> {
        let engine = self.engine;
        let mut groups = group(engine, assigned)?;
        let Some(first) = groups.first() else { return Ok(()) };
        let _sole_writer = engine.sole_writer().await?;
        let evidence = self.start(&first.scope).await?;
        self.note_dropped(&groups);
        let people = self.people_of(&groups, true);
        let mut found = self.first_comparison(&mut groups, evidence).await?;

        // Whoever wrote what the checkpoint lacks may have been killed a moment ago, with a write under way.
        let lacks_writes = found.has_unknown_rows || engine.context.checkpoint.was_cut_short();
        if lacks_writes
            && found.missing > 0
            && std::mem::take(&mut self.may_wait_for_unknown_writes)
            && let_writes_land(engine, &groups).await?
        {
            groups = group(engine, assigned)?;
            found = self.first_comparison(&mut groups, evidence).await?;
        }
        // The check on people must know them for as long as any task that wrote their words stands.
        found.entries.extend(people.into_iter().chain(self.people_of(&groups, false)));
        for held in found.left_out.drain(..) {
            self.report.messages.left_out += held.messages.min(engine.context.options.session_tail()) as u64;
            self.hold_back(held);
        }
        defer_unaffordable(&mut *self.policy, &mut found, &mut groups, self.report);
        self.adopt(&mut found, false);
        if !found.queues.is_empty() && self.report.extraction.cost != Cost::default() {
            engine.context.monitor.report(Event::Estimate(self.report.extraction.cost));
        }

        let deliveries = found.queues.iter().flatten().filter_map(|planned| planned.delivery.as_ref());
        let counts = &mut self.report.messages;
        counts.planned_writes += deliveries.clone().count() as u64;
        counts.planned_messages += found.missing;
        counts.already_there += found.held;
        counts.written_earlier += found.held_by_task;
        if !self.report.dry_run {
            return self.write_until_whole(found, &mut groups).await;
        }
        deliveries.for_each(|delivery| engine.context.monitor.report(Event::Batch(delivery.report.clone())));
        Ok(())
    }

    /// As [`Self::write`], for conversations of which the store is to make no memories.
    pub async fn write_unextracted(&mut self, assigned: &[Assigned<'_>]) -> Result<()> {
        let engine = self.engine;
        let usual = std::mem::replace(&mut self.policy, engine.store().history_policy(&engine.context));
        let result = self.write(assigned).await;
        let mut policy = std::mem::replace(&mut self.policy, usual);
        self.report.extraction = self.policy.extraction();
        result?;
        if self.report.dry_run {
            return Ok(());
        }
        let _sole_writer = engine.sole_writer().await?;
        policy.close().await
    }

    /// Lets the store's policy close the task, and waits for the store if that was asked for.
    pub async fn finish(mut self) -> Result<()> {
        let Context { monitor, options, .. } = &self.engine.context;
        if options.dry_run {
            return Ok(());
        }
        let sole_writer = self.engine.sole_writer().await?;
        if self.policy.has_final_wait() {
            self.report.messages.report_progress(Stage::Extracting, monitor);
        }
        self.policy.close().await?;
        drop(sole_writer);
        let count = || self.tally.count(&self.engine.context.checkpoint.ledger(), self.policy.can_observe());
        let remembered = self.policy.is_for_extraction().then(count);
        self.report.extraction = Extraction { remembered, ..self.policy.extraction() };
        if options.final_wait && !options.is_cycle_of_watch && self.policy.has_final_wait() {
            match self.policy.final_wait().await {
                // All is stored and read back, so this cannot fail the import.
                Err(error) if error.code != ErrorCode::Cancelled => monitor.warn(error.into_message()),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn hold_back(&mut self, held: HeldBack) {
        self.engine.context.monitor.report(Event::HeldBack(held.clone()));
        self.report.held_back.push(held);
    }

    async fn first_comparison(
        &mut self,
        groups: &mut Vec<Group<'_>>,
        evidence: Evidence,
    ) -> Result<Comparison> {
        if evidence == Evidence::Store {
            groups
                .iter_mut()
                .for_each(|group| group.may_hold_others = !self.found_empty.contains(&group.place));
            look_up(self.engine, groups, Search::Missing).await?;
            self.found_empty
                .extend(groups.iter().filter(|group| group.scope_rows == 0).map(|group| group.place));
        }
        Ok(compare(self.engine, &*self.policy, &self.report.task_id, groups, evidence))
    }

    fn adopt(&mut self, found: &mut Comparison, is_repair: bool) {
        found.entries.extend(self.policy.adopt_plan(&mut found.queues, is_repair));
        self.report.extraction = self.policy.extraction();
    }

    async fn send(&mut self, queues: Vec<BatchQueue>) -> Result<()> {
        let Report { task_id, messages: counts, .. } = self.report;
        Sender { engine: self.engine, policy: &mut *self.policy, task_id, counts }.send(queues).await
    }

    async fn write_until_whole(&mut self, mut found: Comparison, groups: &mut Vec<Group<'_>>) -> Result<()> {
        let Context { checkpoint, monitor, options, .. } = &self.engine.context;
        let (traces, imported_at_end) =
            (found.traces, self.report.messages.imported_messages + found.missing);
        let (mut least_amiss, mut vain_repairs, mut has_waited_for_others) = (u64::MAX, 0, false);
        loop {
            let amiss = found.missing + found.doubles.iter().map(|(_, each)| each.len() as u64).sum::<u64>();
            checkpoint.record(found.entries).await?;
            self.tally.append(found.whole);
            if groups.is_empty() {
                self.report.messages.imported_traces += traces;
                return Ok(());
            }
            vain_repairs = if amiss < least_amiss { 0 } else { vain_repairs + u32::from(amiss > 0) };
            least_amiss = if amiss > 0 { least_amiss.min(amiss) } else { least_amiss };
            if vain_repairs > options.patience.retries.max(FEWEST_REPAIRS) {
                return Err(error!(
                    Mismatch,
                    "{amiss} message(s) are still missing or doubled after several repairs that the store accepted; look at its log and its disk, then run this again.",
                    "多次修复均被存储接收，但仍有 {amiss} 条消息缺失或重复；请检查存储的日志和磁盘后再次运行。"
                ));
            }

            self.report.messages.report_progress(Stage::Writing, monitor);
            self.send(found.queues).await?;
            has_waited_for_others = self.remove_doubles(found.doubles, has_waited_for_others).await?;
            read_back(self.engine, groups).await?;
            found = compare(self.engine, &*self.policy, &self.report.task_id, groups, Evidence::Store);
            self.adopt(&mut found, true);
            self.report.messages.imported_messages = imported_at_end.saturating_sub(found.missing);
            self.report.messages.repaired += found.missing;
        }
    }

    /// Returns whether it left contested ones, and waited for the other writer instead.
    async fn remove_doubles(
        &mut self,
        doubles: Vec<(Scope, Vec<Double>)>,
        contested_too: bool,
    ) -> Result<bool> {
        let mut has_left_some = false;
        for (scope, doubles) in doubles {
            let found = doubles.len();
            let ids: Vec<_> = doubles
                .into_iter()
                .filter(|each| contested_too || !each.is_contested)
                .map(|each| each.id)
                .collect();
            has_left_some |= ids.len() < found;
            self.engine.store().delete(&scope, &ids).await?;
            self.report.messages.doubles_removed += ids.len() as u64;
        }
        if has_left_some {
            self.engine.context.sleep(OTHER_WRITERS_TURN_MS).await?;
        }
        Ok(has_left_some)
    }

    fn note_dropped(&mut self, groups: &[Group<'_>]) {
        for item in groups.iter().flat_map(|group| &group.wanted) {
            let (session, kept) = (item.conversation.session_id.escape_debug(), item.messages.len());
            if let dropped @ 1.. = item.conversation.messages.len() - kept {
                self.report.messages.dropped_messages += dropped as u64;
                self.report.messages.left_out += dropped as u64;
                self.engine.context.monitor.warn(text!(
                    "Session {session} keeps its newest {kept} messages, and {dropped} older ones are dropped.",
                    "会话 {session} 保留最新的 {kept} 条消息，较早的 {dropped} 条被舍弃。"
                ));
            }
        }
    }

    fn people_of(&self, groups: &[Group<'_>], are_new: bool) -> Vec<Entry> {
        let ledger = self.engine.context.checkpoint.ledger();
        let entry = |group: &Group<'_>| {
            let known = ledger.people(&self.engine.destination(), &group.scope);
            let people = group.wanted.iter().flat_map(|item| &item.conversation.people);
            let people = people
                .filter(|person| known.contains(person.as_str()) != are_new)
                .cloned()
                .sorted()
                .dedup()
                .collect::<Vec<_>>();
            let (place, task) = (group.place, self.report.task_id.clone());
            (!people.is_empty()).then_some(Entry::People { place, task, people })
        };
        groups.iter().filter_map(entry).collect()
    }
}

fn could_not_ask(Text { en, zh }: Text) -> Text {
    text!(
        "This dry run could not ask the store what it already holds, so the real run may write less. {en}",
        "本次演练无法查询存储中已有的内容，实际运行时写入的可能更少。{zh}"
    )
}
