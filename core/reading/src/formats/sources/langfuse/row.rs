//! One trace or observation, however its export spells names and encodes values.

use std::borrow::Cow;

use memferry_json::Json;

use crate::formats::snake_case;
use crate::formats::sources::payload::{container, payload};

/// Fields that are kept as they are, for the preview to show and for a mapping to point at.
const LABELS: &[&str] = &["name", "environment", "release", "version", "level", "trace_name"];
/// The lists that are not a score's column.
const NOT_SCORES: &[&str] = &[
    "input",
    "output",
    "metadata",
    "tags",
    "trace_tags",
    "observations",
    "scores",
    "tool_calls",
    "tool_call_names",
    "tool_definitions",
];

pub struct Row<'j> {
    json: &'j Json<'j>,
    /// A table from before March 2026, in which every cell is JSON.
    cells_are_encoded: bool,
    /// The trace in a download, whose input and output are encoded once more.
    payloads_are_encoded: bool,
}

/// Whether `traceId`, `Trace ID` or `trace_id` is the snake-case name that is wanted.
pub fn is_named(name: &str, wanted: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_ -".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    // Most names differ in length already.
    name.len().abs_diff(wanted.len()) <= 2 && letters(name).eq(letters(wanted))
}

impl<'j> Row<'j> {
    pub fn of(json: &'j Json<'j>) -> Self {
        let plain = Self { json, cells_are_encoded: false, payloads_are_encoded: false };
        let cells_are_encoded = plain.get("id").and_then(Json::as_str).is_some_and(|id| id.starts_with('"'));
        Self { cells_are_encoded, ..plain }
    }

    pub fn downloaded(json: &'j Json<'j>) -> Self {
        Self { json, cells_are_encoded: false, payloads_are_encoded: true }
    }

    /// Even if it is null.
    pub fn has(&self, name: &str) -> bool {
        self.json.fields().any(|(key, _)| is_named(key, name))
    }

    pub fn get(&self, name: &str) -> Option<&'j Json<'j>> {
        let found = self.json.fields().find(|(key, _)| is_named(key, name));
        found.map(|(_, value)| value).filter(|value| !value.is_null())
    }

    pub fn may_have_text(&self) -> bool {
        self.has("input") || self.has("output")
    }

    /// An id, name or flag, unless it is empty.
    pub fn text(&self, name: &str) -> Option<String> {
        let text = match &*decoded(self.get(name)?, self.cells_are_encoded) {
            Json::String(text) => text.trim().to_owned(),
            Json::Number(number) => number.to_string(),
            Json::Bool(flag) => flag.to_string(),
            _ => return None,
        };
        (!text.is_empty()).then_some(text)
    }

    /// What traces and observations have in common, under Opik's names.
    pub fn record(&self, id: Option<String>, project: Option<String>, scores: Option<&Json<'_>>) -> Json<'j> {
        // A table encodes a date as JSON inside its cell.
        let time = |name| Some(self.text(name)?.trim_matches('"').to_owned());
        let texts = [
            ("id", id),
            ("project_id", self.text("project_id").or(project)),
            ("thread_id", self.text("session_id")),
            ("user_id", self.text("user_id")),
            ("start_time", time("start_time").or_else(|| time("timestamp"))),
            ("end_time", time("end_time")),
            ("last_updated_at", time("updated_at")),
            ("source", self.origin().map(str::to_owned)),
        ];
        let texts = texts.into_iter().chain(LABELS.iter().map(|&name| (name, self.text(name))));
        let values = [
            // A trace has no end, only its latency in seconds.
            ("duration", self.duration()),
            ("tags", self.structure("tags").or_else(|| self.structure("trace_tags"))),
            ("input", self.payload("input")),
            ("output", self.payload("output").filter(|output| !self.is_error_message(output))),
            ("metadata", self.structure("metadata")),
            ("error_info", self.error()),
            ("feedback_scores", self.scores(scores)),
        ];
        let fields = texts.map(|(name, text)| (name, text.map(Json::from))).chain(values);
        Json::object(fields.filter_map(|(name, value)| Some((name.into(), value?))).collect())
    }

    /// What Opik calls a trace that no end user caused.
    fn origin(&self) -> Option<&'static str> {
        let environment = self.text("environment")?;
        let is_own = environment.starts_with("langfuse-");
        if environment == "sdk-experiment" || (is_own && environment.contains("experiment")) {
            return Some("experiment");
        }
        is_own.then_some("evaluator")
    }

    fn duration(&self) -> Option<Json<'static>> {
        let seconds =
            self.json.number("latency").filter(|&seconds| seconds > 0.0 && !self.has("trace_id"))?;
        Some(Json::Number(((seconds * 1e3).round() as u64).into()))
    }

    fn error(&self) -> Option<Json<'static>> {
        self.text("level").filter(|level| level.eq_ignore_ascii_case("error"))?;
        let message = self.text("status_message").unwrap_or_default();
        Some(Json::object(vec![("message".into(), message.into())]))
    }

    /// Some integrations log a failure's message as its output too.
    fn is_error_message(&self, output: &Json<'_>) -> bool {
        let same = |text: &str| self.error().is_some_and(|error| error.text("message") == Some(text.trim()));
        output.as_str().is_some_and(same)
    }

    fn payload(&self, name: &str) -> Option<Json<'j>> {
        payload(&decoded(self.get(name)?, self.cells_are_encoded || self.payloads_are_encoded))
    }

    fn structure(&self, name: &str) -> Option<Json<'j>> {
        structure(&decoded(self.get(name)?, self.cells_are_encoded))
    }

    /// A row of a list of scores, as a record. None for the score of a session or a dataset.
    pub fn as_score(&self) -> Option<Json<'static>> {
        let subject = self.get("subject").and_then(|subject| {
            subject.text(if subject.text("kind") == Some("trace") { "id" } else { "traceId" })
        });
        let trace_id = self.text("trace_id").or(subject.map(str::to_owned))?;
        let scores = Json::array(vec![self.own_score()?]);
        Some(Json::object(vec![("trace_id".into(), trace_id.into()), ("feedback_scores".into(), scores)]))
    }

    fn own_score(&self) -> Option<Json<'static>> {
        let (kind, category) = (self.text("data_type").unwrap_or_default(), self.text("string_value"));
        // These hold a reviewer's prose, which no rule compares.
        if ["TEXT", "CORRECTION"].contains(&&*kind) {
            return None;
        }
        // The number of a category is 0 unless someone has mapped it, and the newest API does not give it.
        let value = if kind == "CATEGORICAL" { category.or(self.text("value")) } else { self.text("value") };
        Some(score(self.text("name")?, value?.into()))
    }

    /// From a download's list, or from a table, which has a column with a list of values for each name.
    fn scores(&self, listed: Option<&Json<'_>>) -> Option<Json<'static>> {
        let listed = listed.map_or(&[][..], Json::items).iter();
        let mut scores: Vec<_> = listed.filter_map(|one| Row::of(one).own_score()).collect();
        for (name, cell) in self.json.fields() {
            let is_list = cell.as_str().map_or(!cell.items().is_empty(), |text| text.starts_with('['));
            if is_list && !NOT_SCORES.contains(&&*snake_case(name)) {
                let parsed = cell.as_str().and_then(|text| Json::parse(text).ok());
                let values = parsed.as_ref().unwrap_or(cell).items();
                let values = values.iter().filter(|value| matches!(value, Json::Number(_) | Json::String(_)));
                scores.extend(values.map(|value| score(name.to_owned(), value.clone().into_owned())));
            }
        }
        (!scores.is_empty()).then(|| Json::array(scores))
    }
}

fn score(name: String, value: Json<'static>) -> Json<'static> {
    Json::object(vec![("name".into(), name.into()), ("value".into(), value)])
}

fn decoded<'v, 'j>(value: &'v Json<'j>, is_encoded: bool) -> Cow<'v, Json<'j>> {
    let text = value.as_str().filter(|text| is_encoded && (text.starts_with('"') || *text == "null"));
    let parsed = text.and_then(|text| Json::parse_lenient(text).ok());
    parsed.map_or(Cow::Borrowed(value), |parsed| Cow::Owned(parsed.into_owned()))
}

fn structure<'j>(value: &Json<'j>) -> Option<Json<'j>> {
    match value {
        Json::String(text) => container(text),
        other => Some(other.clone()),
    }
}
