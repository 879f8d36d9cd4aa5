//! `memferry import` of memories.

use std::fs::File;
use std::path::Path;

use memferry_core::memory::{self, Counts, Import, Imported, Options, Preview, Site, Source};
use memferry_core::ports::Host;
use memferry_core::stores::{Destination, Store};
use memferry_core::monitor::Monitor;
use memferry_core::transfer::People;
use memferry_core::{Result, error, text};
use serde_json::json;

use super::args::filter;
use super::preview::{failures_file, require_no_failures, show_failures, summary};
use crate::args::{Flags, require_memory_key};
use crate::commands::job::JobArgs;
use crate::commands::workplace::Workplace;
use crate::console::Console;
use crate::ports::{Access, lock_store, nothing_to_save};

/// An import that has been checked, with its stores held.
pub(super) struct Ready {
    pub import: Import,
    pub preview: Preview,
    _held: (Workplace, Option<File>),
}

/// With no `files`, it reads the store at `--source-url`.
pub(super) async fn prepare(
    job: &JobArgs,
    flags: &Flags,
    files: Option<Source>,
    read_only: bool,
    host: &Host,
    monitor: &Monitor,
) -> Result<Ready> {
    let filter = filter(&job.read)?;
    if !job.writing.dry_run {
        job.destination.require_ids(job.people.one_user)?;
        require_memory_key()?;
    }
    let user_map = match job.people.people(&job.read.reading).await? {
        People::EachTheirOwn { ids } => ids,
        _ => None,
    };
    let (source, workplace, source_lock) = match files {
        Some(files) => (files, job.workplace(read_only, host, monitor).await?, None),
        None => open_both_stores(job, read_only, host, monitor).await?,
    };
    let checkpoint = workplace.transfer.checkpoint.clone();
    let destination = Site::memory_core((*workplace.store).clone(), job.destination.scope(), &checkpoint);
    let preview = memory::preview(&source, &filter, monitor).await?;
    let (skip_existing, one_agent) = (job.moving.skip_existing, job.moving.one_agent);
    let import = Import {
        source,
        destination,
        options: Options { filter, skip_existing, one_user: job.people.one_user, one_agent, user_map },
        writing: workplace.transfer.options.clone(),
        checkpoint,
        clock: host.clock.clone(),
        monitor: monitor.clone(),
    };
    if flags.has("user-id") && import.passes_over_user(&preview)? {
        return Err(error!(
            Usage,
            "--user-id would be ignored, since the records name other users; choose one user's with --person, or give them all to --user-id with --one-user.",
            "--user-id 不会生效，因为记录中标明了其他用户；请用 --person 选择某位用户的记录，或用 --one-user 全部归给 --user-id。"
        ));
    }
    Ok(Ready { import, preview, _held: (workplace, source_lock) })
}

async fn open_both_stores(
    job: &JobArgs,
    read_only: bool,
    host: &Host,
    monitor: &Monitor,
) -> Result<(Source, Workplace, Option<File>)> {
    let patience = job.read.network.patience();
    let there = job.destination.store.connect(host, patience)?.destination();
    let client = job.moving.connect_source(&there, host, patience)?;
    // Copies take their two locks one copy at a time, or two in opposite directions could wait for each other.
    let _one_at_a_time = lock_store(&Destination::default(), Access::Write, monitor).await?;
    let lock = match client.destination() {
        here if here == there => None,
        here => Some(lock_store(&here, Access::Read, monitor).await?),
    };
    let workplace = job.workplace(read_only, host, monitor).await?;
    let source = job.moving.source(client, job.destination.scope(), &workplace.transfer.checkpoint);
    Ok((source, workplace, lock))
}

pub async fn import(
    job: &JobArgs,
    flags: &Flags,
    files: Option<Source>,
    out: Option<&Path>,
    host: &Host,
    console: &Console,
    monitor: &Monitor,
) -> Result<()> {
    match out {
        Some(out) => into_file(job, files, out, host, console, monitor).await,
        None => into_store(job, flags, files, host, console, monitor).await,
    }
}

async fn into_store(
    job: &JobArgs,
    flags: &Flags,
    files: Option<Source>,
    host: &Host,
    console: &Console,
    monitor: &Monitor,
) -> Result<()> {
    let ready = prepare(job, flags, files, false, host, monitor).await?;
    let Ready { import, preview, .. } = &ready;
    introduce(preview, console);
    import.notes(preview)?.iter().for_each(|note| console.warn(note));

    let Imported { task, counts, model_calls } = import.run(import.task(preview), preview).await?;
    show_failures(task.failed, &task.failures, console);
    let saved = match failures_file(&job.read, task.failed)? {
        Some(file) => Some(import.save_failures(preview, file).await?),
        None => None,
    };
    console.clear_progress();

    let (Counts { written, already_there, skipped_existing, shared }, id, failed) =
        (counts, &task.id, task.failed);
    if shared > 0 {
        console.warn(&text!(
            "{shared} L2 and L3 record(s) belong to no one user and were left out; Memory Core builds those layers again by itself.",
            "有 {shared} 条 L2、L3 记录不属于任何一位用户，已跳过；Memory Core 会自行重建这两层。"
        ));
    }
    let (dry_run, undo) = (job.writing.dry_run, job.destination.store.undo_command(id));
    console.aside(console.words(&match dry_run {
        true => text!(
            "Dry run: {written} record(s) to write, about {model_calls} model call(s).",
            "演练：将写入 {written} 条记录，约 {model_calls} 次模型调用。"
        ),
        false => {
            text!("Task {id}; to take it back: {undo}", "任务 {id}；如需撤销：{undo}")
        }
    }));
    let (records, imported) = (preview.records(), if dry_run { 0 } else { written });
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
        "failures": task.failures,
        "model_calls": model_calls,
    })])?;
    require_no_failures(failed, saved)
}

async fn into_file(
    job: &JobArgs,
    files: Option<Source>,
    out: &Path,
    host: &Host,
    console: &Console,
    monitor: &Monitor,
) -> Result<()> {
    let Some(source) =
        files.filter(|_| !job.moving.skip_existing && !job.moving.one_agent && !job.people.one_user)
    else {
        return Err(error!(
            Usage,
            "--out only cleans and filters files, so leave out --source-url, --skip-existing, --one-user and --one-agent; to save a store, use memferry export.",
            "--out 只清理和筛选文件，请去掉 --source-url、--skip-existing、--one-user 和 --one-agent；如需保存存储内容，请用 memferry export。"
        ));
    };
    let filter = filter(&job.read)?;
    let (preview, path) = if job.writing.dry_run {
        (memory::preview(&source, &filter, monitor).await?, None)
    } else {
        let clean = async |output| memory::clean(&source, &filter, output, monitor).await;
        let written = job.read.source.bucket.write(out, host, job.read.network.patience(), monitor, clean);
        match written.await {
            // Why nothing was good is still worth showing and saving.
            Err(error) if error == nothing_to_save() => {
                (memory::preview(&source, &filter, monitor).await?, None)
            }
            written => written.map(|(preview, path)| (preview, Some(path)))?,
        }
    };
    introduce(&preview, console);
    let (records, failed) = (preview.records(), preview.failures.count);
    show_failures(failed, &preview.failures.first, console);
    let saved = match failures_file(&job.read, failed)? {
        Some(file) => Some(memory::save_failures(&source, &filter, file, monitor).await?),
        None => None,
    };
    if path.is_none() && !job.writing.dry_run {
        return Err(nothing_to_save());
    }
    path.iter().for_each(|path| console.line(&format!("[out] {path}")));
    let imported = if path.is_some() { records - failed } else { 0 };
    console.line(&format!(
        "[done] records={records} imported={imported} already_there=0 skipped=0 failed={failed}"
    ));
    console.results([json!({
        "path": path,
        "dry_run": job.writing.dry_run,
        "records": records,
        "imported": imported,
        "filtered_out": preview.filtered_out,
        "failed": failed,
        "failures": preview.failures.first,
    })])?;
    require_no_failures(failed, saved)
}

fn introduce(preview: &Preview, console: &Console) {
    console.clear_progress();
    summary(preview).iter().for_each(|line| console.aside(console.words(line)));
    preview.notes.iter().for_each(|note| console.warn(note));
}
