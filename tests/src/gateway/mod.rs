//! A double of Memory Core's Gateway, with the faults that the real one has and a model of its pipeline.
//!
//! A test in another process drives it over HTTP: `POST /double/settings` takes [`Settings`], `/double/faults` and
//! `/double/read-faults` take lists, `/double/memories` takes a list of L1 items, and `GET /double/rows` and
//! `/double/calls` give every [`Row`] and the routes called so far.

mod conversations;
mod fault;
pub mod lists;
mod memories;
mod pipeline;
mod routes;
mod rows;
mod workers;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use memferry_core::Result;
use memferry_core::ports::{Http, Request, Response};
use memferry_core::stores::memory_core::Connection;
use memferry_core::time::Millis;
use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;

pub use fault::{Fault, ReadFault};
pub use rows::Row;

use crate::serve::Server;

/// The default takes any key, answers at once, and has a model that takes no time.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub api_key: Option<String>,
    /// Before every reply.
    pub latency_ms: u64,
    /// A run takes between this and twice this. Runs that take time can also race for their cursors.
    pub model_ms: u64,
    /// Every run fails, and still moves its cursor.
    pub model_down: bool,
    /// The model makes no memory of a message that holds this word.
    pub dull_word: Option<String>,
    /// The model keeps only what it is asked to remember.
    pub forgetful: bool,
    /// A session's first user message starts no run.
    pub no_warmup: bool,
    /// How many user messages start a run, if not five.
    pub threshold: Option<usize>,
    /// How long a session's scenario run takes. With none, there are no such runs.
    pub scenario_ms: Option<u64>,
    /// A write that would take the rows past this number is refused with code 4291.
    pub most_rows: Option<usize>,
    /// There is no generation log, as at 2.0.0.
    pub no_log: bool,
    /// There is no `/v2/pipeline/status`.
    pub service_mode: bool,
    /// There are no routes for L2 and L3.
    pub no_summaries: bool,
    /// The pipeline never goes idle.
    pub always_busy: bool,
    /// A write that lacks a user or an agent is refused.
    pub strict_isolation: bool,
    /// As `TDAI_CORS_ORIGINS` does, which never allows the service id's header.
    pub cors: bool,
    /// Time windows go by `recorded_at`, as on Tencent VectorDB.
    pub windows_by_recorded_at: bool,
    /// What its clock shows at first, if not the real time.
    pub starts_at: Option<Millis>,
}

/// Clones share their data, so a test can look at it while a server runs.
#[derive(Clone)]
pub struct Gateway(Arc<Mutex<State>>);

struct State {
    settings: Settings,
    /// The same moment on tokio's clock, which a test may pause, and on the calendar.
    started: (Instant, Millis),
    rows: rows::Rows,
    pipeline: pipeline::Pipeline,
    workers: workers::Workers,
    memories: memories::Memories,
    lists: lists::Lists,
    faults: VecDeque<Fault>,
    read_faults: VecDeque<ReadFault>,
    calls: Vec<String>,
}

impl Default for Gateway {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}

impl Gateway {
    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(Mutex::new(State {
            started: (
                Instant::now(),
                settings.starts_at.unwrap_or_else(|| jiff::Timestamp::now().as_millisecond()),
            ),
            settings,
            rows: rows::Rows::default(),
            pipeline: pipeline::Pipeline::default(),
            workers: workers::Workers::default(),
            memories: memories::Memories::default(),
            lists: lists::Lists::new(),
            faults: VecDeque::new(),
            read_faults: VecDeque::new(),
            calls: Vec::new(),
        })))
    }

    /// For a client that has this double as its [`Http`] port.
    pub fn connection(&self) -> Connection {
        let key = self.state().settings.api_key.clone().unwrap_or_else(|| "any-key".into());
        Connection { url: "http://gateway.test".into(), service_id: "default".into(), key: key.into() }
    }

    pub fn serve(&self) -> Server {
        let double = self.clone();
        Server::start(move || Rc::new(double))
    }

    pub fn configure(&self, change: impl FnOnce(&mut Settings)) {
        change(&mut self.state().settings);
    }

    /// Each of the next writes meets one of these, in order. It replaces any that are left.
    pub fn script(&self, faults: impl IntoIterator<Item = Fault>) {
        self.state().faults = faults.into_iter().collect();
    }

    /// Likewise for the next queries, counts and deletes of conversations.
    pub fn script_reads(&self, faults: impl IntoIterator<Item = ReadFault>) {
        self.state().read_faults = faults.into_iter().collect();
    }

    /// Every row of every scope, in the order in which they were said.
    pub fn rows(&self) -> Vec<Row> {
        self.state().rows.oldest_first().cloned().collect()
    }

    /// Stores a row as someone else would have, without telling the pipeline.
    pub fn insert(&self, row: Row) -> String {
        self.state().rows.insert(row)
    }

    pub fn remove(&self, id: &str) {
        self.state().rows.remove(id);
    }

    /// The L1 items of every scope.
    pub fn memories(&self) -> Vec<Value> {
        self.state().memories.items.clone()
    }

    /// The ids of the rows that an L1 item was extracted from.
    pub fn sources_of(&self, memory_id: &str) -> Vec<String> {
        self.state().memories.sources_of(memory_id)
    }

    /// Adds an L1 item. Fields that it lacks get plain values; with a `session_id` it gets a generation log too.
    pub fn add_memory(&self, item: Value) {
        let mut state = self.state();
        let now = state.now();
        state.memories.add(item, &[], now);
    }

    /// Sets an L2 file of a team and an agent.
    pub fn set_scenario(&self, team_id: &str, agent_id: &str, path: &str, content: &str) {
        let mut state = self.state();
        let now = state.now();
        state.memories.set_file(team_id, agent_id, Some(path), content, now);
    }

    /// Sets the L3 profile of a team and an agent.
    pub fn set_profile(&self, team_id: &str, agent_id: &str, content: &str) {
        let mut state = self.state();
        let now = state.now();
        state.memories.set_file(team_id, agent_id, None, content, now);
    }

    /// Whether this message did, perhaps as a copy that has since been removed.
    pub fn reached_the_model(&self, row: &Row) -> bool {
        self.state().pipeline.read.contains(&(row.session_id.clone(), row.timestamp, row.content.clone()))
    }

    /// The times of the temporary copies with this row's text that did.
    pub fn copies_read(&self, row: &Row) -> Vec<Millis> {
        let state = self.state();
        let read = state.pipeline.read.iter();
        let copies = read.filter(|(session, _, text)| {
            *text == row.content
                && session.starts_with("memferry-copy:")
                && session.ends_with(&row.session_id)
        });
        copies.map(|(_, time, _)| *time).collect()
    }

    /// Loses its timers, its queue and the runs that are under way.
    pub fn restart(&self) {
        let mut state = self.state();
        state.pipeline.restart();
        state.workers = workers::Workers::restarted_at(state.now());
    }

    /// Forgets every entry of the generation log.
    pub fn expire_log(&self) {
        self.state().memories.expire_log();
    }

    /// How many scenario runs have ended, and when the last did.
    pub fn scenario_runs(&self) -> (usize, Millis) {
        self.state().workers.scenarios_done
    }

    /// The longest that an extraction has waited for a worker.
    pub fn longest_wait_ms(&self) -> Millis {
        self.state().workers.longest_wait_ms
    }

    /// Those of extractions.
    pub fn model_calls(&self) -> usize {
        self.state().pipeline.model_calls
    }

    /// The paths that were called since this was last asked.
    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.state().calls)
    }

    /// Nothing runs in the background: whatever has fallen due happens when someone looks.
    fn state(&self) -> MutexGuard<'_, State> {
        let mut state = self.0.lock().expect("no panic while answering");
        state.catch_up();
        state
    }
}

impl State {
    fn now(&self) -> Millis {
        self.started.1 + self.started.0.elapsed().as_millis() as Millis
    }
}

#[async_trait(?Send)]
impl Http for Gateway {
    async fn send(&self, request: Request) -> Result<Response> {
        let (answer, latency_ms) = {
            let mut state = self.state();
            (state.answer(&request), state.settings.latency_ms)
        };
        if let millis @ 1.. = latency_ms + answer.delay_ms {
            tokio::time::sleep(Duration::from_millis(millis)).await;
        }
        answer.response
    }
}
