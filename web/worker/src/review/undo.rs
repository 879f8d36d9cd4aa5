//! Taking back what a task wrote, after showing what that is.

use itertools::Itertools;
use memferry_core::job::{self, Access, UndoSpec};
use memferry_core::monitor::Monitor;
use memferry_core::sync::{UndoMemory, UndoPlan, UndoSelection, UndoSession, Undone};
use memferry_core::{Result, error};
use memferry_web_protocol::{PlanUndo, Span, Undo, UndoChoice, UndoReport, UndoView, Work};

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
    let mut emptied = app.tasks.get(app.storage()?, &task).await?.record().emptied;
    emptied.retain(|id| plan.sessions.iter().all(|session| id_of(session) != id));
    let texts = |memories: &[UndoMemory]| {
        Span::first(MOST_MEMORIES_SHOWN).of(memories.iter(), |one| one.content.clone())
    };
    let view = UndoView {
        rows: plan.rows,
        sessions: Span::first(MOST_SESSIONS_TO_CHOOSE).of(plan.sessions.iter(), |session| UndoChoice {
            id: id_of(session).clone(),
            title: session.title.clone(),
            user_id: session.scope.user_id.clone(),
            rows: session.rows as u64,
        }),
        memories: texts(&plan.memories),
        shared_memories: texts(&plan.shared_memories),
        profiles: plan.profiles.len(),
        emptied,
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
    app.review.verified.take();
    let kept = match undone {
        Ok(undone) => keep_report(app, &plan, UndoReport { undone, notes: undo.notes_after(&undone) }).await,
        Err(_) => Ok(()),
    };
    app.tasks.announce(storage).await?;
    kept.and(undone)
}

/// What a person chooses it by. Packed conversations share a session, and each can be undone alone.
fn id_of(session: &UndoSession) -> &String {
    session.conversation.as_ref().unwrap_or(&session.session_id)
}

/// Lets the task say what went and what stays.
async fn keep_report(app: &App, plan: &UndoPlan, report: UndoReport) -> Result<()> {
    let (storage, id) = (app.storage()?, &plan.task_id);
    let mut record = app.tasks.get(storage, id).await?.record();
    let memories_stay = report.undone.memories_kept + report.undone.memories_shared > 0;
    record.outcome.last_undo = Some(report);
    record.spec.writing.include_undone = false;
    if plan.whole_task {
        // Whoever takes words back does not expect a copy of them to stay.
        storage.jobs.save_inputs(id, &[]).await?;
        (record.outcome.held_back, record.outcome.left_out, record.emptied) = Default::default();
    } else if memories_stay {
        let sessions = plan.sessions.iter().map(|session| id_of(session).clone());
        record.emptied = sessions.chain(record.emptied).unique().take(MOST_SESSIONS_TO_CHOOSE).collect();
    }
    storage.jobs.save(id, &record).await
}

async fn open(app: &App, id: &str, session_ids: Option<Vec<String>>, monitor: &Monitor) -> Result<job::Undo> {
    tasks::expect_keys(app, &app.tasks.get(app.storage()?, id).await?.record())?;
    tasks::settle(app, id).await?;
    let selection = UndoSelection { session_ids, ..UndoSelection::default() };
    let spec = UndoSpec { task: Some(id.to_owned()), selection, ..UndoSpec::default() };
    job::Undo::open(spec, &app.ports, monitor).await
}
