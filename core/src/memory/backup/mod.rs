//! Writes a store to files, with a manifest.

mod commit;
mod manifest;
mod parts;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use self::commit::Commit;
pub use self::manifest::{FileInfo, Manifest, is_manifest, is_staged, manifest_name};
pub(super) use self::manifest::{LineHash, listed_name};
use self::parts::{Parts, Unfinished};
use super::failures::Failures;
use super::read::{Entry, Item, Sink};
use super::{Filter, Site, Source};
use crate::ports::{Clock, Folder};
use crate::task::{Checkpoint, Monitor, Task, TaskKind, TaskState};
use crate::{Error, ErrorCode, Result, Text, error, text, time};

pub struct Export {
    pub site: Site,
    pub filter: Filter,
    /// Also saves the L0 conversations, in a file of their own.
    pub with_conversations: bool,
    /// `memories_<task id>.jsonl` if none.
    pub file_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exported {
    /// Its paths are the memories, then any conversations, then the manifest.
    pub task: Task,
    pub manifest: Manifest,
}

impl Export {
    /// A waiting task for it.
    pub fn task(&self, clock: &dyn Clock) -> Task {
        Task {
            source: self.site.label(),
            destination: self.site.destination(),
            scope: self.site.scope.clone(),
            ..Task::new(TaskKind::Export, clock)
        }
    }

    /// Keeps `task` up to date in the checkpoint. After a failure, any older backup of the same name restores
    /// whole, or else the new one does.
    pub async fn run(
        &self,
        mut task: Task,
        folder: &dyn Folder,
        checkpoint: &Checkpoint,
        clock: &dyn Clock,
        monitor: &Monitor,
    ) -> Result<Exported> {
        task.state = TaskState::Running;
        checkpoint.save(&task).await?;
        let written = self.write(&mut task, folder, clock, monitor).await;
        task.end(written.as_ref().err(), clock);
        let saved = checkpoint.save(&task).await;
        written.and_then(|manifest| saved.map(|()| Exported { task, manifest }))
    }

    async fn write(
        &self,
        task: &mut Task,
        folder: &dyn Folder,
        clock: &dyn Clock,
        monitor: &Monitor,
    ) -> Result<Manifest> {
        let name = self.file_name.clone().unwrap_or_else(|| format!("memories_{}.jsonl", task.id));
        if name.ends_with(".gz")
            || manifest_name(&name) != manifest_name(&manifest::conversations_name(&name))
            || is_manifest(&name)
            || is_staged(&name)
        {
            return Err(error!(
                Usage,
                "{name} would be taken for another kind of file; choose a plain name such as memories.jsonl.",
                "{name} 会被误认为其他类型的文件；请使用 memories.jsonl 这样的普通文件名。"
            ));
        }
        let prepared = async { Ok(Commit::prepare(folder, &name, clock).await) };
        let mut commit = monitor.unless_cancelled(prepared).await?;
        let written = monitor.unless_cancelled(self.fill(task, folder, &name, &mut commit, monitor)).await;
        commit.tidy(monitor).await;
        written
    }

    async fn fill(
        &self,
        task: &mut Task,
        folder: &dyn Folder,
        name: &str,
        commit: &mut Commit<'_>,
        monitor: &Monitor,
    ) -> Result<Manifest> {
        let mut files = Files {
            memories: Parts::create(folder, name.to_owned(), commit.tag.clone()).await?,
            messages: match self.with_conversations {
                true => {
                    Some(Parts::create(folder, manifest::conversations_name(name), commit.tag.clone()).await?)
                }
                false => None,
            },
            failures: Failures::default(),
            any_owned: false,
        };
        if let Some(warning) = folder.warning().await {
            monitor.warn(warning);
        }
        let source = Source::Store { site: self.site.clone(), with_conversations: self.with_conversations };
        let coverage = source.read(&self.filter, monitor, &mut files).await?;

        let mut parts = files.memories.close().await?;
        let records = |parts: &[Unfinished]| parts.iter().map(|part| part.info.records).sum::<u64>();
        let memories = records(&parts);
        if let Some(messages) = files.messages {
            parts.extend(messages.close().await?);
        }
        if records(&parts) == 0 || (!files.any_owned && self.expects_owned()) {
            (task.failed, task.failures) = (files.failures.count, files.failures.first);
            return Err(nothing_found(coverage.users.as_ref().unwrap_or(&self.filter.user_ids)));
        }
        let manifest = Manifest {
            version: manifest::VERSION,
            task: task.id.clone(),
            created_at: time::format(task.created_at),
            source: task.source.clone(),
            filter: self.filter.clone(),
            users: coverage.users,
            notes: coverage.notes,
            memories,
            messages: records(&parts) - memories,
            failed: files.failures.count,
            files: parts.iter().map(|part| part.info.clone()).collect(),
            staged: None,
        };
        task.done = records(&parts);
        task.total = Some(task.done + files.failures.count);
        (task.failed, task.failures) = (files.failures.count, files.failures.first);

        monitor.proceed().await?;
        task.paths = commit.finish(parts, &manifest).await?;
        Ok(manifest)
    }

    /// Memory Core gives an agent's summaries for any user id, even a mistyped one, so they alone prove nothing.
    fn expects_owned(&self) -> bool {
        self.site.is_memory_core() && self.filter.matcher().0.strategy_types != ["summary"]
    }
}

/// The files that an export under this name would replace, counting those that the keys may not look for.
pub async fn files_replaced(
    folder: &dyn Folder,
    name: &str,
    with_conversations: bool,
) -> Result<Vec<String>> {
    let conversations = with_conversations.then(|| manifest::conversations_name(name));
    let mut replaced = Vec::new();
    for name in [name.to_owned()].into_iter().chain(conversations).chain([manifest_name(name)]) {
        match folder.open(&name).await {
            Ok(None) => {}
            Err(error) if error.code != ErrorCode::Auth => return Err(error),
            _ => replaced.push(name),
        }
    }
    Ok(replaced)
}

fn nothing_found(users: &[String]) -> Error {
    let names = users.join(", ");
    let Text { en, zh } = match users {
        [] => Text::default(),
        _ => text!(" for user {names}", "用户 {names} 的"),
    };
    error!(
        NotFound,
        "Nothing was found to export{en}, so no file was written or replaced; check the ids and the filters, or include the conversations.",
        "没有找到{zh}可导出内容，因此未写入或替换任何文件；请检查各项 ID 和筛选条件，或同时导出对话。"
    )
}

struct Files<'a> {
    memories: Parts<'a>,
    messages: Option<Parts<'a>>,
    failures: Failures,
    /// Whether any record names its user.
    any_owned: bool,
}

#[async_trait(?Send)]
impl Sink for Files<'_> {
    async fn take(&mut self, entries: &[Entry<'_>]) -> Result<()> {
        for entry in entries {
            self.any_owned |= entry.actor_id().is_some();
            match (&entry.item, &mut self.messages) {
                (Ok(Item::Memory(record)), _) => self.memories.push(record.json.as_bytes()).await?,
                (Ok(Item::Message(_)), Some(messages)) => messages.push(entry.raw).await?,
                (Ok(Item::Message(_)), None) => {}
                (Err(reason), _) => self.failures.add(entry, reason),
            }
        }
        Ok(())
    }
}
