//! Compares, writes and reads back until nothing is missing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::pace::{Layers, Pacer};
use super::round::{Evidence, Round};
use super::settle::LATE_WRITE_MS;
use super::survey::Group;
use super::{HeldBack, Parcel, Report, Transfer, Unextracted, UnextractedCause};
use crate::store::Scope;
use crate::task::{Entry, Event, Monitor, Stage};
use crate::time::Millis;
use crate::{ErrorCode, Result, error, text};

/// Rounds that may pass with no fewer messages missing, whatever `--retries` says, since no request has failed.
const FEWEST_REPAIRS: u32 = 3;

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
            late_writes_until: 0,
            evidence: None,
        }
    }
}

/// An import that is fed in chunks.
pub struct Run<'t> {
    pub(super) transfer: &'t Transfer,
    pub(super) pacer: Pacer,
    pub(super) report: Report,
    pub(super) late_writes_until: Millis,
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
        let turn = async { Ok(transfer.checkpoint.sole_writer(transfer.store.destination()).await) };
        let _sole_writer = transfer.monitor.unless_cancelled(turn).await?;
        let evidence = match self.evidence {
            Some(evidence) => evidence,
            None => self.start(&first.scope).await?,
        };
        self.evidence = Some(evidence);
        if evidence == Evidence::Shelves {
            transfer.survey(&mut groups, Stage::Comparing).await?;
        }
        self.note_dropped(&groups);
        let people = self.new_people(&groups);
        let mut round = transfer.compare(&mut groups, &self.report.task_id, evidence);
        round.entries.extend(people);
        self.note_plan(&mut round);

        let mut notes = Notes::default();
        if transfer.options.dry_run {
            notes.take_from(&mut round, &transfer.monitor);
            let steps = round.lanes.into_iter().flat_map(|lane| lane.steps);
            steps.for_each(|step| transfer.monitor.report(Event::Batch(step.report)));
        } else {
            self.write_until_whole(round, &mut groups, &mut notes).await?;
        }
        self.report.sessions_on_timer += notes.on_timer.len() as u64;
        for ((session_id, cause), messages) in notes.unextracted.into_iter().filter(|(_, count)| *count > 0) {
            self.report.unextracted.push(Unextracted { session_id, messages, cause });
        }
        Ok(())
    }

    /// Waits for the pipeline, if that was asked for.
    pub async fn finish(mut self) -> Result<Report> {
        let transfer = self.transfer;
        if transfer.options.final_wait && transfer.store.traits().extracts && self.report.writes > 0 {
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
            let started = transfer.clock.now();
            if transfer.settle_leftovers().await? {
                self.late_writes_until = started + LATE_WRITE_MS;
            }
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

    async fn write_until_whole(
        &mut self,
        mut round: Round,
        groups: &mut Vec<Group<'_>>,
        notes: &mut Notes,
    ) -> Result<()> {
        let transfer = self.transfer;
        let imported_at_end = self.report.imported_messages + round.missing;
        let (traces, mut fewest_missing, mut vain_rounds) = (round.traces, round.missing, 0);
        loop {
            notes.take_from(&mut round, &transfer.monitor);
            transfer.checkpoint.record(round.entries).await?;
            for (scope, ids) in &round.doubles {
                transfer.store.delete(scope, ids).await?;
                self.report.doubles_removed += ids.len() as u64;
            }
            if round.lanes.is_empty() {
                self.report.imported_traces += traces;
                return Ok(());
            }
            self.report_progress(Stage::Writing);
            self.write(round.lanes).await?;

            transfer.read_back(groups).await?;
            round = transfer.compare(groups, &self.report.task_id, Evidence::Shelves);
            let missing = round.missing;
            self.report.imported_messages = imported_at_end.saturating_sub(missing);
            self.report.repaired += missing;
            vain_rounds = if missing < fewest_missing { 0 } else { vain_rounds + 1 };
            fewest_missing = fewest_missing.min(missing);
            if vain_rounds > transfer.options.patience.retries.max(FEWEST_REPAIRS) {
                return Err(error!(
                    Mismatch,
                    "{missing} message(s) are still missing after several writes that the store accepted; look at its log and its disk, then run this again.",
                    "多次写入均被接收，但仍有 {missing} 条消息缺失；请检查存储的日志和磁盘后再次运行。"
                ));
            }
        }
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
        if is_unpaced && self.report.planned_writes == 0 && steps().any(|step| step.needs_cursor) {
            self.transfer.monitor.warn(text!(
                "With --wait-every 0 the writes are not paced, and Memory Core may leave the ends of a few long sessions unextracted.",
                "使用 --wait-every 0 时写入不会等待流水线，Memory Core 可能漏掉少数长会话的末尾而不提取。"
            ));
        }
        self.report.planned_writes += steps().count() as u64;
        self.report.planned_messages += round.missing;
        self.report.already_there += round.held;
        self.report.model_calls += round.model_calls;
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
            let people: BTreeSet<_> =
                people.filter(|person| !known.contains(person.as_str())).cloned().collect();
            let (place, task) = (group.place, self.report.task_id.clone());
            (!people.is_empty()).then(|| Entry::People { place, task, people: people.into_iter().collect() })
        };
        groups.iter().filter_map(entry).collect()
    }
}

/// What the pipeline will do with a chunk, as its latest plans have it.
#[derive(Default)]
struct Notes {
    unextracted: BTreeMap<(String, UnextractedCause), usize>,
    on_timer: HashSet<Rc<str>>,
}

impl Notes {
    /// Warns before the messages are written, so that a run which is killed has still said so.
    fn take_from(&mut self, round: &mut Round, monitor: &Monitor) {
        self.on_timer.extend(round.on_timer.drain(..));
        for found in round.unextracted.drain(..) {
            let count = self.unextracted.entry((found.session_id.clone(), found.cause)).or_default();
            if found.messages > *count {
                monitor.warn(found.message());
            }
            if found.messages > *count || found.cause == UnextractedCause::TooFewUserMessages {
                *count = found.messages;
            }
        }
    }
}
