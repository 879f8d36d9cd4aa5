//! Taking back what a task wrote, after showing what that is.

use memferry_core::job::{self, Access, UndoSpec};
use memferry_core::monitor::Monitor;
use memferry_core::sync::{UndoSelection, Undone};
use memferry_core::{Result, error};
use memferry_web_protocol::{PlanUndo, Span, Undo, UndoView, Work};

use crate::app::App;
use crate::tasks;

const MOST_SESSIONS_TO_CHOOSE: usize = 1_000;
const MOST_MEMORIES_SHOWN: usize = 100;

pub async fn plan_undo(app: &App, PlanUndo { task, sessions }: PlanUndo) -> Result<UndoView> {
    let monitor = app.works.begin(Work::Undo);
    app.review.undo_plan.take();
    // Planning settles writes whose reply was lost, which goes into the checkpoint.
    let _lock = app.storage()?.lock_now().await?;
    let plan = open(app, &task, sessions, &monitor).await?.plan().await?;
    let view = UndoView {
        rows: plan.rows,
        sessions: Span::first(MOST_SESSIONS_TO_CHOOSE)
            .of(plan.sessions.iter(), |session| (session.session_id.clone(), session.rows as u64)),
        memories: Span::first(MOST_MEMORIES_SHOWN).of(plan.memories.iter(), |memory| memory.content.clone()),
        notes: plan.notes.clone(),
    };
    app.review.undo_plan.replace(Some(plan));
    Ok(view)
}

pub async fn undo(app: &App, Undo { task, memories }: Undo) -> Result<Undone> {
    let plan =
        app.review.undo_plan.borrow().clone().filter(|plan| plan.task_id == task).ok_or_else(|| {
            error!(Usage, "Look at what the undo would remove first.", "请先查看撤销将会移除的内容。")
        })?;
    let (monitor, storage) = (app.works.begin(Work::Undo), app.storage()?);
    let _lock = storage.lock_now().await?;
    let undo = open(app, &task, None, &monitor).await?;
    let writes = Some(storage.checkpoint().await?.task(&task)?.destination);
    let _turn = app.tasks.queue.turn(Access { writes, reads: None, records: true }).await;
    let undone = undo.run(&plan, memories).await;
    app.lists.forget();
    app.tasks.announce(storage).await?;
    if undone.is_ok() && plan.whole_task {
        // Whoever takes words back does not expect a copy of them to stay.
        storage.jobs.save_inputs(&task, &[]).await?;
    }
    undone
}

async fn open(app: &App, id: &str, session_ids: Option<Vec<String>>, monitor: &Monitor) -> Result<job::Undo> {
    tasks::expect_keys(app, &app.tasks.get(app.storage()?, id).await?.record())?;
    tasks::settle(app, id).await?;
    let selection = UndoSelection { session_ids, ..UndoSelection::default() };
    let spec = UndoSpec { task: Some(id.to_owned()), selection, ..UndoSpec::default() };
    job::Undo::open(spec, &app.ports, monitor).await
}
