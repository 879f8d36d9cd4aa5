//! `memferry snapshot`, and `memferry restore` of one

use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::Timestamp;
use memferry_core::job::{Ports, Target};
use memferry_core::monitor::Monitor;
use memferry_core::ports::{Folder, Input};
use memferry_core::{Error, ErrorCode, Result, bucket, error, text, time};
use serde_json::json;

use crate::args::{BucketArgs, JobArgs, PatienceArgs};
use crate::console::Console;
use crate::ports::{PortSettings, SystemPorts};
use crate::signals;
use crate::snapshot::{self, DataFolder, Summary};

#[derive(clap::Args)]
pub struct Args {
    /// The Gateway's data folder: its TDAI_DATA_DIR, or data.baseDir in its settings
    data_folder: PathBuf,

    /// A .tar.gz file, or a folder for snapshot_<time>.tar.gz; on disk, or at an obs://, cos:// or s3:// URL
    #[arg(long, value_name = "PATH-OR-URL")]
    to: String,

    #[command(flatten)]
    bucket: BucketArgs,
    #[command(flatten)]
    network: PatienceArgs,
}

pub async fn run(args: Args, console: &Console) -> Result<()> {
    let (bucket, patience) = (args.bucket.settings(), args.network.patience());
    let ports = SystemPorts::new(PortSettings { bucket, patience, ..PortSettings::default() });
    let now = Timestamp::now();
    let (place, name) = place_and_name(&args.to, now)?;
    let data = DataFolder::open(&args.data_folder)?;
    if !bucket::is_url(&args.to) && data.contains(Path::new(&args.to)) {
        return Err(error!(
            Usage,
            "--to is inside the data folder; keep the snapshot somewhere else.",
            "--to 位于数据目录之内；请把快照保存到别处。"
        ));
    }
    let (folder, taken_at) = (ports.folder(&place).await?, time::format(now.as_millisecond()));
    let (path, summary) = signals::while_untidy(async {
        let saved = save(data, taken_at, &*folder, &name, &console.monitor()).await;
        folder.discard_unfinished().await;
        saved
    })
    .await
    .map_err(nothing_kept)?;
    show(Some(&path), &summary, console)
}

async fn save(
    data: DataFolder,
    taken_at: String,
    folder: &dyn Folder,
    name: &str,
    monitor: &Monitor,
) -> Result<(String, Summary)> {
    let mut output = folder.create(name).await?;
    let summary = snapshot::take(data, taken_at, &mut *output, monitor).await?;
    Ok((monitor.unless_cancelled(output.finish()).await?, summary))
}

/// What is on disk already shows whether a path is a file or a folder, whatever its ending.
fn place_and_name(to: &str, now: Timestamp) -> Result<(String, String)> {
    super::export::require_path_or_bucket(to)?;
    let is_file = Path::new(to).is_file() || (has_archive_ending(to) && !Path::new(to).is_dir());
    Ok(match Target::file_at(to) {
        Target::File { folder, name } if is_file && !name.is_empty() => (folder, name),
        _ => (to.to_owned(), format!("snapshot_{}.tar.gz", now.strftime("%Y%m%dT%H%M%S%3fZ"))),
    })
}

fn has_archive_ending(path: &str) -> bool {
    [".gz", ".tgz"].iter().any(|ending| path.to_lowercase().ends_with(ending))
}

/// The snapshot that `restore` was given, if it was given one. `is_required` says that nothing else would do.
pub async fn named(job: &JobArgs, is_required: bool) -> Result<Option<Rc<dyn Input>>> {
    // A pipe can be read only once, so it is not looked at unasked.
    let is_prefix = |text: &str| bucket::is_url(text) && text.ends_with('/');
    let is_file =
        |path: &Path, text: &str| path.is_file() || (bucket::is_url(text) && has_archive_ending(text));
    let path = match &job.read.source.paths[..] {
        [path] if path.is_dir() || is_prefix(&path.to_string_lossy()) => {
            return newest_in(job, &path.to_string_lossy(), is_required).await;
        }
        [path] if is_required || is_file(path, &path.to_string_lossy()) => path,
        _ if is_required => {
            return Err(error!(
                Usage,
                "--to restores one snapshot; name its file, or leave --to out for a backup made by export.",
                "--to 只用于恢复单个快照；请指定快照文件，恢复 export 生成的备份时请去掉 --to。"
            ));
        }
        _ => return Ok(None),
    };
    let path = path.to_string_lossy().into_owned();
    match job.ports(true).files(std::slice::from_ref(&path)).await?.pop() {
        Some(input) if snapshot::is_snapshot(&*input).await? => Ok(Some(input)),
        _ if is_required => Err(error!(
            BadInput,
            "{path} is not a snapshot, or its start is damaged; only a snapshot takes --to, so leave that out for a backup made by export.",
            "{path} 不是快照，或其开头已损坏；只有快照才使用 --to，恢复 export 生成的备份时请去掉它。"
        )),
        _ => Ok(None),
    }
}

/// A folder that has a portable backup too means that one, unless a snapshot `is_required`.
async fn newest_in(job: &JobArgs, folder: &str, is_required: bool) -> Result<Option<Rc<dyn Input>>> {
    let files = job.ports(true).files(&[folder.to_owned()]).await?;
    if !is_required && files.iter().any(|file| file.name().contains(".jsonl")) {
        return Ok(None);
    }
    let mut snapshots = Vec::new();
    for file in files.into_iter().filter(|file| has_archive_ending(file.name())) {
        if snapshot::is_snapshot(&*file).await? {
            snapshots.push(file);
        }
    }
    // Only the names that `memferry snapshot` chooses tell which is the newest.
    let time = |file: &Rc<dyn Input>| {
        Some(Path::new(file.name()).file_name()?.to_str()?.strip_prefix("snapshot_")?.to_owned())
    };
    match snapshots.len() {
        0 if is_required => Err(error!(
            Usage,
            "{folder} holds no snapshot; only a snapshot takes --to, so leave that out for a backup made by export.",
            "{folder} 中没有快照；只有快照才使用 --to，恢复 export 生成的备份时请去掉它。"
        )),
        count @ 2.. if snapshots.iter().any(|file| time(file).is_none()) => Err(error!(
            Usage,
            "{folder} holds {count} snapshots of a Gateway's data folder; name the file of one, and give --to an empty folder.",
            "{folder} 中有 {count} 个网关数据目录的快照；请指定其中一个文件，并用 --to 指定一个空文件夹。"
        )),
        _ => Ok(snapshots.into_iter().max_by_key(time)),
    }
}

pub async fn restore(input: &dyn Input, to: Option<&Path>, dry_run: bool, console: &Console) -> Result<()> {
    let name = input.name();
    if to.is_none() && !dry_run {
        return Err(error!(
            Usage,
            "{name} is a snapshot of a Gateway's data folder; add --to with an empty folder to restore it into, or --dry-run to check it.",
            "{name} 是网关数据目录的快照；请用 --to 指定一个空文件夹来恢复，或加上 --dry-run 只做检查。"
        ));
    }
    console.tell(&text!("The snapshot is {name}.", "所用的快照是 {name}。"));
    let summary = signals::while_untidy(snapshot::restore(input, to, dry_run, &console.monitor()))
        .await
        .map_err(nothing_kept)?;
    let path =
        to.filter(|_| !dry_run).map(|to| std::path::absolute(to).unwrap_or(to.into()).display().to_string());
    console.clear_progress();
    console.tell(&match &path {
        Some(path) => text!(
            "Start a Gateway with the old one's settings and TDAI_DATA_DIR={path}.",
            "请沿用原网关的配置，并以 TDAI_DATA_DIR={path} 启动网关。"
        ),
        None => text!("The snapshot is whole. Nothing was written.", "快照完好。未写入任何内容。"),
    });
    show(path.as_deref(), &summary, console)
}

/// A stopped job is said to keep what it has finished, which a snapshot does not.
fn nothing_kept(error: Error) -> Error {
    match error.code {
        ErrorCode::Cancelled => error!(
            Cancelled,
            "Stopped, and nothing was kept; run it again to start afresh.",
            "已停止，未保留任何内容；重新运行将从头开始。"
        ),
        _ => error,
    }
}

fn show(path: Option<&str>, summary: &Summary, console: &Console) -> Result<()> {
    let Summary { taken_at, files, bytes, warnings } = summary;
    console.clear_progress();
    warnings.iter().for_each(|warning| console.warn(warning));
    if let Some(path) = path {
        console.line(&format!("[out] {path}"));
    }
    console.line(&format!("[done] taken_at={taken_at} files={files} bytes={bytes}"));
    let warnings: Vec<_> = warnings.iter().map(|warning| console.words(warning)).collect();
    console.results([
        json!({ "path": path, "taken_at": taken_at, "files": files, "bytes": bytes, "warnings": warnings }),
    ])
}
