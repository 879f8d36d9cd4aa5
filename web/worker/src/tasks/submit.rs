//! Checks what can be checked at once, and puts a task on the list.

use std::collections::BTreeSet;
use std::convert::identity;
use std::rc::Rc;

use memferry_core::checkpoint::{Task, TaskKind};
use memferry_core::job::{Contents, Ports};
use memferry_core::monitor::{HoldReason, Monitor};
use memferry_core::sync::SessionCheck;
use memferry_core::{Result, error};
use memferry_web_protocol::{Export, Import, ImportPlan};

use super::input::Input;
use super::record::{LISTED, TaskRecord};
use super::runner::{Cause, launch};
use super::submission::Submission;
use super::tracked::TrackedTask;
use crate::app::App;
use crate::held_back;

pub async fn plan_import(app: &App, import: Import) -> Result<ImportPlan> {
    let (submission, contents) = Submission::of_preview(&*app.preview.get()?, import)?;
    let job = submission.job(&app.ports, &Monitor::silent());
    let plan = job.plan(&contents).await?;
    let other_profiles =
        if plan.refusal.is_none() { job.profiles_in_the_way(&contents).await? } else { Vec::new() };
    let named_agents: BTreeSet<_> = match &contents {
        Contents::Records(records) => records.preview.agents.values().flatten().collect(),
        Contents::Traces(_) => BTreeSet::new(),
    };
    let (people, profile) = plan.choices;
    Ok(ImportPlan {
        estimate: plan.estimate,
        scopes: LISTED.of(plan.scopes.into_iter(), identity),
        people,
        merges_people: plan.merges_people,
        profile,
        refusal: plan.refusal,
        would_merge: plan.held_back.iter().any(|held| held.reason == HoldReason::SharedId),
        held_back: held_back::rows(plan.held_back, &contents),
        notes: plan.notes,
        other_profiles: LISTED.of(other_profiles.into_iter(), identity),
        has_history: matches!(&contents, Contents::Records(records) if records.preview.messages > 0),
        passes_over_user: plan.passes_over_user,
        named_agents: LISTED.of(named_agents.into_iter(), Clone::clone),
    })
}

pub async fn import(app: &Rc<App>, import: Import) -> Result<String> {
    app.ports.store(&import.store).await?.conversations.check(&import.scope.normalized()).await?;
    let (submission, contents) = Submission::of_preview(&*app.preview.get()?, import)?;
    let job = submission.job(&app.ports, &Monitor::silent());
    job.plan(&contents).await?.refusal.map_or(Ok(()), Err)?;
    submit(app, submission, job.task(&contents).await?, Vec::new()).await
}

pub async fn plan_export(app: &App, export: Export) -> Result<Vec<String>> {
    Submission::of_export(export).job(&app.ports, &Monitor::silent()).files_replaced().await
}

pub async fn export(app: &Rc<App>, export: Export) -> Result<String> {
    if let Some(bucket) = &export.bucket {
        app.ports.services.bucket(bucket)?;
    }
    app.ports.store(&export.store).await?.conversations.check(&export.scope.normalized()).await?;
    let submission = Submission::of_export(export);
    let task = submission.job(&app.ports, &Monitor::silent()).export_task().await?;
    submit(app, submission, task, Vec::new()).await
}

/// Puts the task on the list, starts it and gives its id. It empties the sessions to `replace` first.
pub async fn submit(
    app: &Rc<App>,
    submission: Submission,
    task: Task,
    replace: Vec<SessionCheck>,
) -> Result<String> {
    let storage = app.storage()?;
    app.tasks.sync(storage).await?;
    let _changing = app.tasks.changing.lock().await;
    // The core cannot know of the same job's task while that is waiting, since it is not yet in the checkpoint.
    let known = app.tasks.find(&task.id).or_else(|| {
        let last = app.tasks.all.borrow().iter().rfind(|other| other.task().is_same_job(&task)).cloned();
        last.filter(|last| task.kind != TaskKind::Export && last.task().is_unfinished())
    });
    if let Some(running) = known.as_ref().filter(|tracked| tracked.monitor().is_some()) {
        if !replace.is_empty() {
            return Err(error!(
                Busy,
                "That task has not ended; wait for it.", "该任务尚未结束；请等待它完成。"
            ));
        }
        running.set_paused(false);
        return Ok(running.id.clone());
    }

    let Submission { spec, bucket, has_cursor, input } = submission;
    let earlier = known.as_ref().map(|tracked| tracked.record());
    let (keyed_before, backups, emptied, outcome) = earlier
        .map(|record| (record.keyed, record.backups, record.emptied, record.outcome))
        .unwrap_or_default();
    let mut record = TaskRecord {
        task: known.as_ref().map_or(task, |tracked| tracked.task()),
        spec,
        bucket,
        has_cursor,
        keyed: Vec::new(),
        paused: false,
        replace,
        backups,
        emptied,
        unreadable: input.as_ref().map(Input::unreadable).unwrap_or_default(),
        excluded: input.as_ref().map(Input::excluded).unwrap_or_default(),
        outcome,
    };
    // A repair after a reload is not given the key for Opik, which the task still needs to read what is new.
    let services = &app.ports.services;
    record.keyed = record.all_services();
    record.keyed.retain(|service| {
        services.has_key(service) || (keyed_before.contains(service) && !services.was_asked(service))
    });
    storage.jobs.save(&record.task.id, &record).await?;
    let tracked = known.unwrap_or_else(|| {
        let tracked = TrackedTask::new(record.clone(), record.task.clone());
        app.tasks.all.borrow_mut().push(tracked.clone());
        tracked
    });
    let mut state = tracked.state.borrow_mut();
    (state.record, state.input) = (record, input);
    drop(state);
    launch(app, &tracked, Cause::Asked);
    Ok(tracked.id.clone())
}
