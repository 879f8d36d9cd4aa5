//! The pipeline's workers. A task holds one from when it is taken until it ends, also while it waits for its agent.

use std::collections::{HashMap, VecDeque};

use memferry_core::time::Millis;
use serde_json::{Value, json};

use super::State;
use super::pipeline::{Event, Session};

const WORKERS: u64 = 60;
const A_MONTH_MS: Millis = 30 * 86_400_000;

pub enum Task {
    Extraction(Session),
    /// Of a team and an agent, and a session.
    Scenario((String, String), String),
}

#[derive(Default)]
pub struct Workers {
    restarted_at: Option<Millis>,
    queue: VecDeque<(Millis, Task)>,
    taken: u64,
    ended: u64,
    /// When each agent's last scenario run ends.
    busy_until: HashMap<(String, String), Millis>,
    /// The start, end and session of those that have a worker.
    scenarios: Vec<(Millis, Millis, String)>,
    pub scenarios_done: (usize, Millis),
    pub longest_wait_ms: Millis,
}

impl Workers {
    pub fn restarted_at(time: Millis) -> Self {
        Self { restarted_at: Some(time), ..Self::default() }
    }
}

impl State {
    pub(super) fn submit(&mut self, time: Millis, task: Task) {
        self.workers.queue.push_back((time, task));
        self.take_tasks(time);
    }

    pub(super) fn end_task(&mut self, time: Millis) {
        let workers = &mut self.workers;
        workers.ended += 1;
        for (_, end, _) in workers.scenarios.extract_if(.., |(_, end, _)| *end <= time) {
            workers.scenarios_done = (workers.scenarios_done.0 + 1, end);
        }
        self.take_tasks(time);
    }

    fn take_tasks(&mut self, time: Millis) {
        while self.workers.taken - self.workers.ended < WORKERS {
            let Some((queued_at, task)) = self.workers.queue.pop_front() else { return };
            self.workers.taken += 1;
            match task {
                Task::Extraction(session) => {
                    self.workers.longest_wait_ms = self.workers.longest_wait_ms.max(time - queued_at);
                    self.start_run(time, session);
                }
                Task::Scenario(agent, session) => {
                    let end = self.workers.busy_until.entry(agent).or_default();
                    let start = time.max(*end);
                    *end = start + self.settings.scenario_ms.unwrap_or(0) as Millis;
                    self.workers.scenarios.push((start, *end, session));
                    self.pipeline.schedule(*end, Event::ScenarioEnd);
                }
            }
        }
    }

    /// A task that waits for a lock is not counted.
    pub(super) fn status(&self) -> Value {
        let layer = |queued: Vec<&str>, running: Vec<&str>| {
            json!({
                "queued": queued.len(), "running": running.len(), "idle": queued.is_empty() && running.is_empty(),
                "queued_sessions": queued, "running_sessions": running,
            })
        };
        let (mut extractions, mut scenarios) = (Vec::new(), Vec::new());
        for (_, task) in &self.workers.queue {
            match task {
                Task::Extraction((_, session)) => extractions.push(&**session),
                Task::Scenario(_, session) => scenarios.push(&**session),
            }
        }
        let extracting =
            self.pipeline.running_sessions().chain(self.settings.always_busy.then_some("someone-else"));
        let summing_up = self.workers.scenarios.iter().filter(|(start, ..)| *start <= self.now());
        json!({
            "l1": layer(extractions, extracting.collect()),
            "l2": layer(scenarios, summing_up.map(|(.., session)| &**session).collect()),
            "l3": layer(Vec::new(), Vec::new()),
        })
    }

    pub(super) fn health(&self) -> Value {
        let Workers { restarted_at, taken, ended, .. } = self.workers;
        let uptime = (self.now() - restarted_at.unwrap_or(self.started.1 - A_MONTH_MS)) / 1000;
        let counts = json!({ "tasksConsumed": taken, "tasksCompleted": ended, "tasksFailed": 0 });
        json!({ "status": "ok", "uptime": uptime, "services": { "pipelineWorker": counts } })
    }
}
