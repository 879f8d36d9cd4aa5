//! Parses a batch, and finds the records in whatever wraps them.

use super::columns::{Columns, PAYLOADS};
use super::fields::{derived_id, respell, tidy};
use super::findings::{FileFindings, Findings, Lack};
use super::frames::Holds;
use super::reader::{Batch, Pieces};
use super::rows::Row;
use super::scan::LISTS;
use super::sniff::is_memory;
use crate::Text;
use crate::json::{self, Json, Series};
use crate::source::problem::Flaw;
use crate::source::{Place, Problem, Record, RecordKind, read_date};

const SPAN_TYPES: &[&str] = &["general", "llm", "tool", "guardrail"];
/// With `truncate`, Opik cuts a payload at about 10,000 bytes and gives it as a string.
const LEAST_TRUNCATED_BYTES: usize = 9_000;

pub struct Unpacker {
    pub findings: Findings,
    /// The input and id of a trace exported from its panel. The spans after it do not name it.
    panel: Option<(u32, String)>,
    series: Series,
}

impl Unpacker {
    pub fn new(inputs: usize) -> Self {
        Self { findings: Findings::new(inputs), panel: None, series: Series::default() }
    }

    /// Also frees the text that it remembers.
    pub fn into_findings(self) -> Findings {
        self.findings
    }

    /// Whether a batch means the same to another unpacker, which has not seen the start of its file.
    pub fn can_share(&self, batch: &Batch) -> bool {
        let is_panel = self.panel.as_ref().is_some_and(|(input, _)| *input == batch.input);
        if batch.is_first { batch.is_last } else { !is_panel }
    }

    pub fn unpack(&mut self, batch: &Batch, sink: &mut dyn FnMut(&Record<'_>)) {
        let mut piece = Piece {
            name: &batch.name,
            file: &mut self.findings.0[batch.input as usize],
            panel: &mut self.panel,
            sink,
            place: Place::default(),
            line: 0,
        };
        let place = |offset| Place { input: batch.input, offset, part: 0 };
        match &batch.pieces {
            Pieces::Json { text, offset, frames } => self.series.read(text, |parse| {
                for frame in frames {
                    (piece.place, piece.line) = (place(offset + frame.range.start as u64), frame.line);
                    let bytes = &text[frame.range.clone()];
                    let read = match frame.holds {
                        Holds::Value => parse(frame.range.clone())
                            .map(|value| piece.value(value))
                            .or_else(|_| piece.json(bytes)),
                        Holds::PageHead => piece.json(&[bytes, b"]}"].concat()),
                        Holds::PageTail => piece.json(&[br#"{"content":[]"#, bytes].concat()),
                        Holds::Flaw(flaw) => Err(flaw),
                    };
                    read.unwrap_or_else(|flaw| piece.flawed(flaw));
                }
            }),
            Pieces::Csv { columns, rows } => {
                for row in rows {
                    (piece.place, piece.line) = (place(row.offset), row.line);
                    piece.row(columns, row).unwrap_or_else(|flaw| piece.flawed(flaw));
                }
            }
            Pieces::Stray(stray) => piece.file.stray = Some(*stray),
        }
    }
}

/// The frame or row being read.
struct Piece<'r> {
    name: &'r str,
    file: &'r mut FileFindings,
    panel: &'r mut Option<(u32, String)>,
    sink: &'r mut dyn FnMut(&Record<'_>),
    place: Place,
    line: u64,
}

impl Piece<'_> {
    fn json(&mut self, bytes: &[u8]) -> Result<(), Flaw> {
        let text = simdutf8::basic::from_utf8(bytes).map_err(|_| Flaw::NotUtf8)?;
        match Json::parse_lenient(text).map(|value| self.value(value)) {
            Ok(()) => Ok(()),
            // One line may hold several values.
            Err(_) => Json::parse_several(text, |value| self.value(value)).map_err(|error| Flaw::of(&error)),
        }
    }

    fn row(&mut self, columns: &Columns, row: &Row) -> Result<(), Flaw> {
        let cells = row.cells()?;
        if cells.iter().skip(columns.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(Flaw::ExtraCells);
        }
        let object = columns.object(&cells);
        // An empty row, a total or a note under the table has neither words nor a time.
        let is_record = PAYLOADS.iter().chain(&["trace"]).any(|key| object.get(key).is_some())
            || object.text("start_time").is_some_and(|start| read_date(start).is_ok());
        if is_record && !columns.is_header(&cells) && cells.iter().any(|cell| !cell.trim().is_empty()) {
            self.value(object);
        }
        Ok(())
    }

    fn value(&mut self, mut value: Json<'_>) {
        if let Json::Array(items) = value {
            return items.into_vec().into_iter().for_each(|item| self.value(item));
        }
        tidy(&mut value);
        let has = |key| value.get(key).is_some();
        if has("strategy_type") {
            self.other(value);
        } else if has("conversation_history") && !has("input") {
            self.thread_panel(value);
        } else if has("input") || has("output") || has("start_time") || has("first_message") {
            self.with_spans(value);
        } else if let Some(mut trace) = value.take("trace").filter(|trace| trace.fields().next().is_some()) {
            tidy(&mut trace);
            for key in ["project_name", "spans"] {
                value.take(key).into_iter().for_each(|inherited| trace.set(key, inherited));
            }
            self.with_spans(trace);
        } else {
            self.other(value);
        }
    }

    fn thread_panel(&mut self, mut thread: Json<'_>) {
        let Some(Json::Array(traces)) = thread.take("conversation_history") else {
            return self.flawed(Flaw::Broken);
        };
        for mut trace in traces.into_vec() {
            tidy(&mut trace);
            if let (None, Some(id)) = (trace.get("thread_id"), thread.get("id")) {
                trace.set("thread_id", id.clone());
            }
            self.record(trace);
        }
    }

    fn with_spans(&mut self, mut trace: Json<'_>) {
        let Some(spans) = trace.take("spans") else { return self.record(trace) };
        let id = trace.get("id").cloned();
        self.record(trace);
        let spans = match spans {
            Json::Array(spans) => spans.into_vec(),
            only => vec![only],
        };
        for mut span in spans {
            tidy(&mut span);
            if let Some(id) = id.clone().filter(|_| span.fields().next().is_some()) {
                span.set("trace_id", id);
                self.record(span);
            }
        }
    }

    /// A page, a project, or something that has no place here.
    fn other(&mut self, mut value: Json<'_>) {
        if is_memory(&value) {
            self.file.memories = true;
            return self.flawed(Flaw::NotATrace);
        }
        let lists = LISTS.iter().chain(&["spans"]).filter_map(|key| value.take(key));
        let lists: Vec<Json<'_>> =
            lists.filter(|list| matches!(list, Json::Array(_) | Json::Object(_))).collect();
        if !lists.is_empty() {
            self.file.promised = self.file.promised.max(value.number("total").unwrap_or_default() as u64);
            lists.into_iter().for_each(|list| self.value(list));
        } else if value.text("id").is_some() && value.text("name").is_some() {
            self.file.projects += 1;
            self.emit(RecordKind::Project, value);
        } else if value.number("code").is_some() && value.text("message").is_some() {
            self.flawed(Flaw::ServerError);
        } else {
            self.flawed(Flaw::NotATrace);
        }
    }

    fn record(&mut self, mut json: Json<'_>) {
        if let Err(error) = respell(&mut json) {
            return self.report(|| error.into_message());
        }
        if json.get("first_message").or(json.get("number_of_messages")).is_some()
            && json.get("input").is_none()
        {
            // A row of the threads table, whose id is the thread's.
            json.take("id").into_iter().for_each(|thread| json.set("thread_id", thread));
            if json.number("number_of_messages").is_none_or(|messages| messages > 2.0) {
                self.file.lacks(Lack::MiddleTurns);
            }
            json.set("id", derived_id(&json, self.line, self.place.part).into());
        } else if json.text("id").is_none() {
            // Some exports call a trace's own id so.
            let own = json.get("type").is_none().then(|| json.take("trace_id")).flatten();
            let id = own.unwrap_or_else(|| {
                self.file.lacks(Lack::Ids);
                derived_id(&json, self.line, self.place.part).into()
            });
            json.set("id", id);
        }
        if ["input", "output"].iter().filter_map(|key| json.text(key)).any(is_cut_off) {
            self.file.lacks(Lack::EndOfPayload);
        }
        self.file.records += 1;
        let kind = self.kind(&mut json);
        self.emit(kind, json);
    }

    fn kind(&mut self, json: &mut Json<'_>) -> RecordKind {
        if json.text("trace_id").is_some_and(|trace| Some(trace) != json.text("id")) {
            return RecordKind::Span;
        }
        let input = self.place.input;
        match (json.text("type").map(str::trim), self.panel.as_ref().filter(|panel| panel.0 == input)) {
            (Some(""), _) => *self.panel = json.text("id").map(|id| (input, id.to_owned())),
            (Some(_), Some((_, trace))) => {
                json.set("trace_id", trace.clone().into());
                return RecordKind::Span;
            }
            (Some(kind), None) if SPAN_TYPES.iter().any(|known| kind.eq_ignore_ascii_case(known)) => {
                self.file.lacks(Lack::TraceOfSpan);
            }
            _ => {}
        }
        RecordKind::Trace
    }

    fn emit(&mut self, kind: RecordKind, json: Json<'_>) {
        (self.sink)(&Record { kind, json, place: self.place });
        self.place.part += 1;
    }

    fn flawed(&mut self, flaw: Flaw) {
        self.file.foreign += u64::from(flaw == Flaw::NotATrace);
        self.report(|| flaw.text());
    }

    fn report(&mut self, cause: impl FnOnce() -> Text) {
        self.file.problems.add(|| Problem::at(self.name, self.line, &cause()));
    }
}

fn is_cut_off(payload: &str) -> bool {
    payload.len() >= LEAST_TRUNCATED_BYTES
        && payload.starts_with(['{', '['])
        && !payload.ends_with(['}', ']'])
        && json::is_cut_off(payload)
}
