//! The import that is being prepared: what has been read, and how.

use leptos::prelude::*;
use leptos::task::spawn_local;
use memferry_core::conversation::Options;
use memferry_core::{Error, ErrorCode, memory};
use memferry_web_protocol::{Contents, Load, Memories, Origin, Reading, Reload, Site, Traces, Unload};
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
    pub traces: RwSignal<Traces>,
    pub memories: RwSignal<Memories>,
    /// How many conversations can be shown of a source that is still being read.
    pub glimpsed: RwSignal<usize>,
    /// Fires when the worker's conversations have changed.
    pub changed: Trigger,
    /// As the controls show them, which is ahead of the preview while `rereading`.
    pub options: RwSignal<Options>,
    pub rereading: RwSignal<bool>,
    pub memory_filter: FilterForm,
    pub skip_existing: RwSignal<bool>,
    pub view: ViewState,
    /// The options of the preview that is showing.
    applied: StoredValue<Options>,
    applied_memory_filter: RwSignal<memory::Filter>,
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

    pub fn open_files(&'static self, files: Vec<File>) {
        self.load(Origin::Files(files.iter().map(browser::path_of).collect()), &files, || {});
    }

    /// Reads a new source with the default rules, and calls `worked` if that succeeds.
    pub fn load(&'static self, origin: Origin, files: &[File], worked: impl FnOnce() + 'static) {
        let back = if matches!(origin, Origin::Opik { .. }) { Step::Opik } else { Step::Start };
        self.glimpsed.set(0);
        self.options.set(Options::default());
        self.applied.set_value(Options::default());
        self.memory_filter.clear();
        if let Origin::Store { site: Site::MemoryCore(_), scope, .. } = &origin {
            self.memory_filter.users.set(scope.user_id.clone());
        }
        let memories = untrack(|| self.memory_filter.filter());
        self.applied_memory_filter.set(memories.clone());
        self.view.reset();
        self.go(Step::Reading);
        let read = self.next_read();
        let loading =
            worker::call_with(Load { origin, reading: Reading { memories, ..Reading::default() } }, files);
        spawn_local(async move {
            match loading.await {
                _ if read != self.reads.get_value() => {}
                Ok(contents) => {
                    worked();
                    self.go(self.accept(contents));
                }
                Err(error) => {
                    self.go(back);
                    self.error.set(Some(error).filter(|error| error.code != ErrorCode::Cancelled));
                }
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
        let reloading = worker::call(Reload(Reading { traces: traces.clone(), memories: memories.clone() }));
        spawn_local(async move {
            match reloading.await {
                _ if read != self.reads.get_value() => return,
                Ok(contents) => {
                    self.applied.set_value(traces);
                    self.applied_memory_filter.set(memories);
                    self.accept(contents);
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

    fn accept(&self, contents: Contents) -> Step {
        self.changed.notify();
        match contents {
            Contents::Traces(traces) => {
                self.traces.set(*traces);
                Step::Traces
            }
            Contents::Memories(memories) => {
                self.memories.set(*memories);
                Step::Memories
            }
        }
    }
}
