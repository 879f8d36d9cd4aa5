//! Reports events, and pauses or cancels the work.

use std::cell::Cell;
use std::pin::pin;
use std::rc::Rc;

use futures::future::{Either, select};

use super::events::{Event, Progress, Stage};
use crate::{Error, Result, Text, error};

/// Carries events out of a task, and pause and cancel into it. Clones share their state.
#[derive(Clone)]
pub struct Monitor {
    listener: Rc<dyn Fn(Event)>,
    state: Rc<Shared>,
}

#[derive(Default)]
struct Shared {
    paused: Cell<bool>,
    cancelled: Cell<bool>,
    changed: event_listener::Event,
}

impl Monitor {
    pub fn new(listener: impl Fn(Event) + 'static) -> Self {
        Self { listener: Rc::new(listener), state: Rc::default() }
    }

    /// One that pauses and stops with this one, but reports to another listener.
    pub fn reporting_to(&self, listener: impl Fn(Event) + 'static) -> Self {
        Self { listener: Rc::new(listener), state: self.state.clone() }
    }

    pub fn silent() -> Self {
        Self::new(|_| {})
    }

    pub fn report(&self, event: Event) {
        (self.listener)(event);
    }

    pub fn progress(&self, stage: Stage, done: u64, total: Option<u64>) {
        self.report(Event::Progress(Progress { stage, done, total }));
    }

    pub fn warn(&self, message: Text) {
        self.report(Event::Warning { message, passing: false });
    }

    pub fn set_paused(&self, paused: bool) {
        self.state.paused.set(paused);
        self.state.changed.notify(usize::MAX);
    }

    pub fn cancel(&self) {
        self.state.cancelled.set(true);
        self.state.changed.notify(usize::MAX);
    }

    /// Work calls this wherever it is safe to stop. It waits out a pause, and fails once cancelled.
    pub async fn proceed(&self) -> Result<()> {
        self.until(|state| state.cancelled.get() || !state.paused.get()).await;
        if self.state.cancelled.get() { Err(stopped()) } else { Ok(()) }
    }

    /// Runs a read or a wait that is safe to abandon the moment the task is cancelled.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        match select(pin!(self.until(|state| state.cancelled.get())), pin!(work)).await {
            Either::Left(_) => Err(stopped()),
            Either::Right((result, _)) => result,
        }
    }

    async fn until(&self, ready: impl Fn(&Shared) -> bool) {
        while !ready(&self.state) {
            self.state.changed.listen().await;
        }
    }
}

fn stopped() -> Error {
    error!(
        Cancelled,
        "Stopped; what was finished is kept, and running it again carries on.",
        "已停止；已完成的部分会保留，再次运行即可继续。"
    )
}
