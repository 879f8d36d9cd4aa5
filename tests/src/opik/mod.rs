//! A double of Opik's read API, with the faults that the real one has.
//!
//! A test in another process drives it over HTTP: `POST /double/records` and `/double/faults` take lists,
//! `POST /double/settings` takes [`Settings`], and `GET /double/calls` gives the [`Call`]s so far.

mod fault;
mod query;
pub(crate) mod reply;
mod routes;
mod rows;

use std::collections::VecDeque;
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use memferry_core::Result;
use memferry_core::ports::{Http, Request, Response};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use fault::Fault;

use crate::serve::Server;

/// The default is a self-hosted Opik: the API under `/api`, the UI's HTML everywhere else, and no key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The path that the UI sits under, such as `/opik`.
    pub prefix: String,
    /// The API at the root, with no UI.
    pub bare_backend: bool,
    /// With a key it acts as the cloud does: any other key sees no projects, and gets no error.
    pub api_key: Option<String>,
    pub workspace: Option<String>,
    pub cors: bool,
    /// For each of the four limited routes. Opik ships with 30.
    pub requests_a_minute: Option<usize>,
    /// As for a very large project.
    pub unsortable: bool,
    /// Routes that are a 404, as on an older server, such as `traces/search`.
    pub lacks: Vec<String>,
    /// Compresses its replies for a client that asks.
    pub gzip: bool,
    /// A pause before each line of a stream.
    pub line_delay_ms: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    /// Below `/v1/private/`, such as `traces/search`.
    pub route: String,
    /// The query's parameters or the body.
    pub parameters: Value,
    /// How many rows were streamed with their input and output.
    pub full_rows: usize,
}

/// Clones share their data, so a test can change it while a server runs.
#[derive(Clone, Default)]
pub struct Opik(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    settings: Settings,
    rows: rows::Rows,
    faults: VecDeque<Fault>,
    limiter: fault::Limiter,
    calls: Vec<Call>,
}

impl Opik {
    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(Mutex::new(State { settings, ..State::default() })))
    }

    /// Adds or replaces a trace, span or project, or each one in a list or a page.
    pub fn add(&self, record: Value) {
        self.state().rows.add(record);
    }

    /// Adds a JSON or JSONL file in the API's own form, or every such file in a folder.
    pub fn add_path(&self, path: &Path) {
        if path.is_dir() {
            let entries = path.read_dir().expect("a readable folder");
            return entries.for_each(|entry| self.add_path(&entry.expect("a folder's entry").path()));
        }
        if path
            .extension()
            .is_some_and(|ending| ["json", "jsonl", "ndjson"].iter().any(|known| ending == *known))
        {
            let text = std::fs::read(path).expect("a readable file");
            let values = serde_json::Deserializer::from_slice(&text).into_iter();
            values.for_each(|value| self.add(value.expect("valid JSON")));
        }
    }

    pub fn delete_trace(&self, id: &str) {
        self.state().rows.traces.remove(id);
    }

    /// Each of the next searches meets one of these, in order.
    pub fn script(&self, faults: impl IntoIterator<Item = Fault>) {
        self.state().faults.extend(faults);
    }

    /// The calls since this was last asked.
    pub fn take_calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.state().calls)
    }

    pub fn serve(&self) -> Server {
        let double = self.clone();
        Server::start(move || Rc::new(double))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no panic while answering")
    }
}

#[async_trait(?Send)]
impl Http for Opik {
    async fn send(&self, request: Request) -> Result<Response> {
        let mut state = self.state();
        let mut response = state.answer(&request)?;
        let takes_gzip =
            |(name, value): &(&str, String)| *name == "accept-encoding" && value.contains("gzip");
        if state.settings.gzip && request.headers.iter().any(takes_gzip) {
            response = reply::gzipped(response);
        }
        if state.settings.cors {
            let allowed = "authorization, content-type, accept, comet-workspace";
            response.headers.push(("access-control-allow-origin".into(), "*".into()));
            response.headers.push(("access-control-allow-headers".into(), allowed.into()));
        }
        Ok(response)
    }
}
