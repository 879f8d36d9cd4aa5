//! The state that outlives a screen, and so a switch of language too.

use leptos::prelude::*;
use memferry_core::monitor::Progress;
use memferry_core::{Error, Text};
use memferry_web_protocol::{DescribeVectors, Event, Started, Work};
use web_sys::Blob;

use crate::places::{BucketForm, EmbeddingsForm, OpikForm, StoreForm};
use crate::screens::{Browsing, Draft, ExportForm, TaskList};
use crate::{browser, ui, worker};

/// It lives as long as the page, so closures can copy it freely.
pub type App = &'static State;

pub struct State {
    /// What is wrong with the page as a whole.
    pub problems: RwSignal<Vec<Error>>,
    pub opik: OpikForm,
    pub source_bucket: BucketForm,
    /// Apart from the source, so that an export never starts out aimed at a file that was imported.
    pub export_bucket: BucketForm,
    /// The store that is imported into.
    pub store: StoreForm,
    /// The store that is browsed and exported. It follows the destination, but choosing it does not change that.
    pub viewed: StoreForm,
    /// The store that memories are copied from.
    pub source_store: StoreForm,
    pub embeddings: EmbeddingsForm,
    pub draft: Draft,
    pub tasks: TaskList,
    pub browsing: Browsing,
    pub export: ExportForm,
    /// The latest report of work that is not a task.
    pub progress: RwSignal<Option<(Work, Progress)>>,
    /// Why that work is taking its time.
    pub delay: RwSignal<Option<(Work, Text)>>,
    /// The origin of a service that is slow to answer.
    pub slow_service: RwSignal<Option<String>>,
}

impl State {
    pub fn start(started: Started) -> App {
        let relay = started.relay.unwrap_or_default();
        let store = StoreForm::new("store", &relay);
        let viewed = store.follower();
        let app: App = Box::leak(Box::new(Self {
            problems: RwSignal::new(started.problems),
            opik: OpikForm::new(&relay),
            source_bucket: BucketForm::new("bucket"),
            export_bucket: BucketForm::new("export"),
            store,
            viewed,
            source_store: StoreForm::new("source", &relay).without_task(),
            embeddings: EmbeddingsForm::new(),
            draft: Draft::default(),
            tasks: TaskList::default(),
            browsing: Browsing::default(),
            export: ExportForm::new(viewed),
            progress: RwSignal::new(None),
            delay: RwSignal::new(None),
            slow_service: RwSignal::new(None),
        }));
        worker::listen(|event, blob| app.receive(event, blob));
        app.tasks.refresh();
        // Asking also sets the task going, for memories that have just come.
        worker::follow(
            move || {
                app.tasks.stores_changed.track();
                Some(DescribeVectors)
            },
            move |_, task| app.tasks.vectors.set(task.unwrap_or_default()),
        );
        app
    }

    fn receive(&self, event: Event, blob: Option<Blob>) {
        match event {
            Event::Progress { work, progress } => self.progress.set(Some((work, progress))),
            Event::Warning { work, message } => self.delay.set(Some((work, message))),
            Event::SlowService(origin) => self.slow_service.set(origin),
            Event::Glimpse { conversations } => self.draft.glimpse(conversations),
            Event::Task(task) => self.tasks.put(*task),
            Event::Tasks(tasks) => self.tasks.replace(tasks),
            Event::Vectors(task) => self.tasks.vectors.set(task),
            Event::Download { name } => {
                if let Some(blob) = blob {
                    browser::download(&name, &blob);
                    ui::announce(t!("Downloading {name}", "正在下载 {name}"));
                }
            }
            Event::Crashed(error) => self.problems.update(|problems| problems.push(error)),
        }
    }
}
