//! Saves what a source holds as one JSONL file.

use async_trait::async_trait;
use bytes::Bytes;

use super::contents::{Contents, Records, Traces};
use super::reading;
use super::resources::{OpenSource, Resources};
use crate::conversation::Transcript;
use crate::monitor::Monitor;
use crate::ports::{Folder, Output};
use crate::sync::{MessageCounts, RecordCounts, Report};
use crate::{Error, Result, error};

/// Records go to the file as they are read, since a second pass over a gigabyte would double the time.
pub(super) async fn run(
    open: &Resources,
    folder: &str,
    name: &str,
    on_read: impl AsyncFnOnce(&Contents) -> Result<()>,
) -> Result<Report> {
    open.check().await?;
    let folder = if open.spec.writing.dry_run { None } else { Some(open.ports.folder(folder).await?) };
    let (contents, path) = match (open.source().await?, &folder) {
        (OpenSource::Records(source), Some(folder)) => {
            let fill = async |output| reading::records(open, source, Some(output)).await;
            match write_file(&**folder, name, &open.monitor, fill).await {
                Err(error) if error == nothing_to_save() => {
                    // Why nothing was good is still worth showing.
                    return on_read(&reading::all(open, None).await?).await.and(Err(error));
                }
                written => written?,
            }
        }
        _ => (reading::all(open, None).await?, None),
    };
    on_read(&contents).await?;
    match &contents {
        Contents::Traces(traces) => {
            save_traces(traces, folder.as_deref().map(|folder| (folder, name)), &open.monitor).await
        }
        Contents::Records(records) => Ok(report_of(records, path)),
    }
}

/// Has `fill` write a file, and leaves nothing of it behind if that fails.
async fn write_file<T>(
    folder: &dyn Folder,
    name: &str,
    monitor: &Monitor,
    fill: impl AsyncFnOnce(Box<dyn Output>) -> Result<T>,
) -> Result<T> {
    let output = Box::new(NeverEmpty { output: folder.create(name).await?, is_empty: true });
    if let Some(warning) = folder.warning().await {
        monitor.warn(warning);
    }
    let result = monitor.unless_cancelled(fill(output)).await;
    folder.discard_unfinished().await;
    result
}

/// With no file, it is a dry run.
async fn save_traces(
    traces: &Traces,
    file: Option<(&dyn Folder, &str)>,
    monitor: &Monitor,
) -> Result<Report> {
    let conversations = traces.conversations();
    let count = conversations.iter().map(|each| each.messages.len() as u64).sum();
    let planned = MessageCounts { planned_messages: count, ..MessageCounts::default() };
    let report = |messages, path: Option<String>| {
        let mut report =
            Report { dry_run: path.is_none(), messages, paths: Vec::from_iter(path), ..Report::default() };
        report.count_outcomes(count);
        traces.count_unreadable(&mut report);
        traces.count_excluded(&mut report);
        report
    };
    let Some((folder, name)) = file else {
        return Ok(report(planned, None));
    };
    let path =
        write_file(folder, name, monitor, async |output| Transcript::save(conversations, output).await)
            .await?;
    let imported_traces = conversations.iter().map(|each| each.trace_ids.len() as u64).sum();
    let messages = MessageCounts {
        imported_traces,
        imported_messages: count,
        writes: conversations.len() as u64,
        ..planned
    };
    Ok(report(messages, Some(path)))
}

/// With no path, it was a dry run.
fn report_of(Records { preview, .. }: &Records, path: Option<String>) -> Report {
    let (written, failures) = (preview.memories + preview.messages, preview.failures.clone());
    let records = Some(RecordCounts { written, failures, ..RecordCounts::default() });
    let mut report =
        Report { dry_run: path.is_none(), records, paths: Vec::from_iter(path), ..Report::default() };
    report.count_outcomes(preview.records());
    report
}

pub fn nothing_to_save() -> Error {
    error!(
        NotFound,
        "Nothing was found to save, so no file was written or replaced; check the input and the filters.",
        "没有找到可保存的内容，因此未写入或替换任何文件；请检查输入和筛选条件。"
    )
}

/// Fails rather than put an empty file in the place of one that may be good.
struct NeverEmpty {
    output: Box<dyn Output>,
    is_empty: bool,
}

#[async_trait(?Send)]
impl Output for NeverEmpty {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.is_empty &= bytes.is_empty();
        self.output.write(bytes).await
    }

    async fn finish(self: Box<Self>) -> Result<String> {
        if self.is_empty { Err(nothing_to_save()) } else { self.output.finish().await }
    }
}
