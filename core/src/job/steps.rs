//! The steps that a host can take with a job.

use std::cell::Cell;
use std::rc::Rc;

use super::contents::{Contents, Kind, Records, Traces};
use super::cursor::CursorSlot;
use super::gated::{Gated, gate};
use super::mend::{Mended, Mending};
use super::plan::{self, Plan};
use super::ports::{Access, Ports};
use super::resources::{Resources, no_such_target};
use super::spec::{JobSpec, MemorySettings, SourceSpec, Target};
use super::watch::{self, Cycle};
use super::{checks, export, patterns, reading, save, task};
use crate::Result;
use crate::checkpoint::Task;
use crate::monitor::Monitor;
use crate::ports::Output;
use crate::sources::{Cursor, Early};
use crate::sync::{
    self, Deletion, Engine, Payload, Repeats, Replacement, Report, SessionCheck, Transfer, Verification,
};

pub struct Job {
    pub(super) open: Resources,
    replace_profile: Cell<Option<bool>>,
}

impl Job {
    pub fn new(spec: JobSpec, ports: Rc<dyn Ports>, monitor: Monitor) -> Self {
        Self {
            replace_profile: spec.memories.replace_profile.into(),
            open: Resources::new(spec, ports, monitor),
        }
    }

    /// What the source holds. For files, that takes a look at the start of each.
    pub async fn kind(&self) -> Result<Kind> {
        self.open.kind().await
    }

    /// What running it needs to have to itself.
    pub async fn access(&self) -> Result<Access> {
        self.open.access().await
    }

    /// The whole job: reads what is new, and writes it to the target. `on_read` is shown that, except in an export.
    pub async fn run(&self, on_read: impl AsyncFnOnce(&Contents) -> Result<()>) -> Result<Report> {
        match &self.open.spec.target {
            Some(Target::Backup { .. }) => self.export(self.export_task().await?).await,
            Some(Target::File { folder, name }) => save::run(&self.open, folder, name, on_read).await,
            _ => {
                let contents = self.read_new(None).await?;
                on_read(&contents).await?;
                self.import(&contents, self.task(&contents).await?).await
            }
        }
    }

    /// Imports what is new every so many milliseconds, until it is cancelled or meets a fault that needs a person.
    /// The store and the checkpoint are open only during a cycle that writes.
    pub async fn watch(&self, interval_ms: u64, on_cycle: impl FnMut(&Cycle) -> Result<()>) -> Result<()> {
        watch::run(self, interval_ms, on_cycle).await
    }

    /// Fails if an id or the key is missing that the target store needs, even in a dry run. It sends nothing, so a
    /// host can call it before a long read.
    pub async fn check_store(&self) -> Result<()> {
        self.check_store_for(self.kind().await?).await
    }

    async fn check_store_for(&self, kind: Kind) -> Result<()> {
        let mut spec = self.open.spec.clone();
        spec.writing.dry_run = false;
        checks::target_fits(&spec, kind)?;
        self.open.ports.store(spec.destination().ok_or_else(no_such_target)?).await.map(drop)
    }

    /// Reads the whole source, and keeps what the filters choose.
    pub async fn read(&self, early: Option<Early<'_>>) -> Result<Contents> {
        reading::all(&self.open, early).await
    }

    /// As [`Self::read`], but where the source has a cursor, only what has changed since this job last ran.
    pub async fn read_new(&self, early: Option<Early<'_>>) -> Result<Contents> {
        reading::what_is_new(&self.open, early).await
    }

    /// What importing these contents would do. The store is not asked.
    pub async fn plan(&self, contents: &Contents) -> Result<Plan> {
        Ok(plan::plan(&self.open.spec, contents, &self.open.engine().await?))
    }

    /// The agents that have another profile than these contents would give them. Ask the user, and pass a yes to
    /// [`Self::replace_profiles`].
    pub async fn profiles_in_the_way(&self, contents: &Contents) -> Result<Vec<String>> {
        let Contents::Records(records) = contents else { return Ok(Vec::new()) };
        let engine = self.open.engine().await?;
        let gate = gate(&self.open.spec, contents, &engine)?;
        Ok(sync::Profiles::compare(&engine, &gate, &records.preview).await?.in_the_way())
    }

    pub fn replace_profiles(&self) {
        self.replace_profile.set(Some(true));
    }

    /// The unfinished task of this same job, or else a new one that is not yet in the checkpoint.
    pub async fn task(&self, contents: &Contents) -> Result<Task> {
        let engine = self.open.engine().await?;
        Ok(match contents {
            Contents::Traces(traces) => {
                task::for_traces(&self.open.spec, traces, &gate(&self.open.spec, contents, &engine)?, &engine)
            }
            Contents::Records(records) => task::for_records(&self.open.spec, records, &engine),
        })
    }

    /// The task that, imported, writes just what [`Self::verify`] finds missing. It is the import that is being
    /// repaired, if the checkpoint has it, so that one undo takes back both.
    pub async fn repair_task(&self, contents: &Contents) -> Result<Task> {
        let (engine, next) = (self.open.engine().await?, self.task(contents).await?);
        let repaired = match contents {
            Contents::Traces(_) => task::last_to_write(&next, &engine),
            Contents::Records(records) => task::last_of(&self.open.spec, records, &engine),
        };
        Ok(repaired.unwrap_or(next))
    }

    /// Writes what the store lacks, as this task, and reads it back. Running a task again never doubles anything.
    pub async fn import(&self, contents: &Contents, task: Task) -> Result<Report> {
        checks::target_fits(&self.open.spec, contents.kind())?;
        let engine = self.open.engine().await?;
        let gated = Gated::new(&self.open.spec, contents, &engine)?;
        gated.admit()?;
        let work = async |task: &Task, report: &mut Report| {
            if let Contents::Traces(traces) = contents {
                patterns::remember(traces, &engine.context).await?;
            }
            let result = self.transfer(&gated, task).import(report).await;
            if let Contents::Traces(traces) = contents {
                traces.count_unreadable(report);
                traces.count_excluded(report);
            }
            result
        };
        let report = task::run(task, &engine.context, work).await?;
        if let Contents::Traces(traces) = contents
            && !report.dry_run
            && report.messages.deferred == 0
            && let Some((slot, cursor)) = self.next_cursor(traces, &engine)
        {
            slot.save(Some(cursor), &engine).await?;
        }
        Ok(report)
    }

    /// Sorts every message and memory into same, missing, doubled or not ours. It writes nothing, and as a dry run
    /// it locks nothing either.
    pub async fn verify(&self, contents: &Contents) -> Result<Verification> {
        self.check_store_for(contents.kind()).await?;
        let (engine, task) = (self.open.engine().await?, self.repair_task(contents).await?);
        let mut verification =
            self.transfer(&Gated::new(&self.open.spec, contents, &engine)?, &task).verify().await?;
        if let Contents::Traces(traces) = contents {
            verification.excluded.clone_from(&traces.loaded.preview.excluded);
        }
        Ok(verification)
    }

    /// Has the store extract again just the rows of these contents that this checkpoint sent for extraction and has never
    /// seen give a memory. Then it verifies.
    pub async fn redo(&self, contents: &Contents) -> Result<Verification> {
        self.check_store_for(contents.kind()).await?;
        let (engine, task) = (self.open.engine().await?, self.repair_task(contents).await?);
        if !self.open.spec.writing.dry_run {
            self.transfer(&Gated::new(&self.open.spec, contents, &engine)?, &task).redo().await?;
        }
        self.verify(contents).await
    }

    pub async fn repair(&self, contents: &Contents) -> Result<Report> {
        self.import(contents, self.repair_task(contents).await?).await
    }

    /// Empties sessions that a verification found doubled, once their rows are safe in `backup`. Ask the user first,
    /// and repair afterwards.
    pub async fn replace(
        &self,
        contents: &Contents,
        sessions: &[SessionCheck],
        backup: Box<dyn Output>,
    ) -> Result<Replacement> {
        let engine = self.open.engine().await?;
        // Nothing is deleted that the repair would then refuse to write.
        Gated::new(&self.open.spec, contents, &engine)?.admit()?;
        sync::replace(&engine, sessions, backup).await
    }

    /// Verifies, removes what should not be there, writes what is missing, and verifies again. `before` is called if
    /// anything is amiss. Rows are deleted only if it gives a file to save them to.
    pub async fn mend(
        &self,
        contents: &Contents,
        before: impl AsyncFnOnce(Mending<'_>) -> Result<Option<Box<dyn Output>>>,
    ) -> Result<Mended> {
        let found = self.verify(contents).await?;
        if found.is_exact() {
            return Ok(Mended { verification: found, replacement: None, repair: None });
        }
        let sessions: Vec<_> = found.sessions_to_replace().cloned().collect();
        let file_name = format!("memferry-replaced-{}.jsonl", self.open.ports.clock().now());
        let backup = before(Mending { found: &found, deletion: Deletion::of(&sessions), file_name }).await?;
        let replacement = match backup {
            Some(backup) => Some(self.replace(contents, &sessions, backup).await?),
            None => None,
        };
        let repair = Some(self.repair(contents).await?);
        Ok(Mended { verification: self.verify(contents).await?, replacement, repair })
    }

    /// Verifies, after those of [`Self::mend`] and [`Self::redo`] that are asked for.
    pub async fn verify_after(
        &self,
        contents: &Contents,
        mend: Option<impl AsyncFnOnce(Mending<'_>) -> Result<Option<Box<dyn Output>>>>,
        redo: bool,
    ) -> Result<Mended> {
        let only = |verification| Mended { verification, replacement: None, repair: None };
        Ok(match (mend, redo) {
            (None, false) => only(self.verify(contents).await?),
            (None, true) => only(self.redo(contents).await?),
            (Some(before), false) => self.mend(contents, before).await?,
            (Some(before), true) => {
                let mended = self.mend(contents, before).await?;
                Mended { verification: self.redo(contents).await?, ..mended }
            }
        })
    }

    /// Writes every line that is bad, or that the target would skip, for the user to mend. Returns the path.
    pub async fn save_failures(&self, contents: &Contents, output: Box<dyn Output>) -> Result<String> {
        let Contents::Records(records) = contents else { return Err(save::nothing_to_save()) };
        let engine =
            if self.open.spec.destination().is_some() { Some(self.open.engine().await?) } else { None };
        let gate = engine.as_ref().map(|engine| gate(&self.open.spec, contents, engine)).transpose()?;
        let Records { source, filter, .. } = &**records;
        source
            .save_lines(
                filter,
                &|entry| gate.as_ref().map_or(entry.item.is_err(), |gate| gate.admit(entry).is_err()),
                output,
                &self.open.monitor,
            )
            .await
    }

    /// A new task for an export, not yet in the checkpoint.
    pub async fn export_task(&self) -> Result<Task> {
        Ok(export::task(self.open.store_source().await?, &*self.open.ports.clock()))
    }

    /// The files that an export would replace, counting those that the keys may not look for.
    pub async fn files_replaced(&self) -> Result<Vec<String>> {
        let (SourceSpec::Store(source), Some(Target::Backup { folder, name })) =
            (&self.open.spec.source, &self.open.spec.target)
        else {
            return Err(no_such_target());
        };
        let folder = self.open.ports.folder(folder).await?;
        let Some(name) = name else { return Ok(Vec::new()) };
        export::files_replaced(&*folder, name, source.with_conversations).await
    }

    /// Writes the backup, as this task.
    pub async fn export(&self, task: Task) -> Result<Report> {
        let Some(Target::Backup { folder, name }) = &self.open.spec.target else {
            return Err(no_such_target());
        };
        let (source, context) = (self.open.store_source().await?, self.open.context().await?);
        let (folder, filter) = (self.open.ports.folder(folder).await?, self.open.spec.record_filter());
        let export = export::Export {
            source,
            filter: &filter,
            folder: &*folder,
            name: name.as_deref(),
            type_map: &self.open.spec.memories.type_map,
            context: &context,
        };
        task::run(task, &context, async |task: &Task, report: &mut Report| export.run(task, report).await)
            .await
    }

    fn transfer<'a>(&'a self, gated: &'a Gated<'a>, task: &'a Task) -> Transfer<'a> {
        let Gated { contents, engine, gate, assigned, held_back, .. } = gated;
        let payload = match contents {
            Contents::Traces(_) => Payload::Conversations { assigned, held_back },
            Contents::Records(records) => Payload::Records {
                source: &records.source,
                filter: &records.filter,
                preview: &records.preview,
                repeats: match self.open.spec.memories {
                    MemorySettings { skip_existing: true, .. } => Repeats::SkipSameText,
                    MemorySettings { again: true, .. } => Repeats::Write,
                    _ => Repeats::SkipSameRecord,
                },
                cleaning: &self.open.spec.reading,
                replace_profile: self.replace_profile.get(),
                extract_history: self.open.spec.memories.extract_history,
            },
        };
        Transfer { engine, gate, payload, task }
    }

    /// What was read from another job's cursor, or through its filter, is not all that this job lacks, so it moves nothing.
    fn next_cursor(&self, traces: &Traces, engine: &Engine) -> Option<(CursorSlot, Cursor)> {
        let slot = CursorSlot::of(&*traces.source, &self.open.spec, engine)?;
        let has_own_filter = traces.narrowed_by.iter().all(|filter| *filter == self.open.spec.filter);
        let cursor = traces.loaded.cursor.clone().filter(|_| has_own_filter)?;
        traces.since.as_ref().is_none_or(|since| *since == slot).then_some((slot, cursor))
    }
}
