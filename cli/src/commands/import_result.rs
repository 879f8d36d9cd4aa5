//! The closing lines of `memferry import`, and its JSON.

use memferry_core::checkpoint::{Failure, Outcomes};
use memferry_core::conversation::Excluded;
use memferry_core::job::Traces;
use memferry_core::monitor::HeldBack;
use memferry_core::sources::records::RecordPreview;
use memferry_core::stores::Extraction;
use memferry_core::sync::{MessageCounts, RecordCounts, Report};
use memferry_core::{Result, Text, text};
use serde::Serialize;
use serde_json::json;

use crate::console::{Console, summary};

pub fn explain_traces(report: &Report, console: &Console) {
    let MessageCounts { planned_messages, already_there, repaired, writes, .. } = report.messages;
    let (id, model_calls) = (&report.task_id, report.extraction.cost.model_calls);
    if let held @ 1.. = report.held_back.len() {
        console.warn(&text!(
            "{held} conversation(s), listed above, were not written.",
            "有 {held} 个对话未写入，见上文。"
        ));
    }
    console.tell(&if report.dry_run {
        text!(
            "Dry run: {planned_messages} message(s) to write, {already_there} already there, about {model_calls} model call(s).",
            "演练：将写入 {planned_messages} 条消息，已存在 {already_there} 条，约 {model_calls} 次模型调用。"
        )
    } else if writes == 0 && report.outcomes.written == 0 {
        nothing_written(report)
    } else {
        text!(
            "Every message that was written was read back ({repaired} repaired). To take this import back: memferry undo {id}",
            "写入的消息均已回读确认（补写 {repaired} 条）。撤销本次导入：memferry undo {id}"
        )
    });
}

fn nothing_written(report: &Report) -> Text {
    match report.messages.deferred {
        0 => text!("Nothing new to write.", "没有需要写入的新内容。"),
        _ => text!("Nothing was written.", "没有写入任何内容。"),
    }
}

fn show_outcomes(report: &Report, console: &Console) {
    console.tell(&summary::outcomes(report.outcomes));
    match (report.messages.deferred, report.messages.planned_messages) {
        (0, _) => {}
        (deferred, 0) => console.tell(&text!(
            "{deferred} message(s) are left, since none fits within --max-model-calls; raise it.",
            "还有 {deferred} 条消息未写入，因为 --max-model-calls 容纳不下其中任何一条；请调大。"
        )),
        (deferred, _) => console.tell(&text!(
            "{deferred} message(s) are left, to stay within --max-model-calls; run this again to go on.",
            "为不超过 --max-model-calls，还有 {deferred} 条消息未写入；再次运行即可继续。"
        )),
    }
    report.extraction.remembered.inspect(|remembered| console.tell(&remembered.describe()));
}

/// What `--json` prints for traces.
#[derive(Serialize)]
struct TraceResult<'a> {
    seen_traces: usize,
    skipped_traces: usize,
    task_id: &'a str,
    dry_run: bool,
    #[serde(flatten)]
    messages: MessageCounts,
    #[serde(flatten)]
    extraction: &'a Extraction,
    outcomes: Outcomes,
    held_back: &'a [HeldBack],
    excluded: &'a Excluded,
    unreadable: &'a [Failure],
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a String>,
}

pub fn show_traces_done(traces: &Traces, report: &Report, console: &Console) -> Result<()> {
    let seen_traces = traces.loaded.preview.traces.len();
    let skipped_traces = traces.loaded.preview.traces.iter().filter(|trace| trace.skipped.is_some()).count();
    let MessageCounts { imported_traces, writes, imported_messages, .. } = report.messages;
    show_outcomes(report, console);
    console.line(&format!(
        "[done] seen_traces={seen_traces} imported_traces={imported_traces} skipped_traces={skipped_traces} writes={writes} imported_messages={imported_messages}"
    ));
    console.results([TraceResult {
        seen_traces,
        skipped_traces,
        task_id: &report.task_id,
        dry_run: report.dry_run,
        messages: report.messages,
        extraction: &report.extraction,
        outcomes: report.outcomes,
        held_back: &report.held_back,
        excluded: &report.excluded,
        unreadable: &report.unreadable,
        path: report.paths.first(),
    }])
}

pub fn show_records_imported(counts: &RecordCounts, report: &Report, console: &Console) -> Result<()> {
    let RecordCounts { written, already_there, skipped_existing, shared, left_out, ref failures, .. } =
        *counts;
    let (id, dry_run, model_calls) = (&report.task_id, report.dry_run, report.extraction.cost.model_calls);
    console.clear_progress();
    if shared > 0 {
        console.tell(&text!(
            "{shared} record(s) of scenario files (L2), or of a profile (L3) that was not written, were left out; Memory Core builds those layers again by itself.",
            "有 {shared} 条场景文件（L2）或未写回的画像（L3）记录已跳过；Memory Core 会自行重建这两层。"
        ));
    }
    if left_out > 0 {
        console.warn(&text!(
            "{left_out} record(s) were left out: they hold nothing that was said, are of a forgotten person, or were taken back earlier. --include-undone brings in only the last.",
            "有 {left_out} 条记录已跳过：其中没有对话内容、属于已被遗忘的用户，或此前已被撤销。只有最后一类可用 --include-undone 重新导入。"
        ));
    }
    console.tell(&if dry_run {
        text!(
            "Dry run: {written} record(s) to write, about {model_calls} model call(s).",
            "演练：将写入 {written} 条记录，约 {model_calls} 次模型调用。"
        )
    } else if report.outcomes.written == 0 {
        nothing_written(report)
    } else {
        text!("Task {id}; to take it back: memferry undo {id}", "任务 {id}；如需撤销：memferry undo {id}")
    });
    show_outcomes(report, console);
    let (records, imported, failed) = (counts.total(), if dry_run { 0 } else { written }, failures.count);
    console.line(&format!(
        "[done] records={records} imported={imported} already_there={already_there} skipped={} failed={failed}",
        skipped_existing + shared + left_out
    ));
    console.results([json!({
        "task_id": (!dry_run).then_some(id),
        "dry_run": dry_run,
        "records": records,
        "planned": written,
        "imported": imported,
        "already_there": already_there,
        "skipped_existing": skipped_existing,
        "shared": shared,
        "left_out": left_out,
        "failed": failed,
        "failures": failures.first,
        "model_calls": model_calls,
        "deferred": report.messages.deferred,
        "remembered": report.extraction.remembered,
        "outcomes": report.outcomes,
    })])
}

pub fn show_records_saved(preview: &RecordPreview, report: &Report, console: &Console) -> Result<()> {
    let (records, failed) = (preview.records(), preview.failures.count);
    let imported = if report.dry_run { 0 } else { records - failed };
    console.line(&format!(
        "[done] records={records} imported={imported} already_there=0 skipped=0 failed={failed}"
    ));
    console.results([json!({
        "path": report.paths.first(),
        "dry_run": report.dry_run,
        "records": records,
        "imported": imported,
        "filtered_out": preview.filtered_out,
        "failed": failed,
        "failures": preview.failures.first,
        "outcomes": report.outcomes,
    })])
}
