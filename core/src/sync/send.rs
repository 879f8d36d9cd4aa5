//! Sends batches in waves, with each in the checkpoint before it leaves.

use std::collections::VecDeque;

use futures::FutureExt;
use futures::future::join_all;

use super::engine::Engine;
use super::report::MessageCounts;
use super::settle::settle;
use crate::checkpoint::{Change, Entry};
use crate::conversation::Role;
use crate::monitor::{BatchReport, Event, Stage};
use crate::net::{Retry, Tries};
use crate::stores::{BatchQueue, Context, Delivery, Outcome, Placement, PlannedBatch, WritePolicy};
use crate::time::Millis;
use crate::{Error, Result, Text, error, text};

/// Unless the store takes more at once, or its policy says otherwise.
const USUAL_WAVE: usize = 20;

/// A queue of batches, and the patience that is left for its first.
struct Pending {
    batches: BatchQueue,
    tries: Tries,
    is_begun: bool,
}

/// What became of a batch.
struct SendResult {
    /// `None` if that could not be found out.
    change: Option<Change>,
    error: Option<Error>,
    /// If none of it was stored.
    retry: Retry,
    is_rate_limited: bool,
}

impl SendResult {
    fn stored(&self) -> usize {
        match &self.change {
            Some(Change::Accepted(ids)) => ids.len(),
            Some(Change::Settled(rows)) => *rows,
            _ => 0,
        }
    }
}

pub(super) struct Sender<'a> {
    pub engine: &'a Engine,
    pub policy: &'a mut dyn WritePolicy,
    pub task_id: &'a str,
    pub counts: &'a mut MessageCounts,
}

impl Sender<'_> {
    /// Gives up the rest of a queue whose batch was only partly stored: the next comparison plans it again.
    pub async fn send(&mut self, queues: Vec<BatchQueue>) -> Result<()> {
        let Context { monitor, options, .. } = &self.engine.context;
        let pending = |batches| Pending { batches, tries: Tries::new(options.patience), is_begun: false };
        let (mut waiting, mut last): (VecDeque<_>, _) =
            (queues.into_iter().map(pending).collect(), VecDeque::new());
        while !waiting.is_empty() || !last.is_empty() {
            monitor.proceed().await?;
            let next = waiting.front().or(last.front());
            let openings = self.policy.openings(next.is_some_and(|queue| !queue.is_begun)).await?;
            let mut wave = self.next_wave(&mut waiting, &mut last, openings);
            for queue in wave.iter_mut().filter(|queue| !queue.is_begun) {
                queue.is_begun = true;
                self.policy.on_opened(&queue.batches[0]);
            }
            if wave.is_empty() {
                continue;
            }
            let results =
                self.send_wave(&wave.iter().map(|queue| &queue.batches[0]).collect::<Vec<_>>()).await?;
            self.advance(&mut wave, results).await?;
            wave.into_iter()
                .rev()
                .filter(|queue| !queue.batches.is_empty())
                .for_each(|queue| waiting.push_front(queue));
            self.counts.report_progress(Stage::Writing, monitor);
        }
        Ok(())
    }

    /// Takes the queues whose first batches go together, and sets aside in `last` those that must wait for the end.
    fn next_wave(
        &self,
        waiting: &mut VecDeque<Pending>,
        last: &mut VecDeque<Pending>,
        mut openings: usize,
    ) -> Vec<Pending> {
        let size = self.policy.wave_size().unwrap_or(self.engine.requests_at_once().max(USUAL_WAVE));
        let mut wave = Vec::new();
        while let Some(queue) =
            waiting.pop_front_if(|queue| wave.len() < size && (queue.is_begun || openings > 0))
        {
            match self.policy.placement(&queue.batches[0]) {
                Placement::Any => {
                    openings -= usize::from(!queue.is_begun);
                    wave.push(queue);
                }
                Placement::Last => last.push_back(queue),
                Placement::Alone => {
                    wave.into_iter().rev().for_each(|queue| waiting.push_front(queue));
                    return vec![queue];
                }
            }
        }
        if wave.is_empty() && waiting.is_empty() {
            last.drain(..size.min(last.len())).collect()
        } else {
            wave
        }
    }

    async fn send_wave(&mut self, wave: &[&PlannedBatch]) -> Result<Vec<SendResult>> {
        let (store, context) = (self.engine.store(), &self.engine.context);
        let Context { checkpoint, clock, monitor, .. } = context;
        let at_once =
            if self.policy.before_wave(wave).await? { wave.len() } else { self.engine.requests_at_once() };
        // No row may be recorded in the future.
        let newest =
            wave.iter().flat_map(|planned| planned.batch.rows.last()).map(|row| row.recorded_at).max();
        context.sleep_until(newest.unwrap_or(0)).await?;
        let now = clock.now();
        checkpoint.record(wave.iter().filter_map(|planned| self.sending(planned, now)).collect()).await?;
        checkpoint.unfinished_work().set_write_in_flight(true);

        let batches: Vec<_> = wave.iter().map(|planned| planned.batch.clone()).collect();
        let (mut outcomes, sent_at) = (Vec::new(), clock.now());
        for batches in batches.chunks(at_once) {
            let refusal = outcomes.iter().find(|outcome| matches!(outcome, Outcome::Refused(_))).cloned();
            outcomes.extend(match refusal {
                Some(refusal) => vec![refusal; batches.len()],
                None => monitor.unless_cancelled(store.add(batches).map(Ok)).await?,
            });
        }

        let mut entries = self.policy.after_wave(wave, &outcomes, sent_at).await?;
        let results =
            join_all(wave.iter().zip(outcomes).map(|(planned, outcome)| self.result_of(planned, outcome)))
                .await;
        entries.extend(
            wave.iter().zip(&results).filter_map(|(planned, result)| planned.entry(result.change.clone()?)),
        );
        checkpoint.record(entries).await?;
        checkpoint
            .unfinished_work()
            .set_write_in_flight(results.iter().any(|result| result.change.is_none()));
        Ok(results)
    }

    fn sending(&self, planned: &PlannedBatch, at: Millis) -> Option<Entry> {
        let Delivery { marks, retimed, .. } = planned.delivery.as_ref()?;
        let users = planned.batch.rows.iter().filter(|row| row.role == Role::User).count();
        let (task, rows, retimed) = (self.task_id.to_owned(), marks.clone(), retimed.clone());
        let spared = !self.policy.is_for_extraction();
        planned.entry(Change::Sending { task, at, rows, users, retimed, spared })
    }

    async fn result_of(&self, planned: &PlannedBatch, outcome: Outcome) -> SendResult {
        let (rows, session) = (&planned.batch.rows, &planned.batch.session_id);
        let result = |change, error, retry| SendResult { change, error, retry, is_rate_limited: false };
        let error = match outcome {
            Outcome::Accepted(ids) if ids.len() == rows.len() => {
                return result(Some(Change::Accepted(ids)), None, Retry::Never);
            }
            Outcome::Refused(error) => return result(Some(Change::Refused), Some(error), Retry::Never),
            Outcome::Limited { error, reset_ms } => {
                let retry = reset_ms.map_or(Retry::AfterBackOff, Retry::After);
                return SendResult {
                    is_rate_limited: true,
                    ..result(Some(Change::Refused), Some(error), retry)
                };
            }
            Outcome::Unclear(error) => error,
            Outcome::Accepted(ids) => {
                let (accepted, sent, session) = (ids.len(), rows.len(), session.escape_debug());
                error!(
                    Mismatch,
                    "The store accepted {accepted} of {sent} messages for session {session}; look at its log, then run this again.",
                    "会话 {session} 的 {sent} 条消息中，存储只接收了 {accepted} 条；请查看它的日志后再次运行。"
                )
            }
        };
        let quiet_ms = self.policy.late_writes().after(&error);
        // Some databases go by the time when a row was said, and others by when it was recorded.
        let times = || rows.iter().flat_map(|row| [row.timestamp, row.recorded_at]);
        let settled = match planned.delivery {
            Some(Delivery { place, .. }) => {
                settle(self.engine, place, session, times().min().zip(times().max()), quiet_ms).await
            }
            // The policy's own batch is simply sent again. The wait keeps it from landing after the policy has tidied up.
            None => self.engine.context.sleep(quiet_ms).await.map(|()| Change::Settled(0)),
        };
        match settled {
            Ok(change) => result(Some(change), Some(error), Retry::AfterBackOff),
            Err(error) => result(None, Some(error), Retry::Never),
        }
    }

    /// A batch is sent again in a later wave, not at once, so that the policy can pace it like any other.
    async fn advance(&mut self, wave: &mut [Pending], results: Vec<SendResult>) -> Result<()> {
        let Context { clock, monitor, options, .. } = &self.engine.context;
        let any_stored = results.iter().any(|result| result.stored() > 0);
        let (mut fatal, mut passing, mut wait_ms) = (None, None, 0);
        for (queue, result) in wave.iter_mut().zip(results) {
            if result.stored() > 0 {
                self.count_stored(&mut queue.batches, result);
                queue.tries = Tries::new(options.patience);
                continue;
            }
            let Some(error) = result.error else { continue };
            if result.retry == Retry::Never && result.change.is_some() && queue.batches[0].delivery.is_none()
            {
                queue.batches.pop_front().inspect(|own| self.policy.on_own_batch_refused(&own.batch, error));
                continue;
            }
            if result.is_rate_limited && any_stored {
                // It is our own wave that used the limit up, so the store is not failing.
                queue.tries = Tries::new(options.patience);
            }
            match queue.tries.next_wait(result.retry, &**clock) {
                Some(millis) => (wait_ms, passing) = (wait_ms.max(millis), passing.or(Some(error))),
                None => fatal = fatal.or(Some(error)),
            }
        }
        fatal.map_or(Ok(()), Err)?;
        let Some(Text { en, zh }) = passing.map(Error::into_message) else { return Ok(()) };
        let message =
            text!("A batch was not stored, and will be sent again: {en}", "有批次未写入，将重新发送：{zh}");
        monitor.report(Event::Warning { message, passing: true });
        self.engine.context.sleep(wait_ms).await
    }

    fn count_stored(&mut self, batches: &mut BatchQueue, result: SendResult) {
        let (planned, stored) = (&batches[0], result.stored());
        self.policy
            .on_stored(planned, if let Some(Change::Accepted(ids)) = &result.change { ids } else { &[] });
        if let Some(Delivery { report, .. }) = &planned.delivery {
            self.counts.writes += 1;
            self.counts.imported_messages += stored as u64;
            self.engine
                .context
                .monitor
                .report(Event::Batch(BatchReport { messages: stored, ..report.clone() }));
        }
        let done = if stored == planned.batch.rows.len() { 1 } else { batches.len() };
        batches.drain(..done);
    }
}
