//! Tells a model that fails from conversations that hold nothing to remember, since neither leaves a trace.
//!
//! A canary is one memorable turn, in a team and agent of its own. It costs one model call, as its memory is deleted
//! before a scenario run can read it.

use super::driver::Driver;
use super::pacing::poll_gap;
use super::temporary::{CANARY_ID, OnDoubt, filler};
use crate::conversation::Role;
use crate::scope::Scope;
use crate::stores::memory_core::atoms::Atoms;
use crate::stores::memory_core::generations::Depth;
use crate::stores::memory_core::health::Health;
use crate::stores::model::{Batch, NewRow};
use crate::stores::pager::Pager;
use crate::stores::rows::Rows;
use crate::{ErrorCode, Result};

/// A model may decline any one of them, so they differ in kind and language. Each comes with so many fillers, for a
/// Gateway that waits for more messages: few at first, so that a quota has room for them.
pub(super) const CANARIES: [(&str, usize); 4] = [
    ("Please remember this about me: I am allergic to peanuts, and I always take my coffee black.", 4),
    ("请记住：我是一名住在成都的兽医，我喜欢每周六早上去爬山。", 98),
    ("From now on, always answer me in short bullet points and use metric units. Never use emoji.", 98),
    ("我们团队今天决定：结算服务在下个月迁移到 PostgreSQL，由我负责，以后每周五必须汇报进度。", 98),
];
const REPLY: &str = "Noted. I will remember that.";
/// With no status route, a canary is over once the workers are as idle as before it, but no sooner than this.
const SHORTEST_BLIND_WAIT_MS: u64 = 8000;
/// If that cannot be seen either: the Gateway's own patience with its model, and a little more.
const LONGEST_BLIND_WAIT_MS: u64 = 130_000;
/// With fewer workers held than this, a new extraction does not wait for one.
const FEW_WORKERS: u64 = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Model {
    Works,
    /// The first canary gave nothing, so the model may have been failing until now.
    WorksAgain,
    /// A canary was refused, or was not extracted in time.
    Unknown,
    Dead,
}

pub(super) async fn test_model(driver: &mut Driver) -> Result<Model> {
    let test = async {
        remove(driver).await?;
        for (number, (text, fillers)) in CANARIES.into_iter().enumerate() {
            match send(driver, text, fillers).await? {
                Some(true) => return Ok(if number == 0 { Model::Works } else { Model::WorksAgain }),
                Some(false) => {}
                None => return Ok(Model::Unknown),
            }
        }
        Ok(Model::Dead)
    };
    let result = test.await;
    let removed = remove(driver).await;
    result.and_then(|model| removed.map(|()| model))
}

/// Deletes the rows and memories of every canary.
pub(super) async fn remove(driver: &Driver) -> Result<()> {
    let scope = scope();
    driver.temporary.delete(&scope, None).await?;
    let atoms = Atoms { client: &driver.client, scope: &scope };
    match Pager::new(atoms, None).collect(|atom| atom.id).await {
        // A key that is refused here has made no memory here either.
        Err(error) if error.code == ErrorCode::Auth => Ok(()),
        ids => atoms.delete(&ids?).await,
    }
}

/// Whether it, or anything else meanwhile, gave a memory. `None` if that cannot be told.
async fn send(driver: &mut Driver, text: &str, fillers: usize) -> Result<Option<bool>> {
    let (context, scope) = (driver.context.clone(), scope());
    let sent_at = context.clock.now();
    let row =
        |role, text: &str, time| NewRow { role, content: text.into(), timestamp: time, recorded_at: time };
    let mut rows = vec![row(Role::User, text, sent_at - 3), row(Role::Assistant, REPLY, sent_at - 2)];
    rows.extend(vec![filler(sent_at - 1); fillers]);
    let session_id = format!("{CANARY_ID}:{:016x}", context.clock.random());
    let batch = Batch { scope: scope.clone(), session_id: session_id.clone(), rows };

    let held_before = Health::of(&driver.client).await.workers().map(|workers| workers.held());
    if driver.temporary.add(&[batch], OnDoubt::SendAgain).await? != [true] {
        return Ok(None);
    }
    driver.pacer.status.follow(&session_id, sent_at);
    let stored_at = context.clock.now();
    loop {
        let waited = context.clock.now().abs_diff(stored_at);
        let has_status = driver.pacer.status.ask().await?.is_some();
        let is_over = if has_status {
            driver.pacer.status.take_if_over(&session_id).is_some()
        } else {
            let held = Health::of(&driver.client).await.workers().map(|workers| workers.held());
            waited >= SHORTEST_BLIND_WAIT_MS
                && held.is_some_and(|held| held < FEW_WORKERS)
                && held <= held_before
        };
        if is_over || !has_status {
            // Counting needs neither the log nor the Gateway's clock.
            let is_kept = (Atoms { client: &driver.client, scope: &scope }).count().await? > 0;
            if driver.read_log(Depth::Newest).await?.has_success || is_kept {
                return Ok(Some(true));
            }
        }
        if is_over {
            // The Gateway can accept a row and not store it.
            let stored = Rows::of_session(&*driver.store, &scope, &session_id).count().await?;
            return Ok((stored >= 2 + fillers).then_some(false));
        }
        if waited >= context.options.patience.max_wait_ms || !has_status && waited >= LONGEST_BLIND_WAIT_MS {
            return Ok(None);
        }
        context.sleep(poll_gap(waited, context.options.poll_ms)).await?;
    }
}

fn scope() -> Scope {
    Scope { team_id: CANARY_ID.into(), agent_id: CANARY_ID.into(), user_id: CANARY_ID.into(), task_id: None }
}
