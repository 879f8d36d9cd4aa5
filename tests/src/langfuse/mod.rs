//! A double of Langfuse's public read API, which refuses what the real one refuses and omits what it omits.
//!
//! A test in another process drives it over HTTP: `POST /double/rows` takes a list of rows, `POST /double/settings`
//! takes [`Settings`], and `GET /double/calls` gives the [`Call`]s so far.

mod lists;

use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memferry_core::Result;
use memferry_core::ports::{Http, Request, Response};
use memferry_core::time::{self, Millis};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Duration, Instant};
use url::Url;

use crate::opik::reply;
use crate::serve::Server;

pub const PROJECT: &str = "cmproject0000000000000001";
pub const PUBLIC_KEY: &str = "pk-lf-double-public";
pub const SECRET_KEY: &str = "sk-lf-double-secret";

/// The default has both stores and no limits, as a self-hosted Langfuse that writes to both.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The v2 route is a 404, as before version 4.
    pub lacks_events: bool,
    /// The deprecated routes are a 404, as in version 4.
    pub lacks_legacy: bool,
    /// The newer store has no rows that began before this ISO time.
    pub migrated_from: Option<String>,
    pub requests_a_minute: Option<usize>,
    /// As a page sees it, since no header is exposed.
    pub hides_retry_after: bool,
    /// A list with a higher `limit`, or one that has to look through more rows, is a 422.
    pub heaviest_page: Option<usize>,
    pub heaviest_query: Option<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Call {
    /// Below `/api/public/`.
    pub route: String,
    pub status: u16,
    /// How many rows were sent with their input and output.
    pub full_rows: usize,
}

/// Clones share their data, so a test can change it while a server runs.
#[derive(Clone, Default)]
pub struct Langfuse(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    settings: Settings,
    /// As the v2 route gives them with every field. The older store's traces are made of these, and the
    /// scores of their `ratings`, an object of names and values.
    rows: Vec<Value>,
    calls: Vec<Call>,
    /// When the rate limit's window began, and the requests in it.
    window: Option<(Instant, usize)>,
}

impl Langfuse {
    pub fn new(settings: Settings) -> Self {
        Self(Arc::new(Mutex::new(State { settings, ..State::default() })))
    }

    /// Adds or replaces observations.
    pub fn add(&self, rows: impl IntoIterator<Item = Value>) {
        self.state().add(rows);
    }

    pub fn set(&self, settings: Settings) {
        self.state().settings = settings;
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
impl Http for Langfuse {
    async fn send(&self, request: Request) -> Result<Response> {
        let mut response = self.state().answer(&request);
        response.headers.push(("access-control-allow-origin".into(), "*".into()));
        response.headers.push(("access-control-allow-headers".into(), "authorization, accept".into()));
        Ok(response)
    }
}

impl State {
    fn add(&mut self, rows: impl IntoIterator<Item = Value>) {
        for mut row in rows {
            row["projectId"] = PROJECT.into();
            self.rows.retain(|old| (&old["id"], &old["traceId"]) != (&row["id"], &row["traceId"]));
            self.rows.push(row);
        }
    }

    fn answer(&mut self, request: &Request) -> Response {
        let url = Url::parse(&request.url).expect("a URL");
        match (request.method, url.path()) {
            ("OPTIONS", _) => return reply::empty(),
            ("POST", "/double/rows") => {
                self.add(serde_json::from_slice::<Vec<_>>(&request.body).expect("rows"))
            }
            ("POST", "/double/settings") => {
                self.settings = serde_json::from_slice(&request.body).expect("settings")
            }
            ("GET", "/double/calls") => return reply::json(200, &json!(self.calls)),
            (_, path) => {
                let Some(route) = path.strip_prefix("/api/public/") else { return reply::html(404) };
                return self.call(request, route, &url);
            }
        }
        reply::empty()
    }

    fn call(&mut self, request: &Request, route: &str, url: &Url) -> Response {
        let keys = format!("Basic {}", STANDARD.encode(format!("{PUBLIC_KEY}:{SECRET_KEY}")));
        let given = request.headers.iter().find(|(name, _)| *name == "authorization");
        let wait = self.wait();
        let answer = match given {
            _ if request.method != "GET" => Err((405, "Method not allowed")),
            _ if request.url.len() > 8192 => Err((414, "URI too long")),
            None => Err((401, "No authorization header")),
            Some((_, given)) if *given != keys => Err((401, "Invalid credentials.")),
            _ if wait.is_some() => Err((429, "Rate limit exceeded")),
            _ if route == "projects" => Ok(json!({ "data": [{ "id": PROJECT, "name": "Support Bot" }] })),
            _ => lists::answer(&self.settings, &self.rows, route, &url.query_pairs().into_owned().collect()),
        };
        let (status, body) =
            answer.map_or_else(|(status, why)| (status, json!({ "message": why })), |body| (200, body));
        let rows = body["data"].as_array().into_iter().flatten();
        let full_rows = rows.filter(|row| row.get("input").is_some()).count();
        self.calls.push(Call { route: route.to_owned(), status, full_rows });
        let mut response = reply::json(status, &body);
        if let Some(wait) = wait.filter(|_| !self.settings.hides_retry_after) {
            response.headers.push(("retry-after".into(), wait.as_secs_f64().ceil().to_string()));
            response.headers.push(("x-ratelimit-reset".into(), "Mon Aug 03 2026 09:01:00 GMT+0000".into()));
        }
        response
    }

    /// How long until the rate limit lets another request through.
    fn wait(&mut self) -> Option<Duration> {
        let (most, minute) = (self.settings.requests_a_minute?, Duration::from_secs(60));
        self.window = self.window.filter(|(began, _)| began.elapsed() < minute);
        let (began, used) = self.window.get_or_insert((Instant::now(), 0));
        *used += 1;
        (*used > most).then(|| minute.saturating_sub(began.elapsed()))
    }
}

/// The rows of one trace: a root with the words, and below it a model call that alone names the session and user.
pub fn turn(id: &str, start: Millis, session: &str, [question, answer]: [&str; 2]) -> [Value; 2] {
    let row = |name: &str, kind, offset: Millis| {
        json!({
            "id": name, "traceId": id, "type": kind, "name": name, "environment": "production",
            "startTime": time::format(start + offset), "endTime": time::format(start + 2000 - offset),
            "updatedAt": time::format(start + 3000), "isRootObservation": offset == 0, "parentObservationId": null,
            "input": question, "output": answer, "sessionId": "", "userId": "",
        })
    };
    let mut call = row("call", "GENERATION", 100);
    call["input"] = json!([{ "role": "user", "content": question }]).to_string().into();
    (call["parentObservationId"], call["sessionId"], call["userId"]) =
        ("root".into(), session.into(), "ann".into());
    [row("root", "SPAN", 0), call]
}
