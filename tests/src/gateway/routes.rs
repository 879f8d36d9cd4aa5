//! Authentication, routing and the envelope.

use futures::{StreamExt, stream};
use memferry_core::ports::{Request, Response};
use memferry_core::{Result, error};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::{ReadFault, State};

const MOST_BODY_BYTES: usize = 1 << 20;

pub struct Answer {
    pub delay_ms: u64,
    pub response: Result<Response>,
}

/// A route's `data`, or its error's code and message.
pub type Reply = Result<Value, (u16, String)>;

/// The body of a data route, and the service id that came with it.
pub struct Call {
    pub service_id: String,
    pub body: Value,
}

impl Call {
    pub fn text(&self, field: &str) -> Option<&str> {
        self.body[field].as_str().filter(|text| !text.is_empty())
    }

    pub fn id_or_default(&self, field: &str) -> &str {
        self.text(field).unwrap_or("default")
    }

    pub fn list(&self, field: &str) -> impl Iterator<Item = &str> {
        self.body[field].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// Takes service, team, agent, user and task. A missing user or agent means `default`, and a missing team or
    /// task means all.
    pub fn scope(&self) -> impl Fn([&str; 5]) -> bool {
        let (team, task) = (self.text("team_id"), self.text("task_id"));
        let exact = [&*self.service_id, self.id_or_default("agent_id"), self.id_or_default("user_id")];
        move |ids| {
            exact == [ids[0], ids[2], ids[3]]
                && team.is_none_or(|id| id == ids[1])
                && task.is_none_or(|id| id == ids[4])
        }
    }

    pub fn page<T>(&self, items: Vec<T>) -> Result<impl Iterator<Item = T>, (u16, String)> {
        let number = |field: &str, default| self.body[field].as_u64().unwrap_or(default) as usize;
        match number("limit", 20) {
            0 => Err((400, "limit: Too small: expected number to be >=1".into())),
            101.. => Err((400, "limit: Too big: expected number to be <=100".into())),
            limit => Ok(items.into_iter().skip(number("offset", 0)).take(limit)),
        }
    }
}

impl Answer {
    pub fn json(status: u16, body: &Value) -> Self {
        let headers = vec![("content-type".into(), "application/json".into())];
        let body = stream::iter([Ok(body.to_string().into())]).boxed_local();
        Self { delay_ms: 0, response: Ok(Response { status, headers, body }) }
    }

    /// A code that is no HTTP status comes under 200.
    pub fn of(reply: Reply) -> Self {
        let request_id = "req-0123456789abcdef";
        match reply {
            Ok(data) => Self::json(
                200,
                &json!({ "code": 0, "message": "ok", "request_id": request_id, "data": data }),
            ),
            Err((code, message)) => {
                let body = json!({ "code": code, "message": message, "request_id": request_id });
                Self::json(if code < 600 { code } else { 200 }, &body)
            }
        }
    }

    pub fn broken() -> Self {
        let error = error!(Unreachable, "The connection to the Gateway broke.", "与网关的连接中断。");
        Self { delay_ms: 0, response: Err(error) }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.response.iter_mut().for_each(|response| response.headers.push((name.into(), value.into())));
        self
    }
}

impl State {
    pub(super) fn answer(&mut self, request: &Request) -> Answer {
        let url = Url::parse(&request.url).expect("an absolute URL");
        if let Some(route) = url.path().strip_prefix("/double/") {
            return self.control(route, &request.body);
        }
        self.calls.push(url.path().to_owned());
        let answer = self.route(request, &url);
        if !self.settings.cors {
            return answer;
        }
        let answer = answer.with_header("access-control-allow-origin", "*");
        answer.with_header("access-control-allow-headers", "Content-Type, Authorization")
    }

    fn route(&mut self, request: &Request, url: &Url) -> Answer {
        let (method, path) = (request.method, url.path());
        let not_found = || Answer::json(404, &json!({ "error": format!("Not found: {method} {path}") }));
        if path == "/health" || method == "OPTIONS" {
            return Answer::json(200, &self.health());
        }
        let is_lacked = self.settings.no_summaries
            && (path.contains("/scenario/") || path.contains("/core/"))
            || self.settings.no_log && path.contains("/memory-generation-log/");
        if is_lacked || !path.starts_with("/v3/") && !path.starts_with("/v2/") {
            return not_found();
        }
        if request.body.len() > MOST_BODY_BYTES {
            return Answer::broken();
        }
        let call = match self.admit(request, url) {
            Ok(call) => call,
            Err(refusal) => return Answer::of(Err(refusal)),
        };
        let is_read = path.starts_with("/v3/conversation/") && !path.ends_with("/add");
        match self.read_faults.pop_front_if(|_| is_read).unwrap_or(ReadFault::None) {
            ReadFault::None => {}
            ReadFault::Unreachable => return Answer::broken(),
            ReadFault::Status(status) => return Answer::of(Err((status, "Store not available".into()))),
            ReadFault::Empty => {
                return Answer::of(Ok(json!({ "messages": [], "total": 0, "deleted_count": 0 })));
            }
        }
        let user_key = request.headers.iter().find(|header| header.0 == "x-tdai-user-key");
        if let Some(reply) = self.list(method, path, &call, user_key.map_or("", |header| &header.1)) {
            return Answer::of(reply);
        }
        let only_total = |page: Value| json!({ "total": page["total"] });
        Answer::of(match (method, path) {
            ("POST", "/v3/conversation/add") => return self.add(&call),
            ("POST", "/v3/conversation/query") => self.query(&call),
            ("POST", "/v3/conversation/count") => self.query(&call).map(only_total),
            ("POST", "/v3/conversation/delete") => self.delete(&call),
            ("POST", "/v3/atomic/query") => self.memories.query(&call),
            ("POST", "/v3/atomic/count") => self.memories.query(&call).map(only_total),
            ("POST", "/v3/atomic/search") => self.memories.search(&call),
            ("POST", "/v3/atomic/delete") => self.memories.delete(&call),
            ("POST", "/v3/scenario/ls") => Ok(self.memories.scenarios(&call)),
            ("POST", "/v3/scenario/read") => Ok(self.memories.file(&call, call.text("path"))),
            ("POST", "/v3/scenario/rm") => return Answer::json(200, &self.memories.remove_file(&call)),
            ("POST", "/v3/core/read") => Ok(self.memories.file(&call, None)),
            ("GET", "/v3/memory-generation-log/get") => self.memories.log(&call),
            ("GET", "/v3/memory-generation-log/list") => Ok(self.memories.logs(&call, self.now())),
            ("POST", "/v2/pipeline/status") if !self.settings.service_mode => Ok(self.status()),
            _ => return not_found(),
        })
    }

    fn admit(&self, request: &Request, url: &Url) -> Result<Call, (u16, String)> {
        let header =
            |name| request.headers.iter().find(|header| header.0 == name).map_or("", |header| &*header.1);
        let key = header("authorization").strip_prefix("Bearer ").unwrap_or_default();
        if key.is_empty() || self.settings.api_key.as_ref().is_some_and(|expected| expected != key) {
            return Err((401, "Unauthorized: invalid token".into()));
        }
        let service_id = header("x-tdai-service-id").to_owned();
        if service_id.is_empty() {
            return Err((401, "Missing x-tdai-service-id header".into()));
        }
        let body = match request.method {
            "GET" => url.query_pairs().collect(),
            _ => serde_json::from_slice(&request.body).map_err(|_| (400, "Invalid JSON body".to_owned()))?,
        };
        Ok(Call { service_id, body })
    }

    fn control(&mut self, route: &str, body: &[u8]) -> Answer {
        fn parse<T: DeserializeOwned>(body: &[u8]) -> T {
            serde_json::from_slice(body).expect("what this route of the double takes")
        }
        let now = self.now();
        match route {
            "rows" => return Answer::json(200, &json!(self.rows.oldest_first().collect::<Vec<_>>())),
            "calls" => return Answer::json(200, &json!(std::mem::take(&mut self.calls))),
            "settings" => self.settings = parse(body),
            "faults" => self.faults = parse(body),
            "read-faults" => self.read_faults = parse(body),
            "memories" => {
                parse::<Vec<_>>(body).into_iter().for_each(|item| self.memories.add(item, &[], now))
            }
            _ => return Answer::json(404, &json!({ "error": "The double has no such route" })),
        }
        Answer::json(200, &json!({}))
    }
}
