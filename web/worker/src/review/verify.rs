//! Reading a destination back, and mending what is wrong with it.

use std::collections::HashSet;
use std::rc::Rc;

use memferry_core::backup::Failures;
use memferry_core::checkpoint::{Remembered, Task, TaskKind};
use memferry_core::job::Contents;
use memferry_core::monitor::Monitor;
use memferry_core::sync::{Counts, SessionCheck, Verification};
use memferry_core::{Result, error};
use memferry_web_protocol::{SessionCounts, Span, VerificationView, Verify, Work};

use super::last_shown::Verified;
use crate::app::App;
use crate::files::{deliver, json_lines};
use crate::held_back;
use crate::preview::title_of;
use crate::tasks::{self, Submission, TaskRecord};

const MOST_SESSIONS_SHOWN: usize = 500;

pub async fn verify(app: &App, subject: Verify) -> Result<VerificationView> {
    let monitor = app.works.begin(Work::Verify);
    app.review.verified.take();
    let of_task = if let Verify::Task(id) = &subject { Some(id.clone()) } else { None };
    let verified = monitor.unless_cancelled(read_back(app, subject, &monitor)).await?;
    if let Some(id) = of_task {
        keep_count(app, &id, verified.verification.remembered).await;
    }
    Ok(show(app, verified))
}

pub async fn redo(app: &App) -> Result<VerificationView> {
    let (last, monitor) = (last_verified(app)?, app.works.begin(Work::Verify));
    let (submission, task, contents) = (last.submission.clone(), last.task.clone(), last.contents.clone());
    let (job, _lock) = (submission.job(&app.ports, &monitor), app.storage()?.lock_now().await?);
    let turn = app.tasks.queue.turn(job.access().await?);
    let _turn = monitor.unless_cancelled(async { Ok(turn.await) }).await?;
    let verification = job.redo(&contents).await?;
    app.lists.forget();
    keep_count(app, &task.id, verification.remembered).await;
    Ok(show(app, Verified { verification, submission, task, contents }))
}

/// Memories are made after a task has ended too, so its own count grows stale.
async fn keep_count(app: &App, id: &str, remembered: Option<Remembered>) {
    if let Ok(storage) = app.storage()
        && let Ok(tracked) = app.tasks.get(storage, id).await
        && tracked.monitor().is_none()
        && remembered.is_some_and(|count| Some(count) != tracked.view().remembered)
    {
        tracked.update(|state| state.record.outcome.remembered = remembered);
        // The verification stands without it.
        drop(storage.jobs.save(id, &tracked.record()).await);
    }
}

fn show(app: &App, mut verified: Verified) -> VerificationView {
    let Verification { counts, remembered, unmasked, sessions, held_back, captured_live, taken_back, .. } =
        &mut verified.verification;
    sessions.sort_by_key(|session| (session.counts.is_exact(), session.counts.not_ours == 0));
    let conversations =
        if let Contents::Traces(traces) = &verified.contents { traces.conversations() } else { &[] };
    let title =
        |id: &str| conversations.iter().find(|one| one.session_id == id).map(title_of).unwrap_or_default();
    let view = VerificationView {
        counts: *counts,
        remembered: *remembered,
        unmasked: *unmasked,
        sessions: Span::first(MOST_SESSIONS_SHOWN).of(sessions.iter(), |session| SessionCounts {
            session_id: session.session_id.clone(),
            user_id: session.scope.user_id.clone(),
            title: title(session.conversation_id()),
            counts: session.counts,
        }),
        replaceable: sessions.iter().filter(|session| session.needs_replacing()).count(),
        passed_over: held_back::rows(
            [&taken_back[..], held_back, captured_live].concat(),
            &verified.contents,
        ),
        taken_back: taken_back.len(),
    };
    app.review.verified.replace(Some(Rc::new(verified)));
    view
}

async fn read_back(app: &App, subject: Verify, monitor: &Monitor) -> Result<Verified> {
    let ((submission, contents), own_task) = match subject {
        Verify::Loaded(import) => (Submission::of_preview(&*app.preview.get()?, *import)?, None),
        Verify::Task(id) => submission_of_task(app, &id, monitor).await?,
    };
    let job = submission.job(&app.ports, monitor);
    let verification = job.verify(&contents).await?;
    // Another task may be of the same job, and undoing this one is to take back its repair with the rest.
    let task = match own_task.filter(|task| !task.undone) {
        Some(task) => task,
        None => job.repair_task(&contents).await?,
    };
    Ok(Verified { verification, submission, task, contents })
}

async fn submission_of_task(
    app: &App,
    id: &str,
    monitor: &Monitor,
) -> Result<((Submission, Contents), Option<Task>)> {
    let tracked = app.tasks.get(app.storage()?, id).await?;
    if tracked.task().kind == TaskKind::Export {
        return Err(error!(
            Usage,
            "An export writes to no store; to check its files, open them with their manifest.",
            "导出任务不会写入任何存储；如需校验导出的文件，请连同清单文件一起打开。"
        ));
    }
    tasks::expect_keys(app, &tracked.record())?;
    let input = tracked.input(&app.ports, monitor).await?;
    let (TaskRecord { spec, bucket, has_cursor, .. }, contents) = (tracked.record(), input.contents.clone());
    Ok(((Submission { spec, bucket, has_cursor, input: Some(input) }, contents), Some(tracked.task())))
}

fn last_verified(app: &App) -> Result<Rc<Verified>> {
    let verified = app.review.verified.borrow().clone();
    verified
        .ok_or_else(|| error!(Usage, "Nothing has been verified; verify first.", "尚未进行校验；请先校验。"))
}

pub async fn repair(app: &Rc<App>) -> Result<String> {
    mend(app, |_| false).await
}

pub async fn bring_back(app: &Rc<App>) -> Result<String> {
    let Verified { submission, task, .. } = &*last_verified(app)?;
    let mut submission = submission.clone();
    submission.spec.writing.include_undone = true;
    tasks::submit(app, submission, task.clone(), Vec::new()).await
}

pub async fn replace(app: &Rc<App>, chosen: Option<Vec<String>>) -> Result<String> {
    let chosen: Option<HashSet<String>> = chosen.map(HashSet::from_iter);
    let is_chosen = |id: &str| chosen.as_ref().is_none_or(|chosen| chosen.contains(id));
    mend(app, |session| session.needs_replacing() && is_chosen(&session.session_id)).await
}

async fn mend(app: &Rc<App>, is_replaced: impl Fn(&SessionCheck) -> bool) -> Result<String> {
    let Verified { verification, submission, task, .. } = &*last_verified(app)?;
    let replaced = verification.sessions.iter().filter(|session| is_replaced(session));
    let replaced = replaced.map(|session| SessionCheck { findings: Vec::new(), ..session.clone() }).collect();
    tasks::submit(app, submission.clone(), task.clone(), replaced).await
}

/// The totals, then a line for each session.
pub async fn save_verification(app: &App) -> Result<()> {
    #[derive(serde::Serialize)]
    #[serde(untagged)]
    enum ReportLine<'a> {
        Totals { source: &'a str, counts: Counts, missing_memories: &'a Failures },
        Session(&'a SessionCheck),
    }
    let Verified { verification, task, .. } = &*last_verified(app)?;
    let (counts, missing_memories) = (verification.counts, &verification.missing);
    let totals = ReportLine::Totals { source: &task.source, counts, missing_memories };
    let lines = [totals].into_iter().chain(verification.sessions.iter().map(ReportLine::Session));
    deliver("verification.jsonl", &json_lines(lines).await).await
}
