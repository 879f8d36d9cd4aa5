//! Compares, writes and reads back until nothing is missing.

use std::collections::HashSet;
use std::rc::Rc;

use itertools::Itertools;

use super::doubles::Double;
use super::pace::{Layers, Pacer};
use super::round::{Evidence, Round};
use super::survey::Group;
use super::{HeldBack, Parcel, Report, Transfer};
use crate::store::Scope;
use crate::task::{Entry, Event, Stage};
use crate::time::Millis;
use crate::{ErrorCode, Result, error, text};

/// Rounds that may pass with no fewer messages missing, whatever `--retries` says, since no request has failed.
const FEWEST_REPAIRS: u32 = 3;
/// Long enough for an import on another machine to remove the copies that are its to remove.
const RIVALS_TURN_MS: u64 = 3000;

impl Transfer {
    /// For an import too large to hold at once. The caller keeps the task's record.
    pub fn run(&self, task_id: &str) -> Run<'_> {
        Run {
            transfer: self,
            pacer: Pacer::new(self),
            report: Report {
                task_id: task_id.to_owned(),
                dry_run: self.options.dry_run,
                ..Report::default()
            },
            started_at: self.clock.now(),
            nudge_rows: Vec::new(),
            nudged: HashSet::new(),
            may_wait_for_unknown_writes: self.store.traits().extracts && !self.options.dry_run,
            evidence: None,
        }
    }
}

/// An import that is fed in chunks.
pub struct Run<'t> {
    pub(super) transfer: &'t Transfer,
    pub(super) pacer: Pacer,
    pub(super) report: Report,
    pub(super) started_at: Millis,
    /// The ids of the nudges' rows, which saves listing them.
    pub(super) nudge_rows: Vec<(Scope, Vec<String>)>,
    pub(super) nudged: HashSet<Rc<str>>,
    may_wait_for_unknown_writes: bool,
    /// Decided by the first chunk.
    evidence: Option<Evidence>,
}

impl Run<'_> {
    /// So far. It stays true after a failure.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Returns once reading back has found every message of these conversations. Each must come whole, in one chunk.
    pub async fn feed(&mut self, parcels: &[Parcel<'_>]) -> Result<()> {
        let transfer = self.transfer;
        let mut groups = transfer.group(parcels)?;
        let Some(first) = groups.first() else { return Ok(()) };
        let _sole_writer = transfer.sole_writer().await?;
        let evidence = match self.evidence {
            Some(evidence) => evidence,
            None => self.start(&first.scope).await?,
        };
        self.evidence = Some(evidence);
        self.note_dropped(&groups);
        let people = self.new_people(&groups);
        let mut round = self.first_round(&mut groups, evidence).await?;
        // Whoever wrote what the checkpoint lacks may have been killed a moment ago, with a write under way.
        let lacks_writes = round.has_unknown_rows || transfer.checkpoint.was_cut_short();
        if lacks_writes && round.missing > 0 && std::mem::take(&mut self.may_wait_for_unknown_writes) {
            transfer.let_writes_land(&groups).await?;
            groups = transfer.group(parcels)?;
            round = self.first_round(&mut groups, evidence).await?;
        }
        round.entries.extend(people);
        self.note_plan(&mut round);

        if !transfer.options.dry_run {
            return self.write_until_whole(round, &mut groups).await;
        }
        round.nudged.iter().for_each(|id| self.note_nudged(id));
        let deliveries = round.lanes.into_iter().flat_map(|lane| lane.steps).filter_map(|step| step.delivery);
        deliveries.for_each(|delivery| transfer.monitor.report(Event::Batch(delivery.report)));
        Ok(())
    }

    /// Sees to it that the pipeline reads all that was written, and waits for it if that was asked for.
    pub async fn finish(mut self) -> Result<Report> {
        let transfer = self.transfer;
        if transfer.options.dry_run || !transfer.store.traits().extracts {
            return Ok(self.report);
        }
        self.nudge_stalled().await?;
        if transfer.options.final_wait && self.report.writes + self.report.sessions_nudged > 0 {
            self.report_progress(Stage::Extracting);
            match self.pacer.drain(transfer, Layers::All).await {
                // All is stored and read back, so this cannot fail the import.
                Err(error) if error.code != ErrorCode::Cancelled => {
                    transfer.monitor.warn(error.into_message())
                }
                _ => {}
            }
        }
        if let sessions @ 1.. = self.report.sessions_on_timer {
            transfer.monitor.warn(text!(
                "The last messages of {sessions} session(s) may be extracted only after ten minutes, when Memory Core's idle timer fires; keep it running until then.",
                "{sessions} 个会话的最后几条消息可能要等十分钟，待 Memory Core 的空闲定时器触发后才会提取；在此之前请保持它运行。"
            ));
        }
        Ok(self.report)
    }

    async fn start(&mut self, scope: &Scope) -> Result<Evidence> {
        let transfer = self.transfer;
        if !transfer.options.dry_run {
            transfer.settle_leftovers().await?;
            return Ok(Evidence::Shelves);
        }
        if transfer.options.offline {
            return Ok(Evidence::Checkpoint);
        }
        let Err(error) = transfer.store.check(scope).await else { return Ok(Evidence::Shelves) };
        let crate::Text { en, zh } = &error.message;
        transfer.monitor.warn(text!(
            "This dry run could not ask the store what it already holds, so the real run may write less. {en}",
            "本次演练无法查询存储中已有的内容，实际运行时写入的可能更少。{zh}"
        ));
        Ok(Evidence::Checkpoint)
    }

    async fn first_round(&self, groups: &mut Vec<Group<'_>>, evidence: Evidence) -> Result<Round> {
        if evidence == Evidence::Shelves {
            self.transfer.survey(groups, Stage::Comparing).await?;
        }
        Ok(self.compare(groups, evidence))
    }

    async fn write_until_whole(&mut self, mut round: Round, groups: &mut Vec<Group<'_>>) -> Result<()> {
        let (transfer, traces) = (self.transfer, round.traces);
        let imported_at_end = self.report.imported_messages + round.missing;
        let (mut least_amiss, mut vain_rounds, mut rivals_had_their_turn) = (u64::MAX, 0, false);
        loop {
            let amiss = round.missing + round.doubles.iter().map(|(_, each)| each.len() as u64).sum::<u64>();
            transfer.checkpoint.record(round.entries).await?;
            if groups.is_empty() {
                self.report.imported_traces += traces;
                return Ok(());
            }
            vain_rounds = if amiss < least_amiss { 0 } else { vain_rounds + u32::from(amiss > 0) };
            least_amiss = if amiss > 0 { least_amiss.min(amiss) } else { least_amiss };
            if vain_rounds > transfer.options.patience.retries.max(FEWEST_REPAIRS) {
                return Err(error!(
                    Mismatch,
                    "{amiss} message(s) are still missing or doubled after several repairs that the store accepted; look at its log and its disk, then run this again.",
                    "多次修复均被存储接收，但仍有 {amiss} 条消息缺失或重复；请检查存储的日志和磁盘后再次运行。"
                ));
            }

            self.report_progress(Stage::Writing);
            round.nudged.iter().for_each(|id| self.note_nudged(id));
            self.write(round.lanes).await?;
            rivals_had_their_turn = self.remove_doubles(round.doubles, rivals_had_their_turn).await?;

            transfer.read_back(groups).await?;
            round = self.compare(groups, Evidence::Shelves);
            self.report.imported_messages = imported_at_end.saturating_sub(round.missing);
            self.report.repaired += round.missing;
        }
    }

    /// Returns whether it left contested ones, and waited for their rivals instead.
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
            self.transfer.store.delete(&scope, &ids).await?;
            self.report.doubles_removed += ids.len() as u64;
        }
        if has_left_some {
            self.transfer.pause(RIVALS_TURN_MS).await?;
        }
        Ok(has_left_some)
    }

    pub(super) fn report_progress(&self, stage: Stage) {
        self.transfer.monitor.progress(
            stage,
            self.report.imported_messages,
            Some(self.report.planned_messages),
        );
    }

    pub(super) fn hold_back(&mut self, held: HeldBack) {
        self.transfer.monitor.report(Event::HeldBack(held.clone()));
        self.report.held_back.push(held);
    }

    fn note_plan(&mut self, round: &mut Round) {
        round.captured_live.drain(..).for_each(|held| self.hold_back(held));
        let steps = || round.lanes.iter().flat_map(|lane| &lane.steps);
        let is_unpaced = self.transfer.options.wait_every == 0 && self.transfer.store.traits().extracts;
        if is_unpaced && self.report.planned_writes == 0 && steps().any(|step| step.continues) {
            self.transfer.monitor.warn(text!(
                "With --wait-every 0 the writes are not paced, and Memory Core may leave the ends of a few long sessions unextracted.",
                "使用 --wait-every 0 时写入不会等待流水线，Memory Core 可能漏掉少数长会话的末尾而不提取。"
            ));
        }
        self.report.planned_writes += steps().filter(|step| step.delivery.is_some()).count() as u64;
        self.report.planned_messages += round.missing;
        self.report.already_there += round.held;
        self.report.model_calls += round.model_calls;
        // Before the messages are written, so that a run which is killed has still said so.
        round.unextracted.iter().for_each(|found| self.transfer.monitor.warn(found.message()));
        self.report.unextracted.append(&mut round.unextracted);
    }

    fn note_dropped(&mut self, groups: &[Group<'_>]) {
        for item in groups.iter().flat_map(|group| &group.items) {
            let (session, kept) = (item.conversation.session_id.escape_debug(), item.messages.len());
            if let dropped @ 1.. = item.conversation.messages.len() - kept {
                self.report.dropped_messages += dropped as u64;
                self.transfer.monitor.warn(text!(
                    "Session {session} keeps its newest {kept} messages, and {dropped} older ones are dropped.",
                    "会话 {session} 保留最新的 {kept} 条消息，较早的 {dropped} 条被舍弃。"
                ));
            }
        }
    }

    fn new_people(&self, groups: &[Group<'_>]) -> Vec<Entry> {
        let ledger = self.transfer.checkpoint.ledger();
        let entry = |group: &Group<'_>| {
            let known: HashSet<_> = ledger.people(group.place).collect();
            let people = group.items.iter().flat_map(|item| &item.conversation.people);
            let people = people
                .filter(|person| !known.contains(person.as_str()))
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
