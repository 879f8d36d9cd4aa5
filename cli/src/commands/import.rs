//! `memferry import`

use std::path::{Path, PathBuf};

use memferry_core::conversation::{Preview, Transcript};
use memferry_core::ports::Host;
use memferry_core::sources::Loaded;
use memferry_core::monitor::Monitor;
use memferry_core::transfer::{Bookmark, Report};
use memferry_core::{ErrorCode, Result, text};
use serde::Serialize;

use super::job::JobArgs;
use super::summary::Outlook;
use super::{memories, traces};
use crate::args::{Flags, Source};
use crate::console::Console;
use crate::ports;

#[derive(clap::Args)]
pub struct Args {
    /// Write JSONL to this file or bucket URL, instead of to Memory Core
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    job: JobArgs,
}

#[derive(Serialize)]
struct Outcome {
    seen_traces: usize,
    skipped_traces: usize,
    #[serde(flatten)]
    report: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<String>,
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    let (host, monitor, job) = (ports::host(), console.monitor(), &args.job);
    let out = args.out.as_deref();
    job.protect_from(out)?;
    if out.is_some() {
        flags.check_without_store()?;
    }
    if job.moving.reads_a_store() {
        flags.check_for_memories()?;
        return memories::import(job, flags, None, out, &host, console, &monitor).await;
    }
    if out.is_none() && !job.writing.dry_run && job.read.source.paths.is_empty() {
        job.require_destination()?;
    }
    let source = job.read.open(flags, &host, &monitor).await?;
    if let files @ Some(_) = memories::memory_files(&job.read, flags, &source, &host, console).await? {
        return memories::import(job, flags, files, out, &host, console, &monitor).await;
    }
    let (loaded, report, path) = match out {
        Some(out) => into_file(out, job, &source, &host, console, &monitor).await?,
        None => into_store(job, source, &host, console, &monitor).await?,
    };
    console.clear_progress();

    let seen_traces = loaded.preview.traces.len();
    let skipped_traces = loaded.preview.traces.iter().filter(|trace| trace.skipped.is_some()).count();
    let Report { imported_traces, writes, imported_messages, .. } = report;
    console.line(&format!(
        "[done] seen_traces={seen_traces} imported_traces={imported_traces} skipped_traces={skipped_traces} writes={writes} imported_messages={imported_messages}"
    ));
    console.results([Outcome { seen_traces, skipped_traces, report, path }])?;
    traces::require_all_read(&loaded.problems)
}

async fn into_store(
    job: &JobArgs,
    source: Source,
    host: &Host,
    console: &Console,
    monitor: &Monitor,
) -> Result<(Loaded, Report, Option<String>)> {
    if !job.writing.dry_run {
        job.require_destination()?;
    }
    let (scope, people) = (job.destination.scope(), job.people.people(&job.read.reading).await?);
    let workplace = job.workplace(false, host, monitor).await?;
    let transfer = &workplace.transfer;
    if matches!(source, Source::Opik(..)) && !job.writing.dry_run {
        // Reading Opik can take minutes, so first look for the faults that no retry would mend.
        match transfer.store.check(&scope).await {
            Err(error) if matches!(error.code, ErrorCode::Auth | ErrorCode::WrongAddress) => {
                return Err(error);
            }
            _ => {}
        }
    }
    let bookmark =
        Bookmark::resume(source.as_dyn(), &job.read.filters.filter(), &people, &scope, transfer).await?;
    let since = bookmark.as_ref().and_then(|bookmark| bookmark.since.as_ref());
    let loaded = traces::load(&job.read, &source, since, console, monitor).await?;
    introduce(&loaded.preview, console);

    let conversations: Vec<_> = loaded.preview.conversations.iter().collect();
    let report = transfer.import(&job.read.source.label(&source), &conversations, &scope, &people).await?;
    if let Some(bookmark) = bookmark {
        bookmark.advance(&loaded, &report, &scope, transfer).await?;
    }
    console.clear_progress();
    conclude(&report, &job.destination.store.undo_command(&report.task_id), console);
    Ok((loaded, report, None))
}

async fn into_file(
    out: &Path,
    job: &JobArgs,
    source: &Source,
    host: &Host,
    console: &Console,
    monitor: &Monitor,
) -> Result<(Loaded, Report, Option<String>)> {
    let loaded = traces::load(&job.read, source, None, console, monitor).await?;
    introduce(&loaded.preview, console);
    let conversations = &loaded.preview.conversations;
    let messages = conversations.iter().map(|each| each.messages.len() as u64).sum();
    let planned = Report { dry_run: job.writing.dry_run, planned_messages: messages, ..Report::default() };
    if planned.dry_run {
        return Ok((loaded, planned, None));
    }
    let save = async |output| monitor.unless_cancelled(Transcript::save(conversations, output)).await;
    let path = job.read.source.bucket.write(out, host, job.read.network.patience(), monitor, save).await?;
    console.line(&format!("[out] {path}"));
    let imported_traces = conversations.iter().map(|each| each.trace_ids.len() as u64).sum();
    let report = Report {
        imported_traces,
        imported_messages: messages,
        writes: conversations.len() as u64,
        ..planned
    };
    Ok((loaded, report, Some(path)))
}

fn introduce(preview: &Preview, console: &Console) {
    for trace in &preview.traces {
        if let Some(reason) = trace.skipped {
            console.skipped(&trace.project_id, &format!("trace={}", trace.id), &reason.label());
        }
    }
    Outlook::of(preview).lines().iter().for_each(|line| console.aside(console.words(line)));
}

fn conclude(report: &Report, undo: &str, console: &Console) {
    let Report { planned_messages, already_there, model_calls, repaired, .. } = report;
    let tell = |text| console.aside(console.words(&text));
    if let held @ 1.. = report.held_back.len() {
        console.warn(&text!(
            "{held} conversation(s), listed above, were not written.",
            "有 {held} 个对话未写入，见上文。"
        ));
    }
    if report.dry_run {
        tell(text!(
            "Dry run: {planned_messages} message(s) to write, {already_there} already there, about {model_calls} model call(s).",
            "演练：将写入 {planned_messages} 条消息，已存在 {already_there} 条，约 {model_calls} 次模型调用。"
        ));
    } else if report.writes == 0 {
        tell(text!("Nothing new to write.", "没有需要写入的新内容。"));
    } else {
        tell(text!(
            "Every message was read back ({already_there} were there already, {repaired} repaired). To take this import back: {undo}",
            "所有消息均已回读确认（原有 {already_there} 条，补写 {repaired} 条）。撤销本次导入：{undo}"
        ));
    }
}
