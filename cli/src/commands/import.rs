//! `memferry import`

use std::path::Path;
use std::rc::Rc;

use memferry_core::job::{Contents, Job, JobSpec, Kind, Target, Traces};
use memferry_core::monitor::HeldBack;
use memferry_core::sources::records::RecordPreview;
use memferry_core::stores::Extraction;
use memferry_core::sync::{MessageCounts, RecordCounts, Report};
use memferry_core::{Result, bucket, text};
use serde::Serialize;
use serde_json::json;

use super::problems::{require_all_read, require_no_failures, save_failures, show_failures, show_warnings};
use crate::args::{Flags, JobArgs};
use crate::console::{Console, summary};
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// Write JSONL to this file or bucket URL, instead of to Memory Core
    #[arg(long, value_name = "FILE")]
    out: Option<String>,

    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(Args { out, job: args }: Args, flags: &Flags, console: &Console) -> Result<()> {
    let monitor = console.monitor();
    args.keep_files_apart(out.as_deref().map(Path::new))?;
    if out.is_some() {
        flags.check_without_store()?;
    }
    let spec = args.spec().await?;
    flags.check_source(&spec.source)?;
    let spec = JobSpec { target: out.as_deref().map(Target::file_at).or(spec.target), ..spec };
    let job = Job::new(spec, Rc::new(args.ports(args.writing.dry_run)), monitor);
    flags.check_kind(job.kind().await?)?;
    match out {
        None => into_store(&job, &args, flags, console).await,
        Some(url) if bucket::is_url(&url) => signals::while_untidy(into_file(&job, &args, console)).await,
        Some(_) => into_file(&job, &args, console).await,
    }
}

async fn into_store(job: &Job, args: &JobArgs, flags: &Flags, console: &Console) -> Result<()> {
    if !args.writing.dry_run {
        job.check_store().await?;
    }
    let contents = job.read_new(None).await?;
    introduce(&contents, console);
    if contents.kind() == Kind::Records {
        let plan = job.plan(&contents).await?;
        flags.check_plan(&plan)?;
        plan.notes.iter().for_each(|note| console.warn(note));
    }
    let report = job.import(&contents, job.task(&contents).await?).await?;
    let undo = args.destination.store.undo_command(&report.task_id);
    console.clear_progress();
    if let Contents::Traces(traces) = &contents {
        explain_traces(&report, &undo, console);
        show_traces_done(traces, &report, console)?;
        return require_all_read(&contents);
    }
    let counts = report.records.clone().unwrap_or_default();
    show_failures(&counts.failures, console);
    let saved = save_failures(&counts.failures, &args.read, job, &contents).await?;
    show_records_imported(&counts, &report, &undo, console)?;
    require_no_failures(counts.failures.count, saved)
}

async fn into_file(job: &Job, args: &JobArgs, console: &Console) -> Result<()> {
    let (mut read, mut saved) = (None, None);
    let on_read = async |contents: &Contents| {
        introduce(contents, console);
        // Here, since the job fails if no record is good, and the bad ones are then wanted most.
        if let Contents::Records(records) = contents {
            show_failures(&records.preview.failures, console);
            saved = save_failures(&records.preview.failures, &args.read, job, contents).await?;
        }
        read = Some(contents.clone());
        Ok(())
    };
    let report = job.run(on_read).await?;
    console.clear_progress();
    report.paths.iter().for_each(|path| console.line(&format!("[out] {path}")));
    match &read.expect("a job that saves a file shows what it has read") {
        contents @ Contents::Traces(traces) => {
            show_traces_done(traces, &report, console)?;
            require_all_read(contents)
        }
        Contents::Records(records) => {
            show_records_saved(&records.preview, &report, console)?;
            require_no_failures(records.preview.failures.count, saved)
        }
    }
}

fn introduce(contents: &Contents, console: &Console) {
    show_warnings(contents, console);
    if let Contents::Traces(traces) = contents {
        for trace in &traces.loaded.preview.traces {
            if let Some(reason) = trace.skipped {
                console.skipped(&trace.project_id, &format!("trace={}", trace.id), &reason.label());
            }
        }
    }
    summary::lines(contents).iter().for_each(|line| console.tell(line));
}

fn explain_traces(report: &Report, undo: &str, console: &Console) {
    let MessageCounts { planned_messages, already_there, repaired, writes, .. } = report.messages;
    let model_calls = report.extraction.model_calls;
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
    } else if writes == 0 {
        text!("Nothing new to write.", "没有需要写入的新内容。")
    } else {
        text!(
            "Every message was read back ({already_there} were there already, {repaired} repaired). To take this import back: {undo}",
            "所有消息均已回读确认（原有 {already_there} 条，补写 {repaired} 条）。撤销本次导入：{undo}"
        )
    });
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
    held_back: &'a [HeldBack],
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a String>,
}

fn show_traces_done(traces: &Traces, report: &Report, console: &Console) -> Result<()> {
    let seen_traces = traces.loaded.preview.traces.len();
    let skipped_traces = traces.loaded.preview.traces.iter().filter(|trace| trace.skipped.is_some()).count();
    let MessageCounts { imported_traces, writes, imported_messages, .. } = report.messages;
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
        held_back: &report.held_back,
        path: report.paths.first(),
    }])
}

fn show_records_imported(
    counts: &RecordCounts,
    report: &Report,
    undo: &str,
    console: &Console,
) -> Result<()> {
    let RecordCounts { written, already_there, skipped_existing, shared, ref failures } = *counts;
    let (id, dry_run, model_calls) = (&report.task_id, report.dry_run, report.extraction.model_calls);
    console.clear_progress();
    if shared > 0 {
        console.warn(&text!(
            "{shared} L2 and L3 record(s) belong to no one user and were left out; Memory Core builds those layers again by itself.",
            "有 {shared} 条 L2、L3 记录不属于任何一位用户，已跳过；Memory Core 会自行重建这两层。"
        ));
    }
    console.tell(&if dry_run {
        text!(
            "Dry run: {written} record(s) to write, about {model_calls} model call(s).",
            "演练：将写入 {written} 条记录，约 {model_calls} 次模型调用。"
        )
    } else {
        text!("Task {id}; to take it back: {undo}", "任务 {id}；如需撤销：{undo}")
    });
    let (records, imported, failed) = (counts.total(), if dry_run { 0 } else { written }, failures.count);
    console.line(&format!(
        "[done] records={records} imported={imported} already_there={already_there} skipped={} failed={failed}",
        skipped_existing + shared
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
        "failed": failed,
        "failures": failures.first,
        "model_calls": model_calls,
    })])
}

fn show_records_saved(preview: &RecordPreview, report: &Report, console: &Console) -> Result<()> {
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
    })])
}
