//! The extraction pipeline: thresholds, the idle timer, cursors, and the ways in which they leave rows unread.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use memferry_core::time::Millis;
use serde_json::json;

use super::workers::Task;
use super::{Row, Settings, State};

const RUN_ROWS: usize = 10;
const IDLE_TIMER_MS: Millis = 600_000;
const SCENARIO_DELAY_MS: Millis = 90_000;
const LOCK_WAIT_MS: Millis = 200;
/// How long the file of cursors is unreadable as a run comes to its end.
const REWRITE_MS: Millis = 5;

/// A service id and a session id.
pub type Session = (String, String);

pub enum Event {
    Store(Box<Row>),
    Notify {
        session: Session,
        users: usize,
    },
    Timer(Session),
    Submit(Task),
    /// It has a worker, and tries its session's lock again.
    Retry(Session),
    End {
        session: Session,
        rows: Vec<Row>,
        backlog: bool,
        took_ms: u64,
    },
    ScenarioEnd,
}

#[derive(Default)]
pub struct Pipeline {
    agenda: BTreeMap<(Millis, u64), Event>,
    serial: u64,
    counters: HashMap<Session, Counter>,
    /// By session id alone.
    cursors: HashMap<String, Millis>,
    /// With the time when each will end.
    running: BTreeMap<Session, Millis>,
    /// When the scenario run of each session was last due.
    scenarios_due: HashMap<String, Millis>,
    /// The session, timestamp and text of every row that reached the model.
    pub read: BTreeSet<(String, Millis, String)>,
    pub model_calls: usize,
}

struct Counter {
    users: usize,
    threshold: usize,
    timer: Option<Millis>,
}

impl Pipeline {
    pub fn schedule(&mut self, time: Millis, event: Event) {
        self.serial += 1;
        self.agenda.insert((time, self.serial), event);
    }

    pub fn running_sessions(&self) -> impl Iterator<Item = &str> {
        self.running.keys().map(|session| &*session.1)
    }

    /// Only the cursors are on disk.
    pub fn restart(&mut self) {
        (self.agenda, self.counters, self.running, self.scenarios_due) = Default::default();
    }

    fn notify(&mut self, time: Millis, session: Session, users: usize, settings: &Settings) {
        if users == 0 || session.1.starts_with("temp:") || session.1.contains(":subagent:") {
            return;
        }
        let full = settings.threshold.unwrap_or(5);
        let threshold = if settings.no_warmup { full } else { 1 };
        let counter =
            self.counters.entry(session.clone()).or_insert(Counter { users: 0, threshold, timer: None });
        counter.users += users;
        if counter.users < counter.threshold {
            counter.timer = Some(time + IDLE_TIMER_MS);
            return self.schedule(time + IDLE_TIMER_MS, Event::Timer(session));
        }
        // The real one warms up under its own service id only.
        let threshold = if session.0 == "default" { (counter.threshold * 2).min(full) } else { full };
        *counter = Counter { users: 0, threshold, timer: None };
        self.schedule(time, Event::Submit(Task::Extraction(session)));
    }
}

impl State {
    pub(super) fn catch_up(&mut self) {
        let now = self.now();
        while let Some(entry) = self.pipeline.agenda.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((time, _), event) = entry.remove_entry();
            match event {
                Event::Store(row) => drop(self.rows.insert(*row)),
                Event::Notify { session, users } => {
                    self.pipeline.notify(time, session, users, &self.settings)
                }
                Event::Timer(session) => {
                    let counter = &self.pipeline.counters[&session];
                    if counter.timer == Some(time) && counter.users > 0 {
                        self.submit(time, Task::Extraction(session));
                    }
                }
                Event::Submit(task) => self.submit(time, task),
                Event::Retry(session) => self.start_run(time, session),
                Event::End { session, rows, backlog, took_ms } => {
                    self.end_run(time, session, &rows, backlog, took_ms);
                    self.end_task(time);
                }
                Event::ScenarioEnd => self.end_task(time),
            }
        }
    }

    pub(super) fn start_run(&mut self, time: Millis, session: Session) {
        let (pipeline, model_ms) = (&mut self.pipeline, self.settings.model_ms);
        if pipeline.running.contains_key(&session) {
            return pipeline.schedule(time + LOCK_WAIT_MS, Event::Retry(session));
        }
        let raced = model_ms > 0 && pipeline.running.values().any(|end| end - time < REWRITE_MS);
        let cursor = pipeline.cursors.get(&session.1).copied().filter(|_| !raced).unwrap_or(0);
        let waiting = self.rows.recorded_after(&session.1, cursor).filter(|row| row.service_id == session.0);
        let mut rows: Vec<_> = waiting.take(2 * RUN_ROWS).cloned().collect();
        // It does not stop between rows of one millisecond.
        let edge = rows.get(RUN_ROWS - 1).map_or(Millis::MAX, |row| row.recorded_at);
        let taken = rows.partition_point(|row| row.recorded_at <= edge);
        let backlog = rows.len() == 2 * RUN_ROWS && taken < rows.len();
        rows.truncate(taken);
        // With nothing to show the model it is over at once.
        let model_ms = if rows.iter().all(is_command) { model_ms.min(REWRITE_MS as u64) } else { model_ms };
        let took_ms = model_ms + fastrand::Rng::with_seed(pipeline.serial).u64(..=model_ms);
        pipeline.running.insert(session.clone(), time + took_ms as Millis);
        pipeline.schedule(time + took_ms as Millis, Event::End { session, rows, backlog, took_ms });
    }

    fn end_run(&mut self, time: Millis, session: Session, rows: &[Row], backlog: bool, took_ms: u64) {
        self.pipeline.running.remove(&session);
        self.pipeline.counters.entry(session.clone()).and_modify(|counter| counter.users = 0);
        let Some(last) = rows.last() else { return };
        // A run that started from the top does not take the cursor back.
        let cursor = self.pipeline.cursors.entry(session.1.clone()).or_default();
        *cursor = last.recorded_at.max(*cursor);
        let shown: Vec<_> = rows.iter().filter(|row| !is_command(row)).cloned().collect();
        self.pipeline.model_calls += usize::from(!shown.is_empty());
        if !self.settings.model_down {
            self.read(time, &shown, took_ms);
        }
        if backlog {
            let gap = if self.settings.model_ms > 0 { LOCK_WAIT_MS } else { 0 };
            self.pipeline.schedule(time + gap, Event::Submit(Task::Extraction(session)));
        }
    }

    /// The model makes one memory, of the first user message that is not dull.
    fn read(&mut self, time: Millis, rows: &[Row], took_ms: u64) {
        for row in rows {
            self.pipeline.read.insert((row.session_id.clone(), row.timestamp, row.content.clone()));
            self.rows.get_mut(&row.id).into_iter().for_each(|row| row.extracted = true);
        }
        let Settings { dull_word, forgetful, .. } = &self.settings;
        let is_dull = |row: &Row| {
            dull_word.as_ref().is_some_and(|word| row.content.contains(word))
                || *forgetful && !row.content.contains("remember")
        };
        let Some(row) = rows.iter().find(|row| row.role == "user" && !is_dull(row)) else { return };
        let item = json!({
            "content": format!("The user said: {}", row.content), "session_id": row.session_id,
            "service_id": row.service_id, "team_id": row.team_id, "agent_id": row.agent_id,
            "user_id": row.user_id, "task_id": row.task_id, "latency_ms": took_ms,
        });
        self.memories.add(item, rows, time);
        if self.settings.scenario_ms.is_some() {
            let due = self.pipeline.scenarios_due.entry(row.session_id.clone()).or_default();
            if *due <= time {
                *due = time + SCENARIO_DELAY_MS;
                let task =
                    Task::Scenario((row.team_id.clone(), row.agent_id.clone()), row.session_id.clone());
                self.pipeline.schedule(time + SCENARIO_DELAY_MS, Event::Submit(task));
            }
        }
    }
}

fn is_command(row: &Row) -> bool {
    row.content.starts_with('/')
}
