//! One cycle of a watch: reads what is new and, if any of it has gone quiet, opens the store and writes that.

use std::rc::Rc;

use foldhash::HashSet;
use serde_json::json;

use super::quiet::Quiet;
use super::told::Told;
use super::{Cycle, expect_traces};
use crate::checkpoint::{Outcomes, Task};
use crate::conversation::Options;
use crate::job::contents::{Contents, Traces};
use crate::job::cursor::CursorSlot;
use crate::job::resources::{OpenSource, Resources, no_such_target};
use crate::job::spec::{JobSpec, SourceSpec};
use crate::job::steps::Job;
use crate::job::{checks, reading, task};
use crate::sources::growing::{Growing, Growth};
use crate::sources::{self, Source};
use crate::stores::WriteOptions;
use crate::sync::Engine;
use crate::time::Millis;
use crate::{Result, error};

pub(super) struct Watcher<'a> {
    open: &'a Resources,
    interval_ms: u64,
    /// `None` until the store has answered once.
    state: Option<State>,
    told: Told,
}

/// What a watch remembers, so that a cycle with nothing to write needs neither the store nor the checkpoint.
struct State {
    slot: CursorSlot,
    /// Whether the checkpoint had a cursor that held, when it was last open.
    is_saved: bool,
    options: Options,
    /// The tasks that were undone before the watch began.
    undone: HashSet<String>,
    quiet: Quiet,
}

impl<'a> Watcher<'a> {
    pub fn new(open: &'a Resources, interval_ms: u64) -> Self {
        Self { open, interval_ms, state: None, told: Told::default() }
    }

    pub async fn cycle(&mut self, cycle: &mut Cycle) -> Result<()> {
        let mut state = match self.state.take() {
            Some(state) => state,
            None => Box::pin(self.begin()).await?,
        };
        let result = self.read_and_write(&mut state, cycle).await;
        cycle.waiting = state.quiet.waiting();
        self.state = Some(state);
        result
    }

    /// Finds the faults that would otherwise show only with the first conversation, and takes up the saved cursor.
    async fn begin(&self) -> Result<State> {
        let Resources { spec, monitor, .. } = self.open;
        let looking = self.job(WriteOptions { dry_run: true, ..spec.writing.clone() });
        let kind = looking.kind().await?;
        expect_traces(kind).and_then(|()| checks::settings_fit(spec, kind))?;
        looking.check_store().await?;
        let engine = looking.open.engine().await?;
        monitor.unless_cancelled(engine.store().check(&spec.scope)).await?;
        let key = match &spec.source {
            SourceSpec::Files(files) => json!([env!("CARGO_PKG_VERSION"), files, spec.reading]),
            _ => json!(source_of(&looking.open).await?.cursor_key()),
        };
        let slot = CursorSlot::keyed(&key, spec, &engine);
        let saved = if spec.writing.resume { slot.saved(&engine).await? } else { None };
        let ledger = engine.context.checkpoint.ledger();
        Ok(State {
            slot,
            is_saved: saved.is_some(),
            options: reading::options(spec, ledger.patterns.clone()),
            undone: ledger.tasks.iter().filter(|task| task.undone).map(|task| task.id.clone()).collect(),
            quiet: Quiet::new(self.interval_ms, saved.flatten()),
        })
    }

    async fn read_and_write(&mut self, state: &mut State, cycle: &mut Cycle) -> Result<()> {
        let Resources { spec, monitor, .. } = self.open;
        loop {
            let (mut traces, is_unsettled) = self.read(state, cycle.started_at).await?;
            let excluded = self.told.newly_excluded(&traces, &spec.filter);
            reading::narrow(spec, &mut traces)?;
            let loaded = &mut traces.loaded;
            cycle.outcomes.left_out = excluded.iter().map(|(_, count)| count).sum();
            loaded.preview.excluded = excluded;
            // Such as an excluded turn, which a later trace may resend. They are saved with the next write.
            state.options.known.add(&loaded.preview.patterns);
            self.told.keep_new(loaded);
            loaded.warnings.drain(..).for_each(|warning| monitor.warn(warning));
            cycle.outcomes.failed += loaded.problems.count;
            cycle.unreadable.extend(loaded.problems.listed.iter().cloned());

            let now = (!is_unsettled).then_some(cycle.started_at);
            let chosen = state.quiet.choose(&loaded.preview.conversations, loaded.cursor.take(), now);
            if chosen.is_empty() {
                return Ok(());
            }
            loaded.preview.keep(chosen);
            loaded.preview.patterns.clone_from(&state.options.known);

            // The lock is taken here, and goes with this job.
            let job = self.job(WriteOptions { is_cycle_of_watch: true, ..spec.writing.clone() });
            let engine = job.open.engine().await?;
            expect_nothing_undone(&engine, &traces, &state.undone)?;
            if !state.is_saved || state.slot.saved(&engine).await?.is_some() {
                return Box::pin(write(&job, &engine, Rc::new(traces), state, cycle)).await;
            }
            // Something was taken back, or the store has lost rows. As for any import, the whole source is compared.
            (state.quiet, state.is_saved) = (Quiet::new(self.interval_ms, None), false);
        }
    }

    /// Also says whether a file was caught in the middle of a write.
    async fn read(&self, State { options, quiet, .. }: &State, now: Millis) -> Result<(Traces, bool)> {
        let Resources { spec, ports, monitor, .. } = self.open;
        let SourceSpec::Files(files) = &spec.source else {
            // Opened anew, since a key that was withdrawn may look like a source with nothing in it.
            let source = source_of(&self.job(spec.writing.clone()).open).await?;
            let loaded = sources::load(&*source, options, quiet.cursor(), monitor, None).await?;
            return Ok((Traces::new(source, loaded, options), false));
        };
        let inputs = &monitor.unless_cancelled(ports.files(&files.paths)).await?;
        let interval = Millis::try_from(self.interval_ms).unwrap_or(Millis::MAX);
        let recently = now.saturating_sub(interval)..now.saturating_add(interval);
        let Growth { files, loaded, is_unsettled } =
            Growing { inputs, options, monitor, recently }.read(quiet.cursor()).await?;
        Ok((Traces::new(Rc::new(files), loaded, options), is_unsettled))
    }

    fn job(&self, writing: WriteOptions) -> Job {
        let Resources { spec, ports, monitor, .. } = self.open;
        Job::new(JobSpec { writing, ..spec.clone() }, ports.clone(), monitor.clone())
    }
}

async fn source_of(open: &Resources) -> Result<Rc<dyn Source>> {
    let OpenSource::Traces(source) = open.source().await? else { return Err(no_such_target()) };
    Ok(source.clone())
}

async fn write(
    job: &Job,
    engine: &Engine,
    traces: Rc<Traces>,
    state: &mut State,
    cycle: &mut Cycle,
) -> Result<()> {
    let (checkpoint, task) = (&engine.context.checkpoint, task::for_watch(&job.open.spec, &traces, engine));
    let (id, rows_before) = (task.id.clone(), checkpoint.rows_of(&task.id));
    checkpoint.extend(Some(&task));
    let result = job.import(&Contents::Traces(traces.clone()), task).await;
    checkpoint.extend(None);
    cycle.outcomes.written = checkpoint.rows_of(&id).saturating_sub(rows_before);
    cycle.task_id = checkpoint.task(&id).ok().map(|task| task.id);
    state.options.known.add(&checkpoint.ledger().patterns);

    let report = cycle.report.insert(result?);
    let (written, already_there) = (report.messages.imported_messages, report.messages.already_there);
    cycle.outcomes = Outcomes { written, already_there, failed: cycle.outcomes.failed, ..report.outcomes };
    if let (0, deferred @ 1..) = (written, report.messages.deferred) {
        return Err(error!(
            TooLarge,
            "{deferred} message(s) can never be written, since none fits within {MaxModelCalls}; raise it.",
            "有 {deferred} 条消息永远无法写入，因为 {MaxModelCalls:#} 容纳不下其中任何一条；请调大。"
        ));
    }
    let dealt_with =
        traces.conversations().iter().filter(|one| !report.deferred_conversations.contains(&one.session_id));
    dealt_with.for_each(|conversation| state.quiet.finish(conversation));
    state.slot.clone().save(state.quiet.cursor().cloned(), engine).await?;
    state.is_saved = true;
    Ok(())
}

/// A whole task that was undone is written again by the next import, and that must be one which a person has started.
fn expect_nothing_undone(engine: &Engine, traces: &Traces, known: &HashSet<String>) -> Result<()> {
    let (ledger, destination) = (engine.context.checkpoint.ledger(), engine.destination());
    let is_ours = |task: &Task| task.source == traces.label && task.destination == destination;
    let undone = ledger.tasks.iter().find(|task| task.undone && is_ours(task) && !known.contains(&task.id));
    undone.map_or(Ok(()), |Task { id, .. }| {
        Err(error!(
            Mismatch,
            "Task {id} was undone while this watch ran, and going on would write it again; change the job if need be, and start the watch anew.",
            "任务 {id} 在监视期间被撤销，继续运行会再次写入它的内容；请按需修改作业，然后重新开始监视。"
        ))
    })
}
