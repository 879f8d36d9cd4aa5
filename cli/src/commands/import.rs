//! `memferry import`

use std::path::Path;
use std::rc::Rc;

use memferry_core::job::{Contents, Job, JobSpec, Kind, Target};
use memferry_core::{Result, bucket, error, text};

use super::import_result::{explain_traces, show_records_imported, show_records_saved, show_traces_done};
use super::problems::{require_all_read, require_no_failures, save_failures, show_failures, show_warnings};
use super::watch;
use crate::args::{Flags, JobArgs};
use crate::console::{Console, summary};
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// Write JSONL to this file or bucket URL, instead of to Memory Core
    #[arg(long, value_name = "FILE")]
    out: Option<String>,

    /// Keep running, and import what is new at this interval, such as 30s, 5m or 1h
    #[arg(long, value_name = "INTERVAL", value_parser = watch::read_interval, conflicts_with = "out")]
    watch: Option<u64>,

    /// Answer yes to any question
    #[arg(long, short)]
    yes: bool,

    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(Args { out, watch, job, .. }: Args, flags: &Flags, console: &Console) -> Result<()> {
    if let Some(interval_ms) = watch {
        return watch::run(&job, interval_ms, flags, console).await;
    }
    run_job(&job, out, None, flags, console).await
}

/// With `only`, an input of the other kind is refused.
pub async fn run_job(
    args: &JobArgs,
    out: Option<String>,
    only: Option<Kind>,
    flags: &Flags,
    console: &Console,
) -> Result<()> {
    let monitor = console.monitor();
    args.keep_files_apart(out.as_deref().map(Path::new), flags)?;
    if out.is_some() {
        flags.check_without_store()?;
    }
    let spec = args.spec(flags).await?;
    flags.check_source(&spec.source)?;
    let spec = JobSpec { target: out.as_deref().map(Target::file_at).or(spec.target), ..spec };
    let job = Job::new(spec, Rc::new(args.ports(args.writing.dry_run)), monitor);
    let kind = job.kind().await?;
    if only.is_some_and(|only| only != kind) {
        return Err(error!(
            Usage,
            "This input holds no backup; for conversations, use memferry import.",
            "输入中没有备份；导入对话请使用 memferry import。"
        ));
    }
    flags.check_kind(kind)?;
    match out {
        None => into_store(&job, args, flags, console).await,
        Some(url) if bucket::is_url(&url) => signals::while_untidy(into_file(&job, args, console)).await,
        Some(_) => into_file(&job, args, console).await,
    }
}

async fn into_store(job: &Job, args: &JobArgs, flags: &Flags, console: &Console) -> Result<()> {
    if !args.writing.dry_run {
        job.check_store().await?;
    }
    let contents = job.read_new(None).await?;
    introduce(&contents, console);
    let plan = job.plan(&contents).await?;
    flags.check_plan(&plan)?;
    if let Some(refusal) = plan.refusal {
        return Err(refusal);
    }
    plan.notes.iter().for_each(|note| console.warn(note));
    if contents.kind() == Kind::Traces {
        summary::destinations(&plan).iter().for_each(|line| console.tell(line));
    }
    if !args.writing.dry_run && !flags.has("replace-profile") && !flags.has("keep-profile") {
        ask_about_profiles(job, &contents, flags.has("yes"), console).await?;
    }
    let report = job.import(&contents, job.task(&contents).await?).await?;
    console.clear_progress();
    if let Contents::Traces(traces) = &contents {
        explain_traces(&report, console);
        show_traces_done(traces, &report, console)?;
        return require_all_read(&contents);
    }
    let counts = report.records.clone().unwrap_or_default();
    show_failures(&counts.failures, console);
    let saved = save_failures(&counts.failures, &args.read, job, &contents).await?;
    show_records_imported(&counts, &report, console)?;
    require_no_failures(counts.failures.count, saved)
}

async fn ask_about_profiles(job: &Job, contents: &Contents, yes: bool, console: &Console) -> Result<()> {
    let agents = job.profiles_in_the_way(contents).await?.join(", ");
    let question = text!(
        "Agent(s) {agents} have another profile than the backup's. Replace it? Undo cannot bring it back.",
        "智能体 {agents} 现有的画像与备份中的不同。是否替换？替换后无法通过撤销找回。"
    );
    if !agents.is_empty() && console.confirm(&question, yes).await.is_ok() {
        job.replace_profiles();
    }
    Ok(())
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
