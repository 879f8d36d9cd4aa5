//! The import that is being prepared: what has been read, and how.

use leptos::prelude::*;
use leptos::task::spawn_local;
use memferry_core::bucket::Settings;
use memferry_core::conversation::Options;
use memferry_core::job::{FileSpec, JobSpec, SavedJob, SourceSpec};
use memferry_core::{Error, ErrorCode, backup};
use memferry_web_protocol::{
    BucketAddress, Load, MemoriesOverview, Overview, Reload, TracesOverview, Unload,
};
use web_sys::File;

use super::preview::ViewState;
use crate::parts::memories::FilterForm;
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
    /// The earlier task's job, if what is new for it is being previewed.
    pub repeated: StoredValue<Option<JobSpec>>,
    /// The saved job that was opened, and what it asks for.
    pub job: StoredValue<Option<(SavedJob, JobSpec)>>,
    /// The options of the preview that is showing.
    applied: StoredValue<Options>,
    applied_memory_filter: RwSignal<backup::Filter>,
    /// Counts reads, so that the reply to an abandoned one is ignored.
    reads: StoredValue<usize>,
}

impl Draft {
    pub fn go(&self, step: Step) {
        self.error.set(None);
        self.step.set(step);
        browser::focus_soon("h1");
    }

    pub fn start_over(&self) {
        self.next_read();
        worker::send(Unload);
        self.go(Step::Start);
    }

    pub fn open(&'static self, source: SourceSpec) {
        self.open_with(source, Settings::default(), &[], || {});
    }

    pub fn open_files(&'static self, files: Vec<File>) {
        let paths = files.iter().map(browser::path_of).collect();
        self.open_with(
            SourceSpec::Files(FileSpec { paths, ..FileSpec::default() }),
            Settings::default(),
            &files,
            || {},
        );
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
        let back = if matches!(source, SourceSpec::Opik(_)) { Step::Opik } else { Step::Start };
        self.memory_filter.clear();
        if let SourceSpec::Store(from) = &source
            && !from.store.is_local()
        {
            self.memory_filter.users.set(from.scope.user_id.clone());
        }
        let spec = JobSpec { source, ..JobSpec::default() }
            .with_record_filter(untrack(|| self.memory_filter.filter()));
        self.load(Load { spec, bucket, only_new: false }, files, move |ended| match ended {
            Ok(()) => worked(),
            Err(error) => {
                self.go(back);
                self.error.set(Some(error).filter(|error| error.code != ErrorCode::Cancelled));
            }
        });
    }

    pub fn open_job(&'static self, job: SavedJob, load: Load, files: &[File]) {
        let spec = load.spec.clone();
        self.memory_filter.show(spec.record_filter());
        self.skip_existing.set(spec.memories.skip_existing);
        self.load(load, files, |ended| {
            if let Err(error) = ended {
                self.go(Step::Start);
                self.error.set(Some(error).filter(|error| error.code != ErrorCode::Cancelled));
            }
        });
        self.job.set_value(Some((job, spec)));
    }

    /// Reads what has changed since this job last ran.
    pub fn open_new(&'static self, spec: JobSpec, failed: impl FnOnce(Error) + 'static) {
        self.memory_filter.clear();
        self.load(Load { spec, only_new: true, ..Load::default() }, &[], |ended| {
            if let Err(error) = ended {
                self.go(Step::Start);
                failed(error);
            }
        });
    }

    fn load(&'static self, load: Load, files: &[File], ended: impl FnOnce(Result<(), Error>) + 'static) {
        self.glimpsed.set(0);
        self.again.set(false);
        self.reads_this_browser
            .set(matches!(&load.spec.source, SourceSpec::Store(from) if from.store.is_local()));
        self.options.set(load.spec.reading.clone());
        self.applied.set_value(load.spec.reading.clone());
        self.applied_memory_filter.set(load.spec.record_filter());
        self.repeated.set_value(load.only_new.then(|| load.spec.clone()));
        self.job.set_value(None);
        self.view.reset();
        self.view.exclude.show(&load.spec.filter.exclude);
        self.go(Step::Reading);
        let read = self.next_read();
        let loading = worker::call_with(load, files);
        spawn_local(async move {
            let loaded = loading.await;
            if read == self.reads.get_value() {
                ended(loaded.map(|overview| self.go(self.accept(overview))));
            }
        });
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
        match overview {
            Overview::Traces(traces) => {
                self.traces.set(*traces);
                Step::Traces
            }
            Overview::Memories(memories) => {
                self.memories.set(*memories);
                Step::Memories
            }
        }
    }
}
