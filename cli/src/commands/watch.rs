//! `memferry import --watch`

use std::path::Path;
use std::rc::Rc;

use jiff::{Span, SpanRelativeTo};
use memferry_core::checkpoint::Outcomes;
use memferry_core::job::{Cycle, Job, Kind, SourceSpec};
use memferry_core::{Result, error, text, time};
use serde_json::json;

use crate::args::{Flags, JobArgs};
use crate::console::Console;

const SHORTEST_INTERVAL_MS: u64 = 1000;

/// In milliseconds.
pub fn read_interval(text: &str) -> Result<u64> {
    let span = text.trim().parse::<Span>();
    let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let millis = duration.ok().and_then(|duration| duration.as_millis().try_into().ok());
    millis.filter(|millis| *millis >= SHORTEST_INTERVAL_MS).ok_or_else(|| {
        error!(
            Usage,
            "Give an interval of a second or more with its unit, such as 30s, 5m or 1h.",
            "请填写带单位且不少于 1 秒的间隔，例如 30s、5m 或 1h。"
        )
    })
}

pub async fn run(args: &JobArgs, interval_ms: u64, flags: &Flags, console: &Console) -> Result<()> {
    let monitor = console.monitor();
    args.keep_files_apart(None, flags)?;
    let spec = args.spec(flags).await?;
    flags.check_source(&spec.source).and_then(|()| flags.check_kind(Kind::Traces))?;
    if let SourceSpec::Files(files) = &spec.source {
        files.paths.iter().try_for_each(|path| expect_no_pipe(path))?;
    }
    let job = Job::new(spec, Rc::new(args.ports(false).with_empty_folders()), monitor);
    job.watch(interval_ms, |cycle| show(cycle, console)).await?;
    console.clear_progress();
    console.tell(&text!(
        "Stopped watching; the same command carries on from here.",
        "已停止监视；再次运行同一条命令即可从这里继续。"
    ));
    Ok(())
}

fn expect_no_pipe(path: &str) -> Result<()> {
    if path != "-" && !Path::new(path).metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(());
    }
    Err(error!(
        Usage,
        "A pipe can be read only once, so it cannot be watched; write it to a file, and watch that.",
        "管道只能读取一次，无法监视；请先写入文件，再监视该文件。"
    ))
}

fn show(cycle: &Cycle, console: &Console) -> Result<()> {
    let Cycle { number, waiting, outcomes, unreadable, task_id, report, error, .. } = cycle;
    let at = time::format(cycle.started_at);
    console.clear_progress();
    unreadable.iter().for_each(|problem| console.warn(&problem.message));
    let remembered = report.as_ref().and_then(|report| report.extraction.remembered);
    if !console.json {
        error.iter().filter(|_| !cycle.ends_the_watch).for_each(|error| console.warn(&error.message));
        remembered
            .filter(|_| outcomes.written > 0)
            .inspect(|remembered| console.tell(&remembered.describe()));
    }
    // A log that has a line for every idle cycle hides those that matter.
    if *number == 1 || *waiting > 0 || outcomes.total() > 0 || error.is_some() {
        let Outcomes { written, already_there, left_out, held_back, failed, .. } = outcomes;
        let task = task_id.as_ref().map(|id| format!(" task={id}")).unwrap_or_default();
        console.line(&format!(
            "[cycle] at={at:.19}Z{task} written={written} already_there={already_there} left_out={left_out} held_back={held_back} failed={failed} waiting={waiting}"
        ));
    }
    console.results([json!({
        "cycle": number,
        "at": at,
        "task_id": task_id,
        "outcomes": outcomes,
        "waiting": waiting,
        "held_back": report.as_ref().map_or(&[][..], |report| &report.held_back),
        "unreadable": unreadable,
        "model_calls": report.as_ref().map_or(0, |report| report.extraction.cost.model_calls),
        "remembered": remembered,
        "error": error.as_ref().map(|error| json!({ "code": error.code, "message": console.words(&error.message) })),
    })])
}
