//! Takes back a task: first a plan for the user to confirm, and then that plan.

use std::any::Any;

use super::ports::{Access, OpenCheckpoint, Ports};
use crate::checkpoint::{Task, TaskKind};
use crate::monitor::Monitor;
use crate::stores::{Context, WriteOptions};
use crate::sync::{self, Engine, UndoMemories, UndoPlan, UndoSelection, Undone};
use crate::{Result, Text, error};

#[derive(Clone, Debug, Default)]
pub struct UndoSpec {
    /// With none, the last import.
    pub task: Option<String>,
    pub selection: UndoSelection,
    pub writing: WriteOptions,
}

pub struct Undo {
    engine: Engine,
    task: Task,
    selection: UndoSelection,
    _locks: Box<dyn Any>,
}

impl Undo {
    /// Finds the task, and opens the store that it wrote to.
    pub async fn open(spec: UndoSpec, ports: &dyn Ports, monitor: &Monitor) -> Result<Self> {
        let UndoSpec { task, selection, writing: options } = spec;
        let listed = ports.checkpoint(&Access::default(), monitor).await?.checkpoint;
        let Task { id, kind, destination, .. } = match task {
            Some(id) => listed.task(&id)?,
            None => listed.last_import().ok_or_else(|| {
                error!(
                    NotFound,
                    "The checkpoint lists no import to undo; run this where the import ran, or give its {CheckpointFile}.",
                    "检查点中没有可撤销的导入；请在执行导入的位置运行，或指定它的 {CheckpointFile:#}。"
                )
            })?,
        };
        drop(listed);
        if kind == TaskKind::Export {
            return Err(error!(
                Usage,
                "Task {id} is an export, which writes to no store; to be rid of its files, delete them.",
                "任务 {id} 是导出任务，不会写入任何存储；如不需要导出的文件，请直接删除。"
            ));
        }
        let stores = ports.store(&destination).await?;
        if stores.conversations.destination() != destination {
            let store = destination.to_string().escape_debug().to_string();
            return Err(error!(
                Usage,
                "Task {id} wrote to another store, {store}; undo it there.",
                "任务 {id} 写入的是另一个存储：{store}；请在那里撤销。"
            ));
        }
        let access = Access {
            writes: (!options.dry_run).then_some(destination),
            reads: None,
            records: !options.dry_run,
        };
        let OpenCheckpoint { checkpoint, locks } = ports.checkpoint(&access, monitor).await?;
        let task = checkpoint.task(&id)?;
        let context = Context { checkpoint, clock: ports.clock(), monitor: monitor.clone(), options };
        Ok(Self { engine: Engine { stores, context }, task, selection, _locks: locks })
    }

    /// Fails if an id is chosen that the task did not write under.
    pub async fn plan(&self) -> Result<UndoPlan> {
        sync::plan_undo(&self.engine, &self.task, &self.selection).await
    }

    /// Removes what a plan for this task showed, and reads back. It is safe to interrupt and to repeat.
    pub async fn run(&self, plan: &UndoPlan, memories: UndoMemories) -> Result<Undone> {
        sync::undo(&self.engine, self.task.clone(), plan, memories).await
    }

    /// As [`UndoPlan::notes`], but for what is left once it has run.
    pub fn notes_after(&self, undone: &Undone) -> Vec<Text> {
        self.engine.new_policy().left_by_undo(undone.memories_shared as usize)
    }
}
