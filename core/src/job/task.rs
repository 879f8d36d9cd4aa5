//! A task's identity and life. Running the same job again carries on its unfinished task, so that one undo takes
//! back all of it.

use serde::Serialize;

use super::contents::{Records, Traces};
use super::spec::JobSpec;
use crate::backup::Filter;
use crate::checkpoint::{Outcomes, Task, TaskKind, TaskState};
use crate::sources::records::RecordSource;
use crate::stores::{Context, Profile};
use crate::sync::{Engine, Gate, IdMap, People, Report};
use crate::time::Millis;
use crate::{Result, Text, digest, text};

/// The `job` of a watch's tasks.
const WATCH: &str = "watch";
const DAY_MS: Millis = 86_400_000;

/// The same source going to the same scope is the same job, even if the source has grown since.
pub(super) fn for_traces(spec: &JobSpec, traces: &Traces, gate: &Gate<'_>, engine: &Engine) -> Task {
    let mut job = String::new();
    if traces.is_hand_picked {
        let (assigned, _) = gate.assign(traces.conversations());
        let ids = assigned.iter().flat_map(|one| [&one.conversation.session_id, &one.scope.user_id]);
        job = format!("{:016x}", ids.map(|id| digest::of_id(id)).fold(0, digest::then));
    }
    let task = new_for_traces(spec, traces, job, engine);
    engine.context.checkpoint.unfinished(&task).unwrap_or(task)
}

/// All the cycles of one day, in UTC, are one task. So a year's list can still be read, and an undo takes back a day.
pub(super) fn for_watch(spec: &JobSpec, traces: &Traces, engine: &Engine) -> Task {
    let task = new_for_traces(spec, traces, WATCH.to_owned(), engine);
    let is_of_today = |last: &Task| last.created_at / DAY_MS == task.created_at / DAY_MS && !last.undone;
    let ledger = engine.context.checkpoint.ledger();
    let last = ledger.tasks.iter().rfind(|last| last.is_same_job(&task));
    last.filter(|last| last.is_unfinished() || is_of_today(last)).cloned().unwrap_or(task)
}

fn new_for_traces(spec: &JobSpec, traces: &Traces, job: String, engine: &Engine) -> Task {
    let (source, destination, scope) = (traces.label.clone(), engine.destination(), spec.scope.normalized());
    Task { source, destination, scope, job, ..Task::new(TaskKind::ImportTraces, &*engine.context.clock) }
}

/// Unless the last import of these records is unfinished, this is a new one, with the next number.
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

/// The last task of the same job that wrote something which has not been undone.
pub(super) fn last_to_write(job: &Task, engine: &Engine) -> Option<Task> {
    let mut tasks = engine.context.checkpoint.tasks().into_iter();
    tasks.find(|task| task.is_same_job(job) && !task.undone && !task.wrote_nothing())
}

/// The last import of these records that has not been undone, passing over those that found nothing to write.
pub(super) fn last_of(spec: &JobSpec, records: &Records, engine: &Engine) -> Option<Task> {
    imports_of(spec, records, engine)
        .1
        .into_iter()
        .find(|task| task.is_unfinished() || !task.undone && !task.wrote_nothing())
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
        #[serde(skip_serializing_if = "Option::is_none")]
        agents: Option<&'a Profile>,
    }
    let choices = Choices {
        filter: &records.filter,
        skip_existing: spec.memories.skip_existing,
        one_user: spec.people == People::OneUser,
        one_agent: spec.memories.one_agent,
        user_map: spec.people.ids(),
        agents: spec.agent_per_person(),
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
    let Context { checkpoint, clock, monitor, options } = context;
    let mut report = Report { task_id: task.id.clone(), dry_run: options.dry_run, ..Report::default() };
    if options.dry_run {
        return work(&task, &mut report).await.map(|()| report);
    }
    let mut task = Task { state: TaskState::Running, finished_at: None, error: None, ..task };
    checkpoint.save(&task).await?;
    let result = work(&task, &mut report).await;
    if task.job == WATCH {
        add_cycle(checkpoint.rows_of(&task.id), result.is_ok().then_some(report.outcomes), &mut task);
    } else {
        take_counts(&mut task, &report);
    }
    task.end(result.as_ref().err(), &**clock);
    let saved = checkpoint.save(&task).await;
    if let Err(error) = checkpoint.compact_if_due().await {
        let Text { en, zh } = error.message;
        monitor.warn(text!(
            "The checkpoint is whole, but could not be made smaller. {en}",
            "检查点完好，但未能压缩。{zh}"
        ));
    }
    result.and(saved).map(|()| report)
}

/// Each cycle has other conversations, so they add up. One that failed comes again, and is counted then.
fn add_cycle(written: u64, cycle: Option<Outcomes>, task: &mut Task) {
    let (sum, cycle) = (task.outcomes.unwrap_or_default(), cycle.unwrap_or_default());
    let outcomes = Outcomes {
        written,
        already_there: sum.already_there + cycle.already_there,
        left_out: sum.left_out + cycle.left_out,
        held_back: sum.held_back + cycle.held_back,
        failed: sum.failed + cycle.failed,
        pending: cycle.pending,
    };
    (task.outcomes, task.failed) = (Some(outcomes), outcomes.failed);
    (task.done, task.total) = (written, Some(written + outcomes.pending));
}

fn take_counts(task: &mut Task, report: &Report) {
    let outcomes = report.outcomes;
    (task.outcomes, task.failed) = (Some(outcomes), outcomes.failed);
    task.remembered = report.extraction.remembered.or(task.remembered);
    task.paths.clone_from(&report.paths);
    (task.done, task.total) = match task.kind {
        TaskKind::ImportTraces => (outcomes.written, Some(outcomes.written + outcomes.pending)),
        _ => (outcomes.total() - outcomes.failed - outcomes.pending, Some(outcomes.total())),
    };
    task.failures =
        report.records.as_ref().map_or(&report.unreadable, |records| &records.failures.first).clone();
}
