//! `memferry verify`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use memferry_core::checkpoint::Remembered;
use memferry_core::job::{Contents, Job, Kind, Mended, Mending, nothing_to_save};
use memferry_core::ports::Output;
use memferry_core::sync::{Counts, Deletion, Replacement, SessionCheck, Verification};
use memferry_core::{Result, error, text};
use serde_json::{Value, json};

use super::problems::{require_all_read, show_failures, show_warnings};
use crate::args::{Flags, JobArgs};
use crate::console::{Console, one_line, summary};
use crate::ports::FileOutput;

#[derive(clap::Args)]
pub struct Args {
    /// Write the messages that are missing
    #[arg(long)]
    repair: bool,

    /// Remove doubles and mask stored secrets, after saving them to a file; a session that repeats itself is written afresh. Asks first
    #[arg(long, conflicts_with = "dry_run")]
    replace: bool,

    /// Extract again the messages that were sent from this state file and never seen to give a memory
    #[arg(long, conflicts_with = "dry_run")]
    redo: bool,

    /// Do not ask
    #[arg(long, short)]
    yes: bool,

    /// Save the report, with each difference, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    #[command(flatten)]
    job: JobArgs,
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    let (mends, monitor) = (args.repair || args.replace, console.monitor());
    args.job.keep_files_apart(args.report.as_deref(), flags)?;
    let mut spec = args.job.spec(flags).await?;
    flags.check_source(&spec.source)?;
    spec.writing.dry_run |= !mends && !args.redo;
    let job = Job::new(spec, Rc::new(args.job.ports(false)), monitor);
    flags.check_kind(job.kind().await?)?;
    job.check_store().await?;
    let contents = job.read(None).await?;
    show_warnings(&contents, console);
    let plan = job.plan(&contents).await?;
    flags.check_plan(&plan)?;
    if let Some(refusal) = plan.refusal.filter(|_| mends) {
        return Err(refusal);
    }
    plan.held_back.iter().for_each(|held| console.held_back(held));

    let verification = verify(&job, &contents, &args, console).await?;
    show(&verification, &contents, args.report.as_deref(), console).await?;
    require_exact(verification.counts, contents.kind())?;
    require_masked(verification.unmasked)?;
    require_none_missed(verification.remembered)?;
    require_all_read(&contents)
}

async fn verify(job: &Job, contents: &Contents, args: &Args, console: &Console) -> Result<Verification> {
    let before = async |Mending { found, deletion, file_name }: Mending<'_>| {
        if contents.kind() == Kind::Traces {
            show_differences(found, console);
        }
        if !args.replace || deletion.is_empty() {
            return Ok(None);
        }
        confirm(deletion, &file_name, args.yes, console).await?;
        Ok(Some(Box::new(FileOutput::create(Path::new(&file_name))?) as Box<dyn Output>))
    };
    let mend = (args.repair || args.replace).then_some(before);
    let Mended { verification, replacement, .. } = job.verify_after(contents, mend, args.redo).await?;
    if let Some(Replacement { removed, removed_memories, path }) = replacement {
        console.line(&format!("[replace] removed={removed} saved={path}"));
        if removed_memories > 0 {
            console.line(&format!("[replace] removed_memories={removed_memories}"));
        }
    }
    Ok(verification)
}

async fn confirm(deletion: Deletion, backup: &str, yes: bool, console: &Console) -> Result<()> {
    let Deletion { copies, unmasked, sessions, not_ours: foreign } = deletion;
    if unmasked > 0 {
        console.tell(&text!(
            "{unmasked} row(s) that show a secret would be written again, masked, and memories that repeat it would be deleted. The saved file will hold the secrets.",
            "{unmasked} 条含有未遮盖密钥的记录将被遮盖后重写，含有这些密钥的记忆将被删除。保存的文件中仍会含有这些密钥。"
        ));
    }
    if copies > 0 {
        console.tell(&text!(
            "{copies} row(s) that another session holds too would be deleted.",
            "将删除 {copies} 条在其他会话中已有的记录。"
        ));
    }
    if sessions > 0 {
        console.tell(&text!(
            "Every row of {sessions} session(s) would be deleted, including {foreign} that the source does not have.",
            "将删除 {sessions} 个会话的所有记录，其中 {foreign} 条不在数据源中。"
        ));
    }
    let question = text!("Delete them, after saving them to {backup}?", "先保存到 {backup}，再将它们删除？");
    console.confirm(&question, yes).await
}

async fn show(
    verification: &Verification,
    contents: &Contents,
    report: Option<&Path>,
    console: &Console,
) -> Result<()> {
    let Verification {
        counts,
        unmasked,
        sessions,
        missing,
        failed,
        held_back,
        captured_live,
        taken_back,
        excluded,
        remembered,
    } = verification;
    summary::excluded(excluded).iter().for_each(|line| console.tell(line));
    captured_live.iter().chain(taken_back).for_each(|held| console.held_back(held));
    show_failures(missing, console);
    if *failed > 0 {
        console.warn(&text!(
            "{failed} record(s) that an import would skip were not looked for.",
            "有 {failed} 条记录在导入时会被跳过，因此未作校验。"
        ));
    }
    show_differences(verification, console);
    remembered.inspect(|remembered| console.tell(&remembered.describe()));
    let (size, result) = match contents {
        Contents::Traces(_) => (
            format!(
                "sessions={}",
                BTreeSet::from_iter(sessions.iter().map(|one| (&one.scope, &one.session_id))).len()
            ),
            json!({
                "counts": counts,
                "remembered": remembered,
                "sessions": sessions,
                "unmasked": unmasked,
                "captured_live": captured_live,
                "held_back": held_back,
                "taken_back": taken_back,
                "excluded": excluded,
            }),
        ),
        Contents::Records(records) => (
            format!("records={}", records.preview.records()),
            json!({ "counts": counts, "missing": missing, "sessions": sessions, "failed": failed, "remembered": remembered }),
        ),
    };
    if let Some(path) = report {
        console.line(&format!("[report] {}", save_report(&result, *counts, path).await?));
    }
    console.line(&format!("[done] {size} {}", fields(*counts)));
    console.results([result])
}

async fn save_report(report: &Value, counts: Counts, path: &Path) -> Result<String> {
    if counts == Counts::default() {
        return Err(nothing_to_save());
    }
    let mut file = Box::new(FileOutput::create(path)?);
    file.write(format!("{report:#}\n").into()).await?;
    file.finish().await
}

fn show_differences(verification: &Verification, console: &Console) {
    console.clear_progress();
    for SessionCheck { session_id, scope, counts, unmasked, .. } in &verification.sessions {
        if !counts.is_exact() || !unmasked.is_empty() || counts.not_ours > 0 {
            let line = format!("[verify] session={session_id} user={} {}", scope.user_id, fields(*counts));
            let unmasked =
                if unmasked.is_empty() { String::new() } else { format!(" unmasked={}", unmasked.len()) };
            console.line(&one_line(&(line + &unmasked)));
        }
    }
}

fn fields(Counts { same, missing, doubled, not_ours }: Counts) -> String {
    format!("same={same} missing={missing} doubled={doubled} not_ours={not_ours}")
}

fn require_masked(unmasked: u64) -> Result<()> {
    if unmasked == 0 {
        return Ok(());
    }
    Err(error!(
        Mismatch,
        "{unmasked} stored message(s) show a secret that an import would mask; run this again with --replace to mask them, or with --keep-secrets.",
        "{unmasked} 条已存储的消息含有导入时会被遮盖的密钥；加上 --replace 再次运行即可遮盖，或加上 --keep-secrets。"
    ))
}

fn require_none_missed(remembered: Option<Remembered>) -> Result<()> {
    let missed @ 1.. = remembered.map_or(0, |remembered| remembered.missed) else { return Ok(()) };
    Err(error!(
        NotExtracted,
        "{missed} conversation(s) are stored, but did not reach a working model; once it works, run this again with --redo.",
        "{missed} 个对话已保存，但未经正常工作的模型提取；待模型恢复后，加上 --redo 再次运行。"
    ))
}

fn require_exact(Counts { missing, doubled, .. }: Counts, kind: Kind) -> Result<()> {
    Err(match (kind, missing, doubled) {
        (_, 0, 0) => return Ok(()),
        (Kind::Traces, _, 0) => error!(
            Mismatch,
            "{missing} message(s) are missing; run this again with --repair to write them.",
            "缺少 {missing} 条消息；加上 --repair 再次运行即可补写。"
        ),
        (Kind::Traces, ..) => error!(
            Mismatch,
            "{doubled} message(s) are doubled and {missing} missing; run this again with --replace to mend both.",
            "{doubled} 条消息重复，{missing} 条缺失；加上 --replace 再次运行即可一并修复。"
        ),
        (Kind::Records, _, 0) => error!(
            Mismatch,
            "{missing} record(s) are missing; run this again with --repair to write them.",
            "缺少 {missing} 条记录；加上 --repair 再次运行即可补写。"
        ),
        (Kind::Records, ..) => error!(
            Mismatch,
            "{doubled} record(s) are doubled and {missing} missing; undo the imports that wrote them, and import once more.",
            "{doubled} 条记录重复，{missing} 条缺失；请撤销写入它们的导入，再重新导入一次。"
        ),
    })
}
