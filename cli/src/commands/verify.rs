//! `memferry verify`

use std::path::{Path, PathBuf};

use memferry_core::ports::Output;
use memferry_core::transfer::{Counts, SessionCheck, Transfer, Verification, address};
use memferry_core::{Result, error, text};
use serde::Serialize;

use super::job::JobArgs;
use super::{memories, traces};
use crate::args::Flags;
use crate::console::{Console, one_line};
use crate::ports::{self, FileOutput, nothing_to_save};

#[derive(clap::Args)]
pub struct Args {
    /// Write the messages that are missing
    #[arg(long)]
    pub repair: bool,

    /// Empty the sessions that hold repeats and write them afresh, after saving their rows to a file. Asks first
    #[arg(long, conflicts_with = "dry_run")]
    pub replace: bool,

    /// Do not ask
    #[arg(long, short)]
    yes: bool,

    /// Save the report, with each difference, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    #[command(flatten)]
    pub job: JobArgs,
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    let (host, monitor, job) = (ports::host(), console.monitor(), &args.job);
    job.protect_from(args.report.as_deref())?;
    if job.moving.reads_a_store() {
        flags.check_for_memories()?;
        return memories::verify(&args, flags, None, &host, console, &monitor).await;
    }
    let source = job.read.open(flags, &host, &monitor).await?;
    if let files @ Some(_) = memories::memory_files(&job.read, flags, &source, &host, console).await? {
        return memories::verify(&args, flags, files, &host, console, &monitor).await;
    }
    job.require_destination()?;
    let (scope, people) = (job.destination.scope(), job.people.people(&job.read.reading).await?);
    let mends = args.repair || args.replace;
    let workplace = job.workplace(!mends, &host, &monitor).await?;
    let transfer = &workplace.transfer;
    let loaded = traces::load(&job.read, &source, None, console, &monitor).await?;
    let conversations: Vec<_> = loaded.preview.conversations.iter().collect();
    let addressed = if mends {
        transfer.admit(&conversations, &scope, &people)?
    } else {
        address(&conversations, &scope, &people)
    };
    for held in &addressed.held_back {
        console.skipped(&held.project_id, &format!("session={}", held.session_id), &held.reason.label());
    }

    let mut verification = transfer.verify(&addressed.parcels).await?;
    if mends && !verification.counts.is_exact() {
        show_differences(&verification, console);
        if args.replace {
            replace(transfer, &verification, args.yes, console).await?;
        }
        transfer.import(&job.read.source.label(&source), &conversations, &scope, &people).await?;
        verification = transfer.verify(&addressed.parcels).await?;
    }
    conclude(&verification, args.report.as_deref(), console).await?;
    traces::require_all_read(&loaded.problems)
}

/// Prints and saves the report, and fails unless nothing is missing or doubled.
async fn conclude(verification: &Verification, report: Option<&Path>, console: &Console) -> Result<()> {
    show_differences(verification, console);
    save_report(verification, verification.counts, report, console).await?;
    console.line(&format!("[done] sessions={} {}", verification.sessions.len(), fields(verification.counts)));
    console.results([verification])?;
    match verification.counts {
        Counts { missing: 0, doubled: 0, .. } => Ok(()),
        Counts { missing, doubled: 0, .. } => Err(error!(
            Mismatch,
            "{missing} message(s) are missing; run this again with --repair to write them.",
            "缺少 {missing} 条消息；加上 --repair 再次运行即可补写。"
        )),
        Counts { missing, doubled, .. } => Err(error!(
            Mismatch,
            "{doubled} message(s) are doubled and {missing} missing; run this again with --replace to write those sessions afresh.",
            "{doubled} 条消息重复，{missing} 条缺失；加上 --replace 再次运行即可重写这些会话。"
        )),
    }
}

pub async fn save_report(
    report: &impl Serialize,
    counts: Counts,
    path: Option<&Path>,
    console: &Console,
) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    if counts == Counts::default() {
        return Err(nothing_to_save());
    }
    let mut file = Box::new(FileOutput::create(path)?);
    file.write(format!("{:#}\n", serde_json::json!(report)).into()).await?;
    console.line(&format!("[report] {}", file.finish().await?));
    Ok(())
}

async fn replace(
    transfer: &Transfer,
    verification: &Verification,
    yes: bool,
    console: &Console,
) -> Result<()> {
    let doubled: Vec<SessionCheck> =
        verification.sessions.iter().filter(|session| session.counts.doubled > 0).cloned().collect();
    if doubled.is_empty() {
        return Ok(());
    }
    let sessions = doubled.len();
    let foreign: u64 = doubled.iter().map(|session| session.counts.not_ours).sum();
    let backup = format!("memferry-replaced-{}.jsonl", transfer.clock.now());
    let question = text!(
        "Delete every row of {sessions} session(s), including {foreign} that the source does not have, after saving them to {backup}?",
        "先把 {sessions} 个会话的所有记录（其中 {foreign} 条不在数据源中）保存到 {backup}，再将它们删除？"
    );
    console.confirm(&question, yes).await?;
    let replacement = transfer.replace(&doubled, Box::new(FileOutput::create(Path::new(&backup))?)).await?;
    console.line(&format!("[replace] removed={} saved={}", replacement.removed, replacement.path));
    Ok(())
}

fn show_differences(verification: &Verification, console: &Console) {
    console.clear_progress();
    for session in &verification.sessions {
        if !session.counts.is_exact() || session.counts.not_ours > 0 {
            show_session(session, console);
        }
    }
}

pub fn show_session(SessionCheck { session_id, scope, counts, .. }: &SessionCheck, console: &Console) {
    let line = format!("[verify] session={session_id} user={} {}", scope.user_id, fields(*counts));
    console.line(&one_line(&line));
}

pub fn fields(Counts { same, missing, doubled, not_ours }: Counts) -> String {
    format!("same={same} missing={missing} doubled={doubled} not_ours={not_ours}")
}
