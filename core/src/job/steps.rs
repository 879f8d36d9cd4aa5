//! The steps that a host can take with a job.

use std::rc::Rc;

use async_once_cell::OnceCell;

use super::contents::{Contents, Kind, Records, Traces, read_traces_since};
use super::cursor::CursorSlot;
use super::plan::{self, Plan};
use super::ports::{Access, OpenCheckpoint, Ports};
use super::spec::{JobSpec, MemorySettings, SourceSpec, StoreSpec, Target};
use super::{checks, export, files, save, task};
use crate::checkpoint::Task;
use crate::conversation::Options;
use crate::monitor::Monitor;
use crate::ports::Output;
use crate::sources::opik::Opik;
use crate::sources::records::{self, RecordSource, StoreSource};
use crate::sources::{Cursor, Early, Files, Source};
use crate::stores::{Context, Stores, WriteOptions};
use crate::sync::{
    self, Engine, Payload, Repeats, Replacement, Report, SessionCheck, Transfer, Verification,
};
use crate::{Error, ErrorCode, Result, error};

/// It opens its source and its checkpoint when it first needs them, and holds them until it is dropped.
pub struct Job {
    spec: JobSpec,
    ports: Rc<dyn Ports>,
    monitor: Monitor,
    source: OnceCell<OpenSource>,
    checkpoint: OnceCell<OpenCheckpoint>,
}

enum OpenSource {
    Traces(Rc<dyn Source>),
    Records(RecordSource),
}

impl Job {
    pub fn new(spec: JobSpec, ports: Rc<dyn Ports>, monitor: Monitor) -> Self {
        Self { spec, ports, monitor, source: OnceCell::new(), checkpoint: OnceCell::new() }
    }

    /// What the source holds. For files, that takes a look at the start of each.
    pub async fn kind(&self) -> Result<Kind> {
        Ok(match &self.spec.source {
            SourceSpec::Sample | SourceSpec::Opik(_) => Kind::Traces,
            SourceSpec::Files(files) if files.are_traces => Kind::Traces,
            SourceSpec::Files(_) if matches!(self.source().await?, OpenSource::Traces(_)) => Kind::Traces,
            SourceSpec::Files(_) | SourceSpec::Store(_) => Kind::Records,
        })
    }

    /// The whole job: reads what is new, and writes it to the target. `on_read` is shown that, except in an export.
    pub async fn run(&self, on_read: impl AsyncFnOnce(&Contents) -> Result<()>) -> Result<Report> {
        match &self.spec.target {
            Some(Target::Backup { .. }) => self.export(self.export_task().await?).await,
            Some(Target::File { folder, name }) => self.save(folder, name, on_read).await,
            _ => {
                let contents = self.read_new(None).await?;
                on_read(&contents).await?;
                self.import(&contents, self.task(&contents).await?).await
            }
        }
    }

    /// Fails if an id or the key is missing that the target store needs, even in a dry run. It sends nothing, so a
    /// host can call it before a long read.
    pub async fn check_store(&self) -> Result<()> {
        self.check_store_for(self.kind().await?).await
    }

    async fn check_store_for(&self, kind: Kind) -> Result<()> {
        let mut spec = self.spec.clone();
        spec.writing.dry_run = false;
        checks::target_fits(&spec, kind)?;
        self.ports.store(spec.destination().ok_or_else(no_such_target)?).await.map(drop)
    }

    /// Reads the whole source, and keeps what the filters choose.
    pub async fn read(&self, early: Option<Early<'_>>) -> Result<Contents> {
        self.check().await?;
        match self.source().await? {
            OpenSource::Traces(source) => self.read_traces(source, None, early).await,
            OpenSource::Records(source) => Ok(self.read_records(source, None).await?.0),
        }
    }

    /// As [`Self::read`], but where the source has a cursor, only what has changed since this job last ran.
    pub async fn read_new(&self, early: Option<Early<'_>>) -> Result<Contents> {
        let WriteOptions { dry_run, resume, include_undone, .. } = self.spec.writing;
        self.check().await?;
        let OpenSource::Traces(source) = self.source().await? else { return self.read(early).await };
        if dry_run || source.cursor_key().is_none() {
            return self.read(early).await;
        }
        let engine = self.engine().await?;
        // Reading a service can take minutes, so first look for the faults that no retry would mend.
        match self.monitor.unless_cancelled(engine.store().check(&self.spec.scope)).await {
            Err(error) if matches!(error.code, ErrorCode::Auth | ErrorCode::WrongAddress) => {
                return Err(error);
            }
            _ => {}
        }
        let since = match CursorSlot::of(&**source, &self.spec, &engine).filter(|_| resume && !include_undone)
        {
            Some(slot) => slot.load(&engine).await?.map(|cursor| (slot, cursor)),
            None => None,
        };
        self.read_traces(source, since, early).await
    }

    /// What importing these contents would do. The store is not asked.
    pub async fn plan(&self, contents: &Contents) -> Result<Plan> {
        Ok(plan::plan(&self.spec, contents, &self.engine().await?))
    }

    /// The unfinished task of this same job, or else a new one that is not yet in the checkpoint.
    pub async fn task(&self, contents: &Contents) -> Result<Task> {
        let engine = self.engine().await?;
        Ok(match contents {
            Contents::Traces(traces) => {
                task::for_traces(&self.spec, traces, &plan::gate(&self.spec, contents, &engine)?, &engine)
            }
            Contents::Records(records) => task::for_records(&self.spec, records, &engine),
        })
    }

    /// The task that, imported, writes just what [`Self::verify`] finds missing.
    pub async fn repair_task(&self, contents: &Contents) -> Result<Task> {
        match contents {
            Contents::Traces(_) => self.task(contents).await,
            Contents::Records(records) => Ok(task::to_repair(&self.spec, records, &self.engine().await?)),
        }
    }

    /// Writes what the store lacks, as this task, and reads it back. Running a task again never doubles anything.
    pub async fn import(&self, contents: &Contents, task: Task) -> Result<Report> {
        checks::target_fits(&self.spec, contents.kind())?;
        let engine = self.engine().await?;
        plan::admit(&self.spec, contents, &engine)?;
        let work = async |task: &Task, report: &mut Report| {
            let result = self.transfer(contents, task, &engine)?.import(report).await;
            if let Contents::Traces(traces) = contents {
                (report.outcomes.failed, report.unreadable) =
                    (traces.loaded.problems.count, traces.unreadable());
            }
            result
        };
        let report = task::run(task, &engine.context, work).await?;
        if let Contents::Traces(traces) = contents
            && report.is_complete()
            && let Some((slot, cursor)) = self.next_cursor(traces, &engine)
        {
            slot.save(cursor, &engine).await?;
        }
        Ok(report)
    }

    /// Sorts every message and memory into same, missing, doubled or not ours. It writes nothing, and as a dry run
    /// it locks nothing either.
    pub async fn verify(&self, contents: &Contents) -> Result<Verification> {
        self.check_store_for(contents.kind()).await?;
        let (engine, task) = (self.engine().await?, self.repair_task(contents).await?);
        self.transfer(contents, &task, &engine)?.verify().await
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
        let engine = self.engine().await?;
        // Nothing is deleted that the repair would then refuse to write.
        plan::admit(&self.spec, contents, &engine)?;
        sync::replace(&engine, sessions, backup).await
    }

    /// Writes every line that is bad, or that the target would skip, for the user to mend. Returns the path.
    pub async fn save_failures(&self, contents: &Contents, output: Box<dyn Output>) -> Result<String> {
        let Contents::Records(records) = contents else { return Err(save::nothing_to_save()) };
        let engine = if self.spec.destination().is_some() { Some(self.engine().await?) } else { None };
        let gate = engine.as_ref().map(|engine| plan::gate(&self.spec, contents, engine)).transpose()?;
        let Records { source, filter, .. } = &**records;
        source
            .save_lines(
                filter,
                &|entry| gate.as_ref().map_or(entry.item.is_err(), |gate| gate.admit(entry).is_err()),
                output,
                &self.monitor,
            )
            .await
    }

    /// A new task for an export, not yet in the checkpoint.
    pub async fn export_task(&self) -> Result<Task> {
        Ok(export::task(self.store_source().await?, &*self.ports.clock()))
    }

    /// The files that an export would replace, counting those that the keys may not look for.
    pub async fn files_replaced(&self) -> Result<Vec<String>> {
        let (SourceSpec::Store(source), Some(Target::Backup { folder, name })) =
            (&self.spec.source, &self.spec.target)
        else {
            return Err(no_such_target());
        };
        let folder = self.ports.folder(folder).await?;
        let Some(name) = name else { return Ok(Vec::new()) };
        export::files_replaced(&*folder, name, source.with_conversations).await
    }

    /// Writes the backup, as this task.
    pub async fn export(&self, task: Task) -> Result<Report> {
        let Some(Target::Backup { folder, name }) = &self.spec.target else { return Err(no_such_target()) };
        let (source, context) = (self.store_source().await?, self.context().await?);
        let (folder, filter) = (self.ports.folder(folder).await?, self.spec.record_filter());
        let export = export::Export {
            source,
            filter: &filter,
            folder: &*folder,
            name: name.as_deref(),
            context: &context,
        };
        task::run(task, &context, async |task: &Task, report: &mut Report| export.run(task, report).await)
            .await
    }

    /// What running it needs to have to itself.
    pub async fn access(&self) -> Result<Access> {
        let is_real = !self.spec.writing.dry_run;
        let mut access = Access { records: is_real && self.spec.target.is_some(), ..Access::default() };
        if let Some(store) = self.spec.destination().filter(|_| is_real) {
            access.writes = Some(self.ports.store(store).await?.conversations.destination());
        }
        if let SourceSpec::Store(source) = &self.spec.source {
            access.reads = Some(self.source_stores(source).await?.conversations.destination());
        }
        Ok(access)
    }

    async fn check(&self) -> Result<()> {
        let kind = self.kind().await?;
        checks::settings_fit(&self.spec, kind).and_then(|()| checks::target_fits(&self.spec, kind))
    }

    async fn source(&self) -> Result<&OpenSource> {
        self.source.get_or_try_init(self.monitor.unless_cancelled(self.open_source())).await
    }

    async fn open_source(&self) -> Result<OpenSource> {
        Ok(match &self.spec.source {
            SourceSpec::Sample => OpenSource::Traces(Rc::new(Files::sample())),
            SourceSpec::Opik(opik) => {
                OpenSource::Traces(Rc::new(Opik::new(self.ports.opik(opik).await?, opik.query.clone())))
            }
            SourceSpec::Files(spec) => {
                let inputs = self.ports.files(&spec.paths).await?;
                if !spec.are_traces
                    && let Some(files) =
                        files::record_files(&inputs, &spec.paths, &*self.ports, &self.monitor).await?
                {
                    return Ok(OpenSource::Records(RecordSource::Files(files)));
                }
                OpenSource::Traces(Rc::new(Files(inputs)))
            }
            SourceSpec::Store(spec) => {
                let stores = self.source_stores(spec).await?;
                let known_scopes =
                    self.context().await?.checkpoint.scopes(&stores.conversations.destination());
                let StoreSpec { scope, with_conversations, .. } = spec.clone();
                OpenSource::Records(RecordSource::Store(Box::new(StoreSource {
                    stores,
                    scope,
                    known_scopes,
                    with_conversations,
                })))
            }
        })
    }

    async fn source_stores(&self, source: &StoreSpec) -> Result<Stores> {
        match self.spec.destination() {
            Some(_) => self.ports.store_to_copy(&source.store).await,
            None => self.ports.store(&source.store).await,
        }
    }

    async fn store_source(&self) -> Result<&StoreSource> {
        self.check().await?;
        let OpenSource::Records(RecordSource::Store(source)) = self.source().await? else {
            return Err(no_such_target());
        };
        Ok(source)
    }

    async fn context(&self) -> Result<Context> {
        let open = async { self.ports.checkpoint(&self.access().await?, &self.monitor).await };
        let checkpoint = self.checkpoint.get_or_try_init(open).await?.checkpoint.clone();
        let JobSpec { writing, reading, .. } = &self.spec;
        let options = WriteOptions { stitch: writing.stitch && !reading.no_stitch, ..writing.clone() };
        Ok(Context { checkpoint, clock: self.ports.clock(), monitor: self.monitor.clone(), options })
    }

    async fn engine(&self) -> Result<Engine> {
        let stores = self.ports.store(self.spec.destination().ok_or_else(no_such_target)?).await?;
        Ok(Engine { stores, context: self.context().await? })
    }

    async fn read_traces(
        &self,
        source: &Rc<dyn Source>,
        since: Option<(CursorSlot, Cursor)>,
        early: Option<Early<'_>>,
    ) -> Result<Contents> {
        let JobSpec { reading, filter, .. } = &self.spec;
        let files = if let SourceSpec::Files(files) = &self.spec.source { Some(files) } else { None };
        let projects = files.map_or(&[][..], |files| &files.projects);
        let project_id = if let [only] = projects { Some(only.clone()) } else { reading.project_id.clone() };
        let options = Options { project_id, ..reading.clone() };
        let mut traces = read_traces_since(source.clone(), &options, since, &self.monitor, early).await?;
        if let Some(files) = files {
            // Not the files that were found, since a folder may have gained some by the time the task is carried on.
            traces.label = files.paths.join(", ");
            traces.retain_projects(projects)?;
        }
        traces.retain(filter);
        Ok(Contents::Traces(Rc::new(traces)))
    }

    /// With an output, also writes the good records to it, and gives its path.
    async fn read_records(
        &self,
        source: &RecordSource,
        output: Option<Box<dyn Output>>,
    ) -> Result<(Contents, Option<String>)> {
        let filter = self.spec.record_filter();
        let (preview, path) = match output {
            Some(output) => records::clean(source, &filter, output, &self.monitor)
                .await
                .map(|(preview, path)| (preview, Some(path)))?,
            None => (records::preview(source, &filter, &self.monitor).await?, None),
        };
        Ok((Contents::Records(Rc::new(Records { source: source.clone(), filter, preview })), path))
    }

    /// Records go to the file as they are read, since a second pass over a gigabyte would double the time.
    async fn save(
        &self,
        folder: &str,
        name: &str,
        on_read: impl AsyncFnOnce(&Contents) -> Result<()>,
    ) -> Result<Report> {
        self.check().await?;
        let folder = if self.spec.writing.dry_run { None } else { Some(self.ports.folder(folder).await?) };
        let (contents, path) = match (self.source().await?, &folder) {
            (OpenSource::Records(source), Some(folder)) => {
                let fill = async |output| self.read_records(source, Some(output)).await;
                match save::write_file(&**folder, name, &self.monitor, fill).await {
                    Err(error) if error == save::nothing_to_save() => {
                        // Why nothing was good is still worth showing.
                        return on_read(&self.read(None).await?).await.and(Err(error));
                    }
                    written => written?,
                }
            }
            _ => (self.read(None).await?, None),
        };
        on_read(&contents).await?;
        match &contents {
            Contents::Traces(traces) => {
                save::traces(traces, folder.as_deref().map(|folder| (folder, name)), &self.monitor).await
            }
            Contents::Records(records) => Ok(save::report_of(records, path)),
        }
    }

    fn transfer<'a>(
        &'a self,
        contents: &'a Contents,
        task: &'a Task,
        engine: &'a Engine,
    ) -> Result<Transfer<'a>> {
        let payload = match contents {
            Contents::Traces(traces) => Payload::Conversations(traces.conversations()),
            Contents::Records(records) => Payload::Records {
                source: &records.source,
                filter: &records.filter,
                preview: &records.preview,
                repeats: match self.spec.memories {
                    MemorySettings { skip_existing: true, .. } => Repeats::SkipSameText,
                    MemorySettings { again: true, .. } => Repeats::Write,
                    _ => Repeats::SkipSameRecord,
                },
                cleaning: &self.spec.reading,
            },
        };
        Ok(Transfer { engine, gate: plan::gate(&self.spec, contents, engine)?, payload, task })
    }

    /// What was read from another job's cursor is not all that this job lacks, so it moves nothing.
    fn next_cursor(&self, traces: &Traces, engine: &Engine) -> Option<(CursorSlot, Cursor)> {
        let slot = CursorSlot::of(&*traces.source, &self.spec, engine)?;
        let cursor = traces.loaded.cursor.clone().filter(|_| traces.loaded.problems.is_empty())?;
        traces.since.as_ref().is_none_or(|since| *since == slot).then_some((slot, cursor))
    }
}

fn no_such_target() -> Error {
    error!(
        Usage,
        "This job has no source or target for that step; an import needs a store to write to, and an export one to read.",
        "此作业缺少该步骤所需的数据源或目标；导入需要目标存储，导出需要源存储。"
    )
}
