//! One task as this tab knows it, and what the page is told of it.

use std::cell::RefCell;
use std::rc::Rc;

use futures::lock::Mutex;
use memferry_core::checkpoint::{Task, TaskKind, TaskState};
use memferry_core::monitor::{self, Monitor, Pipeline, Progress, Stage};
use memferry_core::ports::Clock;
use memferry_core::stores::Cost;
use memferry_core::sync::People;
use memferry_core::time::Millis;
use memferry_core::{ErrorCode, Result, Text};
use memferry_web_ports::Timers;
use memferry_web_protocol::{Event, Hold, TaskView};

use super::input::Input;
use super::record::{Outcome, TaskRecord};
use super::released;
use crate::files::Downloads;
use crate::outbox::{Throttle, emit};
use crate::ports::BrowserPorts;

const MOST_NOTES: usize = 50;
/// Before this, a rate says little.
const FIRST_RATE_MS: Millis = 300;

pub struct TrackedTask {
    pub id: String,
    pub state: RefCell<State>,
    /// Locked while it runs.
    pub running: Mutex<()>,
    pub downloads: Downloads,
}

pub struct State {
    pub record: TaskRecord,
    pub task: Task,
    pub hold: Option<Hold>,
    /// While it shares its text with the preview. After that it is read from storage.
    pub input: Option<Input>,
    /// From when this tab decides to run it until that ends.
    pub live: Option<Live>,
}

pub struct Live {
    pub monitor: Monitor,
    progress: Option<Progress>,
    /// When the rate began to be measured, and what was done by then.
    since: Option<(Millis, u64)>,
    pipeline: Option<Pipeline>,
    cost: Option<Cost>,
    setback: Option<Text>,
    /// When the store's own pace says that the writing will end.
    due: Option<Millis>,
}

impl TrackedTask {
    pub fn new(record: TaskRecord, task: Task) -> Rc<Self> {
        let id = task.id.clone();
        let state = State { record, task, hold: None, input: None, live: None }.into();
        Rc::new(Self { id, state, running: Mutex::default(), downloads: Downloads::default() })
    }

    pub fn record(&self) -> TaskRecord {
        self.state.borrow().record.clone()
    }

    pub fn task(&self) -> Task {
        self.state.borrow().task.clone()
    }

    pub fn monitor(&self) -> Option<Monitor> {
        self.state.borrow().live.as_ref().map(|live| live.monitor.clone())
    }

    pub async fn input(&self, ports: &BrowserPorts, monitor: &Monitor) -> Result<Input> {
        let in_memory = self.state.borrow().input.clone();
        match in_memory {
            Some(input) => Ok(input),
            None => Input::read(&self.record(), ports, monitor).await,
        }
    }

    /// Tells the page afterwards.
    pub fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.borrow_mut());
        emit(Event::Task(Box::new(self.view())));
    }

    pub fn go_live(self: &Rc<Self>) -> Monitor {
        let (tracked, throttle) = (Rc::downgrade(self), Throttle::default());
        let monitor = Monitor::new(move |event| {
            let Some(tracked) = tracked.upgrade() else { return };
            let is_news = tracked.state.borrow_mut().hear(event, &throttle);
            if is_news {
                tracked.update(|_| {});
            }
        });
        self.state.borrow_mut().live = Some(Live {
            monitor: monitor.clone(),
            progress: None,
            since: None,
            pipeline: None,
            cost: None,
            setback: None,
            due: None,
        });
        monitor
    }

    pub fn set_paused(&self, paused: bool) {
        self.update(|state| {
            state.record.paused = paused;
            if let Some(live) = &mut state.live {
                (live.since, live.due) = (None, None);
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
        let State { record, task, hold, live, .. } = &*self.state.borrow();
        let progress = live.as_ref().and_then(|live| live.progress);
        let per_second = live.as_ref().filter(|_| !record.paused).and_then(Live::rate);
        let left = progress.and_then(|progress| Some(progress.total?.saturating_sub(progress.done)));
        let by_rate = left.zip(per_second).map(|(left, rate)| (left as f64 / rate).ceil() as u64);
        let wrong_key = task.error.as_ref().is_some_and(|error| error.code == ErrorCode::Auth)
            && live.is_none()
            && !task.undone;
        let hold = match hold {
            _ if record.paused && is_open(task) => Some(Hold::Paused),
            None if wrong_key => Some(Hold::Keys(record.services())),
            // Another tab may have cancelled it.
            Some(Hold::Keys(_)) if !is_open(task) && !wrong_key => None,
            hold => hold.clone(),
        };
        let downloads = self.downloads.finished().into_keys();
        let Outcome { with_messages, scopes, held_back, left_out, last_undo, notes, coverage, .. } =
            record.outcome.clone();
        let outcomes = task.outcomes.unwrap_or_else(|| released::outcomes_of(task, &record.outcome));
        let mut task = task.clone();
        let is_uncounted = record.outcome.is_uncounted;
        let reached = record.outcome.reached.filter(|_| is_open(&task) || is_uncounted);
        if let Some(Progress { done, total, .. }) = reached {
            // Progress is saved only now and then, so the checkpoint may know of more.
            let done = if live.is_some() { done } else { done.max(task.done) };
            (task.done, task.total) = (total.map_or(done, |total| done.min(total)), total);
        }
        let each_person = match record.spec.people {
            People::Unsaid => task.kind != TaskKind::ImportTraces,
            People::OneUser => false,
            People::EachTheirOwn { .. } => true,
        };
        TaskView {
            remembered: record.outcome.remembered.or(task.remembered),
            task,
            services: record.services(),
            each_person,
            can_read_new: record.has_cursor,
            progress,
            per_second,
            seconds_left: live.as_ref().and_then(|live| live.seconds_left(by_rate)),
            pipeline: live.as_ref().and_then(|live| live.pipeline),
            cost: live.as_ref().and_then(|live| live.cost),
            setback: live.as_ref().and_then(|live| live.setback.clone()),
            hold,
            outcomes,
            is_uncounted,
            scopes,
            held_back,
            left_out,
            excluded: record.excluded.clone(),
            last_undo,
            with_messages,
            notes,
            coverage,
            downloads: record.backups.iter().cloned().chain(downloads).collect(),
        }
    }
}

pub fn is_open(task: &Task) -> bool {
    matches!(task.state, TaskState::Waiting | TaskState::Running) && !task.undone
}

impl State {
    pub fn note(&mut self, note: Text) -> bool {
        let notes = &mut self.record.outcome.notes;
        let is_new = notes.len() < MOST_NOTES && !notes.contains(&note);
        notes.extend(is_new.then_some(note));
        is_new
    }

    /// Says whether the page should be told.
    fn hear(&mut self, event: monitor::Event, throttle: &Throttle) -> bool {
        let Some(live) = &mut self.live else { return false };
        match event {
            monitor::Event::Progress(progress) => {
                // Writing and waiting for the pipeline take turns, and count the same messages.
                let units = |stage| if stage == Stage::Extracting { Stage::Writing } else { stage };
                if live.progress.is_some_and(|last| units(last.stage) != units(progress.stage)) {
                    (live.since, live.due) = (None, None);
                }
                live.since.get_or_insert((Timers.now(), progress.done));
                live.progress = Some(progress);
                let outcome = &mut self.record.outcome;
                if progress.stage == Stage::Writing && progress.done > 0 {
                    if outcome.reached.is_none_or(|reached| reached.done < progress.done) {
                        outcome.restarts = 0;
                    }
                    outcome.reached = Some(progress);
                }
                throttle.lets_through(progress)
            }
            monitor::Event::Pipeline(pipeline) => live.pipeline.replace(pipeline) != Some(pipeline),
            monitor::Event::Estimate(cost) => live.cost.replace(cost) != Some(cost),
            monitor::Event::TimeLeft { seconds } => {
                live.due = Some(Timers.now() + seconds as Millis * 1000);
                true
            }
            monitor::Event::Warning { message, passing: true } => {
                live.setback = Some(message);
                true
            }
            monitor::Event::Batch(_) => live.setback.take().is_some(),
            monitor::Event::Warning { message, .. } => self.note(message),
            _ => false,
        }
    }
}

impl Live {
    /// A store that extracts knows better than the rate of writing, which is fast until its model falls behind.
    fn seconds_left(&self, by_rate: Option<u64>) -> Option<u64> {
        match self.due {
            Some(due) => u64::try_from(due - Timers.now()).ok().map(|millis| millis.div_ceil(1000)),
            None => by_rate,
        }
    }

    fn rate(&self) -> Option<f64> {
        let (since, done_then) = self.since?;
        let (millis, done) = (Timers.now() - since, self.progress?.done.checked_sub(done_then)?);
        (millis >= FIRST_RATE_MS && done > 0).then(|| done as f64 * 1000.0 / millis as f64)
    }
}
