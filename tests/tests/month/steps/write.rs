//! Runs any job that writes to a store, among faults or without, and checks what it says that it did.

use std::rc::Rc;

use memferry_core::checkpoint::Outcomes;
use memferry_core::job::{FileSpec, Job, JobSpec, SourceSpec, Target};
use memferry_core::monitor::{HeldBack, HoldReason, Monitor};
use memferry_core::ports::Input;
use memferry_core::stores::WriteOptions;
use memferry_core::sync::{People, Report};
use memferry_core::{ErrorCode, Result};

use crate::machine::{StoreId, unless_killed};
use crate::model::{Harm, Kind, Offer, PACK, expect_report, harm};
use crate::month::{Month, Sabotage};
use crate::undecidable::is_undecidable;

#[derive(Clone, Default)]
pub struct Write {
    pub store: StoreId,
    /// Without its target and patience, which each run chooses.
    pub spec: JobSpec,
    pub files: Vec<Rc<dyn Input>>,
    pub offers: Vec<Offer>,
    pub bad_lines: u64,
    /// How many messages of the files its exclusions keep from being offered.
    pub excluded: u64,
    /// It does not say whose the words are, so the gate may stop it.
    pub may_be_refused: bool,
}

impl Write {
    pub fn reading(self, files: Vec<Rc<dyn Input>>) -> Self {
        let paths = files.iter().map(|file| file.name().to_owned()).collect();
        let source = SourceSpec::Files(FileSpec { paths, ..FileSpec::default() });
        Self { spec: JobSpec { source, ..self.spec }, files, ..self }
    }

    pub fn is_of_traces(&self) -> bool {
        self.files.iter().any(|file| file.name().starts_with("traces"))
    }

    pub async fn job(&self, month: &mut Month) -> Job {
        let WriteOptions { include_undone, pack, .. } = self.spec.writing;
        let writing = WriteOptions { include_undone, pack, ..month.machine.options() };
        let target = Some(Target::Store(month.machine.destination(&mut month.rng, self.store)));
        let mut ports = month.machine.ports().await;
        ports.files.clone_from(&self.files);
        Job::new(JobSpec { target, writing, ..self.spec.clone() }, Rc::new(ports), Monitor::silent())
    }

    /// Runs it until it succeeds, or is given up. With a task, it is run as that one.
    pub async fn carry_out(self, month: &mut Month, task: Option<&str>) -> Result<(), Harm> {
        if self.spec.writing.include_undone && !self.offers.is_empty() {
            let chats: Vec<_> =
                self.offers.iter().map(|offer| month.team.sayings[offer.saying].chat).collect();
            month.models[self.store]
                .barred
                .retain(|saying, _| !chats.contains(&month.team.sayings[*saying].chat));
        }
        let mut is_troubled = month.one_in(3);
        loop {
            if self.offers.is_empty() {
                return Ok(());
            } else if is_undecidable(&month.team, &month.models[self.store], &self) {
                month.tell("that could not be decided".into());
                month.count("writes left out as undecidable", 1);
                return Ok(());
            }
            match self.run(month, task, is_troubled).await? {
                Some(Ok(report)) => return self.check(month, &report),
                Some(Err(error)) if self.may_be_refused && error.code == ErrorCode::MixedPeople => {
                    month.count("refusals", 1);
                    return Ok(());
                }
                Some(Err(error)) if !is_troubled => return harm(Kind::Failed, error.to_string()),
                _ => month.count("runs that failed or were killed", 1),
            }
            if month.one_in(3) {
                return Ok(());
            }
            is_troubled = month.one_in(3);
        }
    }

    async fn run(
        &self,
        month: &mut Month,
        task: Option<&str>,
        is_troubled: bool,
    ) -> Result<Option<Result<Report>>, Harm> {
        let killed_after = if is_troubled { month.machine.make_trouble(&mut month.rng) } else { usize::MAX };
        let gateway = month.machine.gateways[self.store].clone();
        let hidden = if month.sabotage == Sabotage::Matching { gateway.rows() } else { Vec::new() };
        hidden.iter().for_each(|row| gateway.remove(&row.id));

        let (job, mut task_id) = (self.job(month).await, None);
        let task = match task {
            Some(id) => Some(month.machine.ports().await.checkpoint.task(id).unwrap()),
            None => None,
        };
        let run = async {
            let contents = job.read(None).await?;
            let task = if let Some(task) = task { task } else { job.task(&contents).await? };
            task_id = Some(task.id.clone());
            job.import(&contents, task).await
        };
        let result = unless_killed(killed_after, run).await;
        month.machine.settle().await;
        hidden.into_iter().for_each(|row| drop(gateway.insert(row)));

        let ending = result
            .as_ref()
            .map(|result| result.as_ref().map(|report| report.outcomes).map_err(|error| error.code));
        month.tell(format!(
            "  task {task_id:?} on store {}, troubled: {is_troubled}, ended with {ending:?}",
            self.store
        ));
        month.count("runs", 1);
        let allowed: Vec<_> =
            self.offers.iter().filter(|offer| !is_forgotten(month, offer)).cloned().collect();
        month.observe(self.store, &allowed, task_id.as_deref())?;
        if let Some(id) = task_id.filter(|id| month.models[self.store].rows_of(id).next().is_some()) {
            month.tasks.insert(id, self.clone());
        }
        Ok(result)
    }

    /// The offers of the conversations that a job lists as not written, if it has reason to.
    pub fn listed(&self, month: &Month, listed: &HeldBack) -> Result<Vec<&Offer>, Harm> {
        let is_its = |offer: &&Offer| {
            listed.trace_ids.contains(&offer.part)
                || listed.trace_ids.is_empty() && listed.session_id == offer.part
        };
        // Of a saved pack, only the turns that were taken back stay out.
        let is_written = |offer: &&Offer| {
            listed.reason == HoldReason::TakenBack
                && listed.session_id.contains(PACK)
                && !month.models[self.store].barred.contains_key(&offer.saying)
        };
        let offers: Vec<_> = self.offers.iter().filter(is_its).filter(|offer| !is_written(offer)).collect();
        let has_reason = |offer: &&Offer| match listed.reason {
            HoldReason::NoUser => month.team.chat_of(offer.saying).person.is_none(),
            HoldReason::NotInMap => self.spec.people == People::Unsaid,
            HoldReason::TakenBack => self.may_stay_out(month, offer),
            HoldReason::Forgotten => is_forgotten(month, offer),
            _ => false,
        };
        if offers.iter().all(has_reason) {
            Ok(offers)
        } else {
            harm(Kind::Missing, format!("for no reason, {listed:?}"))
        }
    }

    fn may_stay_out(&self, month: &Month, offer: &Offer) -> bool {
        !self.spec.writing.include_undone
            && month.models[self.store].barred_chats.contains(&month.team.sayings[offer.saying].chat)
    }

    fn check(&self, month: &mut Month, report: &Report) -> Result<(), Harm> {
        let (mut truth, mut listed) =
            (Outcomes { failed: self.bad_lines, left_out: self.excluded, ..Outcomes::default() }, Vec::new());
        for held in &report.held_back {
            let offers = self.listed(month, held)?;
            let outcome = if held.reason.is_final() { &mut truth.left_out } else { &mut truth.held_back };
            *outcome += offers.len() as u64;
            listed.extend(offers.iter().map(|offer| offer.saying));
        }
        for offer in self.offers.iter().filter(|offer| !listed.contains(&offer.saying)) {
            let saying = &month.team.sayings[offer.saying];
            match month.models[self.store].held.get(&offer.saying) {
                _ if is_forgotten(month, offer) => truth.left_out += 1,
                Some(held) if held.task.as_ref() == Some(&report.task_id) => truth.written += 1,
                Some(_) => truth.already_there += 1,
                // Memories that stay out are counted, and not listed.
                None if saying.partner.is_none() && self.may_stay_out(month, offer) => truth.left_out += 1,
                None => {
                    return harm(
                        Kind::Missing,
                        format!(
                            "{} for {}",
                            saying.text,
                            month.team.chat_of(offer.saying).person.unwrap_or("nobody")
                        ),
                    );
                }
            }
        }
        month.count("messages offered", self.offers.len());
        month.count("messages that were there already", truth.already_there as usize);
        expect_report(report.outcomes, truth)
    }
}

fn is_forgotten(month: &Month, offer: &Offer) -> bool {
    month.forgotten.is_some() && month.team.chat_of(offer.saying).person == month.forgotten
}
