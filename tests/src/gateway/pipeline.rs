//! The extraction pipeline: thresholds, the idle timer, cursors, and the ways in which they leave rows unread.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use memferry_core::time::Millis;
use serde_json::{Value, json};

use super::{Row, State};

const RUN_ROWS: usize = 10;
const IDLE_TIMER_MS: Millis = 600_000;
const LOCK_WAIT_MS: Millis = 200;
/// How long the file of cursors is unreadable as a run comes to its end.
const REWRITE_MS: Millis = 5;

/// A service id and a session id.
type Session = (String, String);

pub enum Event {
    Store(Box<Row>),
    Notify { session: Session, users: usize },
    Timer(Session),
    Start { session: Session },
    End { session: Session, rows: Vec<Row>, backlog: bool },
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

    /// A run that waits for its session's lock is not counted.
    pub fn status(&self, always_busy: bool) -> Value {
        let layer = |sessions: Vec<&str>| {
            let (running, idle) = (sessions.len(), sessions.is_empty());
            json!({ "queued": 0, "running": running, "queued_sessions": [], "running_sessions": sessions, "idle": idle })
        };
        let running =
            self.running.keys().map(|session| &*session.1).chain(always_busy.then_some("someone-else"));
        json!({ "l1": layer(running.collect()), "l2": layer(Vec::new()), "l3": layer(Vec::new()) })
    }

    fn notify(&mut self, time: Millis, session: Session, users: usize) {
        if users == 0 || session.1.starts_with("temp:") || session.1.contains(":subagent:") {
            return;
        }
        let counter =
            self.counters.entry(session.clone()).or_insert(Counter { users: 0, threshold: 1, timer: None });
        counter.users += users;
        if counter.users < counter.threshold {
            counter.timer = Some(time + IDLE_TIMER_MS);
            return self.schedule(time + IDLE_TIMER_MS, Event::Timer(session));
        }
        // The real one warms up under its own service id only.
        let threshold = if session.0 == "default" { (counter.threshold * 2).min(5) } else { 5 };
        *counter = Counter { users: 0, threshold, timer: None };
        self.schedule(time, Event::Start { session });
    }
}

impl State {
    pub(super) fn catch_up(&mut self) {
        let now = self.now();
        while let Some(entry) = self.pipeline.agenda.first_entry().filter(|entry| entry.key().0 <= now) {
            let ((time, _), event) = entry.remove_entry();
            match event {
                Event::Store(row) => drop(self.rows.insert(*row)),
                Event::Notify { session, users } => self.pipeline.notify(time, session, users),
                Event::Timer(session) => {
                    let counter = &self.pipeline.counters[&session];
                    if counter.timer == Some(time) && counter.users > 0 {
                        self.start_run(time, session);
                    }
                }
                Event::Start { session } => self.start_run(time, session),
                Event::End { session, rows, backlog } => self.end_run(time, session, &rows, backlog),
            }
        }
    }

    fn start_run(&mut self, time: Millis, session: Session) {
        let (pipeline, model_ms) = (&mut self.pipeline, self.settings.model_ms);
        if pipeline.running.contains_key(&session) {
            return pipeline.schedule(time + LOCK_WAIT_MS, Event::Start { session });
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
        let duration = model_ms + fastrand::Rng::with_seed(pipeline.serial).u64(..=model_ms);
        pipeline.running.insert(session.clone(), time + duration as Millis);
        pipeline.schedule(time + duration as Millis, Event::End { session, rows, backlog });
    }

    fn end_run(&mut self, time: Millis, session: Session, rows: &[Row], backlog: bool) {
        self.pipeline.running.remove(&session);
        self.pipeline.counters.entry(session.clone()).and_modify(|counter| counter.users = 0);
        let Some(last) = rows.last() else { return };
        // A run that started from the top does not take the cursor back.
        let cursor = self.pipeline.cursors.entry(session.1.clone()).or_default();
        *cursor = last.recorded_at.max(*cursor);
        self.pipeline.model_calls += 1;
        let read: Vec<_> =
            rows.iter().filter(|row| !self.settings.model_down && !row.content.starts_with('/')).collect();
        for row in &read {
            self.pipeline.read.insert((row.session_id.clone(), row.timestamp, row.content.clone()));
            self.rows.get_mut(&row.id).into_iter().for_each(|row| row.extracted = true);
        }
        if let Some(row) = read.iter().find(|row| row.role == "user") {
            let item = json!({
                "content": format!("The user said: {}", row.content), "session_id": row.session_id,
                "service_id": row.service_id, "team_id": row.team_id, "agent_id": row.agent_id,
                "user_id": row.user_id, "task_id": row.task_id,
            });
            self.memories.add(item, rows, time);
        }
        if backlog {
            let gap = if self.settings.model_ms > 0 { LOCK_WAIT_MS } else { 0 };
            self.pipeline.schedule(time + gap, Event::Start { session });
        }
    }
}
