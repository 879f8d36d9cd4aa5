//! Rids the tasks of the text that they keep, for when someone is forgotten.

use memferry_core::{Result, error};

use crate::app::App;

/// A task that has passed the gate would go on writing, and holds its input.
pub fn expect_none_running(app: &App) -> Result<()> {
    if app.tasks.all.borrow().iter().all(|tracked| tracked.state.borrow().live.is_none()) {
        return Ok(());
    }
    Err(error!(
        Busy,
        "A task has not ended; wait for it or cancel it, then try again.",
        "还有任务尚未结束；请等待它结束或将其取消后再试。"
    ))
}

/// Of every task, since an input may hold a person's words even if none of them were written.
pub async fn discard_copies(app: &App) -> Result<()> {
    let storage = app.storage()?;
    app.tasks.sync(storage).await?;
    app.tasks.release_inputs(|_| true);
    let all = app.tasks.all.borrow().clone();
    for tracked in all {
        tracked.downloads.clear();
        storage.jobs.remove_copies(&tracked.id).await?;
        let mut record = tracked.record();
        (record.backups, record.replace) = Default::default();
        (record.outcome.held_back, record.outcome.left_out) = Default::default();
        storage.jobs.save(&tracked.id, &record).await?;
    }
    Ok(())
}
