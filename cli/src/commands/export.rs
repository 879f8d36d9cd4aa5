//! `memferry export`

use std::path::Path;
use std::rc::Rc;

use memferry_core::backup::Filter;
use memferry_core::job::{Job, JobSpec, MemorySettings, SourceSpec, StoreSpec, Target};
use memferry_core::source::read_date;
use memferry_core::stores::Scope;
use memferry_core::sync::Report;
use memferry_core::time::{Millis, read_last_date};
use memferry_core::{Result, bucket, error};
use serde_json::json;

use super::problems::show_failures;
use crate::args::{BucketArgs, Flags, PatienceArgs, StateArgs, StoreArgs, listed};
use crate::console::Console;
use crate::environment::variable;
use crate::ports::{PortSettings, SystemPorts, keep_apart};
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// A .jsonl file, or a folder for memories_<task id>.jsonl; on disk, or at an obs://, cos:// or s3:// URL
    #[arg(long, value_name = "PATH-OR-URL")]
    to: String,

    /// Also save the conversations (L0), in a file of their own
    #[arg(long)]
    with_conversations: bool,

    /// Only this user; repeated or comma-separated [default: all that can be found]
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

    /// Write one strategy type under the name of another, as in procedural=semantic; repeated or comma-separated
    #[arg(long, value_name = "FROM=TO", value_delimiter = ',', value_parser = type_pair)]
    map_type: Vec<(String, String)>,

    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    bucket: BucketArgs,
    #[command(flatten)]
    state: StateArgs,
    #[command(flatten)]
    network: PatienceArgs,
}

pub fn export_help(argument: clap::Arg) -> clap::Arg {
    match argument.get_id().as_str() {
        "agent_id" => argument
            .help("Only this agent, and each person's own that was made of it. The variable does not narrow"),
        _ => argument,
    }
}

pub async fn run(args: Args, flags: &Flags, console: &Console) -> Result<()> {
    if !Path::new(&args.to).is_dir() {
        keep_apart(Path::new(&args.to), [args.state.state_file.as_path()])?;
    }
    let (bucket, patience) = (args.bucket.settings(), args.network.patience());
    let ports = SystemPorts::new(PortSettings { bucket, patience, ..args.store.port_settings(&args.state) });
    let job = Job::new(spec(&args, flags)?, Rc::new(ports), console.monitor());
    let task = job.export_task().await?;
    let Report { task_id, paths, manifest, records, outcomes, .. } =
        signals::while_untidy(job.export(task)).await?;
    let (manifest, failures) = (manifest.unwrap_or_default(), records.unwrap_or_default().failures);

    show_failures(&failures, console);
    manifest.notes.iter().for_each(|note| console.tell(note));
    manifest.warnings.iter().for_each(|warning| console.warn(warning));
    paths.iter().for_each(|path| console.line(&format!("[out] {path}")));
    console.line(&format!(
        "[done] task={task_id} memories={} messages={}",
        manifest.memories, manifest.messages
    ));
    console.results([
        json!({ "task_id": task_id, "paths": paths, "manifest": manifest, "outcomes": outcomes }),
    ])?;
    match failures.count {
        0 => Ok(()),
        failed => Err(error!(
            BadInput,
            "{failed} record(s) of the store, named above, are not in the backup; mend or delete them there, and export again.",
            "存储中有 {failed} 条记录（见上文）未写入备份；请在存储中修正或删除后重新导出。"
        )),
    }
}

/// The user and agent in the environment narrow nothing, and are only further ids to look under.
fn spec(args: &Args, flags: &Flags) -> Result<JobSpec> {
    let scope = Scope { user_id: variable("MEMORY_CORE_USER_ID").unwrap_or_default(), ..args.store.scope() };
    let agent_id = if flags.has("agent-id") { scope.agent_id.clone() } else { String::new() };
    let source = SourceSpec::Store(StoreSpec {
        store: args.store.destination(),
        scope: Scope { agent_id, ..args.store.scope() },
        with_conversations: args.with_conversations,
    });
    let memories =
        MemorySettings { type_map: args.map_type.iter().cloned().collect(), ..MemorySettings::default() };
    let spec = JobSpec { source, scope, memories, target: Some(target(&args.to)?), ..JobSpec::default() };
    Ok(spec.with_record_filter(Filter {
        user_ids: listed(&args.user_id),
        session_ids: listed(&args.session_id),
        from: args.from,
        until: args.until,
        strategy_types: listed(&args.strategy_type),
    }))
}

/// What is on disk already shows whether a path is a file or a folder, whatever its ending.
fn target(to: &str) -> Result<Target> {
    require_path_or_bucket(to)?;
    Ok(match (Path::new(to), Target::file_at(to)) {
        (path, _) if path.is_dir() => Target::Backup { folder: to.to_owned(), name: None },
        (path, Target::File { folder, name }) if path.is_file() => {
            Target::Backup { folder, name: Some(name) }
        }
        _ => Target::backup_at(to),
    })
}

fn type_pair(text: &str) -> Result<(String, String), &'static str> {
    let (from, to) = text.split_once('=').ok_or("write it as FROM=TO, such as procedural=semantic")?;
    Ok((from.to_owned(), to.to_owned()))
}

pub(super) fn require_path_or_bucket(to: &str) -> Result<()> {
    if !bucket::is_url(to) && (to.contains("://") || to == "-") {
        return Err(error!(
            Usage,
            "--to takes a file, a folder, or an obs://, cos:// or s3:// URL; for another server, add --endpoint.",
            "--to 只接受文件、文件夹，或 obs://、cos://、s3:// 地址；如使用其他服务器，请加上 --endpoint。"
        ));
    }
    Ok(())
}
