//! What is done before a task's first write and after its last: seeing to missed extractions and to temporary rows.

use super::PipelinePolicy;
use crate::Result;
use crate::stores::context::Context;
use crate::stores::memory_core::generations::Depth;
use crate::stores::memory_core::pipeline::redo::{self, Redo};
use crate::stores::memory_core::pipeline::{canary, earlier, notices, nudge, timers};
use crate::stores::policy::WritePolicy;

impl PipelinePolicy {
    /// Does nothing the second time.
    pub(super) async fn finish_earlier_runs(&mut self) -> Result<()> {
        let Context { checkpoint, options, .. } = self.context.clone();
        let destination = self.driver.store.destination();
        if std::mem::replace(&mut self.has_started, true) || !self.has_doubts() {
            return Ok(());
        }
        self.driver.evidence.open().await?;
        let sees_to_it = self.driver.pacer.enabled && !options.dry_run;
        if sees_to_it && earlier::may_be_running(&checkpoint.ledger(), &destination, self.started_at) {
            self.driver.pacer.started(2);
            self.driver.wait_for_extractions(false).await?;
        }
        // First, since the log may settle every doubt, and no later run would then look for a canary.
        if !options.dry_run {
            canary::remove(&self.driver).await?;
        }
        let has_found = earlier::read_log(&mut self.driver).await?;
        if !options.dry_run {
            redo::remove_copies(&self.driver).await?;
        }
        if !self.driver.evidence.is_readable {
            return Ok(());
        }
        let suspects = earlier::judge(&self.driver, has_found).await?;
        if sees_to_it {
            self.redo().missed_and(Vec::new()).await?;
            self.redo().if_a_sample_gives_memories(suspects).await?;
        }
        Ok(())
    }

    pub(super) async fn finish_this_run(&mut self) -> Result<()> {
        let Context { checkpoint, clock, monitor, options } = self.context.clone();
        let (destination, was_paced) = (self.driver.store.destination(), self.driver.pacer.enabled);
        let has_written = self.sent_at.is_some();
        let task =
            timers::EndedTask { started_at: self.started_at, now: clock.now(), has_written, was_paced };
        let (stalled, staying) = timers::review(&checkpoint.ledger(), &destination, &task);
        self.extraction.sessions_on_timer = staying;
        checkpoint.record(stalled).await?;

        nudge::withdraw(&self.driver.temporary, &destination, &self.context).await?;
        if self.lost_checkpoint.get() {
            redo::remove_unknown_copies(&self.driver).await?;
        }
        self.nudger.nudge_owed(&mut self.driver).await?;
        if self.has_final_wait() {
            match was_paced && options.final_wait {
                true => self.see_to_the_end().await?,
                false => drop(self.driver.read_log(Depth::All).await?),
            }
        }
        // A canary that was given up on, by this run or by one that was lost, may have been extracted since.
        if !self.driver.can_test || self.lost_checkpoint.get() {
            canary::remove(&self.driver).await?;
        }
        // Nudges that were refused are still owed.
        checkpoint.unfinished_work().set_temporary_rows(self.driver.temporary.are_refused);
        if staying > 0 && !options.is_cycle_of_watch {
            monitor.warn(notices::on_timer(staying));
        }
        Ok(())
    }

    pub(super) async fn remove_temporary_rows(&self) -> Result<()> {
        nudge::withdraw(&self.driver.temporary, &self.driver.store.destination(), &self.context).await?;
        redo::remove_copies(&self.driver).await?;
        if self.has_doubts() {
            canary::remove(&self.driver).await?;
        }
        self.context.checkpoint.unfinished_work().set_temporary_rows(false);
        Ok(())
    }

    fn has_doubts(&self) -> bool {
        let ledger = self.context.checkpoint.ledger();
        earlier::in_doubt(&ledger, &self.driver.store.destination()).next().is_some()
    }

    fn redo(&mut self) -> Redo<'_> {
        Redo { driver: &mut self.driver, nudger: &mut self.nudger, redone: &mut self.redone }
    }

    /// Waits for the last extractions, and sees to the sessions that they passed over.
    async fn see_to_the_end(&mut self) -> Result<()> {
        self.driver.wait_for_extractions(false).await?;
        self.driver.check(true).await?;
        let fastest_ms = self.driver.evidence.latency_ms.map(|(fastest, _)| fastest);
        let (sure, unsure) = self.driver.watch.suspects(fastest_ms);
        self.redo().missed_and(sure).await?;
        // With no status route their extractions may still be under way, so the next run judges them.
        if self.driver.pacer.status.is_there && self.driver.evidence.is_readable && self.driver.can_test {
            self.redo().if_a_sample_gives_memories(unsure).await?;
        }
        Ok(())
    }
}
