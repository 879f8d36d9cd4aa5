//! A query for a project's traces or spans, and the rows that it gives.

use form_urlencoded::Serializer;
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::json::Json;
use crate::source::{Place, Record, RecordKind};
use crate::time::{self, Millis};

const PAYLOADS: [&str; 3] = ["input", "output", "metadata"];

#[derive(Clone, Default)]
pub struct Listing {
    of_spans: bool,
    pub project_id: String,
    trace_id: Option<String>,
    filters: Vec<Filter>,
    without_payloads: bool,
}

#[derive(Clone, Serialize)]
struct Filter {
    field: &'static str,
    operator: &'static str,
    value: String,
}

/// Consecutive rows of a listing, which come in order of falling id.
#[derive(Clone, Default)]
pub struct RowRange {
    /// How many rows it had when it was counted.
    pub count: u64,
    /// The id of the row before the first; none at the top.
    pub after: Option<String>,
    /// Rows above this came after the count.
    pub newest: Option<String>,
    /// The id of the last row; none to go on to the end.
    pub until: Option<String>,
}

/// What it takes to decide whether a trace is needed.
#[derive(Clone)]
pub struct TraceHeader {
    pub id: String,
    pub thread: Option<String>,
    pub start: Millis,
    pub created: Millis,
    pub changed: Millis,
    pub has_ended: bool,
}

#[derive(Deserialize)]
pub struct Page {
    pub total: u64,
    #[serde(default)]
    pub content: Vec<Row>,
    #[serde(default, rename = "sortableBy")]
    pub sortable_by: Vec<String>,
}

#[derive(Deserialize)]
pub struct Row {
    pub id: String,
    pub start_time: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Search<'a> {
    project_id: &'a str,
    limit: u64,
    truncate: bool,
    strip_attachments: Option<bool>,
    last_retrieved_id: Option<&'a str>,
    trace_id: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    filters: &'a [Filter],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    exclude: &'a [&'a str],
}

impl Listing {
    pub fn traces(project_id: &str) -> Self {
        Self { project_id: project_id.to_owned(), ..Self::default() }
    }

    pub fn spans(project_id: &str) -> Self {
        Self { of_spans: true, ..Self::traces(project_id) }
    }

    pub fn spans_of(project_id: &str, trace_id: &str) -> Self {
        Self { trace_id: Some(trace_id.to_owned()), ..Self::spans(project_id) }
    }

    pub fn with(mut self, field: &'static str, operator: &'static str, value: &str) -> Self {
        self.filters.push(Filter { field, operator, value: value.to_owned() });
        self
    }

    pub fn with_time(self, field: &'static str, operator: &'static str, millis: Millis) -> Self {
        self.with(field, operator, &time::format(millis))
    }

    pub fn without_payloads(self) -> Self {
        Self { without_payloads: true, ..self }
    }

    /// The path and query of a page, counted from 1.
    pub fn page<'a>(
        &self,
        number: u64,
        size: u64,
        settings: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> String {
        let mut query = Serializer::new(String::new());
        query.append_pair("project_id", &self.project_id).append_pair("page", &number.to_string());
        query.append_pair("size", &size.to_string()).append_pair("strip_attachments", "true");
        query.extend_pairs(self.trace_id.iter().map(|id| ("trace_id", id)));
        if !self.filters.is_empty() {
            query.append_pair("filters", &serde_json::to_string(&self.filters).unwrap_or_default());
        }
        format!("{}?{}", self.path(), query.extend_pairs(settings).finish())
    }

    /// The path and body of a search for the rows after an id.
    pub fn search(&self, after: Option<&str>, limit: u64) -> (String, Option<String>) {
        let body = Search {
            project_id: &self.project_id,
            limit,
            truncate: false,
            strip_attachments: (!self.of_spans).then_some(true),
            last_retrieved_id: after,
            trace_id: self.trace_id.as_deref(),
            filters: &self.filters,
            exclude: if self.without_payloads { &PAYLOADS } else { &[] },
        };
        (format!("{}/search", self.path()), serde_json::to_string(&body).ok())
    }

    fn path(&self) -> &'static str {
        if self.of_spans { "v1/private/spans" } else { "v1/private/traces" }
    }
}

impl TraceHeader {
    pub fn of(trace: &Json<'_>) -> Self {
        let time = |key| trace.text(key).and_then(time::parse);
        Self {
            id: trace.text("id").unwrap_or_default().to_owned(),
            thread: trace.text("thread_id").filter(|id| !id.trim().is_empty()).map(str::to_owned),
            start: time("start_time").or_else(|| time("created_at")).unwrap_or_default(),
            created: time("created_at").unwrap_or_default(),
            has_ended: time("end_time").is_some(),
            changed: time("last_updated_at").max(time("created_at")).unwrap_or_default(),
        }
    }
}

/// A row need not name its project.
pub fn trace_record<'a>(project_id: &str, mut json: Json<'a>) -> Record<'a> {
    if json.get("project_id").is_none() {
        json.set("project_id", project_id.to_owned().into());
    }
    Record { kind: RecordKind::Trace, json, place: Place::default(), namespace: None }
}

/// A span has no offset in Opik, so a hash of its id tells it from the other spans of its trace.
pub fn span_place(span: &Json<'_>) -> Place {
    // Six bytes, so that JavaScript can hold the number.
    let offset = digest::of_id(span.text("id").unwrap_or_default()) >> 16;
    Place { offset, part: 1, ..Place::default() }
}
