//! The import that is being prepared: what has been read, and how.

use leptos::prelude::*;
use leptos::task::spawn_local;
use memferry_core::bucket::Settings;
use memferry_core::conversation::Options;
use memferry_core::job::{FileSpec, JobSpec, SavedJob, SourceSpec};
use memferry_core::{Error, ErrorCode, backup};
use memferry_web_protocol::{
    BucketAddress, Earlier, Load, MemoriesOverview, Overview, Reload, TracesOverview, Unload,
};
use web_sys::File;

use super::preview::ViewState;
use super::start::ProjectChoice;
use crate::parts::memories::{FilterForm, ids};
use crate::route::Route;
use crate::{browser, ui, worker};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Step {
    #[default]
    Start,
    Opik,
    Reading,
    Traces,
    Memories,
}

#[derive(Default)]
pub struct Draft {
    pub step: RwSignal<Step>,
    /// The step of the preview that the worker holds, which stays until another source has been read.
    pub held: RwSignal<Option<Step>>,
    /// Why the last source could not be read.
    pub error: RwSignal<Option<Error>>,
    pub traces: RwSignal<TracesOverview>,
    pub memories: RwSignal<MemoriesOverview>,
    /// How many conversations can be shown of a source that is still being read.
    pub glimpsed: RwSignal<usize>,
    /// Fires when the worker's conversations have changed.
    pub changed: Trigger,
    /// As the controls show them, which is ahead of the preview while `rereading`.
    pub options: RwSignal<Options>,
    pub rereading: RwSignal<bool>,
    pub memory_filter: FilterForm,
    pub skip_existing: RwSignal<bool>,
    pub again: RwSignal<bool>,
    /// The source is this browser's own store.
    pub reads_this_browser: RwSignal<bool>,
    pub view: ViewState,
    pub opik: ProjectChoice,
    /// The earlier task's job, if what is new for it is being previewed.
    pub repeated: StoredValue<Option<JobSpec>>,
    /// The saved job that was opened, and what it asks for.
    pub job: StoredValue<Option<(SavedJob, JobSpec)>>,
    /// Those that it was read from, if they are on this device.
    files: StoredValue<Vec<File>, LocalStorage>,
    /// The options of the preview that is showing.
    applied: StoredValue<Options>,
    applied_memory_filter: RwSignal<backup::Filter>,
    /// Counts reads, so that the reply to an abandoned one is ignored.
    reads: StoredValue<usize>,
}

impl Draft {
    /// Where the navigation bar leads.
    pub fn route(&self) -> Route {
        if self.step.get() == Step::Start { Route::Start } else { Route::Import }
    }

    pub fn go(&self, step: Step) {
        self.set_step(step);
        untrack(|| self.route()).open();
    }

    /// Unlike `go`, it leaves a person who has gone to another screen there.
    fn set_step(&self, step: Step) {
        self.error.set(None);
        self.step.set(step);
        browser::focus_soon("h1");
    }

    pub fn start_over(&self) {
        self.next_read();
        worker::send(Unload);
        self.held.set(None);
        self.go(Step::Start);
    }

    pub fn open(&'static self, source: SourceSpec) {
        self.open_with(source, Settings::default(), &[], || {});
    }

    pub fn open_files(&'static self, files: Vec<File>) {
        self.open_with(source_of(&files), Settings::default(), &files, || {});
    }

    pub fn has_files(&self) -> bool {
        !self.files.read_value().is_empty()
    }

    /// Whether the preview is what the person is looking at.
    pub fn is_showing(&self) -> bool {
        Route::current() == Route::Import && self.held.get_untracked() == Some(self.step.get_untracked())
    }

    /// Reads these together with the preview's own, and keeps its rules, filters and ticks.
    pub fn add_files(&'static self, added: Vec<File>) {
        let identity = |file: &File| (browser::path_of(file), file.size(), file.last_modified());
        let mut files = self.files.get_value();
        let known: Vec<_> = files.iter().map(identity).collect();
        files.extend(added.into_iter().filter(|file| !known.contains(&identity(file))));
        let spec = JobSpec { source: source_of(&files), ..JobSpec::default() };
        self.load_or_go_back(Load { spec, earlier: Earlier::Extended, ..Load::default() }, &files, || {});
    }

    pub fn open_bucket(&'static self, address: BucketAddress, worked: impl FnOnce() + 'static) {
        let source = SourceSpec::Files(FileSpec { paths: vec![address.url], ..FileSpec::default() });
        self.open_with(source, address.settings, &[], worked);
    }

    /// Reads a new source with the default rules, and calls `worked` if that succeeds.
    fn open_with(
        &'static self,
        source: SourceSpec,
        bucket: Settings,
        files: &[File],
        worked: impl FnOnce() + 'static,
    ) {
        let user_ids = match &source {
            SourceSpec::Store(from) if !from.store.is_local() => ids(&from.scope.user_id),
            _ => Vec::new(),
        };
        let spec = JobSpec { source, ..JobSpec::default() }
            .with_record_filter(backup::Filter { user_ids, ..backup::Filter::default() });
        self.load_or_go_back(
            Load { spec, bucket, only_new: false, earlier: self.replacing() },
            files,
            worked,
        );
    }

    pub fn open_job(&'static self, job: SavedJob, load: Load, files: &[File]) {
        let spec = load.spec.clone();
        self.load_or_go_back(Load { earlier: self.replacing(), ..load }, files, || {
            self.job.set_value(Some((job, spec)))
        });
    }

    fn replacing(&self) -> Earlier {
        if self.held.get_untracked().is_some() { Earlier::Replaced } else { Earlier::Dropped }
    }

    fn load_or_go_back(&'static self, load: Load, files: &[File], worked: impl FnOnce() + 'static) {
        let preview = self.held.get_untracked().filter(|_| self.is_showing());
        let form = if matches!(load.spec.source, SourceSpec::Opik(_)) { Step::Opik } else { Step::Start };
        self.load(load, files, move |ended| {
            let Err(error) = ended else { return worked() };
            self.set_step(preview.unwrap_or(form));
            match preview {
                _ if error.code == ErrorCode::Cancelled => {}
                Some(_) => ui::toast_failure(&error),
                None => self.error.set(Some(error)),
            }
        });
    }

    /// Reads what has changed since this job last ran.
    pub fn open_new(&'static self, spec: JobSpec, failed: impl FnOnce(Error) + 'static) {
        self.load(Load { spec, only_new: true, ..Load::default() }, &[], |ended| {
            if let Err(error) = ended {
                self.set_step(Step::Start);
                failed(error);
            }
        });
    }

    fn load(&'static self, load: Load, files: &[File], ended: impl FnOnce(Result<(), Error>) + 'static) {
        self.glimpsed.set(0);
        self.options.set(self.applied.get_value());
        if load.earlier == Earlier::Dropped {
            self.held.set(None);
            self.view.reset();
        }
        self.go(Step::Reading);
        let (read, files) = (self.next_read(), files.to_vec());
        let loading = worker::call_with(load.clone(), &files);
        spawn_local(async move {
            let loaded = loading.await;
            if read == self.reads.get_value() {
                ended(loaded.map(|overview| {
                    self.files.set_value(files);
                    self.adopt(load);
                    self.set_step(self.accept(overview));
                }));
            }
        });
    }

    /// Sets the controls to those of what has just been read.
    fn adopt(&self, Load { spec, only_new, earlier, .. }: Load) {
        match earlier {
            Earlier::Dropped => {}
            Earlier::Replaced => self.view.reset(),
            Earlier::Extended => return,
        }
        self.again.set(false);
        self.skip_existing.set(spec.memories.skip_existing);
        self.job.set_value(None);
        self.view.exclude.show(&spec.filter.exclude);
        self.reads_this_browser.set(matches!(&spec.source, SourceSpec::Store(from) if from.store.is_local()));
        self.options.set(spec.reading.clone());
        self.applied.set_value(spec.reading.clone());
        self.memory_filter.show(spec.record_filter());
        self.applied_memory_filter.set(spec.record_filter());
        self.repeated.set_value(only_new.then_some(spec));
    }

    /// Whether the form shows another filter than the one that an import would use.
    pub fn has_unapplied_filter(&self) -> bool {
        self.memory_filter.filter() != *self.applied_memory_filter.read()
    }

    pub fn glimpse(&self, conversations: usize) {
        self.glimpsed.set(conversations);
        self.changed.notify();
    }

    /// Reads the same source again, with the options as `change` leaves them.
    pub fn reread(&'static self, change: impl FnOnce(&mut Options)) {
        self.options.update(change);
        let (read, traces) = (self.next_read(), self.options.get_untracked());
        self.rereading.set(true);
        let memories = untrack(|| self.memory_filter.filter());
        let reloading = worker::call(Reload { traces: traces.clone(), memories: memories.clone() });
        spawn_local(async move {
            match reloading.await {
                _ if read != self.reads.get_value() => return,
                Ok(overview) => {
                    self.applied.set_value(traces);
                    self.applied_memory_filter.set(memories);
                    self.accept(overview);
                    ui::announce(t!("The preview is up to date.", "预览已更新。"));
                }
                Err(error) => {
                    self.options.set(self.applied.get_value());
                    if error.code != ErrorCode::Cancelled {
                        ui::toast_failure(&error);
                    }
                }
            }
            self.rereading.set(false);
        });
    }

    fn next_read(&self) -> usize {
        self.rereading.set(false);
        self.reads.update_value(|reads| *reads += 1);
        self.reads.get_value()
    }

    fn accept(&self, overview: Overview) -> Step {
        self.changed.notify();
        let step = match overview {
            Overview::Traces(traces) => {
                self.view.forget_absent(&traces);
                self.traces.set(*traces);
                Step::Traces
            }
            Overview::Memories(memories) => {
                self.memories.set(*memories);
                Step::Memories
            }
        };
        self.held.set(Some(step));
        step
    }
}

fn source_of(files: &[File]) -> SourceSpec {
    SourceSpec::Files(FileSpec { paths: files.iter().map(browser::path_of).collect(), ..FileSpec::default() })
}
