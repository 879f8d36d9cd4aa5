//! Langfuse's downloads, table exports, blob exports and API replies, as traces and spans.

mod row;

use memferry_base::{Text, text};
use memferry_json::Json;

use self::row::{Row, is_named};
use crate::formats::{Format, Out};

pub static FORMAT: Format = Format { namespace: "langfuse", recognises, columns, read, ..Format::DEFAULT };

/// Each is a set of fields that Langfuse writes even when they are empty, and that Opik and plain logs lack.
const MARKS: &[&[&str]] = &[
    &["parent_observation_id"],
    &["trace_timestamp"],
    &["count_traces"],
    &["bookmarked", "timestamp", "session_id", "tags"],
    &["bookmarked", "input"],
    &["bookmarked", "traces"],
    &["public", "traces"],
    &["latency", "timestamp", "project_id", "session_id", "input"],
    &["export_source", "files"],
    SCORE,
];
const SCORE: &[&str] = &["data_type", "name", "value", "source"];

fn recognises(value: &Json<'_>) -> bool {
    let is_marked =
        |row: &Json<'_>| has_marks(&|wanted| row.fields().any(|(name, _)| is_named(name, wanted)));
    is_marked(value)
        || value.get("trace").is_some_and(is_marked)
        || value.get("observations").and_then(|list| list.items().first()).is_some_and(is_marked)
        // A script may have dropped the empty fields.
        || value.get("isRootObservation").is_some()
}

fn columns(header: &[String]) -> bool {
    has_marks(&|wanted| header.iter().any(|name| is_named(name, wanted)))
}

fn has_marks(has: &dyn Fn(&str) -> bool) -> bool {
    MARKS.iter().any(|names| names.iter().all(|name| has(name)))
}

fn read(value: &Json<'_>, out: &mut Out<'_>) {
    let row = Row::of(value);
    if let Some(trace) = value.get("trace").filter(|_| value.get("id").is_none()) {
        let trace = Row::downloaded(trace);
        read_trace(&trace, out);
        // The trace may repeat the list.
        read_all(value.get("observations").or(trace.get("observations")), None, out);
    } else if let Some(list) = value.get("observations").filter(|_| value.get("id").is_none()) {
        read_all(Some(list), value.get("scores"), out);
    } else if let Some(traces) = value.get("traces") {
        traces.items().iter().for_each(|trace| read_trace(&Row::of(trace), out));
    } else if row.has("count_traces") {
        out.cannot_read(no_text());
    } else if row.has("export_source") {
        // A blob export's manifest.
    } else if SCORE.iter().all(|name| row.has(name)) {
        row.as_score().into_iter().for_each(|score| out.score(score));
    } else if row.has("trace_id") {
        read_observation(&row, None, out);
    } else {
        read_trace(&row, out);
        read_all(row.get("observations"), None, out);
    }
}

/// A list of traces has only the ids of their observations.
fn read_all(observations: Option<&Json<'_>>, scores: Option<&Json<'_>>, out: &mut Out<'_>) {
    let whole = observations.map_or(&[][..], Json::items).iter().filter(|item| item.as_str().is_none());
    whole.for_each(|observation| read_observation(&Row::of(observation), scores, out));
}

fn read_trace(row: &Row<'_>, out: &mut Out<'_>) {
    if is_readable(row, out) {
        let trace = row.record(row.text("id"), project_in(out.file_name()), row.get("scores"));
        out.trace(trace);
    }
}

fn read_observation(row: &Row<'_>, scores: Option<&Json<'_>>, out: &mut Out<'_>) {
    if !is_readable(row, out) {
        return;
    }
    let (id, parent) = (row.text("id"), row.text("parent_observation_id"));
    let Some(trace_id) = row.text("trace_id") else { return out.problem(no_id()) };
    let project = project_in(out.file_name());
    // Version 4 keeps a trace that was sent in the older way as this row.
    if id.as_deref().and_then(|id| id.strip_prefix("t-")) == Some(&trace_id) {
        let trace = row.record(Some(trace_id), project, scores);
        return out.trace(trace);
    }
    let is_root =
        parent.is_none() || row.text("is_root_observation").is_some_and(|is| is.eq_ignore_ascii_case("true"));
    let mut span = row.record(id, project, scores.filter(|_| is_root));
    let kind = match row.text("type").unwrap_or_default().to_ascii_uppercase().as_str() {
        "GENERATION" => "llm",
        "RETRIEVER" => "retriever",
        "TOOL" | "GUARDRAIL" | "EVALUATOR" | "EMBEDDING" => "tool",
        _ => "general",
    };
    span.set("trace_id", trace_id.into());
    span.set("parent_span_id", parent.map_or(Json::Null, Json::from));
    span.set("type", Json::String(kind.into()));
    span.set("is_root", Json::Bool(is_root));
    // The older store keeps the user on the trace alone. A row with either other field has only dropped an empty one.
    if !["user_id", "session_id", "is_root_observation"].iter().any(|name| row.has(name)) {
        span.set("lacks_user_column", Json::Bool(true));
    }
    out.span(span);
}

fn is_readable(row: &Row<'_>, out: &mut Out<'_>) -> bool {
    if row.text("id").is_none() {
        // Not a total or a note under a table.
        if row.get("input").or(row.get("output")).is_some() {
            out.problem(no_id());
        }
        return false;
    }
    if !row.may_have_text() {
        out.cannot_read(no_text());
    }
    row.may_have_text()
}

/// A table's rows do not name their project, but its file does: `1785750000000-lf-traces-export-PROJECT.csv`.
fn project_in(file_name: &str) -> Option<String> {
    let name = file_name.rsplit(['/', '\\']).next()?;
    let (_, rest) = name.split_once("-lf-")?.1.split_once("-export-")?;
    // A browser numbers a second download, as in `PROJECT (1).csv`.
    let id = rest.split(|next: char| !next.is_ascii_alphanumeric() && next != '-' && next != '_').next()?;
    (!id.is_empty()).then(|| id.to_owned())
}

fn no_id() -> Text {
    text!(
        "this Langfuse row lacks its id or its trace's id; export it again",
        "这条 Langfuse 记录缺少自身或所属 trace 的 ID；请重新导出"
    )
}

fn no_text() -> Text {
    text!(
        "this Langfuse export has no input or output, as with sessions, a download of 350 observations or more, and a blob export with \"io\" off; export the table of traces, or give the Langfuse link",
        "这份 Langfuse 导出不含输入和输出（会话导出、观测数达到 350 的下载、未勾选“io”的 Blob 导出都是如此）；请改为导出 Trace 表格，或提供 Langfuse 链接"
    )
}
