//! `memferry export`

use std::path::{Path, PathBuf};
use std::rc::Rc;

use memferry_core::memory::{Export, Exported, Filter, Site};
use memferry_core::ports::{Folder, Host};
use memferry_core::source::read_date;
use memferry_core::stores::{Scope, Store};
use memferry_core::task::Checkpoint;
use memferry_core::time::Millis;
use memferry_core::{Result, bucket, error};
use serde_json::json;

use super::preview::show_failures;
use crate::args::{
    BucketArgs, PatienceArgs, StateArgs, StoreArgs, listed, read_last_date, require_memory_key,
};
use crate::console::Console;
use crate::environment::variable;
use crate::ports::{self, Access, Directory, StateFile, keep_apart, lock_store};
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// A .jsonl file, or a folder for memories_<task id>.jsonl; on disk, or at an obs://, cos:// or s3:// URL
    #[arg(long, value_name = "PATH-OR-URL")]
    to: PathBuf,

    /// Also save the conversations (L0), in a file of their own
    #[arg(long)]
    with_conversations: bool,

    /// Only this user; repeated or comma-separated [default: MEMORY_CORE_USER_ID and all that the state file knows of]
    #[arg(long, value_name = "ID", value_delimiter = ',', help_heading = "Filters")]
    user_id: Vec<String>,

    /// Only this session; repeated or comma-separated
    #[arg(long, value_name = "ID", value_delimiter = ',', help_heading = "Filters")]
    session_id: Vec<String>,

    /// Only what was created from this date or time on (UTC unless it has an offset)
    #[arg(long, value_name = "DATE", value_parser = read_date, help_heading = "Filters")]
    from: Option<Millis>,

    /// Only what was created up to and including this date or time
    #[arg(long, value_name = "DATE", value_parser = read_last_date, help_heading = "Filters")]
    until: Option<Millis>,

    /// Only summary, semantic, user_preference, episodic or procedural; repeated or comma-separated
    #[arg(long, value_name = "TYPE", value_delimiter = ',', help_heading = "Filters")]
    strategy_type: Vec<String>,

    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    bucket: BucketArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    network: PatienceArgs,
}

pub async fn run(args: Args, console: &Console) -> Result<()> {
    let (host, monitor) = (ports::host(), console.monitor());
    args.store.require_ids()?;
    require_memory_key()?;
    if !args.to.is_dir() {
        keep_apart(&args.to, [args.state.state_file.as_path()])?;
    }
    let store = args.store.connect(&host, args.network.patience())?;
    let (folder, file_name) = target(&args, &host)?;
    let _lock = lock_store(&store.destination(), Access::Read, &monitor).await?;
    let checkpoint =
        Checkpoint::open(Rc::new(StateFile::for_writing(&args.state.state_file, &monitor).await?)).await?;

    let scope = Scope { user_id: variable("MEMORY_CORE_USER_ID").unwrap_or_default(), ..args.store.scope() };
    let filter = Filter {
        user_ids: listed(&args.user_id),
        session_ids: listed(&args.session_id),
        from: args.from,
        until: args.until,
        strategy_types: listed(&args.strategy_type),
    };
    let site = Site::memory_core(store, scope, &checkpoint);
    let export = Export { site, filter, with_conversations: args.with_conversations, file_name };
    let running = export.run(export.task(&*host.clock), &*folder, &checkpoint, &*host.clock, &monitor);
    let Exported { task, manifest } = signals::while_untidy(running).await?;

    show_failures(task.failed, &task.failures, console);
    manifest.notes.iter().for_each(|note| console.warn(note));
    task.paths.iter().for_each(|path| console.line(&format!("[out] {path}")));
    console.line(&format!(
        "[done] task={} memories={} messages={}",
        task.id, manifest.memories, manifest.messages
    ));
    console.results([json!({ "task_id": task.id, "paths": task.paths, "manifest": manifest })])?;
    match task.failed {
        0 => Ok(()),
        failed => Err(error!(
            BadInput,
            "{failed} record(s) of the store, named above, are not in the backup; mend or delete them there, and export again.",
            "存储中有 {failed} 条记录（见上文）未写入备份；请在存储中修正或删除后重新导出。"
        )),
    }
}

/// The folder, and the file's name if `--to` gives one.
fn target(args: &Args, host: &Host) -> Result<(Box<dyn Folder>, Option<String>)> {
    let (to, spelled) = (&args.to, args.to.to_string_lossy().to_lowercase());
    let is_file = !to.is_dir()
        && (to.is_file() || [".jsonl", ".ndjson", ".json", ".gz"].iter().any(|end| spelled.ends_with(end)));
    if let Some(url) = to.to_str().filter(|url| bucket::is_url(url)) {
        let (folder, name) = url.rsplit_once('/').filter(|_| is_file).unzip();
        let bucket = args.bucket.connect(folder.unwrap_or(url), host, args.network.patience())?;
        return Ok((Box::new(bucket), name.map(str::to_owned)));
    }
    if spelled.contains("://") || spelled == "-" {
        return Err(error!(
            Usage,
            "--to takes a file, a folder, or an obs://, cos:// or s3:// URL; for another server, add --endpoint.",
            "--to 只接受文件、文件夹，或 obs://、cos://、s3:// 地址；如使用其他服务器，请加上 --endpoint。"
        ));
    }
    let name = to.file_name().filter(|_| is_file).map(|name| name.to_string_lossy().into_owned());
    let folder = if is_file { to.parent().unwrap_or(Path::new("")) } else { to };
    Ok((Box::new(Directory(folder.to_owned())), name))
}
