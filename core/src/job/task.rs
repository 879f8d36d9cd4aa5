//! A task's identity and life. Running the same job again carries on its unfinished task, so that one undo takes
//! back all of it.

use serde::Serialize;

use super::contents::{Records, Traces};
use super::spec::JobSpec;
use crate::backup::Filter;
use crate::checkpoint::{Task, TaskKind, TaskState};
use crate::sources::records::RecordSource;
use crate::stores::Context;
use crate::sync::{Engine, Gate, IdMap, People, Report};
use crate::{Result, digest};

/// Imports of the same records are numbered from 1. This number is for one that repairs imports which the checkpoint
/// does not know, and so counts whatever they wrote as its own.
const ADOPTING_COPY: &str = "0";

/// The same source going to the same scope is the same job, even if the source has grown since.
pub(super) fn for_traces(spec: &JobSpec, traces: &Traces, engine: &Engine) -> Task {
    let mut job = String::new();
    if traces.is_hand_picked {
        let (assigned, _) = Gate::for_conversations(&spec.scope, &spec.people).assign(traces.conversations());
        let ids = assigned.iter().flat_map(|one| [&one.conversation.session_id, &one.scope.user_id]);
        job = format!("{:016x}", ids.map(|id| digest::of_id(id)).fold(0, digest::then));
    }
    let (source, destination, scope) = (traces.label.clone(), engine.destination(), spec.scope.normalized());
    let task =
        Task { source, destination, scope, job, ..Task::new(TaskKind::ImportTraces, &*engine.context.clock) };
    engine.context.checkpoint.unfinished(&task).unwrap_or(task)
}

/// Unless the last import of these records is unfinished, this one writes a further copy of them.
pub(super) fn for_records(spec: &JobSpec, records: &Records, engine: &Engine) -> Task {
    let (fingerprint, earlier) = imports_of(spec, records, engine);
    if let Some(last) = earlier.first().filter(|task| task.is_unfinished()) {
        return last.clone();
    }
    let copies = earlier.iter().filter_map(|task| task.job.strip_prefix(&fingerprint)?.parse::<u32>().ok());
    Task {
        source: records.source.label(),
        destination: engine.destination(),
        scope: spec.scope.clone(),
        job: format!("{fingerprint}{}", copies.max().unwrap_or(0).saturating_add(1)),
        total: Some(records.preview.records()),
        ..Task::new(TaskKind::ImportMemories, &*engine.context.clock)
    }
}

/// The one whose records a verification looks at, and a repair completes.
pub(super) fn to_repair(spec: &JobSpec, records: &Records, engine: &Engine) -> Task {
    last_of(spec, records, engine).unwrap_or_else(|| {
        let task = for_records(spec, records, engine);
        let job = format!("{}{ADOPTING_COPY}", imports_of(spec, records, engine).0);
        if spec.memories.skip_existing { task } else { Task { job, ..task } }
    })
}

pub(super) fn adopts_all(task: &Task) -> bool {
    task.job.rsplit_once('.').is_some_and(|(_, copy)| copy == ADOPTING_COPY)
}

/// The last import of these records that has not been undone.
pub(super) fn last_of(spec: &JobSpec, records: &Records, engine: &Engine) -> Option<Task> {
    imports_of(spec, records, engine).1.into_iter().find(|task| !task.undone)
}

/// A fingerprint that is the same for the same records going to the same people, and the tasks that have it, newest
/// first. Stores hold it in session ids, so what goes into it, and in which order, must never change.
fn imports_of(spec: &JobSpec, records: &Records, engine: &Engine) -> (String, Vec<Task>) {
    #[derive(Serialize)]
    struct Choices<'a> {
        filter: &'a Filter,
        skip_existing: bool,
        one_user: bool,
        one_agent: bool,
        user_map: Option<&'a IdMap>,
    }
    let choices = Choices {
        filter: &records.filter,
        skip_existing: spec.memories.skip_existing,
        one_user: spec.people == People::OneUser,
        one_agent: spec.memories.one_agent,
        user_map: spec.people.ids(),
    };
    let source = match &records.source {
        RecordSource::Files(_) => (records.preview.digest.clone(), None),
        RecordSource::Store(store) => {
            (records.source.label(), Some((&store.scope, store.with_conversations)))
        }
    };
    let destination = engine.destination();
    let job = serde_json::to_string(&(source, &destination.service_id, &spec.scope, choices));
    let fingerprint = format!("{:016x}.", digest::of_id(&job.expect("a job has only text keys")));
    let mut tasks = engine.context.checkpoint.tasks();
    tasks.retain(|task| task.job.starts_with(&fingerprint) && task.destination == destination);
    (fingerprint, tasks)
}

/// Does the work of a task, and keeps its record in the checkpoint from start to end. A dry run records nothing.
pub(super) async fn run(
    task: Task,
    context: &Context,
    work: impl AsyncFnOnce(&Task, &mut Report) -> Result<()>,
) -> Result<Report> {
    let Context { checkpoint, clock, options, .. } = context;
    let mut report = Report { task_id: task.id.clone(), dry_run: options.dry_run, ..Report::default() };
    if options.dry_run {
        return work(&task, &mut report).await.map(|()| report);
    }
    let earlier = checkpoint.task(&task.id).ok().filter(|earlier| earlier.state != TaskState::Waiting);
    let mut task = Task { state: TaskState::Running, finished_at: None, error: None, ..task };
    checkpoint.save(&task).await?;
    let result = work(&task, &mut report).await;
    take_counts(&mut task, earlier, &report, result.is_ok());
    task.end(result.as_ref().err(), &**clock);
    let saved = checkpoint.save(&task).await;
    result.and(saved).map(|()| report)
}

fn take_counts(task: &mut Task, earlier: Option<Task>, report: &Report, has_succeeded: bool) {
    task.paths.clone_from(&report.paths);
    if let Some(records) = &report.records {
        (task.done, task.failed) = (records.done(), records.failures.count);
        task.failures.clone_from(&records.failures.first);
        task.total = if has_succeeded { Some(records.total()) } else { task.total };
    } else if task.kind == TaskKind::ImportTraces {
        // A run that was killed never saved its count, but the store shows how far it got.
        let saved = |earlier: Task| if earlier.is_unfinished() { earlier.done } else { 0 };
        let before = earlier.map_or(0, |earlier| report.messages.already_there.max(saved(earlier)));
        task.total = Some(before + report.messages.planned_messages);
        task.done = before + report.messages.imported_messages;
    }
}
