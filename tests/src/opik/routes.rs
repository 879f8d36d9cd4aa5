//! The double's answer to each path.

use std::ops::Bound;

use memferry_core::Result;
use memferry_core::ports::{Request, Response};
use serde_json::{Value, json};
use url::Url;

use super::query::{Query, instant};
use super::rows::Row;
use super::{Call, Fault, State, reply};

const TYPED_PARAMETERS: [&str; 6] = ["page", "size", "truncate", "filters", "sorting", "exclude"];
const LIMITED: [&str; 4] = ["traces", "traces/search", "spans", "spans/search"];

impl State {
    pub(super) fn answer(&mut self, request: &Request) -> Result<Response> {
        let url = Url::parse(&request.url).expect("a URL");
        let parameters = parameters(&url, request);
        if let Some(control) = url.path().strip_prefix("/double/") {
            return Ok(self.control(control, parameters));
        }
        let api = if self.settings.bare_backend {
            "/".to_owned()
        } else {
            format!("{}/api/", self.settings.prefix)
        };
        Ok(match url.path().strip_prefix(&api) {
            None => reply::html(200),
            Some(_) if request.method == "OPTIONS" => reply::empty(),
            Some("is-alive/ping") => {
                reply::json(200, &json!({ "message": "Healthy Server", "healthy": true }))
            }
            Some(path) => match path.strip_prefix("v1/private/") {
                Some(route) => return self.private(route, request, parameters),
                None => reply::error(404, "HTTP 404 Not Found"),
            },
        })
    }

    fn control(&mut self, what: &str, body: Value) -> Response {
        match what {
            "records" => self.rows.add(body),
            "faults" => {
                self.faults.extend(serde_json::from_value::<Vec<Fault>>(body).expect("a list of faults"))
            }
            "settings" => self.settings = serde_json::from_value(body).expect("settings"),
            _ => return reply::json(200, &json!(self.calls)),
        }
        reply::empty()
    }

    fn private(&mut self, route: &str, request: &Request, parameters: Value) -> Result<Response> {
        let header =
            |wanted| request.headers.iter().find(|(name, _)| *name == wanted).map(|(_, value)| &**value);
        let query = Query::parse(&parameters);
        self.calls.push(Call { route: route.to_owned(), parameters, full_rows: 0 });

        if self.settings.lacks.iter().any(|lacked| lacked == route) {
            return Ok(reply::error(404, "HTTP 404 Not Found"));
        }
        let key = self.settings.api_key.as_deref();
        let is_known = key.is_none() || header("authorization") == key;
        match header("comet-workspace") {
            None if key.is_some() => return Ok(reply::error(403, "Workspace name should be provided")),
            Some(name) if name != self.settings.workspace.as_deref().unwrap_or("default") => {
                return Ok(reply::error(404, "Workspace not found"));
            }
            _ => {}
        }
        if let Some(most) = self.settings.requests_a_minute.filter(|_| LIMITED.contains(&route))
            && let Some(refusal) = self.limiter.refusal(route, most)
        {
            return Ok(refusal);
        }
        let query = match query {
            Ok(query) => query,
            Err(reason) => return Ok(reply::json(400, &json!({ "errors": [reason] }))),
        };
        let found = |row: Option<&Value>| match row.filter(|_| is_known) {
            Some(row) => reply::json(200, row),
            None => reply::error(404, "Not found"),
        };
        let (table, rest) = route.split_once('/').unwrap_or((route, ""));
        let project = self.project(&query).filter(|_| is_known);
        Ok(match (request.method, table, rest, project) {
            ("POST", "auth", "", _) if is_known => reply::empty(),
            ("POST", "auth", "", _) => reply::error(401, "User with provided api key not found!"),
            ("GET", "projects", "", _) => self.projects(&query, is_known),
            ("GET", "projects", id, _) => found(self.rows.projects.get(id)),
            ("GET", "traces" | "spans", "", Some(project)) => self.list(table, &project, &query),
            ("POST", "traces" | "spans", "search", _) if header("accept") == Some("application/json") => {
                reply::error(406, "HTTP 406 Not Acceptable")
            }
            ("POST", "traces" | "spans", "search", Some(project)) => {
                return self.search(table, &project, &query);
            }
            (_, "traces" | "spans", "" | "search", None) => reply::error(404, "Project not found"),
            ("GET", "traces", id, _) => found(self.rows.traces.get(id).map(|row| parsed(&row.line)).as_ref()),
            _ => reply::error(404, "HTTP 404 Not Found"),
        })
    }

    fn project(&self, query: &Query) -> Option<String> {
        let is_meant = |(id, project): &(&String, &Value)| {
            query.project_id.as_ref() == Some(id)
                || query.project_name.as_ref().is_some_and(|name| project["name"] == *name)
        };
        self.rows.projects.iter().find(is_meant).map(|(id, _)| id.clone())
    }

    fn projects(&self, query: &Query, is_known: bool) -> Response {
        let part = query.name.as_deref().unwrap_or_default().to_lowercase();
        let is_shown =
            |project: &&Value| is_known && project["name"].to_string().to_lowercase().contains(&part);
        let projects: Vec<Value> = self.rows.projects.values().rev().filter(is_shown).cloned().collect();
        reply::page(query.page.unwrap_or(1), projects.len(), page_of(&projects, query), &["id", "name"])
    }

    /// Newest id first.
    fn chosen<'a>(
        &'a self,
        table: &str,
        project: &'a str,
        query: &'a Query,
    ) -> impl Iterator<Item = &'a Row> {
        let table = if table == "spans" { &self.rows.spans } else { &self.rows.traces };
        let end = query.last_retrieved_id.clone().map_or(Bound::Unbounded, Bound::Excluded);
        let rows = table.range((Bound::Unbounded, end)).rev();
        rows.filter(move |(id, row)| row.fields["project_id"] == project && query.chooses(id, row))
            .map(|(_, row)| row)
    }

    fn list(&self, table: &str, project: &str, query: &Query) -> Response {
        let sortable: &[&str] = if self.settings.unsortable { &[] } else { &["id", "start_time"] };
        let mut rows: Vec<&Row> = self.chosen(table, project, query).collect();
        if let Some(sorting) =
            query.sorting.first().filter(|sorting| sortable.contains(&sorting.field.as_str()))
        {
            rows.reverse();
            rows.sort_by_cached_key(|row| row.fields[&sorting.field].as_str().and_then(instant));
            if sorting.direction == "DESC" {
                rows.reverse();
            }
        }
        let shown = |row: &&Row| parsed(&row.shown(&query.exclude, query.truncate.unwrap_or(false)));
        let content: Vec<Value> = page_of(&rows, query).iter().map(shown).collect();
        reply::page(query.page.unwrap_or(1), rows.len(), &content, sortable)
    }

    fn search(&mut self, table: &str, project: &str, query: &Query) -> Result<Response> {
        let rows = self.chosen(table, project, query).take(query.limit.unwrap_or(500));
        let mut lines = rows.map(|row| row.shown(&query.exclude, query.truncate.unwrap_or(true))).collect();
        let response =
            self.faults.pop_front().unwrap_or(Fault::None).apply(&mut lines, self.settings.line_delay_ms);
        if let Some(call) =
            self.calls.last_mut().filter(|_| !query.exclude.iter().any(|name| name == "input"))
        {
            call.full_rows = lines.len();
        }
        response
    }
}

fn parameters(url: &Url, request: &Request) -> Value {
    let typed = |name: &str, text: &str| {
        TYPED_PARAMETERS.contains(&name).then(|| text.parse::<Value>().ok()).flatten()
    };
    let pairs =
        url.query_pairs().map(|(name, text)| (name.to_string(), typed(&name, &text).unwrap_or(text.into())));
    serde_json::from_slice(&request.body).unwrap_or_else(|_| Value::Object(pairs.collect()))
}

fn page_of<'a, T>(rows: &'a [T], query: &Query) -> &'a [T] {
    rows.chunks(query.size.unwrap_or(10).max(1)).nth(query.page.unwrap_or(1) - 1).unwrap_or_default()
}

fn parsed(line: &[u8]) -> Value {
    serde_json::from_slice(line).expect("a stored row")
}
