//! Verifying what an import wrote, mending it, and taking it back.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use memferry_core::task::{Monitor, Task, TaskKind};
use memferry_core::transfer::{self, Options, SessionCheck, UndoSelection, Verification, address};
use memferry_core::{Error, Result, error, memory};
use memferry_web_protocol::{
    Counts, PlanUndo, SessionVerdict, Site, Span, Undo, UndoPlan, Undone, Verdict, Verify, Work,
};

use crate::app::App;
use crate::files::{deliver, json_lines};
use crate::tasks::{self, Doing, Material, Order};

const MOST_SESSIONS_SHOWN: usize = 500;
const MOST_SESSIONS_TO_CHOOSE: usize = 1_000;
const MOST_MEMORIES_SHOWN: usize = 100;

/// What the user was last shown, which is what a confirmation refers to.
#[derive(Default)]
pub struct Review {
    checked: RefCell<Option<Rc<Checked>>>,
    planned: RefCell<Option<transfer::UndoPlan>>,
}

impl Review {
    pub fn forget(&self) {
        self.checked.take();
    }
}

struct Checked {
    order: Order,
    material: Material,
    source: String,
    /// The task that a repair would run again.
    task: Option<Task>,
    verification: Verification,
    missing_memories: memory::Failures,
}

pub async fn verify(app: &App, subject: Verify) -> Result<Verdict> {
    let monitor = app.works.begin(Work::Verify);
    app.review.forget();
    let mut checked = monitor.unless_cancelled(check(app, subject, &monitor)).await?;
    let sessions = &mut checked.verification.sessions;
    sessions.sort_by_key(|session| (session.counts.is_exact(), session.counts.not_ours == 0));
    let verdict = Verdict {
        counts: checked.verification.counts,
        sessions: Span::first(MOST_SESSIONS_SHOWN).of(sessions.iter(), |session| SessionVerdict {
            session_id: session.session_id.clone(),
            user_id: session.scope.user_id.clone(),
            counts: session.counts,
        }),
        replaceable: sessions.iter().filter(|session| session.counts.doubled > 0).count(),
    };
    app.review.checked.replace(Some(Rc::new(checked)));
    Ok(verdict)
}

async fn check(app: &App, subject: Verify, monitor: &Monitor) -> Result<Checked> {
    let (order, material, source, mut task) = match subject {
        Verify::Loaded(import) => {
            tasks::order_of(app, *import).map(|(order, material, name)| (order, material, name, None))?
        }
        Verify::Task(id) => {
            let (task, job) = tasks::find(app, &id).await?;
            tasks::expect_keys(app, &job)?;
            let material = Material::of_job(app, &job, monitor).await?;
            (job.order, material, task.source.clone(), Some(task).filter(|task| !task.undone))
        }
    };
    let (verification, missing_memories) = match tasks::prepare(app, &order, &material, monitor).await? {
        Doing::Conversations { transfer, conversations, people } => {
            let addressed = address(&conversations.iter().collect::<Vec<_>>(), order.scope(), &people);
            (transfer.verify(&addressed.parcels).await?, memory::Failures::default())
        }
        Doing::Memories { import, preview } => {
            let memory::Verified { counts, missing, sessions, .. } = import.verify(&preview).await?;
            task = import.last_task(&preview);
            (Verification { counts, sessions, ..Verification::default() }, missing)
        }
        Doing::Export { .. } => return Err(wrote_to_no_store()),
    };
    Ok(Checked { order, material, source, task, verification, missing_memories })
}

fn wrote_to_no_store() -> Error {
    error!(
        Usage,
        "An export writes to no store; to check its files, open them with their manifest.",
        "导出任务不会写入任何存储；如需校验导出的文件，请连同清单文件一起打开。"
    )
}

fn last_checked(app: &App) -> Result<Rc<Checked>> {
    let checked = app.review.checked.borrow().clone();
    checked
        .ok_or_else(|| error!(Usage, "Nothing has been verified; verify first.", "尚未进行校验；请先校验。"))
}

pub async fn repair(app: &Rc<App>) -> Result<String> {
    mend(app, |_| false).await
}

pub async fn replace(app: &Rc<App>, chosen: Option<Vec<String>>) -> Result<String> {
    let chosen: Option<HashSet<String>> = chosen.map(HashSet::from_iter);
    let is_chosen = |id: &str| chosen.as_ref().is_none_or(|chosen| chosen.contains(id));
    mend(app, |session| session.counts.doubled > 0 && is_chosen(&session.session_id)).await
}

async fn mend(app: &Rc<App>, is_replaced: impl Fn(&SessionCheck) -> bool) -> Result<String> {
    let checked = last_checked(app)?;
    let replaced = checked.verification.sessions.iter().filter(|session| is_replaced(session));
    let replaced = replaced.map(|session| SessionCheck { findings: Vec::new(), ..session.clone() }).collect();
    let Checked { order, material, source, task, .. } = &*checked;
    let mut order = order.clone();
    // With no task to run again, only the text tells which memories are there already.
    if let (Order::Memories { import, .. }, None) = (&mut order, task) {
        import.skip_existing = true;
    }
    tasks::submit(app, order, material.clone(), source, task.clone(), replaced).await
}

/// The totals, then a line for each session.
pub async fn save_verdict(app: &App) -> Result<()> {
    #[derive(serde::Serialize)]
    #[serde(untagged)]
    enum Line<'a> {
        Totals { source: &'a str, counts: Counts, missing_memories: &'a memory::Failures },
        Session(&'a SessionCheck),
    }
    let checked = last_checked(app)?;
    let Checked { source, verification, missing_memories, .. } = &*checked;
    let totals = Line::Totals { source, counts: verification.counts, missing_memories };
    let report =
        json_lines([totals].into_iter().chain(verification.sessions.iter().map(Line::Session))).await;
    deliver("verification.jsonl", &report).await
}

pub async fn plan_undo(app: &App, PlanUndo { task, sessions }: PlanUndo) -> Result<UndoPlan> {
    let monitor = app.works.begin(Work::Undo);
    app.review.planned.take();
    // Planning settles writes whose reply was lost, which goes into the checkpoint.
    let _lock = app.storage()?.lock_now().await?;
    let (transfer, site) = undoer(app, &task, &monitor).await?;
    let plan = match sessions {
        None if site == Site::Browser => memory::plan_undo(&*app.storage()?.blocks, &transfer, &task).await?,
        session_ids => {
            transfer.plan_undo(&task, &UndoSelection { session_ids, ..UndoSelection::default() }).await?
        }
    };
    let shown = UndoPlan {
        rows: plan.rows,
        sessions: Span::first(MOST_SESSIONS_TO_CHOOSE)
            .of(plan.sessions.iter(), |session| (session.session_id.clone(), session.rows as u64)),
        memories: Span::first(MOST_MEMORIES_SHOWN).of(plan.memories.iter(), |memory| memory.content.clone()),
        notes: plan.notes.clone(),
    };
    app.review.planned.replace(Some(plan));
    Ok(shown)
}

pub async fn undo(app: &App, Undo { task, memories }: Undo) -> Result<Undone> {
    let plan = app.review.planned.borrow().clone().filter(|plan| plan.task_id == task).ok_or_else(|| {
        error!(Usage, "Look at what the undo would remove first.", "请先查看撤销将会移除的内容。")
    })?;
    let monitor = app.works.begin(Work::Undo);
    let _lock = app.storage()?.lock_now().await?;
    let (transfer, site) = undoer(app, &task, &monitor).await?;
    let _turn = app.tasks.turn_to_change(&transfer.store.destination()).await;
    let undone = match site {
        Site::Browser => memory::undo(&*app.storage()?.blocks, &transfer, &plan).await,
        Site::MemoryCore(_) => transfer.undo(&plan, memories).await,
    };
    app.browser.forget();
    tasks::announce(app).await?;
    let transfer::Undone { rows, memories } = undone?;
    if plan.whole_task {
        // Whoever takes words back does not expect a copy of them to stay.
        app.storage()?.jobs.save_inputs(&task, &[]).await?;
    }
    Ok(Undone { rows, memories })
}

async fn undoer(app: &App, id: &str, monitor: &Monitor) -> Result<(transfer::Transfer, Site)> {
    let (task, job) = tasks::find(app, id).await?;
    if task.kind == TaskKind::Export {
        return Err(wrote_to_no_store());
    }
    tasks::expect_keys(app, &job)?;
    tasks::settle(app, id).await?;
    let site = job.order.site();
    Ok((app.transfer(site, Options::default(), monitor).await?, site.clone()))
}
