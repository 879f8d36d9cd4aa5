//! Parses a batch, and finds the records in whatever wraps them.

use memferry_base::Text;
use memferry_json::{Holds, Invalid, Json, Series};

use super::csv::{Columns, Row};
use super::fields::{derived_id, respell, tidy};
use super::findings::{FileFindings, Findings, Lack};
use super::format::Claim;
use super::memories::is_memory;
use super::reader::{Batch, Pieces};
use super::trace_panel::TracePanel;
use super::ui_table::Table;
use super::{
    FORMATS, Flaw, Format, Found, Out, Place, Problem, Record, RecordKind, opik_export, page, thread_panel,
    thread_table,
};
use crate::extract::Reason;

const SPAN_TYPES: &[&str] = &["general", "llm", "tool", "guardrail"];
/// With `truncate`, Opik cuts a payload at about 10,000 bytes and gives it as a string.
const LEAST_TRUNCATED_BYTES: usize = 9_000;

#[derive(Default)]
pub struct Unpacker {
    pub findings: Findings,
    panel: TracePanel,
    series: Series,
    /// The records are to be shown, so even their bulk is parsed.
    pub(super) shows_all: bool,
}

impl Unpacker {
    /// Also frees the text that it remembers.
    pub fn into_findings(self) -> Findings {
        self.findings
    }

    /// Tells a batch what the start of its file has shown, and says whether another unpacker can then read it.
    pub fn prepare_to_share(&self, batch: &mut Batch) -> bool {
        batch.claim = self.findings.claim(batch.input);
        match batch.claim {
            Claim::Open => batch.is_first && batch.is_last,
            _ => self.panel.trace_in(batch.input).is_none(),
        }
    }

    pub fn unpack(&mut self, batch: &Batch, sink: &mut dyn FnMut(Found<'_>)) {
        let file = self.findings.file(batch.input);
        file.claim = file.claim.or(batch.claim);
        let mut finder = RecordFinder {
            name: &batch.name,
            file,
            batch: batch.pieces.offset(),
            panel: &mut self.panel,
            sink,
            place: Place::default(),
            line: 0,
        };
        let place = |offset| Place { input: batch.input, offset, ..Place::default() };
        match &batch.pieces {
            Pieces::Json { text, offset, frames } => self.series.read(text, |parse| {
                for frame in frames {
                    (finder.place, finder.line) = (place(offset + frame.range.start as u64), frame.line);
                    let bytes = &text[frame.range.clone()];
                    let is_bulk = match finder.file.claim {
                        Claim::By(format) if !self.shows_all => format.is_bulk,
                        _ => None,
                    };
                    let read = match frame.holds {
                        Holds::Value => {
                            match parse(frame.range.clone(), is_bulk).map(|value| finder.value(value)) {
                                Err(Invalid::Broken) => finder.json(bytes),
                                read => read.map_err(|error| Flaw::of(&error)),
                            }
                        }
                        Holds::PageHead => finder.json(&[bytes, b"]}"].concat()),
                        Holds::PageTail => finder.json(&[br#"{"content":[]"#, bytes].concat()),
                        Holds::Flaw(invalid) => Err(Flaw::of(&invalid)),
                    };
                    finder.file.beyond_ascii += u64::from(read.is_ok() && !bytes.is_ascii());
                    read.unwrap_or_else(|flaw| finder.flawed(flaw));
                }
            }),
            Pieces::Csv { columns, rows } => {
                match columns.format {
                    Some(format) => finder.file.claim = Claim::By(format),
                    None => {
                        finder.file.claim = Claim::Opik;
                        finder.file.table.add(columns.table());
                    }
                }
                finder.file.is_csv = true;
                for row in rows {
                    (finder.place, finder.line) = (place(row.offset), row.line);
                    finder.row(columns, row).unwrap_or_else(|flaw| finder.flawed(flaw));
                }
            }
            Pieces::Unusable(unusable) => finder.file.unusable = Some(*unusable),
        }
    }
}

/// Works through one frame or row at a time, and hands its records to the sink.
struct RecordFinder<'r> {
    name: &'r str,
    file: &'r mut FileFindings,
    panel: &'r mut TracePanel,
    sink: &'r mut dyn FnMut(Found<'_>),
    batch: u64,
    place: Place,
    line: u64,
}

impl RecordFinder<'_> {
    fn json(&mut self, bytes: &[u8]) -> Result<(), Flaw> {
        let Ok(text) = simdutf8::basic::from_utf8(bytes) else {
            // A line that was cut inside a character says nothing about the file's encoding.
            return Err(if bytes.ends_with(b"}") { Flaw::NotUtf8 } else { Flaw::Broken });
        };
        match Json::parse_lenient(text).map(|value| self.value(value)) {
            Ok(()) => Ok(()),
            // One line may hold several values.
            Err(Invalid::Broken) => {
                Json::parse_several(text, |value| self.value(value)).map_err(|error| Flaw::of(&error))
            }
            Err(other) => Err(Flaw::of(&other)),
        }
    }

    fn row(&mut self, columns: &Columns, row: &Row) -> Result<(), Flaw> {
        columns.record(&row.cells()?)?.into_iter().for_each(|record| self.value(record));
        Ok(())
    }

    fn value(&mut self, mut value: Json<'_>) {
        if let Json::Array(items) = value {
            return items.into_vec().into_iter().for_each(|item| self.value(item));
        }
        if let Claim::Open = self.file.claim {
            self.look_for_format(&value);
        }
        if let Claim::By(format) = self.file.claim {
            return self.read_as(format, &value);
        }
        self.file.table.add(Table::of_row(&value));
        tidy(&mut value);
        let has = |key| value.get(key).is_some();
        if has("strategy_type") {
            self.other(value);
        } else if thread_panel::is_thread(&value) {
            match thread_panel::traces(value) {
                Some(traces) => traces.into_iter().for_each(|trace| self.record(trace)),
                None => self.flawed(Flaw::Broken),
            }
        } else if has("input") || has("output") || has("start_time") || has("first_message") {
            self.with_spans(value);
        } else if let Some(trace) = opik_export::take_trace(&mut value) {
            self.with_spans(trace);
        } else {
            self.other(value);
        }
    }

    fn look_for_format(&mut self, value: &Json<'_>) {
        let Some(format) = FORMATS.iter().find(|format| (format.recognises)(value)) else { return };
        // A log may open with lines that say nothing of what wrote it.
        if format.is_log && self.file.problems.count == self.file.foreign {
            *self.file = FileFindings::default();
        }
        self.file.claim = Claim::By(format);
    }

    fn read_as(&mut self, format: &'static Format, value: &Json<'_>) {
        match page::items(value).filter(|_| !(format.recognises)(value)) {
            Some(items) => items.iter().for_each(|item| self.read_as(format, item)),
            None => self.with_out(format, value, |out| (format.read)(value, out)),
        }
    }

    fn with_out(&mut self, format: &'static Format, value: &Json<'_>, read: impl FnOnce(&mut Out<'_>)) {
        let Self { name, file, sink, place, line, batch, .. } = self;
        read(&mut Out { format, name, line: *line, batch: *batch, value, place, file, sink });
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
        let lists = page::take_lists(&mut value);
        if !lists.is_empty() {
            self.file.stated_total =
                self.file.stated_total.max(value.number("total").unwrap_or_default() as u64);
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
        if thread_table::is_row(&json) {
            thread_table::move_id_to_thread(&mut json);
            if thread_table::lacks_middle_turns(&json) {
                self.file.lacks.insert(Lack::MiddleTurns);
            }
            json.set("id", derived_id(&json, self.line, self.place.part).into());
        } else if json.text("id").is_none() {
            // Some exports call a trace's own id so.
            let own = json.get("type").is_none().then(|| json.take("trace_id")).flatten();
            let id = own.unwrap_or_else(|| {
                self.file.lacks.insert(Lack::Ids);
                derived_id(&json, self.line, self.place.part).into()
            });
            json.set("id", id);
        }
        if ["input", "output"].iter().filter_map(|key| json.text(key)).any(is_cut_off) {
            self.file.lacks.insert(Lack::EndOfPayload);
        }
        self.file.records += 1;
        self.file.claim = self.file.claim.or(Claim::Opik);
        let kind = self.kind(&mut json);
        if kind == RecordKind::Trace
            && json.get("start_time").or(json.get("created_at")).or(json.get("end_time")).is_none()
        {
            self.file.lacks.insert(Lack::Times);
        }
        self.emit(kind, json);
    }

    fn kind(&mut self, json: &mut Json<'_>) -> RecordKind {
        if json.text("trace_id").is_some_and(|trace| Some(trace) != json.text("id")) {
            return RecordKind::Span;
        }
        if let Some(trace) = self.panel.trace_of(json, self.place.input) {
            json.set("trace_id", trace.to_owned().into());
            return RecordKind::Span;
        }
        if json
            .text("type")
            .is_some_and(|kind| SPAN_TYPES.iter().any(|known| kind.trim().eq_ignore_ascii_case(known)))
        {
            self.file.lacks.insert(Lack::TraceOfSpan);
        }
        RecordKind::Trace
    }

    fn emit(&mut self, kind: RecordKind, json: Json<'_>) {
        (self.sink)(Found::Record(&Record { kind, json, place: self.place, namespace: None }));
        self.place.part += 1;
    }

    fn flawed(&mut self, flaw: Flaw) {
        match (self.file.claim, flaw) {
            (Claim::By(format), Flaw::CutOff) if format.is_log => return,
            // Nobody types that much.
            (Claim::By(format), Flaw::TooLarge | Flaw::TooManyValues | Flaw::TooDeep) if format.is_log => {
                return self.with_out(format, &Json::Null, |out| out.left_out(Reason::ToolTraffic));
            }
            _ => {}
        }
        self.file.foreign += u64::from(flaw == Flaw::NotATrace);
        if flaw == Flaw::NotUtf8 {
            self.file.note_other_encoding(1, self.line);
        }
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
        && memferry_json::is_cut_off(payload)
}
