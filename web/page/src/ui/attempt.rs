//! Something that a person set going, which takes a while and may fail.

use std::pin::Pin;

use leptos::prelude::*;
use leptos::task::spawn_local;
use memferry_core::{Error, ErrorCode, Result};

use super::{failure, live, nothing, toast_failure};

type Work = Pin<Box<dyn Future<Output = Result<()>>>>;

#[derive(Clone, Copy)]
pub struct Attempt {
    busy: RwSignal<bool>,
    error: RwSignal<Option<Error>>,
}

impl Attempt {
    pub fn new() -> Self {
        Self { busy: RwSignal::new(false), error: RwSignal::new(None) }
    }

    pub fn run(self, work: impl Future<Output = Result<()>> + 'static) {
        self.busy.set(true);
        self.error.set(None);
        watch(Box::pin(work), Some(self));
    }

    /// For work with no place on the screen to show its failure.
    pub fn detached(work: impl Future<Output = Result<()>> + 'static) {
        watch(Box::pin(work), None);
    }

    pub fn busy(self) -> bool {
        self.busy.try_get().unwrap_or(false)
    }

    pub fn failure(self) -> AnyView {
        live(move || self.error.read().as_ref().map_or_else(nothing, failure))
    }
}

fn watch(work: Work, attempt: Option<Attempt>) {
    spawn_local(async move {
        let error = work.await.err().filter(|error| error.code != ErrorCode::Cancelled);
        // Its screen may have been left meanwhile, and a failure must still be seen.
        match attempt.filter(|attempt| !attempt.busy.is_disposed()) {
            Some(attempt) => {
                attempt.busy.set(false);
                attempt.error.set(error);
            }
            None => error.iter().for_each(toast_failure),
        }
    });
}
