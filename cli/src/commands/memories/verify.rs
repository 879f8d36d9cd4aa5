//! `memferry verify` of memories.

use memferry_core::memory::Source;
use memferry_core::ports::Host;
use memferry_core::monitor::Monitor;
use memferry_core::transfer::Counts;
use memferry_core::{Result, error, text};

use super::import::{Ready, prepare};
use super::preview::show_failures;
use crate::args::Flags;
use crate::commands::verify::{Args, fields, save_report, show_session};
use crate::console::Console;

pub async fn verify(
    args: &Args,
    flags: &Flags,
    files: Option<Source>,
    host: &Host,
    console: &Console,
    monitor: &Monitor,
) -> Result<()> {
    let Args { job, repair, replace, report, .. } = args;
    if *replace {
        return Err(error!(
            Usage,
            "--replace is for traces; to be rid of doubled memories, undo the import that wrote them.",
            "--replace 只适用于 Trace；如需去除重复的记忆，请撤销写入它们的导入。"
        ));
    }
    let ready = prepare(job, flags, files, !repair, host, monitor).await?;
    let Ready { import, preview, .. } = &ready;
    let mut verified = import.verify(preview).await?;
    if *repair && verified.counts.missing > 0 {
        import.repair(preview).await?;
        verified = import.verify(preview).await?;
    }

    show_failures(verified.missing.count, &verified.missing.first, console);
    preview.notes.iter().for_each(|note| console.warn(note));
    if let failed @ 1.. = verified.failed {
        console.warn(&text!(
            "{failed} record(s) that an import would skip were not looked for.",
            "有 {failed} 条记录在导入时会被跳过，因此未作校验。"
        ));
    }
    verified.sessions.iter().for_each(|session| show_session(session, console));
    save_report(&verified, verified.counts, report.as_deref(), console).await?;
    console.line(&format!("[done] records={} {}", preview.records(), fields(verified.counts)));
    console.results([&verified])?;
    match verified.counts {
        Counts { missing: 0, doubled: 0, .. } => Ok(()),
        Counts { missing, doubled: 0, .. } => Err(error!(
            Mismatch,
            "{missing} record(s) are missing; run this again with --repair to write them.",
            "缺少 {missing} 条记录；加上 --repair 再次运行即可补写。"
        )),
        Counts { missing, doubled, .. } => Err(error!(
            Mismatch,
            "{doubled} record(s) are doubled and {missing} missing; undo the imports that wrote them, and import once more.",
            "{doubled} 条记录重复，{missing} 条缺失；请撤销写入它们的导入，再重新导入一次。"
        )),
    }
}
