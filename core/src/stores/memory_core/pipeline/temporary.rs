//! Rows that memferry writes for its own ends, and deletes again. No export may hold them.

use std::rc::Rc;

use super::notices;
use crate::conversation::Role;
use crate::net::{Retry, Tries};
use crate::scope::Scope;
use crate::stores::context::Context;
use crate::stores::model::{Batch, NewRow, Outcome};
use crate::stores::policy::LateWrites;
use crate::stores::rows::{Rows, delete_until_gone};
use crate::stores::store::Store;
use crate::time::Millis;
use crate::{ErrorCode, Result};

/// A server goes on with a request after its caller has left.
pub(super) const LATE_WRITES: LateWrites = LateWrites { after_error_ms: 1000, after_silence_ms: 10_000 };
/// It looks like a command, which the model is never shown.
pub(super) const FILLER: &str = "/memferry is starting this session's extraction, and will delete this row";
pub(super) const NUDGE_USER_ID: &str = "memferry-nudge";
/// The canaries' team, agent and user.
pub(super) const CANARY_ID: &str = "memferry-canary";
/// Starts the id of a session that holds copies of rows, for the model to read again.
const COPY_PREFIX: &str = "memferry-copy:";

pub fn is_temporary_scope(scope: &Scope) -> bool {
    [NUDGE_USER_ID, CANARY_ID].contains(&&*scope.user_id)
}

/// Where the nudges for a scope's sessions go. A session's cursor and its count of messages are the same under every
/// user id of a team and agent, and under this one no export or search meets them.
pub(super) fn nudge_scope(scope: &Scope) -> Scope {
    Scope { user_id: NUDGE_USER_ID.into(), ..scope.of_all_tasks() }
}

pub fn is_temporary_session(session_id: &str) -> bool {
    session_id.starts_with(COPY_PREFIX)
}

/// The log names the copy as the source of its memories, so its id tells which session it stands for.
pub(super) fn copy_session(original: &str, random: u64) -> String {
    format!("{COPY_PREFIX}{random:016x}:{original}")
}

/// The session itself, unless it is a copy.
pub fn original_session(session_id: &str) -> &str {
    let copied = session_id.strip_prefix(COPY_PREFIX).and_then(|rest| rest.split_once(':'));
    copied.map_or(session_id, |(_, original)| original)
}

/// A user message that only counts towards the number which starts an extraction.
pub(super) fn filler(time: Millis) -> NewRow {
    NewRow { role: Role::User, content: FILLER.into(), timestamp: time, recorded_at: time }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OnDoubt {
    SendAgain,
    /// For rows that the model would read twice.
    Leave,
}

pub(super) struct TemporaryRows {
    store: Rc<dyn Store>,
    context: Context,
    /// By a quota or a key. That fails no import, and no more are tried.
    pub are_refused: bool,
    /// How often some writes got no clear reply, and so may be stored twice if they were sent again.
    pub unclear_rounds: usize,
}

impl TemporaryRows {
    pub fn new(store: Rc<dyn Store>, context: Context) -> Self {
        Self { store, context, are_refused: false, unclear_rounds: 0 }
    }

    /// Sends them all at once, and says of each whether it is known to be stored. Delete them whatever it returns.
    pub async fn add(&mut self, batches: &[Batch], on_doubt: OnDoubt) -> Result<Vec<bool>> {
        let Context { checkpoint, clock, monitor, options } = &self.context;
        let (mut stored, mut tries) = (vec![false; batches.len()], Tries::new(options.patience));
        let mut waiting: Vec<_> = (0..batches.len()).collect();
        while !waiting.is_empty() && !self.are_refused {
            monitor.proceed().await?;
            checkpoint.unfinished_work().set_temporary_rows(true);
            let wave: Vec<_> = waiting.iter().map(|index| batches[*index].clone()).collect();
            let (mut refusal, mut failure, mut quiet_ms, mut unclear) = (None, None, 0, Vec::new());
            for (index, outcome) in std::mem::take(&mut waiting).into_iter().zip(self.store.add(&wave).await)
            {
                let (error, retry) = match outcome {
                    Outcome::Accepted(_) => {
                        stored[index] = true;
                        continue;
                    }
                    Outcome::Refused(error) => {
                        refusal = Some(error);
                        continue;
                    }
                    Outcome::Limited { error, reset_ms } => {
                        (error, reset_ms.map_or(Retry::AfterBackOff, Retry::After))
                    }
                    Outcome::Unclear(error) => {
                        quiet_ms = quiet_ms.max(LATE_WRITES.after(&error));
                        unclear.push(&batches[index]);
                        if on_doubt == OnDoubt::Leave {
                            continue;
                        }
                        (error, Retry::AfterBackOff)
                    }
                };
                waiting.push(index);
                failure = Some((error, retry));
            }
            self.unclear_rounds += usize::from(!unclear.is_empty());
            self.let_land(&unclear, quiet_ms).await?;
            if let Some((error, retry)) = failure {
                match tries.next_wait(retry, &**clock) {
                    Some(millis) => self.context.sleep(millis).await?,
                    None if error.code == ErrorCode::RateLimited => refusal = Some(error),
                    None => return Err(error),
                }
            }
            if let Some(error) = refusal {
                self.are_refused = true;
                monitor.warn(notices::temporary_rows_refused(error.into_message()));
            }
        }
        Ok(stored)
    }

    /// Waits until these writes have stopped growing. Even a cancelled task does, or rows could land after the deletion.
    async fn let_land(&self, batches: &[&Batch], quiet_ms: u64) -> Result<()> {
        let mut before = 0;
        if batches.is_empty() {
            return Ok(());
        }
        loop {
            self.context.clock.sleep(quiet_ms).await;
            let mut rows = 0;
            for Batch { scope, session_id, .. } in batches {
                rows += Rows::of_session(&*self.store, scope, session_id).count().await?;
            }
            if std::mem::replace(&mut before, rows) >= rows {
                return Ok(());
            }
        }
    }

    /// Deletes the rows of a scope that only memferry uses, or those of one of its own sessions in any scope.
    pub async fn delete(&self, scope: &Scope, session_id: Option<&str>) -> Result<()> {
        let store = &*self.store;
        let find = async || match (Rows { store, scope, session_id }).read(None, |row| row.id).await {
            // A key that may not read under this user id has written nothing under it either.
            Err(error) if error.code == ErrorCode::Auth => Ok(Vec::new()),
            ids => ids,
        };
        delete_until_gone(store, scope, find).await.map(drop)
    }
}
