//! One task as this tab knows it, and what the page is told of it.

use std::cell::RefCell;
use std::rc::Rc;

use futures::lock::Mutex;
use memferry_core::ports::Clock;
use memferry_core::stores::Pipeline;
use memferry_core::task::{self, Monitor, Progress, Stage, Task, TaskState};
use memferry_core::time::Millis;
use memferry_core::{ErrorCode, Text};
use memferry_web_ports::Timers;
use memferry_web_protocol::{Event, Hold, TaskView};

use super::job::Job;
use super::material::Material;
use crate::files::Downloads;
use crate::outbox::{Throttle, emit};

const MOST_NOTES: usize = 50;
/// Before this, a rate says little.
const FIRST_RATE_MS: Millis = 300;

pub struct Entry {
    pub id: String,
    pub state: RefCell<State>,
    /// Locked while it runs.
    pub running: Mutex<()>,
    pub downloads: Downloads,
}

pub struct State {
    pub job: Job,
    pub task: Task,
    pub hold: Option<Hold>,
    /// While it shares its text with the preview. After that it is read from storage.
    pub material: Option<Material>,
    /// From when this tab decides to run it until that ends.
    pub live: Option<Live>,
}

pub struct Live {
    pub monitor: Monitor,
    progress: Option<Progress>,
    /// When the rate began to be measured, and what was done by then.
    since: Option<(Millis, u64)>,
    pipeline: Option<Pipeline>,
}

impl Entry {
    pub fn new(job: Job, task: Task) -> Rc<Self> {
        let id = task.id.clone();
        let state = State { job, task, hold: None, material: None, live: None }.into();
        Rc::new(Self { id, state, running: Mutex::default(), downloads: Downloads::default() })
    }

    pub fn job(&self) -> Job {
        self.state.borrow().job.clone()
    }

    pub fn task(&self) -> Task {
        self.state.borrow().task.clone()
    }

    pub fn monitor(&self) -> Option<Monitor> {
        self.state.borrow().live.as_ref().map(|live| live.monitor.clone())
    }

    /// Tells the page afterwards.
    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.borrow_mut());
        emit(Event::Task(Box::new(self.view())));
    }

    pub fn go_live(self: &Rc<Self>) -> Monitor {
        let (entry, throttle) = (Rc::downgrade(self), Throttle::default());
        let monitor = Monitor::new(move |event| {
            let Some(entry) = entry.upgrade() else { return };
            let is_news = entry.state.borrow_mut().hear(event, &throttle);
            if is_news {
                entry.update(|_| {});
            }
        });
        self.state.borrow_mut().live =
            Some(Live { monitor: monitor.clone(), progress: None, since: None, pipeline: None });
        monitor
    }

    pub fn set_paused(&self, paused: bool) {
        self.update(|state| {
            state.job.paused = paused;
            if let Some(live) = &mut state.live {
                live.since = None;
                live.monitor.set_paused(paused);
            }
        });
    }

    /// Cancels it, and waits for the write that is under way.
    pub async fn stop(&self) {
        if let Some(monitor) = self.monitor() {
            monitor.cancel();
        }
        drop(self.running.lock().await);
    }

    pub fn view(&self) -> TaskView {
        let State { job, task, hold, live, .. } = &*self.state.borrow();
        let progress = live.as_ref().and_then(|live| live.progress);
        let per_second = live.as_ref().filter(|_| !job.paused).and_then(Live::rate);
        let left = progress.and_then(|progress| Some(progress.total?.saturating_sub(progress.done)));
        let wrong_key =
            task.error.as_ref().is_some_and(|error| error.code == ErrorCode::Auth) && live.is_none();
        let hold = match hold {
            _ if job.paused && is_open(task) => Some(Hold::Paused),
            None if wrong_key => Some(Hold::Keys(job.order.services())),
            hold => hold.clone(),
        };
        let downloads = self.downloads.finished().into_keys();
        let mut task = task.clone();
        if let Some(Progress { done, total, .. }) = job.outcome.reached.filter(|_| is_open(&task)) {
            (task.done, task.total) = (done, total);
        }
        TaskView {
            task,
            site: job.order.site().clone(),
            services: job.order.services(),
            each_person: job.order.is_for_each_person(),
            progress,
            per_second,
            seconds_left: left.zip(per_second).map(|(left, rate)| (left as f64 / rate).ceil() as u64),
            pipeline: live.as_ref().and_then(|live| live.pipeline),
            hold,
            written: job.outcome.written,
            already_there: job.outcome.already_there,
            with_messages: job.outcome.with_messages,
            notes: job.outcome.notes.clone(),
            downloads: job.backups.iter().cloned().chain(downloads).collect(),
        }
    }
}

pub fn is_open(task: &Task) -> bool {
    matches!(task.state, TaskState::Waiting | TaskState::Running) && !task.undone
}

impl State {
    pub fn note(&mut self, note: Text) -> bool {
        let notes = &mut self.job.outcome.notes;
        let is_new = notes.len() < MOST_NOTES && !notes.contains(&note);
        notes.extend(is_new.then_some(note));
        is_new
    }

    /// Says whether the page should be told.
    fn hear(&mut self, event: task::Event, throttle: &Throttle) -> bool {
        let Some(live) = &mut self.live else { return false };
        match event {
            task::Event::Progress(progress) => {
                // Writing and waiting for the pipeline take turns, and count the same messages.
                let units = |stage| if stage == Stage::Extracting { Stage::Writing } else { stage };
                if live.progress.is_some_and(|last| units(last.stage) != units(progress.stage)) {
                    live.since = None;
                }
                live.since.get_or_insert((Timers.now(), progress.done));
                live.progress = Some(progress);
                if progress.stage == Stage::Writing && progress.done > 0 {
                    (self.job.outcome.reached, self.job.outcome.restarts) = (Some(progress), 0);
                }
                throttle.lets_through(progress)
            }
            task::Event::Pipeline(pipeline) => live.pipeline.replace(pipeline) != Some(pipeline),
            task::Event::Warning { message } => self.note(message),
            _ => false,
        }
    }
}

impl Live {
    fn rate(&self) -> Option<f64> {
        let (since, done_then) = self.since?;
        let (millis, done) = (Timers.now() - since, self.progress?.done.checked_sub(done_then)?);
        (millis >= FIRST_RATE_MS && done > 0).then(|| done as f64 * 1000.0 / millis as f64)
    }
}
