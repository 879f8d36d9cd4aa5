//! Takes back a task that wrote to a local store: its memories here, and its conversations by the engine.

use super::MemoryStore;
use crate::Result;
use crate::transfer::{Transfer, UndoPlan, UndoSelection, Undone};

/// As [`Transfer::plan_undo`], with the task's memories counted among the rows.
pub async fn plan_undo(store: &dyn MemoryStore, transfer: &Transfer, task_id: &str) -> Result<UndoPlan> {
    let plan = transfer.plan_undo(task_id, &UndoSelection::default()).await?;
    Ok(UndoPlan { rows: plan.rows + written_by(store, task_id).await?, ..plan })
}

/// As [`Transfer::undo`]. The memories go first, so that the task is not marked undone while any is left.
pub async fn undo(store: &dyn MemoryStore, transfer: &Transfer, plan: &UndoPlan) -> Result<Undone> {
    let mut memories = 0;
    if plan.whole_task && !transfer.options.dry_run {
        memories = written_by(store, &plan.task_id).await?;
        store.remove(&plan.task_id).await?;
    }
    let undone = transfer.undo(plan, false).await?;
    Ok(Undone { rows: undone.rows + memories, ..undone })
}

async fn written_by(store: &dyn MemoryStore, task_id: &str) -> Result<u64> {
    let blocks = store.blocks().await?;
    Ok(blocks.iter().filter(|block| block.task == task_id).map(|block| u64::from(block.records)).sum())
}
